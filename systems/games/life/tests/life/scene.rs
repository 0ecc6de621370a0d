//! A room that a test drives tick by tick.

use std::collections::BTreeMap;
use vivarium_life::game::Life;
use vivarium_sim::vocabulary::{Bitmap, Event, Input, Notice, PlayerId, Role, UNIT, UserId};
use vivarium_sim::{Entry, Games, Room, RoomSpec};
use vivarium_sync::Run;

pub const RUN: Option<Run> = Some(Run { instance: 1, epoch: 0 });
pub const LAYOUTS: [&str; 2] = ["tile", "cell"];
pub const HOST: PlayerId = PlayerId(1);
pub const ADA: PlayerId = PlayerId(2);
pub const BOB: PlayerId = PlayerId(3);

pub fn games() -> Games {
    Games::new().with::<Life>()
}

pub fn join(user: u64, role: Role) -> Entry {
    Entry::Join { user: UserId(user), name: format!("user {user}"), role }
}

pub struct Scene {
    pub room: Room,
    pub spec: RoomSpec,
    inputs: u64,
}

impl Scene {
    pub fn new(rules: &str) -> Self {
        let spec = games().spec("life", rules).unwrap();
        Self { room: Room::new(&games(), &spec, RUN).unwrap(), spec, inputs: 0 }
    }

    /// A paused, empty board with a host and two players, who hold colours 1 to 3.
    pub fn seated(layout: &str, rules: &str) -> Self {
        let mut scene = Self::new(&format!("layout = '{layout}'\nstart = 'empty'\npaused = true\n{rules}"));
        scene.tick(&[join(1, Role::Host), join(2, Role::Player), join(3, Role::Player)]);
        scene
    }

    /// Returns the refusals.
    pub fn tick(&mut self, entries: &[Entry]) -> Vec<String> {
        let events = self.room.step(entries).unwrap().events.into_iter();
        events.filter_map(|event| if let Event::Refused { reason } = event { Some(reason) } else { None }).collect()
    }

    pub fn idle(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| drop(self.tick(&[])));
    }

    pub fn entry(&mut self, player: PlayerId, input: Input) -> Entry {
        self.inputs += 1;
        Entry::Input { player, number: self.inputs, input }
    }

    pub fn send(&mut self, player: PlayerId, input: Input) -> Vec<String> {
        let entry = self.entry(player, input);
        self.tick(&[entry])
    }

    pub fn action(&self, name: &str) -> Input {
        let action = self.room.manifest().controls.all_actions().position(|action| action == name).unwrap();
        Input::Act { action: action as u16, step: None }
    }

    pub fn host(&mut self, name: &str) {
        assert_eq!(self.send(HOST, self.action(name)), [""; 0]);
    }

    pub fn paint(&mut self, player: PlayerId, cells: &[(i32, i32)]) -> Vec<String> {
        self.send(player, Input::Paint { cells: cells.into(), alive: true })
    }

    /// Each live cell and whose it is, as a client reads them from the bodies.
    pub fn cells(&self) -> BTreeMap<(i32, i32), Option<PlayerId>> {
        let colours =
            self.room.notices().find_map(|notice| if let Notice::Colours(all) = notice { Some(all) } else { None });
        let holder = |colour| (colour > 0).then(|| colours.unwrap().iter().find(|held| held.1 == colour).unwrap().0);
        let mut cells = BTreeMap::new();
        for body in self.room.bodies() {
            match Bitmap::of(&body, self.room.manifest()) {
                Some(it) => cells.extend(
                    it.lit().map(|(x, y, colour)| ((it.corner.0 + x as i32, it.corner.1 + y as i32), holder(colour))),
                ),
                None => _ = cells.insert((body.position.x / UNIT, body.position.y / UNIT), body.owner),
            }
        }
        cells
    }

    pub fn value(&self, player: PlayerId, name: &str) -> i64 {
        let place = self.room.manifest().seat_values.iter().position(|value| value == name).unwrap();
        self.room.viewer(player).unwrap().seat.values[place]
    }

    pub fn status(&self, name: &str) -> i64 {
        let status =
            self.room.notices().find_map(|notice| if let Notice::Status(all) = notice { Some(all) } else { None });
        status.unwrap().iter().find(|row| row.0 == name).unwrap().1
    }
}
