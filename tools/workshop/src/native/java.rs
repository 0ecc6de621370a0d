//! A King of Bots file, compiled beside `support/java/Runner.java`, which speaks the lines for it.

use super::Native;
use crate::cache::{self, Cache};
use crate::language::extension;
use crate::source::Files;
use crate::tools::{ask, find};
use crate::{embedded, process, words};
use anyhow::{Context, bail};
use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, iter};
use vivarium_bots::Host;
use walkdir::WalkDir;

const INSTALL: &str = "install a JDK, as with `sudo apt install default-jdk-headless`";
const INTERFACE: &str = "BotInterface";

pub fn sources(files: &Files) -> impl Iterator<Item = &str> {
    files.names().filter(|name| extension(name.as_ref()) == "java")
}

pub fn load(files: &Files, cache: &Cache, host: &Host, time: Duration) -> anyhow::Result<Native> {
    let limits = host.limits();
    let (files, class) = complete(files)?;
    let javac = find("javac", INSTALL)?.canonicalize()?;
    let program = find(javac.with_file_name("java"), INSTALL).or_else(|_| find("java", INSTALL))?;
    let folder = cache.scratch()?;

    // Stored as JSON: each class file's path, and its bytes in hexadecimal.
    let stored = cache.get_or(&cache::key(&ask(&javac, &["-J-XX:-UsePerfData", "--version"])?, &files), || {
        let work = cache.scratch()?;
        files.write(work.path())?;
        let mut command = Command::new(&javac);
        command.args(["-encoding", "UTF-8", "-proc:none", "-nowarn", "-classpath", ".", "-d", "classes"]);
        process::run(command.args(files.names().map(|name| format!("./{name}"))).current_dir(work.path()), time)?;
        let root = work.path().join("classes");
        let mut classes = BTreeMap::new();
        for entry in WalkDir::new(&root).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
            classes.insert(entry.path().strip_prefix(&root)?.to_owned(), hex::encode(fs::read(entry.path())?));
        }
        Ok(serde_json::to_vec(&classes)?)
    })?;
    let mut classes = Files::default();
    for (name, digits) in serde_json::from_slice::<BTreeMap<String, String>>(&stored)? {
        classes.add(&name, hex::decode(digits)?);
    }
    classes.write(folder.path())?;

    // The JVM's own warnings would go to standard output. A killed JVM would leave its file of counters behind.
    let quiet = ["-Xlog:disable", "-XX:+DisplayVMOutputToStderr", "-XX:-UsePerfData"];
    let heap = format!("-Xmx{}m", limits.memory_bytes >> 20);
    let mut arguments: Vec<_> = quiet.into_iter().chain(["-XX:+UseSerialGC", &heap, "-cp"]).map(Into::into).collect();
    arguments.extend([folder.path().into(), "vivarium.Runner".into(), folder.path().into(), class.into()]);
    Ok(Native {
        program,
        arguments,
        classes: Some(Arc::new(folder)),
        sandbox: None,
        limits: limits.clone(),
        duel: host.duel(),
    })
}

/// What one file declares, and uses.
#[derive(Default)]
struct Outline<'a> {
    package: Option<&'a str>,
    public_type: Option<&'a str>,
    player: Option<&'a str>,
    /// Each way in which it writes the interface's name.
    interfaces: Vec<&'a str>,
    declares_interface: bool,
}

impl<'a> Outline<'a> {
    fn of(text: &'a str) -> Self {
        let mut outline = Self::default();
        let mut depth = 0_usize;
        let mut public = false;
        let mut class = None;
        let words = words::of_code(text);
        for (&word, &next) in iter::zip(&words, words.iter().skip(1)) {
            match (depth, word) {
                (_, "{") => (depth, public) = (depth + 1, false),
                (_, "}") => depth = depth.saturating_sub(1),
                (0, "package") => outline.package = Some(next),
                (0, "public") => public = true,
                (0, "class" | "interface" | "enum" | "record") => {
                    class = (word == "class").then_some(next);
                    outline.public_type = outline.public_type.or(public.then_some(next));
                    outline.declares_interface |= next == INTERFACE;
                }
                (1, "nextMove") if outline.player.is_none() || class == outline.public_type => {
                    outline.player = class.or(outline.player);
                }
                _ if word.rsplit('.').next() == Some(INTERFACE) => outline.interfaces.push(word),
                _ => {}
            }
        }
        outline
    }

    fn qualified(&self, name: &str) -> String {
        self.package.map_or(name.into(), |package| format!("{package}.{name}"))
    }
}

/// The sources as javac wants them, with the interface that King of Bots supplies; and the name of the player's class.
fn complete(files: &Files) -> anyhow::Result<(Files, String)> {
    let mut complete = Files::default();
    let mut players = Vec::new();
    let mut wanted = Vec::new();
    let mut declared = Vec::new();
    for name in sources(files) {
        let text = files.text(name).context("a file has gone")?;
        let outline = Outline::of(&text);
        players.extend(outline.player.map(|class| outline.qualified(class)));
        declared.extend(outline.declares_interface.then(|| outline.qualified(INTERFACE)));
        match outline.interfaces.iter().find(|name| name.contains('.')) {
            Some(&qualified) => wanted.push(qualified.into()),
            None => wanted.extend(outline.interfaces.first().map(|name| outline.qualified(name))),
        }
        // javac insists that a public class's file has its name.
        let stem = outline.public_type.or(name.rsplit(['/', '.']).nth(1)).unwrap_or("Bot");
        let folder = name.rsplit_once('/').map_or(String::new(), |(folder, _)| format!("{folder}/"));
        complete.add(&format!("{folder}{stem}.java"), text.as_bytes());
    }
    for (index, name) in wanted.iter().enumerate() {
        if !declared.contains(name) {
            let package = name.rsplit_once('.').map_or(String::new(), |(package, _)| format!("package {package};"));
            let text = format!("{package} public interface {INTERFACE} {{ Integer nextMove(String input); }}");
            complete.add(&format!(".support/{index}/{INTERFACE}.java"), text);
            declared.push(name.clone());
        }
    }
    complete.add(".support/Runner.java", embedded::support("java/Runner.java"));
    match &players[..] {
        [class] => Ok((complete, class.clone())),
        [] => bail!("no class in it has the method `Integer nextMove(String input)`"),
        _ => bail!("several of its files have a `nextMove`: name the one to play"),
    }
}
