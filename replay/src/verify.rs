//! Plays a whole log and checks all that it claims.

use crate::{Error, Fault, Header, Log, Playback};
use std::cmp::Ordering;
use std::io::{Read, Seek};
use vivarium_sim::{Games, Room};
use vivarium_sync::Tick;
use vivarium_sync::message::Printable;

/// What [`verify`] found. Its text is safe to print.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    pub ok: bool,
    /// How many ticks were made again and matched.
    pub ticks: u64,
    pub first_bad_tick: Option<Tick>,
    pub problem: Option<String>,
    pub warnings: Vec<String>,
    /// The hash of the last tick that matched.
    pub hash: Option<u64>,
}

impl Verdict {
    /// The verdict on a log that is wrong in this way.
    pub fn failed(fault: &Fault) -> Self {
        Self::default().ending_in(fault)
    }

    fn ending_in(self, fault: &Fault) -> Self {
        Self { ok: false, first_bad_tick: fault.bad_tick(), problem: Some(fault.to_string()), ..self }
    }
}

/// Makes every tick again, and compares its hash, its events and any snapshot with the log's. `progress` hears of
/// each tick that matched.
///
/// A log that is wrong gives a verdict. An error means that it could not be judged: the file cannot be read, or
/// this program lacks its game.
pub fn verify<R: Read + Seek>(games: &Games, log: Log<R>, progress: impl FnMut(Tick)) -> Result<Verdict, Error> {
    let mut verdict = Verdict { ok: true, ..Verdict::default() };
    match play(games, log, &mut verdict, progress) {
        Ok(()) => {}
        Err(Error { fault: fault @ Fault::NoSnapshot, .. }) => verdict.warnings.push(format!("torn tail: {fault}")),
        Err(Error { fault, .. }) if fault.bad_tick().is_some() => return Ok(verdict.ending_in(&fault)),
        Err(error) => return Err(error),
    }
    Ok(verdict)
}

fn play<R: Read + Seek>(
    games: &Games,
    log: Log<R>,
    verdict: &mut Verdict,
    mut progress: impl FnMut(Tick),
) -> Result<(), Error> {
    let mut playback = Playback::new(games, log)?;
    playback.thorough = true;
    let (first, hash) = (playback.room().tick(), playback.room().hash());
    verdict.warnings.extend(gap_warning(playback.header(), first));
    if first == 0 && !Room::new(games, &playback.header().spec, None).is_ok_and(|room| room.hash() == hash) {
        let what = "the opening snapshot is not the room that the seed and the rules give".into();
        return Err(playback.log().error(Fault::Diverged { tick: 0, what }));
    }
    verdict.hash = Some(hash);
    while playback.step()? {
        verdict.ticks += 1;
        verdict.hash = Some(playback.room().hash());
        progress(playback.room().tick());
    }
    verdict.warnings.extend(torn_warning(playback.log().unread_bytes(), playback.room().tick()));
    match playback.panic() {
        Some(panic) if panic.repeated => {
            let (tick, message) = (panic.tick, Printable(&panic.message));
            verdict.warnings.push(format!("the game panicked at tick {tick}, and does so again: {message}"));
        }
        Some(panic) => {
            let what = format!("the log has a panic there that does not happen again: {}", panic.message);
            return Err(playback.log().error(Fault::Diverged { tick: panic.tick, what }));
        }
        None => {}
    }
    Ok(())
}

pub(crate) fn gap_warning(header: &Header, first: Tick) -> Option<String> {
    let follows = header.follows?;
    match follows.cmp(&first) {
        Ordering::Less => Some(format!("gap: ticks {} to {first} went unrecorded before this segment", follows + 1)),
        Ordering::Equal => None,
        Ordering::Greater => Some(format!(
            "gap: ticks {} to {follows} went unrecorded, and a restart took the room back to tick {first}",
            first + 1
        )),
    }
}

pub(crate) fn torn_warning(torn_bytes: u64, last: Tick) -> Option<String> {
    (torn_bytes > 0).then(|| format!("torn tail: the {torn_bytes} bytes after tick {last} are not a whole record"))
}
