//! Turns what a command line calls a BOT into something that plays.

use crate::cache::{self, Cache};
use crate::language::extension;
use crate::native::{Native, java};
use crate::sandbox::Sandbox;
use crate::source::{self, Files};
use crate::tools::{self, Job, c, javascript, python, rust};
use crate::{Bounds, Language, bindings, label};
use anyhow::{Context, bail, ensure};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fs, thread};
use vivarium_bots::{BotFactory, HOUSE, Host, MAX_COMPONENT_BYTES, World, game_of, game_of_house_bot};
use vivarium_sync::Manifest;
use vivarium_sync::message::Printable;

/// Work that takes longer than this is announced.
const PATIENCE: Duration = Duration::from_secs(1);

const UNSANDBOXED: &str =
    "If you trust it with all of your rights, `vivarium bot build --trust` builds it with no sandbox";

/// How far the user trusts a bot. Building source runs it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// It gets all of the user's rights, with no sandbox.
    Full,
    /// The user chose it, but may not have written it. The sandbox is used wherever it works.
    Own,
    /// Source is built, and Java is run, in the sandbox or not at all. No command is run.
    Stranger,
}

pub struct Loaded {
    /// The house bot's name, the command, or the name of the folder or of the file without its extension.
    pub name: String,
    pub world: World,
    /// The game that it was written for, if that is known.
    pub game: Option<String>,
    pub factory: Arc<dyn BotFactory>,
}

/// A component that has passed `vivarium_bots::check`.
pub struct Built {
    pub name: String,
    pub language: Language,
    pub world: World,
    pub component: Vec<u8>,
}

/// What is at a path.
pub(crate) enum Found {
    Component(PathBuf),
    Source(Language, Files),
    Java(Files),
}

pub struct Workshop {
    pub(crate) host: Host,
    pub(crate) cache: Cache,
    pub(crate) bounds: Bounds,
    /// The game whose schema a source can import, if it has no such file of its own.
    game: Option<Manifest>,
}

impl Workshop {
    pub fn new(host: Host, cache: PathBuf) -> Self {
        Self { host, cache: Cache::new(cache), bounds: Bounds::default(), game: None }
    }

