//! Runs a game's own tests. A test sees its room through the same API as a handler, and has a few more methods to drive it.

use crate::api::{Arguments, Handle};
use crate::folder::Folder;
use crate::package::{Package, finder};
use crate::plain::Plain;
use crate::script::GAME_FILE;
use crate::vm::meter::{self, Allowance, Usage};
use crate::vm::{self, Vm};
use anyhow::ensure;
use mlua::{Function, IntoLua, Lua, Value};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;
use vivarium_sim::dynamic::Failure;
use vivarium_sim::{Departing, Entry, Games, Luggage, MemoryStore, Player, Room};
use vivarium_sync::words::event_text;
use vivarium_sync::{Event, Input, PlayerId, Role, UNIT, UserId, codec};
use vivarium_world::{Member, PartyRequest, Placement};

const SUFFIX: &str = ".test.luau";
const ALLOWANCE: Allowance = Allowance { steps: 100_000_000, bytes: 64 << 20, time: Duration::from_secs(120) };
const MAX_RUN_SECONDS: f64 = 3600.0;
/// The most lines of events, and of printing, that a test keeps.
const MAX_LINES: usize = 10_000;

pub struct TestResult {
    pub file: String,
    pub name: String,
    /// The message begins with the file and the line.
    pub failure: Option<String>,
    pub printed: Vec<String>,
}

/// The room of the running test. Between ticks, its world is in the VM's context.
struct Bench {
    room: Room,
    store: MemoryStore,
    entries: Vec<Entry>,
    /// The last number that was given to a user, or to an input.
    counter: u64,
    events: Vec<String>,
    printed: Vec<String>,
}

type Shared = Rc<RefCell<Option<Bench>>>;

impl Bench {
    fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    fn input(&mut self, player: PlayerId, input: Input) {
        let number = self.next_number();
        self.entries.push(Entry::Input { player, number, input });
    }

    fn seat(&mut self, arguments: &Arguments) -> mlua::Result<UserId> {
        let user = UserId(self.next_number());
        self.entries.push(Entry::Join { user, name: arguments.get(1, "name").news()?, role: Role::Player });
        Ok(user)
    }

    /// A name is the same character each time, unless that has a seat already.
    fn bring_character(&mut self, user: UserId, name: &str, progress: Option<BTreeMap<String, i64>>) {
        let saved = self.store.save(&self.room);
        self.entries.splice(..0, saved);
        let is_seated = |character: &u64| self.room.progress().any(|progress| progress.character == *character);
        let character = self.store.character_named(name).filter(|character| !is_seated(character)).unwrap_or(user.0);
        self.entries.push(Entry::Character { user, character: Some(character), progress });
        self.entries.push(self.store.check_out(user, character, name));
    }

    /// Seats the newcomer, and gives their handle.
    fn admit(&mut self, lua: &Lua, user: UserId) -> mlua::Result<Value> {
        self.run(1)?;
        self.room.players().of_user(user).map(Handle::Player).into_lua(lua)
    }

    fn run(&mut self, ticks: u64) -> mlua::Result<Value> {
        for _ in 0..ticks {
            meter::charge(100)?;
            let mut entries = self.store.save(&self.room);
            entries.append(&mut self.entries);
            let outcome = self.room.step(&entries).map_err(mlua::Error::runtime)?;
            self.printed.extend(outcome.printed.into_iter().take(MAX_LINES.saturating_sub(self.printed.len())));
            let name_of = |player| self.room.seat::<Player>(player).map(|player| player.name.clone());
            for event in &outcome.events {
                if let Event::ScriptError { message, stack, .. } = event {
                    fail!("{}", vm::text_of(&Failure { message: message.clone(), stack: stack.clone() }));
                }
                self.events.push(event_text(event, &name_of));
            }
            for (user, request) in &outcome.party_requests {
                let name = |user| self.room.players().of_user(user).and_then(&name_of).unwrap_or_default();
                let asked = match request {
                    PartyRequest::Invite(other) => format!("invite {}", name(*other)),
                    PartyRequest::Accept(other) => format!("join the party of {other}"),
                    PartyRequest::Decline(other) => format!("decline the invitation of {other}"),
                    PartyRequest::Leave => "leave the party".into(),
                    PartyRequest::Expel(other) => format!("expel {}", name(*other)),
                    PartyRequest::HandOver(other) => format!("hand the party over to {}", name(*other)),
                };
                self.events.push(format!("{} asked to {asked}", name(*user)));
            }
            for player in outcome.departures {
                let to = self.room.seat::<Departing>(player).map(Departing::room).unwrap_or_default();
                let luggage =
                    self.room.seat::<Departing>(player).and_then(Departing::luggage::<String>).unwrap_or_default();
                let luggage = Plain::from_stored(&luggage)
                    .to_json()
                    .map(|luggage| format!(" with {luggage}"))
                    .unwrap_or_default();
                let to = match self.room.placement(player) {
                    Placement::Instance(rules) => {
                        format!("an instance of {to} ({})", Vec::from_iter(rules.lines()).join(", "))
                    }
                    _ => to.into(),
                };
                self.events.push(format!("{} was sent to {to}{luggage}", name_of(player).unwrap_or_default()));
            }
            self.events.drain(..self.events.len().saturating_sub(MAX_LINES));
        }
        Ok(Value::Nil)
    }
}

