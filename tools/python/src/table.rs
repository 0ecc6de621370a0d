//! One game after another, with agents in some seats and bots in the rest.

use crate::actions::Controls;
use crate::observations::{Layout, Sight};
use anyhow::{Context, bail};
use std::time::{SystemTime, UNIX_EPOCH};
use vivarium_bots::{Bot, BotFactory, Failure, Program};
use vivarium_matches::{Ending, Episode, Format, Reply, inputs_of, player};
use vivarium_sim::{Cutoff, Dice, RoomSpec};
use vivarium_sync::{Manifest, Scene, Tick};

/// What all the tables of a batch share.
pub struct Setup {
    pub format: Format,
    pub manifest: Manifest,
    pub layout: Layout,
    pub controls: Controls,
    /// The bot of each seat and its name, or none for an agent.
    pub seats: Vec<Option<(String, Program)>>,
    /// True if all move round the table by a number of seats that each episode's seed gives.
    pub rotates: bool,
    /// In a game without turns.
    pub ticks_per_step: u64,
}

/// The rows of a table's agents, in the batch's arrays.
pub struct Rows<'a> {
    pub bytes: &'a mut [u8],
    pub numbers: &'a mut [f32],
    /// For each agent: its reward, its outcome, and 1 or 0 for terminated and for truncated.
    pub results: &'a mut [f64],
}

pub const RESULT_COLUMNS: usize = 4;

/// One episode.
struct Game {
    episode: Episode,
    seed: u64,
    /// For each side.
    names: Vec<String>,
    agents: Vec<(usize, Sight)>,
    bots: Vec<(usize, Box<dyn Bot>)>,
    /// Each answer with its tick and its seat. That is enough to make the replay, if one is ever wanted.
    history: Vec<(Tick, usize, Reply)>,
    ending: Option<Ending>,
    is_ending_told: bool,
}

#[derive(Default)]
pub struct Table {
    game: Option<Game>,
}

impl Game {
    fn begin(setup: &Setup, seed: u64) -> anyhow::Result<Self> {
        let (contest, count) = (&setup.format.contest, setup.seats.len());
        let shift = if setup.rotates { Dice::new(!seed).below(count as u64) as usize } else { 0 };
        let sitter = |seat: usize| setup.seats[(seat + shift) % count].as_ref();
        let has_agent = |side| (side..count).step_by(contest.sides()).any(|seat| sitter(seat).is_none());
        let name = |side| sitter(side).filter(|_| !has_agent(side)).map_or("agent", |(name, _)| name);
        let names = Vec::from_iter((0..contest.sides()).map(name));
        let bot_seed = |seat| RoomSpec { seed, ..setup.format.spec.clone() }.bot_seed(player(seat));
        let mut game = Self {
            episode: Episode::new(&setup.format, seed, &names, None)?,
            seed,
            names: names.into_iter().map(String::from).collect(),
            agents: (0..count).filter(|seat| sitter(*seat).is_none()).map(|seat| (seat, Sight::default())).collect(),
            bots: (0..count).filter_map(|seat| Some((seat, sitter(seat)?.1.start(bot_seed(seat))))).collect(),
            history: Vec::new(),
            ending: None,
            is_ending_told: false,
        };
        // Seats are taken in the first tick, unless the game asks for its first moves before that.
        if contest.lockstep.is_none() {
            game.tick(Vec::new())?;
        }
        game.wait_for_a_turn(setup)?;
        Ok(game)
    }

    fn tick(&mut self, mut replies: Vec<(usize, Reply)>) -> anyhow::Result<()> {
        for (seat, bot) in &mut self.bots {
            let Some(question) = self.episode.question(*seat, bot.reads_bodies()) else { continue };
            replies.push(match inputs_of(&bot.ask(&question), &question) {
                Ok(inputs) => (*seat, Ok(inputs)),
                Err(Failure::Bot { cause, .. }) => (*seat, Err(cause)),
                Err(Failure::Host(why)) => bail!("the bot host has failed: {why}"),
            });
        }
        replies.sort_unstable_by_key(|(seat, _)| *seat);
        let tick = self.episode.next_tick();
        self.history.extend(replies.iter().map(|(seat, reply)| (tick, *seat, reply.clone())));
        self.ending = self.episode.play(replies)?;
        Ok(())
    }

    fn wait_for_a_turn(&mut self, setup: &Setup) -> anyhow::Result<()> {
        let is_waiting =
            |game: &Self| game.ending.is_none() && !game.agents.iter().any(|(seat, _)| game.episode.is_asked(*seat));
        while setup.manifest.controls.turns && is_waiting(self) {
            self.tick(Vec::new())?;
        }
        Ok(())
    }

