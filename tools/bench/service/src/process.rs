//! What the checks do with any child process.

use anyhow::{Context, ensure};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command};

/// `name` is such as `TERM`.
pub fn signal(child: &Child, name: &str) -> anyhow::Result<()> {
    let status = Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status()?;
    ensure!(status.success(), "cannot send SIG{name} to process {}", child.id());
    Ok(())
}

/// Runs a command that must succeed.
pub fn complete(command: &mut Command) -> anyhow::Result<()> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed ({}): {}", output.status, String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// Starts a command, with both its outputs at the end of this file.
pub fn spawn_into(command: &mut Command, log: &Path) -> anyhow::Result<Child> {
    let log = File::options().create(true).append(true).open(log)?;
    let child = command.stdout(log.try_clone()?).stderr(log).spawn();
    child.with_context(|| format!("cannot run {}", command.get_program().display()))
}

/// A loopback port for a child that must be told one. It is below those that the kernel hands out, so no connection
/// takes it while the child is down.
pub fn free_port() -> anyhow::Result<u16> {
    let mut ports = (0..100).map(|attempt| 20_000 + (RandomState::new().hash_one(attempt) % 12_000) as u16);
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).context("no port is free")
}

/// What a process has used, as Linux counts it.
#[derive(Clone, Copy)]
pub struct Usage {
    pub cpu_seconds: f64,
    /// The most resident memory that it has had.
    pub peak_mb: f64,
}

impl Usage {
    pub fn of(id: u32) -> anyhow::Result<Self> {
        let read =
            |name| fs::read_to_string(format!("/proc/{id}/{name}")).context("only Linux tells what a process uses");
        let (stat, status) = (read("stat")?, read("status")?);
        // After the program's name, the 12th and 13th fields are user and system time in hundredths of a second.
        let times = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
        let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
        Ok(Self {
            cpu_seconds: times.map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0,
            peak_mb: kib.context("the process has ended")?.parse::<f64>()? * 1024.0 / 1e6,
        })
    }
}