type Method = fn(&Lua, &mut Bench, PlayerId, &Arguments) -> mlua::Result<Value>;

const OF_ROOM: [(&str, Method); 6] = [
    ("group", |_, bench, _, arguments| {
        let mut members = Vec::new();
        for player in arguments.get(1, "players").items(MAX_LINES)? {
            let seated = if let Some(Handle::Player(player)) = Handle::of(&player) {
                bench.room.seat::<Player>(player)
            } else {
                None
            };
            let Some(Player { user, name, .. }) = seated else {
                fail!("`group` takes a list of players who have seats")
            };
            members.push(Member { user: *user, name: name.clone(), room: Some(String::new()) });
        }
        let id = bench.next_number();
        bench.entries.extend(MemoryStore::group(id, members));
        bench.run(1)
    }),
    ("credit", |_, bench, _, arguments| {
        let Some(character) = bench.room.character(arguments.get(1, "player").player()?) else {
            fail!("only a character has shop tokens: give `join` its progress, as in `room:join(\"Ann\", {{}})`")
        };
        bench.store.credit(character, arguments.get(2, "tokens").whole(0..=i64::MAX)?);
        bench.run(1)
    }),
    ("join", |lua, bench, _, arguments| {
        let progress = arguments.get(2, "progress").optional(|progress| {
            let values = Plain::of(progress.value)?.to_json().map_err(mlua::Error::runtime)?;
            let is_empty = values.as_array().is_some_and(Vec::is_empty);
            if is_empty {
                Ok(Default::default())
            } else {
                serde_json::from_value(values).or_else(|_| progress.wrong("a table of whole numbers"))
            }
        })?;
        let user = bench.seat(arguments)?;
        if progress.is_some() {
            bench.bring_character(user, &arguments.get(1, "name").text()?, progress);
        }
        bench.admit(lua, user)
    }),
    ("arrive", |lua, bench, _, arguments| {
        let bytes = codec::encode(&Plain::of(arguments.get(2, "luggage").value)?.to_stored()).into();
        let from = arguments.get(3, "from").news()?;
        let user = bench.seat(arguments)?;
        let luggage = Luggage { from, seat: (user.0, PlayerId(1)), bytes };
        let is_returned = *arguments.get(4, "is_returned").value == Value::Boolean(true);
        bench.entries.push(if is_returned {
            Entry::Returned { user, luggage }
        } else {
            Entry::Luggage { user, luggage }
        });
        bench.admit(lua, user)
    }),
    ("run", |_, bench, _, arguments| {
        let seconds =
            arguments.get(1, "seconds").optional(|seconds| seconds.number(0.0..=MAX_RUN_SECONDS))?.unwrap_or_default();
        bench.run(((seconds * f64::from(bench.room.manifest().tick_rate)).round() as u64).max(1))
    }),
    ("events", |lua, bench, _, _| std::mem::take(&mut bench.events).into_lua(lua)),
];

const OF_PLAYER: [(&str, Method); 5] = [
    ("steer", |_, bench, player, arguments| {
        let direction = arguments.get(1, "direction").vector(crate::api::MAX_COORDINATE)?;
        bench.input(player, Input::Steer(direction.with_length(crate::api::MAX_SPEED as i32 * UNIT)));
        Ok(Value::Nil)
    }),
    ("command", |_, bench, player, arguments| {
        let input =
            bench.room.manifest().command_from_text(&arguments.get(1, "line").text()?).map_err(mlua::Error::runtime)?;
        bench.input(player, input);
        bench.run(1)
    }),
    ("leave", |_, bench, player, _| {
        bench.entries.push(Entry::Leave { player });
        bench.run(1)
    }),
    ("disconnect", |_, bench, player, _| {
        bench.entries.push(Entry::Connection { player, is_connected: false });
        bench.run(1)
    }),
    ("reconnect", |_, bench, player, _| {
        bench.entries.push(Entry::Connection { player, is_connected: true });
        bench.run(1)
    }),
];

