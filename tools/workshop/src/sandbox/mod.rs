//! Runs a build, or a Java bot, in bubblewrap.
//!
//! Inside there is no network and none of our environment. The system's programs, the toolchain and a copy of the
//! source are there to read. The only place to write is a `/tmp` of bounded size that lives in memory. The result
//! leaves by a pipe, so no path that the build chose is ever opened out here.

mod filter;

use crate::process::{self, Bounds};
use crate::tools::Job;
use anyhow::{Context, ensure};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// Programs and libraries. Of `/etc`, only what finds them.
const SYSTEM: &[&str] = &[
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/include",
    "/usr/share/nodejs",
    "/bin",
    "/lib",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
];

/// Its arguments are the most kilobytes of data and seconds of processor time for one process, the result's path, and
/// the command.
const SCRIPT: &str = r#"
ulimit -c 0; ulimit -d "$1"; ulimit -t "$2"; result=$3; shift 3
cp -R /source/. .
if [ -d /seed ]; then cp -R --preserve=mode,timestamps /seed/. .; fi
"$@" >&2
if [ -L "$result" ] || [ ! -f "$result" ]; then echo "$result is not a plain file" >&2; exit 1; fi
exec cat "$result"
"#;

/// Its arguments are the most kilobytes of data and of address space, the file of the filter, and the command.
const BOT_SCRIPT: &str =
    r#"ulimit -c 0; ulimit -n 256; ulimit -d "$1"; ulimit -v "$2"; exec 3<"$3"; shift 3; exec "$@""#;
const FILTER_FILE: &str = "filter";
const BOT_DISK_BYTES: u64 = 16 << 20;
/// The address space that a bot has beyond its memory, for libraries and for what it only reserves.
const BOT_UNUSED_BYTES: u64 = 512 << 20;

const TRIAL_TIME: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Sandbox {
    bubblewrap: PathBuf,
    bounds: Bounds,
}

