//! What users were told, and so may not be lost.

use crate::Findings;
use crate::crowd::{self, Guest};
use crate::logs::SeenTicks;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use vivarium_client::Mirror;
use vivarium_client::service::{GameRecord, Outcome};

#[derive(Default)]
pub struct Notes {
    /// Each one's token, by name.
    pub accounts: BTreeMap<String, String>,
    /// By id: the owner's name, and the version if its upload was acknowledged.
    pub bots: BTreeMap<u64, (String, Option<u64>)>,
    /// Results that were seen in a room, by the game's id: who saw it, and how it went for those who played by hand.
    pub results: BTreeMap<String, Vec<(String, Option<Outcome>)>>,
    pub ladder_games: BTreeMap<String, GameRecord>,
    pub ticks: SeenTicks,
    /// What no crash excuses, such as a 500 or a lost seat.
    pub faults: Vec<String>,
}

impl Notes {
    pub fn uploads(&self) -> usize {
        self.bots.values().filter(|(_, version)| version.is_some()).count()
    }

    pub fn report(&self, findings: &mut Findings) {
        findings.figure("accounts acknowledged", self.accounts.len());
        findings.figure("bots acknowledged", format!("{}, and {} uploads", self.bots.len(), self.uploads()));
        findings.figure(
            "results seen",
            format!("{} matched, {} on the ladder", self.results.len(), self.ladder_games.len()),
        );
        self.faults.iter().for_each(|fault| findings.miss(fault));
    }
}

#[derive(Default)]
pub struct Ledger {
    notes: Mutex<Notes>,
    is_open: AtomicBool,
    /// Whether "try again" is no fault.
    pub allows_outages: bool,
}

/// The users stop when it is dropped.
pub struct Opening<'a>(&'a Ledger);

impl Drop for Opening<'_> {
    fn drop(&mut self) {
        self.0.is_open.store(false, Ordering::Relaxed);
    }
}

impl Ledger {
    /// For a cluster, whose login node stays up while what is behind it is away.
    pub fn with_outages() -> Self {
        Self { allows_outages: true, ..Self::default() }
    }

    pub fn open(&self) -> Opening<'_> {
        self.is_open.store(true, Ordering::Relaxed);
        Opening(self)
    }

    pub fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Relaxed)
    }

    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has_each_kind(&self) -> bool {
        let notes = self.notes();
        notes.uploads() > 0 && !notes.results.is_empty() && !notes.ladder_games.is_empty()
    }

    pub fn see(&self, mirror: &Mirror) {
        let (run, mut notes) = (mirror.run(), self.notes());
        let last = notes.ticks.entry((run.instance, run.epoch)).or_default();
        *last = mirror.tick().max(*last);
    }

    pub fn witness(&self, guests: &mut [Guest]) {
        while self.is_open() {
            crowd::round(guests);
            guests.iter().filter_map(|guest| guest.client.mirror()).for_each(|mirror| self.see(mirror));
        }
        let mishaps = guests.iter().filter_map(|guest| guest.mishap.as_ref());
        self.notes().faults.extend(mishaps.map(|mishap| format!("a player was put out: {mishap}")));
    }
}
