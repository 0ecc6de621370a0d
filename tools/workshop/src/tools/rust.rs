//! Rust, with cargo and wit-bindgen.
//!
//! wit-bindgen takes a minute to compile, and the sandbox cannot fetch it. So the starter's manifest is built once into
//! a *kit*: `vendor/`, the source of its crates, and `seed/target/`. A bot's build starts from a copy of that target
//! folder, offline, and never writes to the kit. The source of any other crates is fetched beforehand, which runs none
//! of their code, and the sandbox shows it in place of the kit's `vendor/`.

use super::{Job, ask, find, installation, strings};
use crate::cache::{self, Cache};
use crate::source::Files;
use crate::workshop::say;
use crate::{Language, embedded, process};
use anyhow::{Context, bail, ensure};
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;
use toml::{Table, Value};
use vivarium_bots::Wit;
use vivarium_sync::message::Printable;

const TARGET: &str = "wasm32-unknown-unknown";
const INSTALL: &str = "install Rust from https://rustup.rs, then `rustup target add wasm32-unknown-unknown`";
const BINDINGS: &str = "wit-bindgen";
/// There is one for each toolchain.
const MAX_KITS: usize = 3;
const KIT_TIME: Duration = Duration::from_secs(1800);

/// A bot's Cargo.toml.
pub struct Manifest(Table);

impl Manifest {
    /// Source that has none is given the starter's.
    pub fn of(files: &Files) -> anyhow::Result<Self> {
        let text = files.text("Cargo.toml").unwrap_or(embedded::support("rust/Cargo.toml").into());
        let table = text.parse::<Table>().map_err(|error| {
            let line = text.bytes().take(error.span().unwrap_or_default().start).filter(|&b| b == b'\n').count() + 1;
            anyhow::anyhow!("Cargo.toml, line {line}: {}", Printable(error.message()))
        })?;
        ensure!(table.contains_key("package"), "Cargo.toml has no [package]: name the folder of the bot's own crate");
        Ok(Self(table))
    }

    fn dependencies(&self) -> Vec<(&String, &Value)> {
        let targets = self.0.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
        let tables = targets.filter_map(Value::as_table).chain([&self.0]);
        let lists = tables.flat_map(|table| ["dependencies", "build-dependencies"].map(|key| table.get(key)));
        lists.flatten().filter_map(Value::as_table).flatten().collect()
    }

    pub fn needs_only_the_kit(&self) -> anyhow::Result<bool> {
        Ok(self.dependencies() == Self::of(&Files::default())?.dependencies())
    }

    /// Refuses a manifest that needs crates which are neither the kit's nor in the bot's folder.
    pub fn require_no_other_crates(&self) -> anyhow::Result<()> {
        let foreign =
            self.dependencies().into_iter().filter(|(name, how)| *name != BINDINGS && how.get("path").is_none());
        let foreign: Vec<_> = foreign.map(|(name, _)| name.as_str()).collect();
        if !foreign.is_empty() {
            bail!(
                "it needs other crates ({}), and the sandbox has no network and only {BINDINGS}. Its author can send \
                 the .wasm file from `vivarium bot build`, or you can pass --trust to `tournament`",
                Printable(&foreign.join(", "))
            );
        }
        Ok(())
    }

    /// Writes it into `files`, with the kit's own wit-bindgen and a library of a known name.
    pub fn fit_to_the_kit(mut self, files: &mut Files) -> anyhow::Result<()> {
        let ours = Self::of(&Files::default())?.0;
        self.table("dependencies")?.insert(BINDINGS.into(), ours["dependencies"][BINDINGS].clone());
        files.remove("Cargo.lock");
        files.add_wit(Wit::V1);
        files.add_wit(Wit::V2);
        self.write(files)
    }

    /// Writes it into `files`, with its own dependencies and a library of a known name.
    pub fn fit_to_be_fetched(self, files: &mut Files) -> anyhow::Result<()> {
        // Fetching is outside the sandbox, so it must go to no address of the author's choice.
        for name in files.names().filter(|name| name.to_ascii_lowercase().ends_with("cargo.toml")) {
            let manifest = files.text(name).unwrap_or_default().parse::<Table>();
            let manifest = manifest.ok().with_context(|| format!("{} is not TOML", Printable(name)))?;
            ensure!(
                !names_a_far_crate(&manifest, name),
                "{} names a crate that is neither on crates.io nor in the bot's folder",
                Printable(name)
            );
        }
        if files.text("Cargo.lock").is_none() {
            // With the kit's versions, what it has compiled already can be used.
            files.add("Cargo.lock", embedded::support("rust/Cargo.lock"));
        }
        self.write(files)
    }

