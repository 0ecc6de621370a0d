//! Python, with componentize-py. The component is CPython, stopped after the top level of the source has run.

use super::{Job, ask, find, installation, player, strings};
use crate::Language;
use crate::embedded;
use crate::source::Files;
use anyhow::{Context, bail};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use vivarium_bots::World;

const INSTALL: &str = "install it with `pipx install componentize-py==0.25.1`, or with pip in a virtual environment";

/// Prints the real interpreter, the tool's folder and its version.
const LOCATE: &str = "\
import importlib.metadata, importlib.util, os, sys
print(os.path.realpath(getattr(sys, '_base_executable', sys.executable)))
print(os.path.dirname(importlib.util.find_spec('componentize_py').origin))
print(importlib.metadata.version('componentize-py'))";

/// Runs the tool from the folder in the first argument.
const START: &str =
    "import sys; sys.path.append(sys.argv.pop(1)); import componentize_py; sys.exit(componentize_py.script())";

pub fn job(files: &mut Files) -> anyhow::Result<Job> {
    let expected = "no .py file has a class `DuelPlayer`, `TextPlayer`, `ScenePlayer` or `RoomPlayer`";
    let (main, world) = player(files, Language::Python, defines, expected)?;
    let (folder, module) = main.rsplit_once('/').unwrap_or((".", &main));
    let module = module.rsplit_once('.').map_or(module, |(stem, _)| stem);
    let entry = embedded::support("python/vivarium_entry.py").replace("CLASS_NAME", class_of(world));
    let entry = entry.replace("\"MODULE\"", &serde_json::to_string(module)?);
    files.add(format!("{folder}/vivarium_entry.py").trim_start_matches("./"), entry);
    let (wit, world) = files.add_wit_with_fuel(world);
    // An empty environment, so that a bot can import only what its hash covers.
    files.add(".venv/lib/site-packages/.empty", "");

    let located = ask(&interpreter(&find("componentize-py", INSTALL)?)?, &["-c", LOCATE]).context(INSTALL)?;
    let [program, package, version] = located.lines().collect::<Vec<_>>()[..] else {
        bail!("cannot tell where componentize-py is: {INSTALL}");
    };
    let packages = Path::new(package).parent().unwrap_or(package.as_ref()).to_string_lossy();
    let mut arguments = strings(["-I", "-S", "-c", START, &packages, "--quiet", "--wit-path", wit]);
    arguments.extend(strings(["--world", &world, "componentize", "--output", "bot.wasm"]));
    arguments.extend(strings([&format!("--python-path={folder}"), "--", "vivarium_entry"]));
    let mut reads = installation(program.as_ref());
    reads.push(package.into());
    Ok(Job {
        program: program.into(),
        version: version.into(),
        arguments,
        environment: vec![("VIRTUAL_ENV", ".venv".into()), ("RUST_BACKTRACE", "0".into())],
        reads,
        mount: None,
        seed: None,
        result: "bot.wasm".into(),
    })
}

fn class_of(world: World) -> &'static str {
    match world {
        World::Duel => "DuelPlayer",
        World::DuelText => "TextPlayer",
        World::Scene => "ScenePlayer",
        World::Room => "RoomPlayer",
    }
}

fn defines(text: &str, world: World) -> bool {
    let class = class_of(world);
    let mut classes = text.split(['\r', '\n']).filter_map(|line| line.strip_prefix("class"));
    classes.any(|rest| rest.split(['(', ':']).next().map(str::trim) == Some(class))
}

/// The Python that the tool's script names. A version manager's stand-in names none.
fn interpreter(script: &Path) -> anyhow::Result<PathBuf> {
    let first = BufReader::new(File::open(script)?.take(4096)).lines().next().and_then(Result::ok).unwrap_or_default();
    let named = first.strip_prefix("#!").and_then(|rest| rest.split_whitespace().next()).map(PathBuf::from);
    let named = named.filter(|path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("python")));
    let beside = script.canonicalize()?.with_file_name("python3");
    named.into_iter().chain([beside]).find(|path| path.is_file()).map_or_else(|| find("python3", INSTALL), Ok)
}