    fn step(&mut self, setup: &Setup, actions: &[f64]) -> anyhow::Result<()> {
        let has_turns = setup.manifest.controls.turns;
        let given = self.agents.iter().zip(actions.chunks_exact(setup.controls.width()));
        let due = given.filter(|((seat, _), _)| !has_turns || self.episode.is_asked(*seat));
        let mut replies = Vec::from_iter(
            due.map(|((seat, sight), row)| (*seat, Ok(setup.controls.inputs(row, sight, &setup.manifest)))),
        );
        for _ in 0..if has_turns { 1 } else { setup.ticks_per_step } {
            if self.ending.is_none() {
                self.tick(std::mem::take(&mut replies))?;
            }
        }
        self.wait_for_a_turn(setup)
    }

    /// With `is_step`, it gives the results too.
    fn observe(&mut self, setup: &Setup, rows: Rows, is_step: bool) {
        let Setup { layout, format, .. } = setup;
        let ending = self.ending.as_ref().filter(|_| is_step);
        self.is_ending_told = ending.is_some();
        for (place, (seat, sight)) in self.agents.iter_mut().enumerate() {
            let before = sight.points;
            let bytes = &mut rows.bytes[place * layout.bytes()..][..layout.bytes()];
            let numbers = &mut rows.numbers[place * layout.numbers()..][..layout.numbers()];
            layout.write(self.episode.perception(*seat, true), sight, bytes, numbers);
            let gain = if is_step { sight.points as f64 - before as f64 } else { 0.0 };
            let outcome = ending.map_or(0.0, |Ending { places, .. }| {
                let own = places[format.contest.side_of(*seat)];
                places.iter().map(|other| f64::from(other.cmp(&own) as i8)).sum::<f64>() / (places.len() - 1) as f64
            });
            let is_truncated = ending.is_some_and(|ending| ending.reason == Cutoff::TimeIsUp.reason());
            let reward = if layout.has_own_reward { gain } else { gain + outcome };
            let result = [reward, outcome, (ending.is_some() && !is_truncated).into(), is_truncated.into()];
            rows.results[place * RESULT_COLUMNS..][..RESULT_COLUMNS].copy_from_slice(&result);
        }
    }
}

impl Table {
    fn game(&self) -> anyhow::Result<&Game> {
        self.game.as_ref().context("call reset first")
    }

    pub fn reset(&mut self, setup: &Setup, seed: u64, rows: Rows) -> anyhow::Result<()> {
        // The new game can use the room of one that has been dropped.
        self.game = None;
        self.game.insert(Game::begin(setup, seed)?).observe(setup, rows, false);
        Ok(())
    }

    /// After an episode's last step, the next begins another episode, and its actions are not used.
    pub fn step(&mut self, setup: &Setup, actions: &[f64], rows: Rows) -> anyhow::Result<()> {
        let game = self.game.as_mut().context("call reset first")?;
        if game.is_ending_told {
            let seed = Dice::new(game.seed).below(1 << 53);
            return self.reset(setup, seed, rows);
        }
        match game.step(setup, actions) {
            Ok(()) => game.observe(setup, rows, true),
            Err(error) => {
                // A room that has panicked cannot go on.
                self.game = None;
                return Err(error);
            }
        }
        Ok(())
    }

    pub fn seed(&self) -> anyhow::Result<u64> {
        Ok(self.game()?.seed)
    }

    /// Why the episode has ended, and the first error of its script.
    pub fn ending(&self) -> Option<(String, Option<String>)> {
        self.game.as_ref()?.ending.as_ref().map(|ending| (ending.reason.clone(), ending.script_error.clone()))
    }

    /// What one of the agents sees.
    pub fn scene(&self, agent: usize) -> anyhow::Result<Scene> {
        let game = self.game()?;
        Ok(game.episode.room().scene(Some(player(game.agents[agent].0)), true))
    }

    /// Plays the episode again as far as it has come, this time with a log.
    pub fn replay(&self, setup: &Setup) -> anyhow::Result<Vec<u8>> {
        let game = self.game()?;
        let names = Vec::from_iter(game.names.iter().map(String::as_str));
        let unix_ms = SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis() as u64;
        let mut again = Episode::new(&setup.format, game.seed, &names, Some(unix_ms))?;
        let mut history = game.history.iter().peekable();
        let mut ending = None;
        for tick in 1..game.episode.next_tick() {
            let replies = std::iter::from_fn(|| history.next_if(|(due, ..)| *due == tick));
            ending = again.play(replies.map(|(_, seat, reply)| (*seat, reply.clone())).collect())?;
        }
        anyhow::ensure!(
            again.room().hash() == game.episode.room().hash(),
            "the game does not repeat: run `vivarium check` on it"
        );
        ending.and_then(|ending| ending.replay).or_else(|| again.into_replay()).context("the episode has kept no log")
    }
}
