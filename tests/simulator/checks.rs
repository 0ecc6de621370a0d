//! Compares what the rooms published and the players saw with what the logs and the database say afterwards.

use super::history::History;
use super::players::{ACTIONS, Kind, seat_of};
use super::record::{Published, Record, Shown};
use super::run::World;
use crate::simulated::wait_for;
use anyhow::{Context, ensure};
use std::collections::{BTreeMap, BTreeSet};
use vivarium_base::lock;
use vivarium_client::service::{GamesOf, Outcome};
use vivarium_soak::Oracle;
use vivarium_sync::{PlayerId, Tick};

/// How much a run did, to show that the checks had something to check.
#[derive(Debug, Default, PartialEq)]
pub struct Tally {
    pub counts: BTreeMap<String, usize>,
    digest: u64,
}

impl Tally {
    pub fn count(&mut self, what: &str, count: usize) {
        *self.counts.entry(what.into()).or_default() += count;
    }

    pub fn add(&mut self, other: &Self) {
        for (what, count) in &other.counts {
            self.count(what, *count);
        }
    }
}

struct Checker<'a> {
    world: &'a World,
    record: &'a Record,
    /// By instance, the first tick from which a room that played on with a full disk may lack some.
    unrecorded: BTreeMap<u64, Tick>,
    history: History,
    tally: Tally,
}

pub fn check(world: &World) -> anyhow::Result<Tally> {
    let record = &*lock(&world.environment.record);
    let mut unrecorded = BTreeMap::<u64, Tick>::new();
    for Published { shown, .. } in record.frames.iter().filter(|frame| frame.may_be_unrecorded) {
        let first = unrecorded.entry(shown.instance).or_insert(shown.tick);
        *first = shown.tick.min(*first);
    }
    let tally = Tally { digest: record.digest(), ..Tally::default() };
    let mut checker = Checker { world, record, unrecorded, history: History::default(), tally };
    checker.check_mirrors()?;
    checker.check_frames()?;
    if checker.unrecorded.is_empty() {
        checker.check_seats()?;
        checker.check_transfers()?;
        checker.check_saves()?;
    }
    checker.check_results()?;
    if world.environment.is_persistent {
        let books = record.books.check(&world.environment.database.store, &world.players, &world.observed.answers)?;
        checker.tally.add(&books);
        record.parties.check(&world.observed, &checker.history, &mut checker.tally)?;
    }
    checker.tally.count("runs", 1);
    Ok(checker.tally)
}

