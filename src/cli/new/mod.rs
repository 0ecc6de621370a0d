//! `vivarium new`: a crate with the game of `examples/starter.rs`.

use anyhow::{Context, anyhow, bail, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use vivarium_config::check_room_name;
use vivarium_sync::message::Printable;

pub const HELP: &str = "\
Examples:
  vivarium new my-game && cd my-game && cargo run --release
  vivarium new my-game --git https://example.org/vivarium.git";

/// The templates call the game this.
const PLACEHOLDER: &str = "my-game";
const MANIFEST: &str = include_str!("Cargo.toml.in");
const OUR_MANIFEST: &str = include_str!("../../../Cargo.toml");
const FILES: [(&str, &str); 5] = [
    ("src/main.rs", include_str!("../../../examples/starter.rs")),
    // With the lock file, the game begins with the versions that this program was tested with.
    ("Cargo.lock", include_str!("../../../Cargo.lock")),
    ("rustfmt.toml", include_str!("../../../rustfmt.toml")),
    (".cargo/config.toml", include_str!("../../../.cargo/config.toml")),
    (".gitignore", "/target\n/vivarium-data\n"),
];
/// Cargo keeps the first five for itself, and the others are the game's dependencies.
const TAKEN: [&str; 7] = ["build", "deps", "examples", "incremental", "test", "serde", "vivarium"];

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that is new or empty
    dir: PathBuf,
    /// The name of the crate, its game and its room [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// Build on the Vivarium in this folder [default: the source that this program was built from]
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
    /// Build on the Vivarium in this git repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let dir = &arguments.dir;
    let name = name(&arguments)?;
    let source = source(&arguments)?;
    let shown = Printable(&dir.to_string_lossy()).to_string();
    ensure!(!dir.is_file(), "{shown} is a file: name a new folder");
    for entry in fs::read_dir(dir).into_iter().flatten() {
        let is_hidden = entry?.file_name().as_encoded_bytes().starts_with(b".");
        ensure!(is_hidden, "{shown} is not empty, and nothing is overwritten: name a new folder");
    }
    let manifest = MANIFEST.replace("RELEASE", &release_profile(&name)?);
    let manifest = manifest.replace(PLACEHOLDER, &name).replace("SOURCE", &source.to_string());
    let files = FILES.map(|(file, text)| (file, text.replace(PLACEHOLDER, &name)));
    for (file, text) in files.into_iter().chain([("Cargo.toml", manifest)]) {
        let path = dir.join(file);
        if !path.exists() {
            (path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text)))
                .with_context(|| format!("cannot write {file} in {shown}"))?;
        }
    }
    let folder = shlex::try_quote(&shown)?;
    super::print(&format!(
        "Your game is {}. Its Cargo.toml has vivarium = {source}. Next:\n  \
           cd {folder}\n  \
           cargo run --release               serve it, at http://127.0.0.1:7700\n  \
           cargo test --release              test its rules, and that it replays\n  \
           cargo run --release -- --help     the text client, replays, soak and the rest\n",
        Path::new(&shown).join(FILES[0].0).display()
    ))?;
    Ok(ExitCode::SUCCESS)
}

fn name(Arguments { dir, name, .. }: &Arguments) -> anyhow::Result<String> {
    let folder = std::path::absolute(dir)?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = Vec::from_iter(name.as_ref().unwrap_or(&folder).split_whitespace()).join("-").to_lowercase();
    let advice = "give another with --name";
    check_room_name(&name, vivarium_config::SUFFIX_BYTES).map_err(|rule| anyhow!("{rule}: {advice}"))?;
    ensure!(name.starts_with(char::is_alphabetic), "a crate's name begins with a letter, unlike {name:?}: {advice}");
    ensure!(!TAKEN.contains(&&*name), "a crate cannot be named {name}: {advice}");
    Ok(name)
}

/// The manifest's entry for Vivarium.
fn source(Arguments { path, git, .. }: &Arguments) -> anyhow::Result<toml::Value> {
    let entry = |key: &str, value: &str| toml::Table::from_iter([(key.into(), value.into())]).into();
    let built_from = Path::new(env!("CARGO_MANIFEST_DIR"));
    // A packaged crate has this file, and names its own dependencies by version alone.
    let is_checkout = built_from.join("Cargo.toml").is_file() && !built_from.join("Cargo.toml.orig").exists();
    let folder = match (git, path) {
        (Some(url), _) => return Ok(entry("git", url.trim())),
        (None, Some(path)) => std::path::absolute(path)?,
        (None, None) if is_checkout => built_from.into(),
        // A version would not do: the crate named vivarium on crates.io is another project's.
        (None, None) => bail!("this program has no checkout of Vivarium to build on: name one with --path or --git"),
    };
    ensure!(folder.join("Cargo.toml").is_file(), "{} has no Cargo.toml: name Vivarium's source", folder.display());
    Ok(entry("path", folder.to_str().context("the path of Vivarium's source is not Unicode")?))
}

/// Vivarium's own release profile as TOML, ending within `[profile.release.package]`. Cargo ignores the profiles of a
/// dependency, so the game needs a copy.
fn release_profile(game: &str) -> anyhow::Result<String> {
    let manifest: toml::Value = toml::from_str(OUR_MANIFEST)?;
    let release = manifest.get("profile").and_then(|profiles| profiles.get("release")?.as_table());
    let release = release.context("Vivarium's manifest has no release profile")?;
    let mut text = String::from("[profile.release]\n");
    for (key, value) in release.iter().filter(|(key, _)| *key != "package") {
        text += &format!("{key} = {value}\n");
    }
    text += "\n[profile.release.package]\n";
    for (package, settings) in release.get("package").and_then(toml::Value::as_table).into_iter().flatten() {
        // The template has the game's own line, and TOML allows no key twice.
        if package != game {
            text += &format!("{package:?} = {settings}\n");
        }
    }
    Ok(text.trim_end().into())
}