impl Sandbox {
    /// Tries it on nothing, so that a sandbox that cannot start is not taken for a bot that does not build.
    pub fn find(bounds: &Bounds) -> anyhow::Result<Self> {
        let bubblewrap = which::which("bwrap").ok();
        let bubblewrap = bubblewrap.context("the sandbox needs Linux and bubblewrap: `sudo apt install bubblewrap`")?;
        let sandbox = Self { bubblewrap, bounds: bounds.clone() };
        let trial = sandbox.command().arg("true").output().context("cannot start bwrap")?;
        ensure!(
            trial.status.success(),
            "the sandbox does not start ({}). It needs bubblewrap 0.8 or later, and user namespaces",
            String::from_utf8_lossy(&trial.stderr).trim()
        );
        Ok(sandbox)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.bubblewrap);
        command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", "/tmp");
        command.args(["--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]);
        // The first process inside takes every other with it when it dies.
        command.args(["--die-with-parent", "--new-session", "--hostname", "sandbox"]);
        for path in SYSTEM {
            command.args(["--ro-bind-try", path, path]);
        }
        command.args(["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev", "--remount-ro", "/dev"]);
        command.args(["--size", &self.bounds.disk_bytes.to_string(), "--tmpfs", "/tmp"]);
        command
    }

    /// The sandbox shows the job's toolchain and environment, and nothing of a bot's.
    fn command_for(&self, job: &Job) -> anyhow::Result<Command> {
        let mut command = self.command();
        let home = dirs::home_dir().and_then(|home| home.canonicalize().ok());
        for path in &job.reads {
            let holds_home = home.as_ref().zip(path.canonicalize().ok()).is_some_and(|(home, to)| home.starts_with(to));
            ensure!(!holds_home, "the toolchain's folder {} holds your home: move the toolchain", path.display());
            command.arg("--ro-bind-try").args([path, path]);
        }
        if let Some((folder, shown_at)) = &job.mount {
            command.arg("--ro-bind").args([folder, shown_at]);
        }
        command.env("PATH", job.search_path("/usr/bin:/bin".as_ref())?).envs(job.environment.iter().cloned());
        Ok(command)
    }

    /// Starts the job's program, and leaves its arguments to the caller.
    fn program(&self, job: &Job) -> anyhow::Result<Command> {
        let mut command = self.command_for(job)?;
        command.args(["--chdir", "/tmp", "--remount-ro", "/"]).arg(&job.program);
        Ok(command)
    }

    /// Says why [`bot`](Self::bot) cannot work on this machine, if so.
    pub fn check_filter(&self) -> anyhow::Result<()> {
        filter::program().map(drop)
    }

    /// Makes a folder ready for [`bot`](Self::bot).
    pub fn write_filter(&self, folder: &Path) -> anyhow::Result<()> {
        let path = folder.join(FILTER_FILE);
        fs::write(&path, filter::program()?).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Like [`program`](Self::program), for one that runs a stranger's code. It can start no process and open no socket, so the
    /// kernel's bound on its memory is a bound on all of it. The `folder` must have the filter.
    pub fn bot(&self, job: &Job, memory_bytes: u64, folder: &Path) -> anyhow::Result<Command> {
        let small = Self { bounds: Bounds { disk_bytes: BOT_DISK_BYTES, ..self.bounds.clone() }, ..self.clone() };
        let inner = small.program(job)?;
        let mut command = Command::new("/bin/sh");
        command.env_clear().envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
        // Each further arena of the C library would reserve 64 MB.
        command.env("MALLOC_ARENA_MAX", "1");
        let kilobytes = [memory_bytes, memory_bytes + BOT_UNUSED_BYTES].map(|bytes| (bytes >> 10).to_string());
        command.args(["-ec", BOT_SCRIPT, "bot"]).args(kilobytes).arg(folder.join(FILTER_FILE));
        command.arg(inner.get_program()).args(["--seccomp", "3"]).args(inner.get_args());
        Ok(command)
    }

    /// Says why the job's toolchain cannot work in here, if so. No bot has any part in the answer.
    pub fn try_toolchain(&self, job: &Job) -> anyhow::Result<()> {
        let started = process::run(self.program(job)?.arg("--version"), TRIAL_TIME);
        started.ok().map(drop).with_context(|| format!("{} does not start in the sandbox", job.program.display()))
    }

    /// `source` is our own copy of the files.
    pub fn run(&self, job: &Job, source: &Path, is_abandoned: impl Fn() -> bool) -> anyhow::Result<Vec<u8>> {
        let mut command = self.command_for(job)?;
        if let Some(seed) = &job.seed {
            command.arg("--ro-bind").arg(seed).arg("/seed");
        }
        command.arg("--ro-bind").arg(source).arg("/source");
        command.args(["--dir", "/tmp/build", "--chdir", "/tmp/build", "--remount-ro", "/"]);
        let kilobytes = self.bounds.memory_bytes >> 10;
        // No process can reach this in the time allowed. It ends one that bubblewrap missed by being killed as it
        // started.
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        let seconds = (self.bounds.time.as_secs() + 5).saturating_mul(cores);
        command.args(["/bin/sh", "-ec", SCRIPT, "build", &kilobytes.to_string(), &seconds.to_string(), &job.result]);
        command.arg(&job.program).args(&job.arguments);
        let watch = |root| if is_abandoned() { Some("nobody waits for it".into()) } else { self.excess(root) };
        process::run_watched(&mut command, self.bounds.time, watch)
    }

    /// The kernel bounds each process. Only a control group could bound their sum, and users cannot count on one.
    fn excess(&self, root: u32) -> Option<String> {
        let processes = descendants(root);
        let bytes: u64 = processes.iter().map(|usage| usage.resident_bytes).sum();
        let tasks: u64 = processes.iter().map(|usage| usage.threads).sum();
        if bytes > self.bounds.memory_bytes {
            return Some(format!("it used over {} MB of memory", self.bounds.memory_bytes >> 20));
        }
        (tasks > self.bounds.tasks).then(|| format!("it had over {} processes and threads", self.bounds.tasks))
    }
}

/// Each comes after its parent.
pub fn descendants(root: u32) -> Vec<Usage> {
    let mut children: HashMap<u64, Vec<Usage>> = HashMap::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Some(usage) = entry.file_name().to_str().and_then(|name| Usage::of(name.parse().ok()?)) {
            children.entry(usage.parent).or_default().push(usage);
        }
    }
    let mut found = Vec::new();
    let mut waiting = vec![u64::from(root)];
    while let Some(parent) = waiting.pop() {
        for usage in children.remove(&parent).unwrap_or_default() {
            waiting.push(usage.id);
            found.push(usage);
        }
    }
    found
}

pub struct Usage {
    pub id: u64,
    parent: u64,
    threads: u64,
    resident_bytes: u64,
}

impl Usage {
    fn of(id: u64) -> Option<Self> {
        // A process can give itself a name that is not UTF-8.
        let status = fs::read(format!("/proc/{id}/status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let field = |name: &str| -> Option<u64> {
            status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
        };
        let resident_bytes = field("VmRSS:").unwrap_or(0) << 10;
        Some(Self { id, parent: field("PPid:")?, threads: field("Threads:")?, resident_bytes })
    }
}