    fn write(mut self, files: &mut Files) -> anyhow::Result<()> {
        let ours = Self::of(&Files::default())?.0;
        self.0.remove("dev-dependencies");
        self.table("workspace")?;
        let library = self.table("lib")?;
        library.insert("name".into(), "bot".into());
        library.insert("crate-type".into(), ours["lib"]["crate-type"].clone());
        if !library.contains_key("path") && files.text("src/lib.rs").is_none() {
            let sources: Vec<_> =
                files.names().filter(|name| Language::of_file(name) == Some(Language::Rust)).collect();
            let [only] = sources[..] else { bail!("it has no src/lib.rs") };
            library.insert("path".into(), only.into());
        }
        files.add("Cargo.toml", toml::to_string(&self.0)?);
        Ok(())
    }

    fn table(&mut self, key: &str) -> anyhow::Result<&mut Table> {
        let value = self.0.entry(key).or_insert(Table::new().into());
        value.as_table_mut().with_context(|| format!("in Cargo.toml, `{key}` is not a table"))
    }
}

/// Whether anything in the manifest at `name` leads to a repository, a registry's address, or out of the bot's folder.
fn names_a_far_crate(table: &Table, name: &str) -> bool {
    let leaves_the_folder = |path: &str| {
        let step = |depth: usize, part| match part {
            Component::Normal(_) => Some(depth + 1),
            Component::CurDir => Some(depth),
            Component::ParentDir => depth.checked_sub(1),
            Component::RootDir | Component::Prefix(_) => None,
        };
        Path::new(path).components().try_fold(name.matches('/').count(), step).is_none()
    };
    table.iter().any(|(key, value)| match (key.as_str(), value) {
        ("git" | "registry-index", Value::String(_)) => true,
        ("path", Value::String(path)) => leaves_the_folder(path),
        ("members", Value::Array(paths)) => paths.iter().filter_map(Value::as_str).any(leaves_the_folder),
        ("workspace", Value::String(path)) => leaves_the_folder(path),
        // Cargo also fetches the source that a patch replaces.
        ("patch", Value::Table(sources)) if sources.keys().any(|source| source != "crates-io") => true,
        ("replace", Value::Table(crates)) if crates.keys().any(|spec| spec.contains('/')) => true,
        (_, Value::Table(inner)) => names_a_far_crate(inner, name),
        _ => false,
    })
}

pub struct Toolchain {
    cargo: PathBuf,
    rustc: PathBuf,
    version: String,
}

impl Toolchain {
    pub fn find() -> anyhow::Result<Self> {
        let cargo = find(std::env::var_os("VIVARIUM_CARGO").unwrap_or("cargo".into()), INSTALL)?;
        let rustc = find(cargo.with_file_name("rustc"), INSTALL).or_else(|_| find("rustc", INSTALL))?;
        let root = PathBuf::from(ask(&rustc, &["--print", "sysroot"])?);
        ensure!(
            root.join("lib/rustlib").join(TARGET).is_dir(),
            "Rust's WebAssembly target is missing: install it with `rustup target add {TARGET}`"
        );
        // Past rustup's stand-ins, which need the home folder.
        let real = |name: &str, found| find(root.join("bin").join(name), INSTALL).unwrap_or(found);
        let cargo = real("cargo", cargo);
        let rustc = real("rustc", rustc);
        Ok(Self { version: ask(&rustc, &["--version"])?, cargo, rustc })
    }

    fn build(&self, library: &str) -> Job {
        let mut reads = installation(&self.rustc);
        reads.push(self.cargo.clone());
        Job {
            program: self.cargo.clone(),
            version: self.version.clone(),
            arguments: strings([
                "build",
                "--quiet",
                "--release",
                "--lib",
                "--target",
                TARGET,
                "--target-dir",
                "target",
            ]),
            environment: vec![("RUSTC", self.rustc.clone().into()), ("CARGO_TERM_COLOR", "never".into())],
            reads,
            mount: None,
            seed: None,
            result: format!("target/{TARGET}/release/{}.wasm", library.replace('-', "_")),
        }
    }

    /// For a bot with other crates, with no sandbox. It runs in the author's folder, and cargo knows what has changed.
    pub fn job_in_place(&self, manifest: &Manifest) -> Job {
        let name = ["lib", "package"].into_iter().find_map(|table| manifest.0.get(table)?.get("name")?.as_str());
        self.build(name.unwrap_or_default())
    }

