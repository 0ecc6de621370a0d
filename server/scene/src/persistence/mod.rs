//! A room's dealings with the store: checking characters out, saving them, and sending players to other rooms. It does
//! no I/O. [`LiveRoom`](crate::LiveRoom) tells it of each tick, and passes on its requests and their replies.
//!
//! A room has at most one request under way, which is repeated until the store answers it. So requests never overtake
//! each other, and while the store is away nothing piles up but the latest records of each character, and the
//! room's journal, which has a limit.

mod claims;
mod departures;
mod world;

use crate::effects::{StoreReply, StoreRequest};
use crate::plan::RoomPlan;
use claims::PendingClaim;
use departures::Departure;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use vivarium_sim::{Entry, Outcome, Place, Progress, Room, Save};
use vivarium_store::{Claim, Cut, RoomAnswer, RoomUpdate, SavedCharacter, Transfer};
use vivarium_sync::{PlayerId, Run, Tick, UserId};
use vivarium_world::{PROGRESS_RECORD, Records, Scope, StoredRecord};
use world::WorldState;

/// The center is told of changed progress at most this often, to show it to its owners.
const REPORT_INTERVAL: Duration = Duration::from_millis(250);

/// What the request that is under way asked for.
struct Asked {
    tick: Tick,
    /// True if the room keeps something in its state until it is told that this cut is saved.
    is_awaited: bool,
    departures: Vec<PlayerId>,
    claims: Vec<(UserId, Claim)>,
}

pub struct Persistence {
    /// What every update starts from.
    blank: RoomUpdate,
    save_interval: Duration,
    needs_progress: bool,
    /// The last tick that the room has made.
    tick: Tick,
    /// The progress of the seated characters, and which of them have changed since the last cut.
    seated: BTreeMap<u64, Progress>,
    changed: BTreeSet<u64>,
    /// What the next cut has beside those.
    next: Cut,
    world: WorldState,
    is_cut_due: bool,
    /// The store takes a checkout back only as of a later tick than it was granted in, so a room must not sleep through a release.
    owes_tick: bool,
    cut_at: Option<Duration>,
    claims: BTreeMap<UserId, PendingClaim>,
    /// The claims whose grants went into the tick that is being made.
    seating: Vec<Claim>,
    departures: BTreeMap<PlayerId, Departure>,
    /// Characters whose seats are to be given up, as the store has them checked out elsewhere, or another room wants them.
    recalled: BTreeSet<u64>,
    asked: Option<Asked>,
    /// Entries for the next tick.
    entries: Vec<Entry>,
    is_resuming: bool,
    /// True while a resumed room must not tick, as the store may be ahead of its log.
    awaits_resumption: bool,
    has_used_store: bool,
    is_report_due: bool,
    reported_at: Duration,
}

impl Persistence {
    pub fn new(run: Run, plan: &RoomPlan, needs_progress: bool, room: &Room) -> Self {
        let blank = RoomUpdate { epoch: run.epoch, ..RoomUpdate::new(run.instance, &plan.name, &plan.spec.game) };
        let place =
            Place { room: plan.name.to_string(), family: plan.family.to_string(), line: plan.line().unwrap_or(1) };
        Self::of(blank, plan.save_interval, needs_progress, WorldState::new(Some(place), room))
    }

    fn of(blank: RoomUpdate, save_interval: Duration, needs_progress: bool, world: WorldState) -> Self {
        Self {
            blank,
            save_interval,
            needs_progress: needs_progress || world.is_persistent,
            world,
            tick: 0,
            seated: BTreeMap::new(),
            changed: BTreeSet::new(),
            next: Cut::default(),
            is_cut_due: false,
            owes_tick: false,
            cut_at: None,
            claims: BTreeMap::new(),
            seating: Vec::new(),
            departures: BTreeMap::new(),
            recalled: BTreeSet::new(),
            asked: None,
            entries: Vec::new(),
            is_resuming: false,
            awaits_resumption: false,
            has_used_store: false,
            is_report_due: false,
            reported_at: Duration::ZERO,
        }
    }

    /// The last update of a room that has been played to the end of its log, and does not go on.
    pub fn settle(blank: RoomUpdate, room: &Room) -> RoomUpdate {
        let mut persistence = Self::of(blank, Duration::ZERO, true, WorldState::new(None, room));
        persistence.resume(room);
        RoomUpdate { is_closing: true, ..persistence.update(true) }
    }

