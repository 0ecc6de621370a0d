//! The art of a user's game in exported pictures, and replays that another program simulates for the window.

use crate::live::Data;
use crate::live::program::{Finished, command, run};
use crate::pictures::{colours, duel};
use std::path::Path;
use std::process::{Command, Stdio};
use tiny_skia::Pixmap;
use vivarium_draw::palette::WALL;
use vivarium_replay::{RemoteViewer, Viewer};
use vivarium_sim::Games;
use vivarium_sync::{ArtId, PlayerId};

const PROGRAM: &str = env!("CARGO_BIN_EXE_vivarium");

fn snowfight(arguments: &[&str]) -> Finished {
    let mut command = Command::new(Path::new(PROGRAM).with_file_name("snowfight"));
    let finished = Finished::of(command.args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    assert_eq!(finished.status, 0, "{finished:?}");
    finished
}

#[test]
#[ignore = "needs a built snowfight"]
fn a_picture_has_the_programs_art_and_that_of_a_configured_map() {
    let data = Data::new();
    let art = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/snowfight/art");
    for name in ["snow.tsx", "tiles.png"] {
        data.write(name, std::fs::read(art.join(name)).unwrap());
    }
    let field = std::fs::read_to_string(art.join("field.tmx")).unwrap();
    let map = data.write("own.tmx", field.replace("name=\"ground\"", "name=\"snow\""));
    let config = data.write("own.toml", format!("[rooms.own]\ngame = 'snowfight'\nrules.map.file = '{map}'"));
    let soak = ["soak", "--room", "own", "--clients", "2", "--duration", "500ms", "--config", &config];
    snowfight(&[&soak[..], &["--keep", &data.path("kept")]].concat());
    let files = walkdir::WalkDir::new(data.path("kept")).into_iter().flatten();
    let replay = files.map(|file| file.path().display().to_string()).find(|path| path.ends_with(".replay")).unwrap();

    let out = data.path("end.png");
    let walls = || colours(&Pixmap::load_png(&out).unwrap()).get(&WALL[..3]).copied().unwrap_or(0);
    let plain = snowfight(&["replay", "export", &replay, "--out", &out]);
    assert!(plain.err.contains("give --config") && walls() > 10_000, "{plain:?}");
    // The shopkeeper is a sprite all the same, as its sheet is in the program.
    let sheet = colours(&Pixmap::load_png(art.join("shopkeeper.png")).unwrap());
    let drawn = colours(&Pixmap::load_png(&out).unwrap());
    assert!(sheet.keys().filter(|colour| drawn.contains_key(*colour)).count() >= 4);
    let whole = snowfight(&["replay", "export", &replay, "--out", &out, "--config", &config]);
    assert!(!whole.err.contains("warning") && walls() < 100, "{whole:?}");
    snowfight(&["replay", "export", &replay, "--out", &data.path("all.gif"), "--size", "160x120", "--config", &config]);
}

#[test]
#[cfg(unix)]
fn another_program_gives_the_scenes_of_a_replay_whatever_else_it_prints() {
    let data = Data::new();
    let replay = duel(&data);
    let mut here = Viewer::open(&Games::new().with::<vivarium_snake::Snake>(), replay.as_ref()).unwrap();
    let talkative = "printf 'a line\\nand half'; exec \"$0\" replay stream \"$1\"";
    let mut there = RemoteViewer::start(Command::new("sh").args(["-c", talkative, PROGRAM, &replay])).unwrap();
    assert_eq!(there.outline().players, here.outline().players);
    for (tick, follow) in [(here.outline().last, None), (2, Some(PlayerId(1)))] {
        assert_eq!(there.scene(tick, follow, true).unwrap(), here.scene(tick, follow, true).unwrap());
    }
    assert_eq!(there.art(ArtId::of(b"nothing")), None);
}

#[test]
fn a_program_that_cannot_show_a_replay_is_named() {
    let data = Data::new();
    let missing = data.path("missing");
    let failure = |command: &mut Command| RemoteViewer::start(command).err().unwrap();
    assert!(failure(&mut Command::new(&missing)).starts_with(&format!("cannot run {missing}: ")));
    assert!(failure(&mut command(&["replay", "stream", &missing])).contains("ended without showing the replay"));
    assert_eq!(run(&["replay", "stream", &duel(&data)]).status, 0);
}
