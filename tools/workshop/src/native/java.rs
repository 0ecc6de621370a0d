//! A King of Bots file, compiled beside `support/java/Runner.java`, which speaks the lines for it.

use super::{Jvm, Native};
use crate::language::extension;
use crate::sandbox::Sandbox;
use crate::source::Files;
use crate::tools::{Job, ask, find, installation, strings};
use crate::{embedded, words};
use anyhow::{Context, bail};
use std::sync::Arc;
use std::{fs, iter};
use tempfile::TempDir;
use vivarium_bots::Host;

const INSTALL: &str = "install a JDK, as with `sudo apt install default-jdk-headless`";
const INTERFACE: &str = "BotInterface";

pub fn sources(files: &Files) -> impl Iterator<Item = &str> {
    files.names().filter(|name| extension(name.as_ref()) == "java")
}

/// A small JVM starts quickly, and has the same threads on any machine. One that is killed would leave its file of counters behind.
const SMALL_JVM: [&str; 4] =
    ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:ActiveProcessorCount=1", "-XX:-UsePerfData"];
/// The bounds on what a JVM has beside its heap.
const OFF_HEAP: [&str; 4] = [
    "-XX:MaxMetaspaceSize=64m",
    "-XX:CompressedClassSpaceSize=32m",
    "-XX:ReservedCodeCacheSize=32m",
    "-XX:MaxDirectMemorySize=16m",
];

/// Gives the files to build, the job that makes a jar of them, and the name of the player's class.
pub fn job(files: &Files) -> anyhow::Result<(Files, Job, String)> {
    let (mut files, class) = complete(files)?;
    let javac = find("javac", INSTALL)?.canonicalize()?;
    let program = find(javac.with_file_name("java"), INSTALL).or_else(|_| find("java", INSTALL))?;
    let mut arguments = strings(SMALL_JVM);
    arguments.extend(strings(["-Xmx512m", ".support/Build.java", "-encoding", "UTF-8", "-proc:none", "-nowarn"]));
    arguments.extend(strings(["-classpath", ".", "-d", "classes"]));
    arguments.extend(files.names().map(|name| format!("./{name}")));
    files.add(".support/Build.java", embedded::support("java/Build.java"));

    let mut reads = installation(&program);
    reads.extend(program.ancestors().nth(2).map(|home| home.join("conf")));
    // Linux distributions keep a JDK's settings here.
    let settings = fs::read_dir("/etc").into_iter().flatten().flatten();
    reads.extend(
        settings.filter(|entry| entry.file_name().to_string_lossy().starts_with("java")).map(|entry| entry.path()),
    );
    let version = ask(&program, &["-XX:-UsePerfData", "--version"])?;
    Ok((files, Job { program, version, arguments, reads, result: "bot.jar".into(), ..Job::default() }, class))
}

/// `job` is the one that has made the `jar`, which is kept in the `folder`.
pub fn load(
    mut job: Job,
    jar: &[u8],
    class: &str,
    sandbox: Option<Sandbox>,
    folder: TempDir,
    host: &Host,
) -> anyhow::Result<Native> {
    let limits = host.limits();
    let path = std::path::absolute(folder.path().join(&job.result))?;
    fs::write(&path, jar).with_context(|| format!("cannot write {}", path.display()))?;
    job.reads.push(path.clone());
    if let Some(sandbox) = &sandbox {
        sandbox.write_filter(folder.path())?;
    }
    // The JVM's own warnings would go to standard output.
    let quiet = ["-Xlog:disable", "-XX:+DisplayVMOutputToStderr"];
    let heap = format!("-Xmx{}m", limits.memory_bytes >> 20);
    let flags = quiet.into_iter().chain(SMALL_JVM).chain(OFF_HEAP).chain([heap.as_str(), "-cp"]);
    let mut arguments: Vec<_> = flags.map(Into::into).collect();
    arguments.extend([path.clone().into(), "vivarium.Runner".into(), path.into(), class.into()]);
    let program = job.program.clone();
    let jvm = Some(Arc::new(Jvm { job, sandbox, folder }));
    Ok(Native { program, arguments, jvm, limits: limits.clone(), duel: host.duel() })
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
