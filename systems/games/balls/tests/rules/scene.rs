//! A room in which a test places things by hand. Lengths and masses are as people write them.

use bevy_ecs::prelude::*;
use vivarium_balls::{BALL, Balls, MASS, Mass};
use vivarium_sim::vocabulary::{Body, Event, Input, Notice, PlayerId, Role, UserId, Vec2, from_units};
use vivarium_sim::{Entry, Games, Kind, Owner, Position, Private, Room, Size};

pub const SPLIT: Input = Input::Act { action: 0, step: None };
pub const EJECT: Input = Input::Act { action: 1, step: None };

pub fn games() -> Games {
    Games::new().with::<Balls>()
}

pub fn at(x: f64, y: f64) -> Vec2 {
    Vec2::from_units(x, y)
}

pub fn join(user: u64) -> Entry {
    Entry::Join { user: UserId(user), name: format!("user {user}"), role: Role::Player }
}

pub struct Scene {
    pub room: Room,
    pub events: Vec<Event>,
    entries: Vec<Entry>,
    sent: u64,
    joined: u32,
}

impl Scene {
    pub fn new(rules: &str) -> Self {
        let room = Room::new(&games(), &games().spec("balls", rules).unwrap(), None).unwrap();
        Self { room, events: Vec::new(), entries: Vec::new(), sent: 0, joined: 0 }
    }

    /// An arena with nothing in it, and no decay.
    pub fn bare(rules: &str) -> Self {
        Self::new(&format!("pellet_area = 0\nvirus_area = 0\nrock_area = 0\ndecay = 0\n{rules}"))
    }

    pub fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.events.extend(self.room.step(&std::mem::take(&mut self.entries)).unwrap().events);
        }
    }

    pub fn join(&mut self) -> PlayerId {
        self.joined += 1;
        self.entries.push(join(self.joined.into()));
        self.run(1);
        PlayerId(self.joined)
    }

    /// A new player, with a ball of this mass at this spot.
    pub fn player(&mut self, spot: Vec2, mass: f64) -> PlayerId {
        let player = self.join();
        self.set(player, Position(spot));
        self.set(player, Mass((mass * MASS as f64).round() as i64));
        player
    }

    pub fn leave(&mut self, player: PlayerId) {
        self.entries.push(Entry::Leave { player });
    }

    pub fn send(&mut self, player: PlayerId, input: Input) {
        self.sent += 1;
        self.entries.push(Entry::Input { player, number: self.sent, input });
    }

    pub fn steer(&mut self, player: PlayerId, x: f64, y: f64) {
        self.send(player, Input::Steer(at(x, y)));
    }

    /// Overwrites a component of a player's only ball.
    pub fn set(&mut self, player: PlayerId, component: impl Component) {
        let world = self.room.world_mut();
        let (ball, _) = world.query::<(Entity, &Owner)>().iter(world).find(|(_, owner)| owner.0 == player).unwrap();
        world.entity_mut(ball).insert(component);
    }

    pub fn put(&mut self, kind: Kind, spot: Vec2, radius: f64) {
        self.room.spawn((kind, Position(spot), Size(from_units(radius))));
    }

    pub fn all(&self, kind: Kind) -> Vec<Body> {
        self.room.bodies().into_iter().filter(|body| body.kind == kind.0).collect()
    }

    pub fn pieces(&self, player: PlayerId) -> Vec<Body> {
        self.all(BALL).into_iter().filter(|body| body.owner == Some(player)).collect()
    }

    pub fn ball(&self, player: PlayerId) -> Body {
        let [ball] = self.pieces(player).try_into().expect("one piece");
        ball
    }

    pub fn seat(&self, player: PlayerId) -> Private {
        let seat = self.room.viewer(player).unwrap().seat;
        Private { top_speed: seat.top_speed, values: seat.values }
    }

    pub fn mass(&self, player: PlayerId) -> i64 {
        self.seat(player).values[0]
    }

    /// Player and points, best first.
    pub fn scores(&self) -> Vec<(u32, i64)> {
        let rows =
            self.room.notices().find_map(|notice| if let Notice::Scores(rows) = notice { Some(rows) } else { None });
        rows.unwrap().iter().map(|row| (row.player.0, row.points)).collect()
    }

    pub fn refusals(&self) -> Vec<&str> {
        let events = self.events.iter();
        events.filter_map(|event| if let Event::Refused { reason } = event { Some(&**reason) } else { None }).collect()
    }

    pub fn deaths(&self) -> Vec<&Event> {
        self.events.iter().filter(|event| matches!(event, Event::Death { .. })).collect()
    }
}

/// The distance between two rims; negative if they overlap.
pub fn gap(a: &Body, b: &Body) -> i64 {
    (a.position - b.position).length() - i64::from(a.size + b.size)
}
