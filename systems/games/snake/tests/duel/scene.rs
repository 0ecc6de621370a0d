//! A duel that a test drives tick by tick.

use vivarium_sim::vocabulary::{Event, Input, PlayerId, Role, Seat, UserId};
use vivarium_sim::{Dice, Entry, Games, Outcome, Room, RoomSpec};
use vivarium_snake::{Position, Side, Snake};
use vivarium_sync::Run;

pub const A: PlayerId = PlayerId(1);
pub const B: PlayerId = PlayerId(2);
pub const RUN: Option<Run> = Some(Run { instance: 1, epoch: 0 });

pub fn games() -> Games {
    Games::new().with::<Snake>()
}

pub fn join(user: u64, role: Role) -> Entry {
    Entry::Join { user: UserId(user), name: ["ada", "bob", "cy", "dot"][user as usize - 1].into(), role }
}

pub fn fault(player: PlayerId, cause: &str) -> Entry {
    Entry::Fault { player, cause: cause.into() }
}

pub struct Duel {
    pub room: Room,
    pub spec: RoomSpec,
    /// Every event so far.
    pub events: Vec<Event>,
    inputs: u64,
}

impl Duel {
    pub fn empty(rules: &str, seed: u64) -> Self {
        let spec = RoomSpec { seed, ..games().spec("snake", rules).unwrap() };
        Self { room: Room::new(&games(), &spec, RUN).unwrap(), spec, events: Vec::new(), inputs: 0 }
    }

    /// After the tick in which both sides join.
    pub fn begun(rules: &str, role: Role) -> Self {
        let mut duel = Self::empty(rules, 0);
        duel.tick(&[join(1, role), join(2, role)]);
        duel
    }

    /// After these moves, on a board that has no inner walls.
    pub fn after(rows: u8, columns: u8, a: &str, b: &str) -> Self {
        let mut duel = Self::begun(&format!("rows = {rows}\ncolumns = {columns}\nwalls = 0\nstep_time = 0"), Role::Bot);
        for (a, b) in a.bytes().zip(b.bytes()) {
            assert!(duel.room.result().is_none(), "{:?}", duel.room.result());
            duel.play([a - b'0', b - b'0']);
        }
        duel
    }

    pub fn tick(&mut self, entries: &[Entry]) -> Outcome {
        let outcome = self.room.step(entries).unwrap();
        self.events.extend(outcome.events.clone());
        outcome
    }

    pub fn idle(&mut self, ticks: u64) {
        (0..ticks).for_each(|_| drop(self.tick(&[])));
    }

    pub fn act(&mut self, player: PlayerId, direction: u8, step: impl Into<Option<u64>>) -> Entry {
        self.inputs += 1;
        Entry::Input { player, number: self.inputs, input: Input::Act { action: direction.into(), step: step.into() } }
    }

    pub fn send(&mut self, player: PlayerId, direction: u8, step: impl Into<Option<u64>>) -> Outcome {
        let entry = self.act(player, direction, step);
        self.tick(&[entry])
    }

    /// One tick, in which both move.
    pub fn play(&mut self, [a, b]: [u8; 2]) {
        let step = u64::from(self.position().step());
        let entries = [self.act(A, a, step), self.act(B, b, step)];
        self.tick(&entries);
    }

    pub fn position(&self) -> Position {
        Position::from_notices(&self.room.notices().cloned().collect::<Vec<_>>()).unwrap()
    }

    pub fn seat(&self, player: PlayerId) -> Seat {
        self.room.viewer(player).unwrap().seat
    }

    pub fn result(&self) -> Option<(&[PlayerId], &str)> {
        self.room.result().map(|finish| (&finish.winners[..], &finish.reason[..]))
    }

    pub fn refusals(&self) -> Vec<&str> {
        self.events
            .iter()
            .filter_map(|event| if let Event::Refused { reason } = event { Some(&reason[..]) } else { None })
            .collect()
    }
}

/// A random move onto a free cell, while there is one.
pub fn careful(position: &Position, side: Side, dice: &mut Dice) -> u8 {
    let (own, other, first) = (position.snake(side), position.snake(side.other()), dice.below(4) as u8);
    let is_free = |cell| !position.board().is_wall(cell) && !own.contains(&cell) && !other.contains(&cell);
    (first..first + 4).map(|way| way % 4).find(|&way| is_free(own[0].after(way))).unwrap_or(first)
}