    /// Takes over a room that was restored from its log. The first cut then has all that the store may lack.
    pub fn resume(&mut self, room: &Room) {
        self.tick = room.tick();
        self.seated = room.progress().map(|progress| (progress.character, progress.clone())).collect();
        self.changed = self.seated.keys().copied().collect();
        for left in room.handed_back() {
            self.next.characters.push(saved(left.progress, Some(left.tick)));
        }
        self.next.arrivals = room.receipts().into_iter().collect();
        for player in room.roster() {
            self.note_departure(room, player.id);
            // A log of format version 1 does not mark its seats with their characters.
            if let Some(character) = room.seat::<Progress>(player.id).map(|progress| progress.character) {
                self.entries.push(Entry::Character { user: player.user, character: Some(character), progress: None });
            }
        }
        self.note_world(room, 0);
        if let Some(persistent) = room.persistent() {
            // These were seated before the game was persistent, so they must come in again to get their belongings.
            self.recalled
                .extend(self.seated.keys().filter(|id| persistent.characters().all(|(_, other)| other != **id)));
        }
        self.awaits_resumption = !self.seated.is_empty()
            || !self.next.characters.is_empty()
            || self.has_departures()
            || self.world.is_waiting();
        self.is_resuming = true;
        self.is_cut_due = true;
        self.has_used_store = true;
        self.is_report_due = !self.seated.is_empty();
    }

    pub fn awaits_resumption(&self) -> bool {
        self.awaits_resumption
    }

    pub fn has_departures(&self) -> bool {
        !self.departures.is_empty()
    }

    /// True if the room must not fall asleep.
    pub fn is_busy(&self) -> bool {
        !self.claims.is_empty() || self.is_cut_due && self.asked.is_none() || self.owes_tick || self.world.is_waiting()
    }

    /// True if there is a cut or a new claim, which should not wait for the next tick. Repeats do wait for it.
    pub fn is_urgent(&self) -> bool {
        self.is_cut_due || self.claims.values().any(|claim| claim.grant.is_none() && claim.held_since.is_none())
    }

    /// The first entries of the next tick. The seats that are to be given up in it are added to `leaves`.
    pub fn take_entries(&mut self, now: Duration, room: &Room, leaves: &mut BTreeSet<PlayerId>) -> Vec<Entry> {
        self.drop_old_seats(now, room, leaves);
        if !self.recalled.is_empty() {
            let is_recalled = |player: &PlayerId| room.character(*player).is_some_and(|id| self.recalled.contains(&id));
            leaves.extend(room.roster().map(|player| player.id).filter(is_recalled));
            self.recalled.clear();
        }
        leaves.retain(|player| !self.keeps(*player));
        let mut entries = std::mem::take(&mut self.entries);
        entries.append(&mut self.world.take_entries(room));
        entries
    }

    /// Takes note of a tick that panicked. What the store has said is said only once, so it goes into the next tick.
    pub fn discard(&mut self, entries: &[Entry]) {
        let is_own = |entry: &&Entry| {
            matches!(entry, Entry::Saved { .. } | Entry::Answer { .. } | Entry::Mailbox { .. } | Entry::Place(_))
        };
        self.entries.splice(..0, entries.iter().filter(is_own).cloned());
    }

    /// Takes in the tick that the room has just made.
    pub fn note_tick(&mut self, room: &Room, outcome: &mut Outcome) {
        self.tick = room.tick();
        self.owes_tick = false;
        for Save { progress, has_left } in std::mem::take(&mut outcome.saves) {
            if has_left {
                self.seated.remove(&progress.character);
                self.changed.remove(&progress.character);
                self.next.characters.push(saved(progress, Some(self.tick)));
                self.is_cut_due = true;
            } else if self.seated.get(&progress.character) != Some(&progress) {
                self.changed.insert(progress.character);
                self.seated.insert(progress.character, progress);
                self.is_report_due = true;
            }
        }
        self.note_world(room, self.tick);
        let before = self.departures.len();
        self.departures.retain(|player, _| room.players().entity(*player).is_some());
        self.is_cut_due |= self.departures.len() < before;
        for player in &outcome.departures {
            self.note_departure(room, *player);
        }
        let has_transfers = self.seating.iter().any(|claim| claim.transfer.is_some());
        let receipts = if has_transfers { room.receipts() } else { BTreeSet::new() };
        for mut claim in std::mem::take(&mut self.seating) {
            if let Some(seat) = claim.transfer.take_if(|seat| receipts.contains(seat)) {
                self.next.arrivals.push(seat);
                self.is_cut_due = true;
            }
            self.release_unused(claim);
        }
    }

    /// What is to be asked of the store now, if anything.
    pub fn request(&mut self, now: Duration) -> Option<StoreRequest> {
        if self.asked.is_some() {
            return None;
        }
        self.is_cut_due |= self.world.is_poll_due(now) && self.world.polls_with_cut();
        let is_timed = self.has_changes() && now >= *self.cut_at.get_or_insert(now) + self.save_interval;
        let has_claims = self.claims.values().any(|claim| claim.grant.is_none());
        let is_waiting = self.departures.values().any(|departure| departure.arrived_at.is_none());
        let has_questions = self.world.has_queries() || self.world.is_poll_due(now);
        if !(self.is_cut_due || is_timed || has_claims || is_waiting || has_questions) {
            return None;
        }
        let mut update = self.update(self.is_cut_due || is_timed);
        if update.cut.is_some() {
            self.cut_at = None;
        }
        let claims = self.ask_for_claims(now);
        update.claims = claims.iter().map(|(_, claim)| *claim).collect();
        let deliveries = self.deliveries(now);
        self.world.fill_questions(now, &mut update);
        let is_awaited = update
            .cut
            .as_ref()
            .is_some_and(|cut| self.world.is_persistent || cut.characters.iter().any(|saved| saved.left_at.is_some()));
        let departures = self.departures.keys().copied().collect();
        self.asked = Some(Asked { tick: self.tick, is_awaited, departures, claims });
        self.has_used_store = true;
        Some(StoreRequest { update, deliveries })
    }

