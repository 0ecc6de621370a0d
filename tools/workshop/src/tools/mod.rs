//! The toolchains. Each turns source into a [`Job`]: one command, which runs the same in the sandbox and out of it.

pub mod c;
pub mod javascript;
pub mod python;
pub mod rust;

use crate::source::Files;
use crate::{Language, process};
use anyhow::{Context, bail};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, iter, panic};
use vivarium_bots::{Wit, World};
use vivarium_sync::message::Printable;
use walkdir::WalkDir;

#[derive(Debug, Clone, Default)]
pub struct Job {
    pub program: PathBuf,
    pub version: String,
    /// Paths in them are relative to the copy of the source, where the program runs.
    pub arguments: Vec<String>,
    pub environment: Vec<(&'static str, OsString)>,
    /// What it must be able to read, besides the system's programs.
    pub reads: Vec<PathBuf>,
    /// A folder, and the path at which the sandbox shows it.
    pub mount: Option<(PathBuf, PathBuf)>,
    /// A folder whose contents are copied in beside the source, with their times.
    pub seed: Option<PathBuf>,
    /// The file that it writes.
    pub result: String,
}

impl Job {
    /// The program's own folder comes first, for its linker or interpreter.
    pub fn search_path(&self, rest: &OsStr) -> anyhow::Result<OsString> {
        Ok(env::join_paths(self.program.parent().map(Path::to_owned).into_iter().chain(env::split_paths(rest)))?)
    }

    pub fn command(&self, folder: &Path) -> anyhow::Result<Command> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).current_dir(folder).envs(self.environment.iter().cloned());
        command.env("PATH", self.search_path(&env::var_os("PATH").unwrap_or_default())?);
        Ok(command)
    }

    /// Runs the job with no sandbox.
    pub fn run(&self, folder: &Path, time: Duration) -> anyhow::Result<Vec<u8>> {
        if let Some(seed) = &self.seed {
            copy_with_times(seed, folder).with_context(|| format!("cannot copy {}", seed.display()))?;
        }
        process::run(&mut self.command(folder)?, time)?;
        let result = crate::source::read_file(&folder.join(&self.result), process::MAX_RESULT_BYTES)?;
        result.with_context(|| format!("its result is over {} MB", process::MAX_RESULT_BYTES >> 20))
    }
}

fn copy_with_times(from: &Path, to: &Path) -> anyhow::Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?;
        } else {
            fs::copy(entry.path(), &copy)?;
            File::options().append(true).open(copy)?.set_modified(entry.metadata()?.modified()?)?;
        }
    }
    Ok(())
}

pub fn strings<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(String::from).into()
}

pub fn find(program: impl AsRef<OsStr>, install: &str) -> anyhow::Result<PathBuf> {
    let program = program.as_ref();
    let path = which::which(program).ok().with_context(|| format!("{} is missing: {install}", program.display()))?;
    Ok(std::path::absolute(path)?)
}

/// What a tool says of itself. It runs in the root folder, as tools take settings and even code from where they run.
pub fn ask(program: &Path, arguments: &[&str]) -> anyhow::Result<String> {
    let mut command = Command::new(program);
    let said = process::run(command.args(arguments).current_dir("/"), Duration::from_secs(60));
    let said = said.with_context(|| format!("{} does not work", program.display()))?;
    Ok(String::from_utf8_lossy(&said).trim().into())
}

/// The programs and libraries of the installation that `program` is part of, but not its settings or data.
pub fn installation(program: &Path) -> Vec<PathBuf> {
    let Some(prefix) = program.ancestors().nth(2).filter(|_| program.parent().is_some_and(|bin| bin.ends_with("bin")))
    else {
        return vec![program.into()];
    };
    // A conda toolchain keeps its C library in a folder named after the platform.
    let wanted = |name: &str| ["bin", "lib", "lib64", "libexec"].contains(&name) || name.ends_with("-linux-gnu");
    let entries = fs::read_dir(prefix).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).collect();
    folders.retain(|path| wanted(&path.file_name().unwrap_or_default().to_string_lossy()));
    folders.sort();
    folders
}

/// The file that defines the player, and its world. `defines` says whether a text has the player of a world.
fn player(
    files: &Files,
    language: Language,
    defines: impl Fn(&str, World) -> bool,
    expected: &str,
) -> anyhow::Result<(String, World)> {
    let mut found = Vec::new();
    for name in files.names().filter(|name| Language::of_file(name) == Some(language)) {
        let text = files.text(name).unwrap_or_default();
        let worlds = World::ALL.into_iter();
        found.extend(iter::repeat(name).zip(worlds.filter(|&world| defines(&text, world))));
    }
    if found.iter().any(|(name, _)| name.starts_with("bot.")) {
        found.retain(|(name, _)| name.starts_with("bot."));
    }
    // A bot of version 1 may use the name of the world `room`'s player for something of its own.
    if language != Language::C && found.iter().any(|(_, world)| *world != World::Room) {
        found.retain(|(_, world)| *world != World::Room);
    }
    let Some(&(name, world)) = found.first() else { bail!("{expected}. `vivarium bot new` writes an example") };
    // All files of C are linked together, so any number of them may name the world.
    if let Some((other, its)) = found[1..].iter().find(|other| language != Language::C || other.1 != world) {
        let name = Printable(name);
        let other = Printable(other);
        bail!("it has two players, for {world} in {name} and for {its} in {other}: keep one");
    }
    Ok((name.into(), world))
}

/// Makes a component of a core module. A module that does not say what it imports and exports is given its `world`.
pub fn wrap(mut module: Vec<u8>, world: Option<World>) -> anyhow::Result<Vec<u8>> {
    let worlds = world.into_iter().flat_map(|world| [(world.wit(), world.to_string()), (Wit::V2, "fuel-gauge".into())]);
    for (wit, name) in worlds {
        let mut resolve = wit_parser::Resolve::default();
        let package = resolve.push_str("bot.wit", wit.text)?;
        let world = resolve.select_world(&[package], Some(&name))?;
        wit_component::embed_component_metadata(&mut module, &resolve, world, wit_component::StringEncoding::UTF8)?;
    }
    let encode = || wit_component::ComponentEncoder::default().validate(true).module(&module)?.encode();
    // The encoder asserts things of its input, which may be a stranger's.
    let encoded = panic::catch_unwind(encode).unwrap_or_else(|_| Err(anyhow::anyhow!("it is malformed")));
    encoded.map_err(|error| anyhow::anyhow!("its module makes no component: {}", Printable(&format!("{error:#}"))))
}