impl Checker<'_> {
    fn is_recorded(&self, shown: Shown) -> bool {
        self.unrecorded.get(&shown.instance).is_none_or(|first| shown.tick < *first)
    }

    /// True if the instance is its room's present one.
    fn is_current(&self, instance: u64) -> bool {
        let mut frames = self.record.frames.iter().rev();
        let Some(own) = frames.clone().find(|frame| frame.shown.instance == instance) else { return false };
        frames.find(|frame| frame.room == own.room).is_some_and(|last| last.shown.instance == instance)
    }

    /// True if this is the tick at which the instance stood when the run ended.
    fn is_now(&self, instance: u64, tick: Tick) -> bool {
        self.history.last_ticks[&instance] == tick && self.is_current(instance)
    }

    /// Reads the logs, and compares every mirror with them.
    fn check_mirrors(&mut self) -> anyhow::Result<()> {
        let samples = self.world.observed.samples.iter();
        let samples = samples.filter(|(shown, _)| self.is_recorded(*shown) && !self.world.losses.has_taken(*shown));
        let mut oracle = Oracle::new(samples.map(|(_, sample)| sample.clone()).collect(), None);
        self.history = History::read(self.world, &mut oracle, &mut self.tally)?;
        let findings = oracle.finish();
        ensure!(findings.mismatches == 0, "a mirror is not exact: {}", findings.problems.join("; "));
        self.tally.count("mirrors", findings.checks as usize);
        Ok(())
    }

    /// Each room has one history.
    fn check_frames(&mut self) -> anyhow::Result<()> {
        let losses = &self.world.losses;
        let mut played = BTreeSet::new();
        let mut last_frames = BTreeMap::new();
        for frame in &self.record.frames {
            let Published { room, at, shown: Shown { instance, tick, .. }, .. } = frame;
            if let Some(last) = last_frames.insert(room, frame).filter(|last| last.shown.instance != *instance) {
                let may_end = self.unrecorded.contains_key(&last.shown.instance)
                    || losses.ended.contains(&last.shown.instance)
                    || losses.settled.contains(&last.shown.instance)
                    || self.record.had_other_rules(last, *at)
                    // A second line closes once it is empty.
                    || room.contains('.') && self.record.people_in(last.shown.instance) == 0;
                ensure!(may_end, "{room} began anew at {at:?}");
                self.tally.count("rooms begun anew", 1);
            }
            if losses.has_taken(frame.shown) {
                self.tally.count("frames lost with the power", 1);
            } else if self.is_recorded(frame.shown) {
                let is_logged = self.history.hashes.contains_key(&(*instance, *tick));
                ensure!(is_logged, "{room} showed tick {tick} at {at:?}, which its log lacks");
                ensure!(
                    frame.is_keyframe || played.insert((instance, tick)),
                    "{room} played tick {tick} again at {at:?}"
                );
            }
        }
        self.tally.count("ticks", played.len());
        Ok(())
    }

    /// Each action counts once and in order, and luggage arrives at most once.
    fn check_seats(&mut self) -> anyhow::Result<()> {
        let observed = &self.world.observed;
        let mut luggage = BTreeSet::new();
        for (seat, values) in &self.history.values {
            let (applied, brought): (Vec<i64>, Vec<i64>) = values.iter().partition(|value| **value < ACTIONS);
            ensure!(brought.into_iter().all(|number| luggage.insert(number)), "luggage arrived twice, at {seat:?}");
            let Some(Some(sent)) = observed.actions.get(seat) else { continue };
            let mut mirrors = self.world.players.iter().filter_map(|player| player.mirror(Default::default()));
            let is_held = mirrors.any(|mirror| seat_of(mirror) == *seat);
            ensure!(
                sent.starts_with(&applied) && (!is_held || *sent == applied),
                "{seat:?} sent {sent:?}, but {applied:?} counted"
            );
            self.tally.count("actions", applied.len());
        }
        Ok(())
    }

    /// Each transfer ends in exactly one room. Only a guest's may end in none, if the room that sent it has ended.
    fn check_transfers(&mut self) -> anyhow::Result<()> {
        for (seat, departure) in &self.history.departures {
            // A loss of power can take an arrival out of its log after the store has it.
            let arrivals = [&self.history.arrivals, &self.record.arrivals].map(|arrivals| arrivals.get(seat));
            let rooms = BTreeSet::from_iter(arrivals.into_iter().flatten().flatten());
            let is_excused =
                || self.is_now(seat.0, departure.last_tick) || departure.is_guest && !self.is_current(seat.0);
            ensure!(
                rooms.len() == 1 || rooms.is_empty() && is_excused(),
                "the transfer of {seat:?} ended in {rooms:?}"
            );
            self.tally.count(if rooms.contains(&seat.0) { "transfers taken back" } else { "transfers" }, rooms.len());
        }
        Ok(())
    }

    /// Each visit that is over was saved as its log has it, unless the store was further on than the log. Its progress
    /// vouches for its bag and its records.
    fn check_saves(&mut self) -> anyhow::Result<()> {
        for (visit, (tick, progress)) in &self.history.visits {
            let is_saved = self.record.saves.contains(&(visit.character, progress.values.clone()));
            let is_excused = || self.is_now(visit.instance, *tick) || self.world.losses.ended.contains(&visit.instance);
            ensure!(is_saved || is_excused(), "{visit:?} ended at tick {tick} with {progress:?}, which was not saved");
        }
        self.tally.count("visits", self.history.visits.len());
        Ok(())
    }

    /// Each result is stored as its log has it, and rated once.
    fn check_results(&mut self) -> anyhow::Result<()> {
        let World { environment, observed, players, losses, .. } = self.world;
        let store = &environment.database.store;
        let user = players.iter().find(|player| player.kind == Kind::Duellist).context("nobody duels")?.user.id.0;
        let mut games = wait_for(store.games(GamesOf::Player(user).into(), u64::MAX))?;
        while let Some(oldest) = games.last().map(|game| game.number)
            && let older = wait_for(store.games(GamesOf::Player(user).into(), oldest))?
            && !older.is_empty()
        {
            games.extend(older);
        }
        let mut stored = BTreeMap::new();
        for game in &games {
            let instance = u64::from_str_radix(&game.id, 16)?;
            let winners = (1..).zip(&game.sides).filter(|(_, side)| side.outcome == Outcome::Win);
            let winners = Vec::from_iter(winners.map(|(id, _)| PlayerId(id)));
            let is_logged = self.history.results.get(&instance).is_some_and(|result| result.winners == winners);
            ensure!(
                is_logged || losses.unlogged_results.contains(&instance),
                "game {} is not as its log has it",
                game.id
            );
            ensure!(stored.insert(instance, winners).is_none(), "game {} is stored twice", game.id);
        }
        for (instance, seen) in &observed.results {
            let (result, at) = &seen[0];
            let is_stored = match losses.unlogged_results.contains(instance) {
                true => stored.contains_key(instance),
                false => {
                    ensure!(seen.len() == 1, "game {instance:016x} has had two results");
                    stored.get(instance) == Some(&result.winners)
                }
            };
            ensure!(is_stored, "the result that was seen at {at:?} is not stored");
        }
        let rated = wait_for(store.rating_history(user, "snake"))?.standing;
        let counted = rated.wins + rated.losses + rated.draws;
        ensure!(counted == games.len() as u64, "{} games have counted {counted} times", games.len());
        self.tally.count("results", games.len());
        Ok(())
    }
}
