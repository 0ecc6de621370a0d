//! Scripts on the engine alone: what they cannot do, and that rooms repeat exactly whatever they do.

mod containment;
mod exactness;
mod handlers;
mod lasting;
mod limits;
mod loading;
mod reloading;

use vivarium_script::{Package, with_luau};
use vivarium_sim::{Entry, Games, Outcome, Room, RoomSpec};
use vivarium_sync::{Event, Fields, PlayerId, Role, Run, UserId};

/// It is line 1 of each script.
const HEAD: &str =
    "local game = vivarium.game {} game.kind('dot', { speed = 10, fields = { n = 'int', bag = { list = 'int' } } })";

fn package(source: &str) -> anyhow::Result<Package> {
    Package::from_files("test", &[("game.luau", source.as_bytes())])
}

fn load_error(body: &str) -> String {
    format!("{:#}", package(&format!("{HEAD}\n{body}")).expect_err(body))
}

fn spec_of(package: &Package) -> RoomSpec {
    package.add_to(Games::new()).unwrap().spec("test", "").unwrap()
}

/// A live room. Each tick is made again in a copy that was restored just before it, which must agree in everything.
struct Played {
    games: Games,
    spec: RoomSpec,
    room: Room,
    inputs: u64,
}

impl Played {
    fn new(body: &str) -> Self {
        Self::of(&format!("{HEAD}\n{body}"))
    }

    fn of(source: &str) -> Self {
        let games = with_luau(Games::new());
        let spec = spec_of(&package(source).unwrap());
        let room = Room::new(&games, &spec, Some(Run { instance: 1, epoch: 0 })).unwrap();
        Self { games, spec, room, inputs: 0 }
    }

    fn step(&mut self, entries: &[Entry]) -> Outcome {
        let mut copy = Room::restore(&self.games, &self.spec, None, &self.room.snapshot()).unwrap();
        assert_eq!(copy.hash(), self.room.hash());
        let outcome = self.room.step(entries).unwrap();
        let repeated = copy.repeat(&[entries, &outcome.overruns].concat()).unwrap();
        assert_eq!(repeated.events, outcome.events);
        assert!(repeated.overruns.is_empty());
        assert_eq!(copy.differences(&self.room), []);
        assert_eq!(copy.bodies(), self.room.bodies());
        assert_eq!(self.room.hash_afresh(), outcome.hash);
        outcome
    }

    fn join(&mut self) -> Outcome {
        self.step(&[Entry::Join { user: UserId(self.room.tick()), name: "Ann".into(), role: Role::Player }])
    }

    fn command(&mut self, line: &str) -> Outcome {
        self.inputs += 1;
        let input = self.room.manifest().command_from_text(line).unwrap();
        self.step(&[Entry::Input { player: PlayerId(1), number: self.inputs, input }])
    }

    fn fields(&self) -> Vec<Fields> {
        self.room.bodies().iter().map(|body| body.fields(self.room.manifest())).collect()
    }
}

fn errors(outcome: &Outcome) -> Vec<&str> {
    let errors = outcome
        .events
        .iter()
        .filter_map(|event| if let Event::ScriptError { message, .. } = event { Some(&**message) } else { None });
    errors.collect()
}

/// The one error of a `start` that has this body, on line 2.
fn error_in_start(body: &str) -> String {
    let outcome = Played::new(&format!("function game.start(room) {body} end")).step(&[]);
    assert_eq!(errors(&outcome).len(), 1, "{body}: {:?}", outcome.events);
    errors(&outcome)[0].into()
}

/// What a `start` with this body prints.
fn printed(body: &str) -> String {
    let outcome = Played::new(&format!("function game.start(room) {body} end")).step(&[]);
    assert_eq!(errors(&outcome), [""; 0], "{body}");
    outcome.printed.join("\n")
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} should have {parts:?}");
}
