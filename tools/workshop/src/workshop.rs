//! From what a command line calls a BOT to something that plays.

use crate::cache::{self, Cache};
use crate::language::extension;
use crate::native::{Native, java};
use crate::sandbox::Sandbox;
use crate::source::{self, Files};
use crate::tools::{self, Job, c, javascript, python, rust};
use crate::{Bounds, Language};
use anyhow::{Context, bail, ensure};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fs, thread};
use vivarium_bots::{Contestant, HOUSE, Host, MAX_COMPONENT_BYTES, World};
use vivarium_sync::message::Printable;

/// Work that takes longer than this is announced.
const PATIENCE: Duration = Duration::from_secs(1);

/// What a new bot is in the page's editor.
pub const EDITOR_STARTER: &str = include_str!("../starters/duel/javascript/bot.js");

/// Whose code a bot is. Building source runs it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    Own,
    /// Source is built in the sandbox, and what cannot run in one is refused.
    Stranger,
}

pub struct Loaded {
    /// The house bot's name, the command, or the name of the folder or of the file without its extension.
    pub name: String,
    pub world: World,
    pub contestant: Arc<dyn Contestant>,
}

/// A component that has passed `vivarium_bots::check`.
pub struct Built {
    pub name: String,
    pub language: Language,
    pub world: World,
    pub component: Vec<u8>,
}

/// What is at a path.
enum Found {
    Component(PathBuf),
    Source(Language, Files),
    Java(Files),
}

pub struct Workshop {
    host: Host,
    cache: Cache,
    bounds: Bounds,
}

impl Workshop {
    pub fn new(host: Host, cache: PathBuf) -> Self {
        Self { host, cache: Cache::new(cache), bounds: Bounds::default() }
    }

    #[must_use]
    pub fn with_bounds(self, bounds: Bounds) -> Self {
        Self { bounds, ..self }
    }

    /// A house bot's name, `exec:COMMAND`, or a path.
    pub fn load(&self, bot: &str, trust: Trust) -> anyhow::Result<Loaded> {
        let context = || format!("cannot load {}", Printable(bot));
        if let Some(program) = self.host.house(bot) {
            if Path::new(bot).exists() {
                say(&format!("note: {bot} is the house bot; yours is ./{bot}"));
            }
            let program = program.with_context(context)?;
            return Ok(Loaded { name: bot.into(), world: program.world(), contestant: Arc::new(program) });
        }
        if let Some(line) = bot.strip_prefix("exec:") {
            let native = own_only("an exec: bot", trust).and_then(|()| Native::exec(line, self.host.limits()));
            let contestant = Arc::new(native.with_context(context)?);
            return Ok(Loaded { name: bot.into(), world: World::DuelText, contestant });
        }
        ensure!(
            Path::new(bot).exists(),
            "there is no bot {bot:?}: give a file, a folder, exec:COMMAND, or a house bot ({})",
            HOUSE.iter().map(|bot| bot.0).collect::<Vec<_>>().join(", ")
        );
        self.load_path(bot.as_ref(), trust)
    }

    /// A component, a Java file, or source. Never a house bot or a command.
    pub fn load_path(&self, path: &Path, trust: Trust) -> anyhow::Result<Loaded> {
        let load = || {
            let component = match look_at(path, trust)? {
                Found::Component(file) => source::read_file(&file, MAX_COMPONENT_BYTES)?
                    .with_context(|| format!("a bot can be at most {} MB", MAX_COMPONENT_BYTES >> 20))?,
                Found::Source(language, files) => self.component(path, language, files, trust)?,
                Found::Java(files) => {
                    own_only("Java", trust)?;
                    let native = java::load(&files, &self.cache, self.host.limits(), self.bounds.time)?;
                    return Ok(Loaded { name: name_of(path), world: World::DuelText, contestant: Arc::new(native) });
                }
            };
            let notice = format!("compiling {} to machine code, once for each version", shown(path));
            let program = announced(&notice, || self.host.load(&component))?;
            anyhow::Ok(Loaded { name: name_of(path), world: program.world(), contestant: Arc::new(program) })
        };
        load().with_context(|| format!("cannot load {}", shown(path)))
    }

    /// Builds a folder or a single file of source.
    pub fn build(&self, path: &Path, trust: Trust) -> anyhow::Result<Built> {
        let build = || match look_at(path, trust)? {
            Found::Component(_) => bail!("it has no source. A component plays as it is, as in `vivarium match`"),
            Found::Java(_) => bail!("Java makes no component. It plays as it is, not sandboxed, in `vivarium match`"),
            Found::Source(language, files) => {
                let component = self.component(path, language, files, trust)?;
                Ok(Built { name: name_of(path), language, world: vivarium_bots::check(&component)?, component })
            }
        };
        build().with_context(|| format!("cannot build {}", shown(path)))
    }

    /// Says why [`build_script`](Self::build_script) cannot work on this machine, if so.
    pub fn check_for_scripts(&self) -> anyhow::Result<()> {
        Sandbox::find(&self.bounds)?;
        javascript::job(&mut script_files(EDITOR_STARTER)).map(drop)
    }

    /// Builds a stranger's one file of JavaScript, in the sandbox. Nothing is cached or printed.
    pub fn build_script(&self, source: &str) -> anyhow::Result<Vec<u8>> {
        let (mut files, copy) = (script_files(source), self.cache.scratch()?);
        let job = javascript::job(&mut files)?;
        files.write(copy.path())?;
        Sandbox::find(&self.bounds)?.run(&job, copy.path())
    }