    fn has_changes(&self) -> bool {
        !self.changed.is_empty() || self.world.has_changes()
    }

    fn update(&mut self, with_cut: bool) -> RoomUpdate {
        let is_resuming = std::mem::take(&mut self.is_resuming);
        let cut = with_cut.then(|| {
            self.is_cut_due = false;
            let mut cut = std::mem::take(&mut self.next);
            self.changed.extend(self.world.changed_characters());
            let changed = std::mem::take(&mut self.changed).into_iter().filter_map(|id| self.seated.get(&id));
            cut.characters.extend(changed.map(|progress| saved(progress.clone(), None)));
            self.world.fill_cut(&mut cut);
            // What the room has been granted since it was recalled, it keeps.
            cut.released_characters.retain(|id| !self.seated.contains_key(id));
            for (claim, grant) in self.claims.values().filter_map(|claim| Some((claim, claim.grant.as_ref()?))) {
                cut.released_characters.retain(|id| Some(*id) != claim.applicant.character);
                cut.released_transfers.retain(|seat| grant.transfers.iter().all(|transfer| transfer.source != *seat));
            }
            for (player, departure) in &self.departures {
                cut.departures.push(Transfer {
                    source: (self.blank.instance, *player),
                    room: self.blank.room.clone(),
                    character: departure.applicant.character,
                    luggage: departure.luggage.clone(),
                    belongings: departure.belongings.clone(),
                });
            }
            cut
        });
        RoomUpdate { tick: self.tick, is_resuming, cut, boards: self.world.boards(), ..self.blank.clone() }
    }

    /// Saves all that has changed, for a room that is to go on later or elsewhere.
    pub fn suspend(&mut self) -> Option<StoreRequest> {
        let is_needed = self.is_cut_due || self.has_changes();
        is_needed.then(|| StoreRequest { update: self.update(true), deliveries: Vec::new() })
    }

    /// Saves all that has changed, and hands back all that the room holds, for good.
    pub fn close(&mut self) -> Option<StoreRequest> {
        let is_needed = self.has_used_store || self.has_departures() || self.world.is_waiting();
        let update = RoomUpdate { is_closing: true, ..self.update(true) };
        is_needed.then_some(StoreRequest { update, deliveries: Vec::new() })
    }

    /// Returns false if the store will take nothing more from this instance of the room.
    pub fn take_reply(&mut self, now: Duration, reply: StoreReply) -> bool {
        match reply {
            StoreReply::Answered(answer) if answer.is_fenced => return false,
            StoreReply::Answered(answer) => self.take_answer(now, answer),
            StoreReply::NoRoute(player) => {
                self.departures.entry(player).and_modify(|departure| departure.has_no_route = true);
            }
        }
        true
    }

    fn take_answer(&mut self, now: Duration, answer: RoomAnswer) {
        let Some(asked) = self.asked.take() else { return };
        self.awaits_resumption = false;
        self.recalled.extend(answer.lost_characters);
        if asked.is_awaited {
            self.entries.push(Entry::Saved { tick: asked.tick });
        }
        self.entries.append(&mut self.world.take_answers(answer.answers, answer.mailboxes));
        for player in asked.departures {
            self.departures.entry(player).and_modify(|departure| {
                departure.stored_at.get_or_insert(now);
                if answer.arrived.contains(&player) {
                    departure.arrived_at.get_or_insert(now);
                }
            });
        }
        self.take_claim_answers(now, asked.claims, answer.claims);
    }

    /// The progress of all who are seated, if it is time to tell the center.
    pub fn report(&mut self, now: Duration) -> Option<Vec<Progress>> {
        if !self.is_report_due || now < self.reported_at + REPORT_INTERVAL {
            return None;
        }
        self.is_report_due = false;
        self.reported_at = now;
        Some(self.seated.values().cloned().collect())
    }
}

pub fn has_progress_of(room: &Room, player: PlayerId, character: Option<u64>) -> bool {
    room.seat::<Progress>(player).is_some_and(|progress| Some(progress.character) == character)
}

fn saved(progress: Progress, left_at: Option<Tick>) -> SavedCharacter {
    let record = StoredRecord { version: 1, json: serde_json::json!(progress.values).to_string() };
    let records = Records::from([(Scope::Character, [(PROGRESS_RECORD.into(), record)].into())]);
    SavedCharacter { character: progress.character, records, left_at }
}