    #[must_use]
    pub fn for_game(self, manifest: Manifest) -> Self {
        Self { game: Some(manifest), ..self }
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
            return Ok(self.loaded(bot.into(), program.world(), game_of_house_bot(bot).map(Into::into), program));
        }
        if let Some(line) = bot.strip_prefix("exec:") {
            let native = match trust {
                Trust::Stranger => Err(anyhow::anyhow!("an exec: bot is not sandboxed: pass --trust to run it anyway")),
                _ => Native::exec(line, &self.host),
            };
            return Ok(self.loaded(bot.into(), World::DuelText, None, native.with_context(context)?));
        }
        ensure!(
            Path::new(bot).exists(),
            "there is no bot {bot:?}: give a file, a folder, exec:COMMAND, or a house bot ({})",
            HOUSE.iter().map(|bot| bot.0).collect::<Vec<_>>().join(", ")
        );
        self.load_path(bot.as_ref(), trust)
    }

    fn loaded(&self, name: String, world: World, game: Option<String>, factory: impl BotFactory + 'static) -> Loaded {
        let duel = self.host.duel().filter(|_| !world.plays_any_game()).map(|duel| duel.name.into());
        Loaded { name, world, game: duel.or(game), factory: Arc::new(factory) }
    }

    /// A component, a Java file, or source. Never a house bot or a command.
    pub fn load_path(&self, path: &Path, trust: Trust) -> anyhow::Result<Loaded> {
        let load = || {
            let inner = &unwrapped(path);
            let component = match look_at(inner, trust)? {
                Found::Component(file) => source::read_file(&file, MAX_COMPONENT_BYTES)?
                    .with_context(|| format!("a bot can be at most {} MB", MAX_COMPONENT_BYTES >> 20))?,
                Found::Source(language, files) => self.labelled_component(inner, language, files, trust)?,
                Found::Java(files) => {
                    return Ok(self.loaded(name_of(path), World::DuelText, None, self.java(path, &files, trust)?));
                }
            };
            let notice = format!("compiling {} to machine code, once for each version", shown(path));
            let program = announced(&notice, || self.host.load(&component))?;
            anyhow::Ok(self.loaded(name_of(path), program.world(), game_of(&component), program))
        };
        load().with_context(|| format!("cannot load {}", shown(path)))
    }

    /// Builds a folder or a single file of source.
    pub fn build(&self, path: &Path, trust: Trust) -> anyhow::Result<Built> {
        let inner = &unwrapped(path);
        let build = || match look_at(inner, trust)? {
            Found::Component(_) => bail!("it has no source. A component plays as it is, as in `vivarium match`"),
            Found::Java(_) => bail!("Java makes no component. It plays as it is, in `vivarium match`"),
            Found::Source(language, files) => {
                let component = self.labelled_component(inner, language, files, trust)?;
                Ok(Built { name: name_of(path), language, world: vivarium_bots::check(&component)?, component })
            }
        };
        build().with_context(|| format!("cannot build {}", shown(path)))
    }

    /// The sandbox for a job, or why it gets none.
    fn sandbox(&self, job: &Job, trust: Trust) -> anyhow::Result<Sandbox> {
        ensure!(trust != Trust::Full, "it is trusted");
        let sandbox = Sandbox::find(&self.bounds)?;
        sandbox.try_toolchain(job).map(|()| sandbox)
    }

    fn java(&self, path: &Path, files: &Files, trust: Trust) -> anyhow::Result<Native> {
        let (files, job, class) = java::job(files)?;
        let sandbox = match self.sandbox(&job, trust).and_then(|sandbox| sandbox.check_filter().map(|()| sandbox)) {
            Ok(sandbox) => Some(sandbox),
            Err(why) if trust == Trust::Stranger => bail!("{why:#}. To run Java with no sandbox, pass --trust"),
            Err(why) => {
                warn_of_no_sandbox(path, "is built and runs", &why, trust);
                None
            }
        };
        let recipe = format!("{} {} {:?}", sandbox.is_some(), job.version, job.arguments);
        let jar = self.cache.get_or(&cache::key(&recipe, &files), || {
            let copy = self.cache.scratch()?;
            files.write(copy.path())?;
            announced(&format!("building {} (Java)", shown(path)), || match &sandbox {
                Some(sandbox) => sandbox.run(&job, copy.path(), || false),
                None => job.run(copy.path(), self.bounds.time),
            })
        })?;
        java::load(job, &jar, &class, sandbox, self.cache.scratch()?, &self.host)
    }

    fn labelled_component(
        &self,
        path: &Path,
        language: Language,
        mut files: Files,
        trust: Trust,
    ) -> anyhow::Result<Vec<u8>> {
        let game = label::take_game(&mut files)?;
        if let Some(manifest) = &self.game {
            bindings::add_if_imported(&mut files, language, manifest);
        }
        Ok(label::add_to(self.component(path, language, files, trust)?, game.as_deref()))
    }

    fn component(&self, path: &Path, language: Language, mut files: Files, trust: Trust) -> anyhow::Result<Vec<u8>> {
        const OTHERWISE: &str = "To build it with no sandbox, pass --trust";
        let refuse = |why: &anyhow::Error| anyhow::anyhow!("{why:#}. {OTHERWISE}");
        if trust == Trust::Stranger {
            Sandbox::find(&self.bounds).map_err(|why| refuse(&why))?;
        }
        let mut world = None;
        let mut cargo = None;
        let mut manifest = None;
        let mut job = match language {
            Language::Java => bail!("Java makes no component"),
            Language::Python => python::job(&mut files)?,
            Language::JavaScript => javascript::job(&mut files)?,
            Language::C => {
                let its = c::world(&files)?;
                world = Some(its);
                c::job(&mut files, its)?
            }
            Language::Rust => {
                let manifest = manifest.insert(rust::Manifest::of(&files)?);
                if trust == Trust::Stranger {
                    manifest.require_no_other_crates()?;
                }
                cargo.insert(rust::Toolchain::find()?).job(&self.cache)?
            }
        };
        let sandbox = match self.sandbox(&job, trust) {
            Err(why) if trust == Trust::Stranger => return Err(refuse(&why)),
            sandbox => sandbox,
        };
        let place = if sandbox.is_ok() { " in the sandbox" } else { "" };
        let notice = format!("building {} ({language}){place}", shown(path));
        let run_directly = |job: &Job, folder: &Path, why| {
            warn_of_no_sandbox(path, "is built", why, trust);
            announced(&notice, || job.run(folder, self.bounds.time))
        };

        let mut fetches_crates = false;
        if let Some((cargo, manifest)) = cargo.as_ref().zip(manifest) {
            fetches_crates = trust != Trust::Stranger && !manifest.needs_only_the_kit()?;
            match &sandbox {
                _ if !fetches_crates => manifest.fit_to_the_kit(&mut files)?,
                Ok(_) => {
                    manifest.fit_to_be_fetched(&mut files).map_err(|why| anyhow::anyhow!("{why:#}. {UNSANDBOXED}"))?
                }
                Err(why) => return tools::wrap(run_directly(&cargo.job_in_place(&manifest), path, why)?, None),
            }
        }

        let recipe = format!("{place} {} {:?}", job.version, job.arguments);
        self.cache.get_or(&cache::key(&recipe, &files), || {
            let copy = self.cache.scratch()?;
            let crates = self.cache.scratch()?;
            files.write(copy.path())?;
            if let Some(cargo) = &cargo {
                cargo.make_kit(&self.cache)?;
                if fetches_crates {
                    announced("fetching its crates", || {
                        cargo.fetch_for(&mut job, copy.path(), crates.path(), &self.cache)
                    })?;
                }
            }
            let result = match &sandbox {
                Ok(sandbox) => announced(&notice, || sandbox.run(&job, copy.path(), || false))?,
                Err(why) => run_directly(&job, copy.path(), why)?,
            };
            if matches!(language, Language::Rust | Language::C) { tools::wrap(result, world) } else { Ok(result) }
        })
    }
}

