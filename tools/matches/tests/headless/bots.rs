//! Bots that are closures.

use std::path::Path;
use std::sync::Arc;
use vivarium_bots::{Answer, Bot, BotFactory, Failure};
use vivarium_matches::{Entrant, Format, Plan};
use vivarium_sim::{Dice, Games};
use vivarium_snake::{Position, Side, Snake};
use vivarium_sync::{Input, Perception};

type Script = dyn Fn(&Perception, &mut Dice) -> Answer + Send + Sync;

struct Scripted(Arc<Script>, Dice);

impl BotFactory for Scripted {
    fn start(&self, seed: u64) -> Box<dyn Bot> {
        Box::new(Self(self.0.clone(), Dice::new(seed)))
    }
}

impl Bot for Scripted {
    fn ask(&mut self, perception: &Perception) -> Answer {
        self.0(perception, &mut self.1)
    }
}

pub fn scripted(name: &str, script: impl Fn(&Perception, &mut Dice) -> Answer + Send + Sync + 'static) -> Entrant {
    Entrant { name: name.into(), factory: Arc::new(Scripted(Arc::new(script), Dice::new(0))) }
}

/// A random move onto a free cell, while there is one.
pub fn careful(told: &Perception, dice: &mut Dice) -> Answer {
    let (position, side) = (Position::from_notices(&told.notices).unwrap(), Side::of(&told.seat).unwrap());
    let (own, other, first) = (position.snake(side), position.snake(side.other()), dice.below(4) as u8);
    let is_free = |cell| !position.board().is_wall(cell) && !own.contains(&cell) && !other.contains(&cell);
    let way = (first..first + 4).map(|way| way % 4).find(|&way| is_free(own[0].after(way))).unwrap_or(first);
    Answer { inputs: Ok(vec![Input::Act { action: way.into(), step: told.seat.turn }]), fuel: 1, log: String::new() }
}

pub fn failed(failure: Failure) -> Answer {
    Answer { inputs: Err(failure), fuel: 0, log: String::new() }
}

/// Answers with nothing, and so forfeits at once.
pub fn silent(name: &str) -> Entrant {
    scripted(name, |_, _| Answer { inputs: Ok(Vec::new()), fuel: 0, log: String::new() })
}

pub fn games() -> Games {
    Games::new().with::<Snake>()
}

pub fn plan(count: u64, threads: usize, replays: Option<&Path>) -> Plan {
    let format = Format::new(&games(), "snake", "").unwrap();
    Plan { format, seed: 0, games: count, threads, replays: replays.map(Into::into), unix_ms: 0 }
}
