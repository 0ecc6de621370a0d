//! Compares what the rooms published and the players saw with what the logs and the database say afterwards.

use super::database::Database;
use super::players::{ACTIONS, HALLS};
use super::roles::GAMES;
use super::run::World;
use super::witness::Testimony;
use anyhow::{Context, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use vivarium_client::service::{GamesOf, Outcome};
use vivarium_replay::{Log, Playback};
use vivarium_sim::Room;
use vivarium_soak::Oracle;
use vivarium_sync::{Finish, PlayerId, Tick};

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
        other.counts.iter().for_each(|(what, count)| self.count(what, *count));
    }
}

pub struct Evidence<'a> {
    pub world: &'a World,
    pub testimony: &'a Testimony,
    pub files: BTreeMap<String, Vec<u8>>,
}

/// What the logs say.
#[derive(Default)]
struct History {
    /// By instance and tick.
    hashes: BTreeMap<(u64, Tick), u64>,
    /// The last values of each seat.
    values: BTreeMap<(u64, PlayerId), Vec<i64>>,
    results: BTreeMap<u64, Finish>,
}

impl History {
    fn note(&mut self, instance: u64, room: &Room, is_hall: bool) -> anyhow::Result<()> {
        let known = self.hashes.insert((instance, room.tick()), room.hash());
        ensure!(known.is_none_or(|hash| hash == room.hash()), "two segments differ at tick {}", room.tick());
        let users = BTreeSet::from_iter(room.roster().map(|player| player.user));
        ensure!(users.len() == room.roster().count(), "a user has two seats at tick {}", room.tick());
        let values = |id| Some(((instance, id), room.viewer(id)?.seat.values));
        self.values.extend(room.roster().filter(|_| is_hall).filter_map(|player| values(player.id)));
        self.results.extend(room.result().map(|result| (instance, result.clone())));
        Ok(())
    }
}

impl Evidence<'_> {
    pub fn judge(&self) -> anyhow::Result<Tally> {
        let (diary, frames) = (&self.world.diary, &self.testimony.frames);
        // By instance, the first tick from which a room that is not rated may lack some.
        let mut unsure = BTreeMap::<u64, Tick>::new();
        for frame in frames.iter().filter(|it| it.may_be_unrecorded && HALLS.contains(&&*it.room)) {
            unsure.entry(frame.instance).and_modify(|tick| *tick = frame.tick.min(*tick)).or_insert(frame.tick);
        }
        let is_sure = |instance: u64, tick: Tick| unsure.get(&instance).is_none_or(|first| tick < *first);
        let samples = diary.samples.iter().filter(|(instance, tick, _)| is_sure(*instance, *tick));
        let mut oracle = Oracle::new(samples.map(|(.., sample)| sample.clone()).collect(), None);
        let history = self.replay(&mut oracle)?;
        let findings = oracle.finish();
        ensure!(findings.mismatches == 0, "a mirror is not exact: {}", findings.problems.join("; "));

        let (mut shown, mut instances) = (BTreeSet::new(), BTreeMap::new());
        for frame in frames.iter().filter(|frame| is_sure(frame.instance, frame.tick)) {
            let (room, tick, at) = (&frame.room, frame.tick, frame.at);
            ensure!(
                history.hashes.contains_key(&(frame.instance, tick)),
                "{room} showed tick {tick} at {at:?}, which its log lacks"
            );
            ensure!(
                frame.is_keyframe || shown.insert((frame.instance, tick)),
                "{room} played tick {tick} again at {at:?}"
            );
            let earlier = instances.insert(room, frame.instance).filter(|earlier| !unsure.contains_key(earlier));
            ensure!(earlier.is_none_or(|earlier| earlier == frame.instance), "{room} began anew at {at:?}");
        }

        let mut tally = Tally { digest: self.testimony.digest(), ..Tally::default() };
        if unsure.is_empty() {
            self.check_seats(&history, &mut tally)?;
        }
        tally.count("runs", 1);
        tally.count("mirrors", findings.checks as usize);
        tally.count("ticks", shown.len());
        tally.count("results", self.check_results(&history)?);
        Ok(tally)
    }

    fn replay(&self, oracle: &mut Oracle) -> anyhow::Result<History> {
        let mut history = History::default();
        for (name, bytes) in &self.files {
            let mut playback = match Log::new(Cursor::new(bytes)).and_then(|log| Playback::new(&GAMES, log)) {
                Err(error) if error.fault.is_unwritten() => continue,
                playback => playback.with_context(|| name.clone())?,
            };
            let (instance, is_hall) = (playback.header().run.instance, HALLS.contains(&&*playback.header().room));
            loop {
                history.note(instance, playback.room(), is_hall).with_context(|| name.clone())?;
                oracle.look(instance, playback.room());
                if !playback.step().with_context(|| name.clone())? {
                    break;
                }
            }
        }
        Ok(history)
    }

    /// Each action counts once and in order, and luggage arrives at most once.
    fn check_seats(&self, history: &History, tally: &mut Tally) -> anyhow::Result<()> {
        let (diary, mut luggage) = (&self.world.diary, BTreeSet::new());
        for (seat, values) in &history.values {
            let (applied, brought): (Vec<i64>, Vec<i64>) = values.iter().partition(|value| **value < ACTIONS);
            ensure!(brought.into_iter().all(|number| luggage.insert(number)), "luggage arrived twice, at {seat:?}");
            let Some(Some(sent)) = diary.actions.get(seat) else { continue };
            let mut mirrors = self.world.players.iter().filter_map(|player| player.mirror(Default::default()));
            let is_held = mirrors.any(|mirror| (mirror.run().instance, mirror.player()) == *seat);
            ensure!(
                sent.starts_with(&applied) && (!is_held || *sent == applied),
                "{seat:?} sent {sent:?}, but {applied:?} counted"
            );
            tally.count("actions", applied.len());
        }
        tally.count("luggage sent", diary.luggage_sent as usize);
        tally.count("luggage arrived", luggage.len());
        Ok(())
    }

    /// Returns how many there are.
    fn check_results(&self, history: &History) -> anyhow::Result<usize> {
        let World { around, diary, players, .. } = self.world;
        let user = players.iter().find(|player| player.is_duellist()).context("nobody duels")?.user.id.0;
        let (games, rated) = Database::wait_for(async || {
            let mut games = around.store.games(GamesOf::Player(user), u64::MAX).await?;
            while let Some(oldest) = games.last().map(|game| game.number)
                && let older = around.store.games(GamesOf::Player(user), oldest).await?
                && !older.is_empty()
            {
                games.extend(older);
            }
            anyhow::Ok((games, around.store.rating_history(user).await?.standing))
        })?;
        let mut stored = BTreeMap::new();
        for game in &games {
            let winners =
                (1..).zip(&game.sides).filter(|(_, side)| side.outcome == Outcome::Win).map(|(id, _)| PlayerId(id));
            let (instance, winners) = (u64::from_str_radix(&game.id, 16)?, Vec::from_iter(winners));
            ensure!(
                history.results.get(&instance).is_some_and(|it| it.winners == winners),
                "game {} is not as its log has it",
                game.id
            );
            ensure!(stored.insert(instance, winners).is_none(), "game {} is stored twice", game.id);
        }
        for (instance, (result, at)) in &diary.results {
            ensure!(stored.get(instance) == Some(&result.winners), "the result that was seen at {at:?} is not stored");
        }
        let counted = rated.wins + rated.losses + rated.draws;
        ensure!(counted == games.len() as u64, "{} games have counted {counted} times", games.len());
        Ok(games.len())
    }
}
