//! Finds in a duel's replay the questions that one side was asked, so that a bot can be asked them again.

use anyhow::{Context, bail, ensure};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use vivarium_replay::{Log, Playback};
use vivarium_sim::{Game, Games, Room};
use vivarium_snake::{Position, Side, Snake};
use vivarium_sync::message::Printable;
use vivarium_sync::{Perception, PlayerId, Tick};

/// Names a question.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// The one that was open at this tick, or answered in it.
    Tick(Tick),
    Step(u32),
}

pub struct Recall {
    /// The step that the moment names.
    pub step: u32,
    /// The seed that a bot in that seat had.
    pub seed: u64,
    side: Side,
    player: PlayerId,
    /// The position at the end of the replay.
    last: Position,
    playback: Playback<BufReader<File>>,
}

fn position(room: &Room) -> anyhow::Result<Position> {
    Position::from_notices(&Vec::from_iter(room.notices().cloned())).context("the room has no duel's board")
}

fn player_on(room: &Room, side: Side) -> Option<PlayerId> {
    let plays = |&player: &PlayerId| room.viewer(player).is_some_and(|viewer| Side::of(&viewer.seat) == Some(side));
    room.roster().map(|player| player.id).find(plays)
}

impl Recall {
    pub fn open(games: &Games, file: &Path, side: Side, moment: Moment) -> anyhow::Result<Self> {
        let log = Log::open(file)?;
        let game = &log.header().spec.game;
        ensure!(game == Snake::NAME, "{} is a replay of {}, not of a duel", file.display(), Printable(game));
        let mut playback = Playback::new(games, log)?;

        // The first and last tick, and step, at which a question was open.
        let mut ticks = None;
        let mut steps = 0;
        let mut player = None;
        let mut step_at_tick = None;
        while playback.room().result().is_none() {
            let step = position(playback.room())?.step();
            let has_tick = playback.step()?;
            let room = playback.room();
            player = player.or_else(|| player_on(room, Side::B).and(player_on(room, side)));
            steps = step;
            if !has_tick {
                break;
            }
            if player.is_some() {
                ticks.get_or_insert((room.tick(), 0)).1 = room.tick();
                step_at_tick = step_at_tick.or((moment == Moment::Tick(room.tick())).then_some(step));
            }
        }
        let (player, (first, last)) = player.zip(ticks).context("no duel is played in this replay")?;
        let step = match (moment, step_at_tick) {
            (Moment::Step(step), _) if (1..=steps).contains(&step) => step,
            (Moment::Step(step), _) => bail!("there is no step {step}: the duel has steps 1 to {steps}"),
            (Moment::Tick(_), Some(step)) => step,
            (Moment::Tick(tick), None) => {
                bail!("nothing was asked at tick {tick}: the duel has ticks {first} to {last}")
            }
        };
        let seed = playback.header().spec.bot_seed(player);
        let last = position(playback.room())?;
        Ok(Self { step, seed, side, player, last, playback: Playback::new(games, Log::open(file)?)? })
    }

    /// The move that the side made, if that step was played.
    pub fn recorded(&self, step: u32) -> Option<u8> {
        self.last.moves(self.side).get(step.checked_sub(1)? as usize).copied()
    }

    /// What the side was told when `step` opened. Ask for the steps in rising order.
    pub fn question(&mut self, step: u32) -> anyhow::Result<Perception> {
        loop {
            let room = self.playback.room();
            if let Some(told) = room.perception(self.player).filter(|told| told.seat.turn == Some(step.into())) {
                return Ok(told);
            }
            // No tick ends with the first question of a headless game open, nor with one from an earlier segment.
            if position(room)?.step() > step || !self.playback.step()? {
                return Ok(self.last.before(step).perception(self.side));
            }
        }
    }
}
