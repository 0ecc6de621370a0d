//! The bot host as the program sets it up, and how well the house bots play.

use crate::live::program::{Finished, command};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use tempfile::{TempDir, tempdir};
use vivarium::{Balls, Games};
use vivarium_bots::{Bot, Limits};
use vivarium_sim::vocabulary::{PlayerId, Role, UserId};
use vivarium_sim::{Entry, Room};

fn component(name: &str) -> Vec<u8> {
    wat::parse_file(format!("{}/systems/bots/tests/bots/{name}.wat", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A folder with a bot in it, and a cache of its own.
struct Desk(TempDir);

impl Desk {
    fn with(bot: &[u8]) -> Self {
        let folder = tempdir().unwrap();
        fs::write(folder.path().join("bot.wasm"), bot).unwrap();
        Self(folder)
    }

    fn run(&self, arguments: &[&str]) -> Finished {
        let mut command = command(arguments);
        Finished::of(command.current_dir(self.0.path()).env("VIVARIUM_CACHE", "cache").spawn().unwrap())
    }

    fn play(&self) -> Finished {
        self.run(&["match", "bot.wasm", "bot.wasm", "--games", "2", "--json"])
    }

    fn compiled(&self) -> PathBuf {
        self.0.path().join("cache/compiled")
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect()
}

#[test]
fn a_compiled_bot_is_kept_on_disk_and_a_damaged_one_is_replaced() {
    let desk = Desk::with(&component("dice"));
    let digest = || desk.play().json()[0]["digest"].as_str().unwrap().to_owned();
    let first = digest();
    let [entry] = files(&desk.compiled()).try_into().unwrap();
    let whole = fs::read(&entry).unwrap();
    fs::write(&entry, &whole[..whole.len() / 2]).unwrap();
    assert_eq!(digest(), first);
    assert!(fs::read(&entry).unwrap() == whole);
}

#[test]
#[cfg(unix)]
fn a_cache_that_others_can_write_to_is_not_used() {
    use std::os::unix::fs::PermissionsExt;
    let desk = Desk::with(&component("dice"));
    fs::create_dir_all(desk.compiled()).unwrap();
    fs::set_permissions(desk.compiled(), fs::Permissions::from_mode(0o777)).unwrap();
    let played = desk.play();
    assert!(played.status == 0 && played.err.contains("other users can write to it"), "{played:?}");
    assert_eq!(files(&desk.compiled()), [] as [PathBuf; 0]);
}

#[test]
fn a_precompiled_file_and_an_invalid_one_are_refused_with_the_reason() {
    let invalid = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/systems/bots/tests/bots/four.wat")).unwrap();
    for (bot, reason) in [
        (vivarium_bots::compile(&component("dice")).unwrap(), "precompiled"),
        (wat::parse_str(invalid.replace("(i32.const 4)", "(f32.const 4)")).unwrap(), "type mismatch"),
    ] {
        let refused = Desk::with(&bot).play();
        assert!(refused.status == 2 && refused.err.contains(reason), "{refused:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_compiling_process_cannot_pass_its_memory_limit() {
    // Its data is copied several times on the way to machine code.
    let module = format!("(component (core module (memory 200) (data (i32.const 0) \"{}\")))", "x".repeat(12 << 20));
    let large = wat::parse_str(module).unwrap();
    let compile = |bytes: u64| {
        let mut command = command(&["bot", "compile", "--seconds", "60", "--memory-bytes", &bytes.to_string()]);
        command.args(["--component-bytes", &large.len().to_string()]);
        let mut child = command.envs([("RAYON_NUM_THREADS", "1"), vivarium::internal::LAZY_ALLOCATOR]).spawn().unwrap();
        // The compiler exits when its input closes.
        let mut input = child.stdin.take().unwrap();
        drop(input.write_all(&large));
        child.wait_with_output().unwrap().status.success()
    };
    assert_eq!([compile(1 << 30), compile(24 << 20)], [true, false]);
}

/// The first bot's share of the points, with no forfeit on either side.
fn share(first: &str, second: &str, games: u32) -> f64 {
    let [result] = Desk::with(&[])
        .run(&["match", first, second, "--games", &games.to_string(), "--seed", "1", "--json"])
        .json()
        .try_into()
        .unwrap();
    let forfeits = result["forfeits"].as_array().unwrap().iter().flat_map(|side| side.as_object().unwrap().values());
    assert_eq!(forfeits.map(|count| count.as_u64().unwrap()).sum::<u64>(), 0, "{result}");
    (result["wins"][0].as_f64().unwrap() + result["draws"].as_f64().unwrap() / 2.0) / f64::from(games)
}

#[test]
fn flood_beats_first_free() {
    let share = share("flood", "first-free", 200);
    assert!(share >= 0.85, "{share}");
}

#[test]
fn search_beats_flood() {
    let share = share("search", "flood", 20);
    assert!(share >= 0.7, "{share}");
}

/// Plays a grazer in a room of Balls, each answer a tick late. Gives its first seat value after each `ticks`.
fn graze(rules: &str, ticks: u32) -> impl FnMut() -> i64 {
    let games = Games::new().with::<Balls>();
    let mut room = Room::new(&games, &games.spec("balls", rules).unwrap(), None).unwrap();
    let mut grazer =
        vivarium_snake_tools::in_process_host(Limits::default()).unwrap().house("grazer").unwrap().unwrap().instance(0);
    let mut entries = vec![Entry::Join { user: UserId(1), name: "grazer".into(), role: Role::Bot }];
    let (player, mut number) = (PlayerId(1), 0);
    move || {
        for _ in 0..ticks {
            for player in room.step(&std::mem::take(&mut entries)).unwrap().questions {
                for input in grazer.ask(&room.perception(player).unwrap()).inputs.unwrap() {
                    number += 1;
                    entries.push(Entry::Input { player, number, input });
                }
            }
        }
        room.viewer(player).unwrap().seat.values[0]
    }
}

#[test]
fn a_grazer_keeps_growing_among_rocks_and_viruses() {
    let mut mass = graze("world = 200\nrock_area = 2500\nvirus_area = 5000\ndecay = 0", 900);
    let masses = [10, mass(), mass(), mass(), mass()];
    assert!(masses.is_sorted_by(|before, after| after - before >= 25), "{masses:?}");
}

#[test]
fn a_grazer_eats_in_the_classic_preset() {
    let size = graze("preset = \"classic\"\nfood_chance = 5", 400)();
    assert!(size >= 12, "{size}");
}
