//! Follows the pages on Luau as a reader does. The first line of each sample names the file that it is added to.

use super::{assert_checks, assert_passes, starter};
use crate::live::Data;
use crate::live::program::{Finished, run};
use std::fs;
use std::process::{Command, Stdio};

const GUIDE: &str = include_str!("../../docs/luau.md");
pub const WORLD_GUIDE: &str = include_str!("../../docs/persistent-world.md");
/// A sample of a mistake begins so, and goes on with a word that its error must have.
const REFUSED: &str = "refused: ";

/// Each sample's text, after what its first line says.
fn samples(guide: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    guide.split("```").skip(1).step_by(2).filter_map(|block| {
        let (language, text) = block.split_once('\n').unwrap();
        let heading = text.lines().next().unwrap().trim_start_matches(['-', '#', ' ']);
        (language.trim() != "sh").then_some((heading, text))
    })
}

fn append(data: &Data, file: &str, text: &str) {
    let file = format!("my-game/{file}");
    data.write(&file, fs::read_to_string(data.path(&file)).unwrap_or_default() + text);
}

/// Calls `after_each` with the game's folder whenever `game.luau` has grown.
pub fn follow(guide: &'static str, data: &Data, after_each: impl Fn(&str)) -> String {
    let folder = starter(data, "my-game");
    data.write("my-game/game.luau", "");
    data.write("my-game/game.test.luau", "");
    for (file, text) in samples(guide).filter(|(heading, _)| !heading.starts_with(REFUSED)) {
        append(data, file, text);
        if file == "game.luau" {
            after_each(&folder);
        }
    }
    folder
}

#[test]
fn the_game_loads_after_each_sample_and_does_what_the_guide_says() {
    let data = Data::new();
    let folder = follow(GUIDE, &data, |folder| drop(vivarium_script::Package::read(folder.as_ref()).unwrap()));
    append(&data, "samples.test.luau", include_str!("samples.test.luau"));
    assert_passes(&run(&["test", &folder]), 6);
    assert_checks(&folder, "my-game");
    assert_checks(&folder, "vault");
}

#[test]
fn the_persistent_world_loads_after_each_sample_and_does_what_its_guide_says() {
    let data = Data::new();
    let folder = follow(WORLD_GUIDE, &data, |folder| drop(vivarium_script::Package::read(folder.as_ref()).unwrap()));
    append(&data, "world.test.luau", include_str!("world.test.luau"));
    append(&data, "game.luau", include_str!("world-extra.luau"));
    assert_passes(&run(&["test", &folder]), 16);
    assert_checks(&folder, "my-game");
    assert_checks(&folder, "cave");
}

#[test]
fn the_guides_mistake_is_refused() {
    let data = Data::new();
    let folder = follow(GUIDE, &data, |_| ());
    let (word, text) = samples(GUIDE).find_map(|(heading, text)| Some((heading.strip_prefix(REFUSED)?, text))).unwrap();
    append(&data, "game.luau", text);
    let refused = run(&["test", &folder]);
    assert!(refused.status == 2 && refused.err.contains(word), "{refused:?}");
}

#[test]
fn the_page_on_rust_games_shows_the_script_that_its_game_runs() {
    let script = include_str!("../../examples/haggle/script.luau");
    assert!(include_str!("../../docs/game-scripts.md").contains(&format!("```luau\n{script}```")));
}

/// Editors use either of Luau's two type solvers.
fn analyze(folder: &str) -> [Finished; 2] {
    [false, true].map(|is_new| {
        let mut command = Command::new("luau-analyze");
        command.args([&format!("--fflags=LuauSolverV2={is_new}"), folder]);
        Finished::of(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    })
}

#[test]
#[ignore = "needs luau-analyze"]
fn the_samples_pass_the_type_checker_and_mistakes_do_not() {
    let world = Data::new();
    let data = Data::new();
    let folder = follow(GUIDE, &data, |_| ());
    for checked in [analyze(&folder), analyze(&follow(WORLD_GUIDE, &world, |_| ()))].into_iter().flatten() {
        assert!(checked.status == 0 && checked.err.is_empty(), "{}", checked.err);
    }
    let mistakes = "function game.tick(room)\nroom:spwan('coin', vector.zero)\nroom:count(7)\nend\ngame.knid('a', {})";
    append(&data, "game.luau", mistakes);
    for checked in analyze(&folder) {
        let is_found = ["'spwan'", "'knid'", "'number'"].iter().all(|word| checked.err.contains(word));
        assert!(checked.status != 0 && is_found, "{}", checked.err);
    }
}
