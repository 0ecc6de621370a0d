//! The starter in Rust: a crate with the game of `examples/starter.rs`.

use super::{ADVICE, Arguments, Starter};
use anyhow::{Context, bail, ensure};
use std::path::Path;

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

pub fn starter(arguments: &Arguments, name: &str, folder: &str) -> anyhow::Result<Starter> {
    ensure!(name.starts_with(char::is_alphabetic), "a crate's name begins with a letter, unlike {name:?}: {ADVICE}");
    ensure!(!TAKEN.contains(&name), "a crate cannot be named {name}: {ADVICE}");
    let source = source(arguments)?;
    let manifest = MANIFEST.replace("RELEASE", &release_profile(name)?);
    let manifest = manifest.replace(PLACEHOLDER, name).replace("SOURCE", &source.to_string());
    let mut files = Vec::from(FILES.map(|(file, text)| (file, text.replace(PLACEHOLDER, name).into_bytes())));
    files.push(("Cargo.toml", manifest.into_bytes()));
    let next_steps = format!(
        "Your game is {}. Its Cargo.toml has vivarium = {source}. Next:\n  \
           cd {}\n  \
           cargo run --release               serve it, at http://127.0.0.1:7700\n  \
           cargo test --release              test its rules, and that it replays\n  \
           cargo run --release -- --help     the text client, replays, soak and the rest\n",
        Path::new(folder).join(FILES[0].0).display(),
        shlex::try_quote(folder)?,
    );
    Ok(Starter { files, next_steps })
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