/// Each method first puts what the test has changed into the room, and gives the room its world back.
fn add_methods(vm: &Vm, shared: &Shared) -> mlua::Result<()> {
    let of_room = OF_ROOM.map(|method| (Handle::Room, method));
    for (like, (name, method)) in
        of_room.into_iter().chain(OF_PLAYER.map(|method| (Handle::Player(PlayerId(0)), method)))
    {
        let shared = shared.clone();
        vm.api.add_method(&vm.lua, like, name, move |lua, api, handle, arguments| {
            let player = if let Handle::Player(player) = handle { player } else { PlayerId(0) };
            api.settle()?;
            api.with(|context| {
                context.commit();
                Ok(())
            })?;
            let Some(bench) = &mut *shared.borrow_mut() else { fail!("no test is running") };
            bench.printed.extend(api.take_printed());
            api.return_world(bench.room.world_mut());
            let result = method(lua, bench, player, arguments);
            api.borrow_world(bench.room.world_mut());
            result
        })?;
    }
    Ok(())
}

fn open_bench(games: &Games, game: &str, rules: &Plain) -> Result<Bench, String> {
    let rules = rules.parts().filter(|parts| !parts.is_empty()).map(|_| rules.to_json()).transpose()?;
    let rules = rules.map(|rules| toml::to_string(&rules)).transpose().map_err(|error| error.to_string())?;
    let spec =
        games.spec(game, &rules.unwrap_or_default()).map_err(|error| format!("the test's rules are wrong: {error}"))?;
    let room = Room::new(games, &spec, None).map_err(|error| error.to_string())?;
    Ok(Bench {
        room,
        store: MemoryStore::default(),
        entries: Vec::new(),
        counter: 0,
        events: Vec::new(),
        printed: Vec::new(),
    })
}

/// Gives the failure, if any, and what was printed.
fn run_test(vm: &Vm, shared: &Shared, mut bench: Bench, file: &str, body: &Function) -> (Option<String>, Vec<String>) {
    let (outcome, usage) = vm.run(ALLOWANCE, Usage::default(), file, || {
        // The game starts in its first tick.
        let started = bench.run(1);
        vm.api.borrow_world(bench.room.world_mut());
        shared.replace(Some(bench));
        started.and_then(|_| body.call::<()>(Handle::Room)).and_then(|()| vm.api.settle())
    });
    let mut printed = Vec::new();
    if let Some(mut bench) = shared.take() {
        vm.api.return_world(bench.room.world_mut());
        printed = bench.printed;
    }
    printed.extend(vm.api.take_printed());
    vm.collect(usage.bytes);
    (outcome.err().map(|failed| vm::text_of(&failed.failure)), printed)
}

/// Runs each test of the game in this folder whose file or name holds `filter`. It is an error if the game or a file of tests does not load.
pub fn run_tests(folder: &Path, filter: &str, report: &mut dyn FnMut(TestResult)) -> anyhow::Result<()> {
    let package = Package::read(folder)?;
    ensure!(
        package.is_whole_game(),
        "there is no {GAME_FILE} in {}: test a game in Rust with `cargo test`",
        folder.display()
    );
    let games = package.add_to(Games::new())?;
    let folder = Rc::new(Folder::Disk(folder.into()));
    for file in folder.names().into_iter().filter(|name| name.ends_with(SUFFIX)) {
        let vm = Vm::load(GAME_FILE, finder(&folder)).map_err(anyhow::Error::msg)?;
        let shared = Shared::default();
        add_methods(&vm, &shared).map_err(|error| anyhow::anyhow!("{error}"))?;
        let tests = vm.load_tests(&file).map_err(anyhow::Error::msg)?;
        drop(vm.api.take_printed());
        for (name, body, rules) in tests.into_iter().filter(|(name, ..)| name.contains(filter) || file.contains(filter))
        {
            let (failure, printed) = match open_bench(&games, package.name(), &rules) {
                Ok(bench) => run_test(&vm, &shared, bench, &file, &body),
                Err(why) => (Some(format!("{file}: {why}")), Vec::new()),
            };
            report(TestResult { file: file.clone(), name, failure, printed });
        }
    }
    Ok(())
}
