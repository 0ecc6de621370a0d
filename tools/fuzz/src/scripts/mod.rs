//! Games in Luau: their source, their packages, and their rooms' snapshots.

mod generator;

use crate::rooms::{RUN, inputs};
use std::sync::LazyLock;
use vivarium_map::Image;
use vivarium_script::Package;
use vivarium_sim::{Entry, Games, Room, RoomError, RoomSpec};
use vivarium_sync::{PlayerId, Role, Tick, UserId};
use vivarium_world::Belongings;

const GAME: &str = include_str!("game.luau");
const MAP: &str = r#"<map orientation="orthogonal" width="4" height="3" tilewidth="2" tileheight="2">
<tileset firstgid="1" tilewidth="2" tileheight="2"><image source="tiles.png"/>
<tile id="1"><properties><property name="solid" type="bool" value="true"/></properties></tile></tileset>
<layer width="4" height="3"><data encoding="csv">1,1,1,1,1,1,2,1,1,1,1,1</data></layer>
<objectgroup><object id="1" type="place" x="0" y="0" width="4" height="4"/></objectgroup></map>"#;
/// An input that begins with this byte is for the generator. No source does, as it is not UTF-8.
const GENERATED: u8 = 0xff;
const TICKS: Tick = 7;

static SAMPLE: LazyLock<(Games, RoomSpec)> = LazyLock::new(|| open(&with_source(GAME.as_bytes()).unwrap()).unwrap());

fn with_source(source: &[u8]) -> anyhow::Result<Package> {
    let tiles = Image { width: 4, height: 2, pixels: vec![[9, 99, 199, 255]; 8] }.to_png().unwrap();
    let files: [(&str, &[u8]); 5] = [
        ("game.luau", source),
        ("module.luau", b"return { twice = function(number) return 2 * number end }"),
        ("content.toml", b"number = 4"),
        ("map.tmx", MAP.as_bytes()),
        ("tiles.png", &tiles),
    ];
    Package::from_files("fuzz", &files)
}

fn open(package: &Package) -> Option<(Games, RoomSpec)> {
    let games = package.add_to(Games::new()).ok()?;
    let spec = games.spec(package.name(), "").ok()?;
    Some((games, spec))
}

/// A character and a guest come, send inputs of every sort, and stay through a reload. One leaves.
fn entries_after(room: &Room) -> Vec<Entry> {
    let join = |user| Entry::Join { user: UserId(user), name: "ada".into(), role: Role::Player };
    match room.tick() {
        0 => {
            let user = UserId(1);
            let character = Some(1);
            let belongings = Belongings { item_ids: 1..1000, ..Belongings::default() }.into();
            let progress = Some(Default::default());
            vec![
                join(1),
                Entry::Character { user, character, progress },
                Entry::Belongings { user, character, belongings },
                join(2),
            ]
        }
        2 => {
            let aim = room.manifest().command_from_text("aim 2 3").map(|input| (100, input));
            inputs()
                .into_iter()
                .chain(aim)
                .map(|(number, input)| Entry::Input { player: PlayerId(1), number, input })
                .collect()
        }
        4 => vec![Entry::Reload { rules: room.rules().into(), may_drop: false }],
        5 => vec![Entry::Leave { player: PlayerId(2) }],
        _ => Vec::new(),
    }
}

/// Nothing may panic, and what a log would hold must give the same room: from the start, and from a snapshot of each tick.
fn play(package: &Package) {
    let Some((games, spec)) = open(package) else { return };
    let mut room = match Room::new(&games, &spec, Some(RUN)) {
        Err(RoomError::Game(_)) => return,
        room => room.unwrap(),
    };
    let restore = |room: &Room| Room::restore(&games, &spec, None, &room.snapshot()).unwrap();
    let mut replay = restore(&room);
    while room.tick() < TICKS {
        let mut copy = restore(&room);
        assert_eq!(copy.hash(), room.hash(), "a snapshot misses {:?}", room.differences(&copy));
        let mut entries = entries_after(&room);
        let outcome = room.step(&entries).unwrap();
        assert_eq!(room.hash(), room.hash_afresh());
        entries.extend(outcome.overruns);
        for other in [&mut replay, &mut copy] {
            assert_eq!(other.repeat(&entries).unwrap().events, outcome.events);
            assert_eq!(other.hash(), room.hash(), "a repeat differs in {:?}", room.differences(other));
        }
        drop(room.scene(Some(PlayerId(1)), true));
    }
}