    fn component(&self, path: &Path, language: Language, mut files: Files, trust: Trust) -> anyhow::Result<Vec<u8>> {
        const OTHERWISE: &str = "To build it with no sandbox, pass --trust to `tournament`, or leave out --sandbox";
        let sandbox = (trust == Trust::Stranger).then(|| Sandbox::find(&self.bounds)).transpose();
        let sandbox = sandbox.map_err(|why| anyhow::anyhow!("{why:#}. {OTHERWISE}"))?;
        let place = if sandbox.is_some() { " in the sandbox" } else { "" };
        let notice = format!("building {} ({language}){place}", shown(path));
        let (mut world, mut cargo) = (None, None);
        let job = match language {
            Language::Python => python::job(&mut files)?,
            Language::JavaScript => javascript::job(&mut files)?,
            Language::C => {
                let its = c::world(&files)?;
                world = Some(its);
                c::job(&mut files, its)?
            }
            Language::Rust => {
                let manifest = rust::Manifest::of(&files)?;
                if trust == Trust::Own && !manifest.needs_only_the_kit()? {
                    let job = rust::Toolchain::find()?.job_in_place(&manifest);
                    return tools::wrap(announced(&notice, || job.run(path, self.bounds.time))?, None);
                }
                manifest.fit_to_the_kit(&mut files)?;
                cargo.insert(rust::Toolchain::find()?).job(&self.cache)?
            }
        };

        let Job { version, arguments, .. } = &job;
        self.cache.get_or(&cache::key(&format!("{trust:?} {version} {arguments:?}"), &files), || {
            cargo.map(|cargo| cargo.make_kit(&self.cache)).transpose()?;
            let copy = self.cache.scratch()?;
            files.write(copy.path())?;
            let result = announced(&notice, || match &sandbox {
                Some(sandbox) => sandbox.run(&job, copy.path()),
                None => job.run(copy.path(), self.bounds.time),
            })?;
            if matches!(language, Language::Rust | Language::C) { tools::wrap(result, world) } else { Ok(result) }
        })
    }
}

fn script_files(source: &str) -> Files {
    let mut files = Files::default();
    files.add("bot.js", source);
    files
}

fn own_only(what: &str, trust: Trust) -> anyhow::Result<()> {
    ensure!(trust == Trust::Own, "{what} is not sandboxed, and can do all that you can: pass --trust to run it anyway");
    Ok(())
}

fn look_at(path: &Path, trust: Trust) -> anyhow::Result<Found> {
    const EXPECTED: &str = "a bot is a .rs, .c, .js, .py, .java or .wasm file, or a folder with one";
    // Without a final slash, which would follow a link.
    let path: &Path = &path.components().collect::<PathBuf>();
    ensure!(trust == Trust::Own || !path.is_symlink(), "it is a link, which may lead anywhere: put a copy there");
    let about = fs::metadata(path)?;
    ensure!(about.is_file() || about.is_dir(), "it is not a plain file: {EXPECTED}");
    if about.is_file() {
        return match (Language::of_file(path), extension(path).as_str()) {
            (Some(Language::Python), _) => {
                // Under its own name it could hide a module, as random.py would.
                let mut files = Files::default();
                Files::read(path, trust)?.iter().for_each(|(_, bytes)| files.add("bot.py", bytes));
                Ok(Found::Source(Language::Python, files))
            }
            (Some(language), _) => Ok(Found::Source(language, Files::read(path, trust)?)),
            (None, "java") => Ok(Found::Java(Files::read(path, trust)?)),
            (None, "wasm" | "cwasm") => Ok(Found::Component(path.into())),
            _ if source::starts_with(path, b"\0asm") => Ok(Found::Component(path.into())),
            _ => bail!("{EXPECTED}. Any other program can play as exec:COMMAND"),
        };
    }
    let files = Files::read(path, trust)?;
    if let Some(language) = files.language()? {
        return Ok(Found::Source(language, files));
    } else if java::sources(&files).next().is_some() {
        return Ok(Found::Java(files));
    }
    let mut components = fs::read_dir(path)?.flatten().map(|entry| entry.path()).filter(|to| extension(to) == "wasm");
    match (components.next(), components.next()) {
        (Some(only), None) if !only.is_dir() => look_at(&only, trust),
        (_, Some(_)) => bail!("it has several .wasm files: name one"),
        _ => bail!("it has no source at its top level: {EXPECTED}"),
    }
}

fn name_of(path: &Path) -> String {
    let named = if path.file_name().is_some() { path.into() } else { path.canonicalize().unwrap_or_default() };
    let name = if path.is_dir() { named.file_name() } else { named.file_stem() };
    name.map_or("bot".into(), |name| name.to_string_lossy().into())
}

fn shown(path: &Path) -> String {
    Printable(&path.to_string_lossy()).to_string()
}

pub fn say(notice: &str) {
    drop(writeln!(io::stderr(), "{notice}"));
}

/// Says what is going on, if it goes on for long.
fn announced<T>(notice: &str, work: impl FnOnce() -> T) -> T {
    let (working, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        drop(thread::Builder::new().spawn_scoped(scope, move || {
            if done.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) {
                say(notice);
            }
        }));
        let _working = working;
        work()
    })
}