fn warn_of_no_sandbox(path: &Path, deed: &str, why: &anyhow::Error, trust: Trust) {
    if trust != Trust::Full {
        say(&format!("warning: {} {deed} with all of your rights, as {why:#}", shown(path)));
    }
}

/// The one folder within a folder that has no bot of its own, as unpacking an archive often leaves it.
pub(crate) fn unwrapped(path: &Path) -> PathBuf {
    const MAX_DEPTH: usize = 3;
    let is_of_a_bot =
        |file: &PathBuf| Language::of_file(file).is_some() || ["java", "wasm", "toml"].contains(&&*extension(file));
    let only_folder = |folder: &PathBuf| {
        let is_shown = |name: &str| !name.starts_with('.') && name != "__MACOSX";
        let entries = fs::read_dir(folder).ok().filter(|_| !folder.is_symlink())?.flatten();
        let paths = entries.filter(|entry| is_shown(&entry.file_name().to_string_lossy())).map(|entry| entry.path());
        let (folders, files): (Vec<_>, Vec<_>) = paths.partition(|path| path.is_dir());
        let [only] = <[PathBuf; 1]>::try_from(folders).ok()?;
        (!only.ends_with("src") && !files.iter().any(is_of_a_bot)).then_some(only)
    };
    // This drops a final slash, which would follow a link.
    let outer: PathBuf = path.components().collect();
    std::iter::successors(Some(outer), only_folder).take(1 + MAX_DEPTH).last().unwrap_or_default()
}

pub(crate) fn look_at(path: &Path, trust: Trust) -> anyhow::Result<Found> {
    const EXPECTED: &str = "a bot is a .rs, .c, .js, .py, .java or .wasm file, or a folder with one";
    ensure!(trust != Trust::Stranger || !path.is_symlink(), "it is a link, which may lead anywhere: put a copy there");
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

pub(crate) fn name_of(path: &Path) -> String {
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