pub fn script(bytes: &[u8]) {
    let package = match bytes.split_first() {
        Some((&GENERATED, choices)) => with_source(format!("{GAME}{}", generator::generate(choices)).as_bytes()),
        _ => with_source(bytes),
    };
    package.iter().for_each(play);
}

pub fn scripts() -> Vec<Vec<u8>> {
    let hogs = [
        "while true do end",
        "local all = {} while true do table.insert(all, string.rep('x', 9999 + #all)) end",
        "string.find(string.rep('a', 9999), string.rep('a-', 30) .. 'b')",
    ];
    let with_hog =
        |hog| format!("local game = vivarium.game {{}}\nfunction game.left(room) pcall(function() {hog} end) end");
    let sources = Vec::from_iter([GAME.into()].into_iter().chain(hogs.map(with_hog)).map(String::into_bytes));
    assert!(sources.iter().all(|source| with_source(source).is_ok()), "an example does not load");
    let choices =
        |step: u8| Vec::from_iter([GENERATED].into_iter().chain((0..60_u8).map(|at| at.wrapping_mul(step) % 251)));
    sources.into_iter().chain([37, 101].map(choices)).collect()
}

/// As a server takes an upload. Whatever is read must come back as it was.
pub fn package(bytes: &[u8]) {
    let Ok(package) = Package::from_bytes(bytes) else { return };
    assert_eq!(Package::from_bytes(&package.to_bytes()).unwrap().version(), package.version());
    play(&package);
}

pub fn packages() -> Vec<Vec<u8>> {
    [GAME, "vivarium.game { name = 'bare' }"]
        .map(|source| with_source(source.as_bytes()).unwrap().to_bytes().to_vec())
        .into()
}

pub fn snapshot(bytes: &[u8]) {
    let (games, spec) = &*SAMPLE;
    let Ok(mut room) = Room::restore(games, spec, Some(RUN), bytes) else { return };
    for _ in 0..2 {
        drop((room.keyframe(), room.scene(Some(PlayerId(1)), true), room.snapshot()));
        if room.step(&entries_after(&room)).is_err() {
            return;
        }
    }
}

/// Those of the last ticks hold reloaded rules.
pub fn snapshots() -> Vec<Vec<u8>> {
    let (games, spec) = &*SAMPLE;
    let mut room = Room::new(games, spec, None).unwrap();
    let after_tick = |_| {
        let events = room.step(&entries_after(&room)).unwrap().events;
        assert!(!events.iter().any(|event| matches!(event, vivarium_sync::Event::ScriptError { .. })), "{events:?}");
        room.snapshot()
    };
    (0..TICKS).map(after_tick).skip(1).step_by(2).collect()
}

#[cfg(test)]
mod tests {
    use super::generator::{DECLARATIONS, STATEMENTS, VALUES, filled, handler};
    use super::*;

    /// Says which code it was, if a check fails.
    fn play_with(code: &str) -> bool {
        let played = std::panic::catch_unwind(|| {
            with_source(format!("{GAME}{code}").as_bytes()).map(|package| play(&package)).is_ok()
        });
        played.unwrap_or_else(|_| panic!("that came of this code:\n{code}"))
    }

    #[test]
    fn a_handler_can_give_any_value_to_any_part_of_the_api() {
        for template in STATEMENTS {
            let with = |values: [&str; 3]| filled(template, values.into_iter());
            let statements = VALUES
                .iter()
                .flat_map(|&value| [with([value; 3]), with(["hero", value, "1"]), with([value, "1", "1"])]);
            let mut statements = Vec::from_iter(statements);
            statements.dedup();
            // Some failures cannot be caught, and undo their whole handler.
            let code = String::from_iter(statements.chunks(3).map(|few| handler(few, true)));
            assert!(play_with(&code), "{template} does not load");
        }
    }

    #[test]
    fn a_script_can_declare_anything() {
        let codes = DECLARATIONS
            .iter()
            .flat_map(|template| VALUES.iter().map(|&value| filled(template, [value; 3].into_iter())));
        let loaded = codes.filter(|code| play_with(code)).count();
        assert!(loaded > DECLARATIONS.len(), "only {loaded} scripts loaded");
    }
}