    /// The job needs [`Self::make_kit`] before it can run.
    pub fn job(&self, cache: &Cache) -> anyhow::Result<Job> {
        Ok(self.job_from(&self.kit(cache)?))
    }

    /// Downloads the crates of the copy of a bot at `source` into `vendor`, and has the job use those.
    pub fn fetch_for(&self, job: &mut Job, source: &Path, vendor: &Path, cache: &Cache) -> anyhow::Result<()> {
        let mut fetch = self.build("bot");
        fetch.arguments = strings(["vendor", "--quiet", "--respect-source-config", "--manifest-path"]);
        // It runs outside the source, as cargo and rustup take settings and even programs from where they run.
        let mut command = fetch.command(vendor)?;
        process::run(command.arg(source.join("Cargo.toml")).arg(vendor.join("crates")), KIT_TIME)
            .context("cannot fetch its crates")?;
        fs::create_dir_all(vendor.join("crates"))?;
        job.mount = Some((vendor.join("crates"), self.kit(cache)?.join("vendor")));
        Ok(())
    }

    fn job_from(&self, kit: &Path) -> Job {
        let mut job = self.build("bot");
        let vendor = kit.join("vendor");
        let directory = format!("source.kit.directory={}", Value::from(&*vendor.to_string_lossy()));
        job.arguments.extend(strings(["--offline", "--config", "source.crates-io.replace-with='kit'"]));
        job.arguments.extend(strings(["--config", &directory]));
        // With the user's settings, cargo would find the seed out of date in the sandbox.
        job.environment.extend([
            ("CARGO_HOME", ".cargo-home".into()),
            ("CARGO_BUILD_BUILD_DIR", "target".into()),
            ("CARGO_ENCODED_RUSTFLAGS", "".into()),
            ("CARGO_INCREMENTAL", "0".into()),
            ("RUSTC_WRAPPER", "".into()),
            ("RUSTC_WORKSPACE_WRAPPER", "".into()),
        ]);
        job.reads.push(vendor);
        job.seed = Some(kit.join("seed"));
        job
    }

    fn kit(&self, cache: &Cache) -> anyhow::Result<PathBuf> {
        let kits = cache.folder("rust")?.canonicalize()?;
        // Cargo compiles a crate again when its source has moved, so a kit is of no use once the cache has been moved.
        let recipe = format!("{} {} {}", self.rustc.display(), self.version, kits.display());
        Ok(kits.join(cache::key(&recipe, &kit_files())))
    }

    pub fn make_kit(&self, cache: &Cache) -> anyhow::Result<()> {
        let kits = cache.folder("rust")?;
        let kit = self.kit(cache)?;
        let lock = File::create(kits.join("lock"))?;
        lock.lock()?;
        if kit.join("seed").is_dir() {
            return Ok(());
        }
        for (old, _) in cache::newest_first(&kits).into_iter().filter(|kit| kit.1.is_dir()).skip(MAX_KITS - 1) {
            drop(fs::remove_dir_all(old));
        }
        say(&format!("fetching and compiling {BINDINGS}, once for all Rust bots; this takes about a minute"));
        let work = cache.scratch()?;
        kit_files().write(work.path())?;
        let mut fetch = self.build("bot");
        fetch.arguments = strings(["vendor", "--locked", "--respect-source-config"]);
        process::run(fetch.command(work.path())?.arg(kit.join("vendor")), KIT_TIME)
            .with_context(|| format!("cannot fetch {BINDINGS}"))?;
        Job { seed: None, ..self.job_from(&kit) }.run(work.path(), KIT_TIME)?;

        // Otherwise cargo could take the empty library for a bot of the same name, already built.
        let mut clean = self.job_from(&kit);
        clean.arguments[0] = "clean".into();
        clean.arguments.retain(|argument| argument != "--lib");
        process::run(clean.command(work.path())?.args(["--package", "bot"]), KIT_TIME)?;
        let seed = work.path().join("seed");
        fs::create_dir(&seed)?;
        fs::rename(work.path().join("target"), seed.join("target"))?;
        Ok(fs::rename(seed, kit.join("seed"))?)
    }
}

/// The least crate that has the starter's dependencies.
fn kit_files() -> Files {
    let mut files = Files::default();
    files.extend(embedded::under("support/rust"));
    files.add("src/lib.rs", "");
    files
}
