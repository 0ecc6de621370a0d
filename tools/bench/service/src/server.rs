//! The server under test, as a child process that can be killed and started again.

use crate::Findings;
use crate::process::{Usage, signal};
use anyhow::{Context, ensure};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;
use vivarium_client::Options;
use vivarium_client::internal::Api;
use vivarium_client::service::Service;

/// All the load comes from one address, so it has to carry this.
pub const SECRET: &str = "the secret of a server under test";

/// The program, with the admin secret and no other setting from the environment.
pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("VIVARIUM_")) {
        command.env_remove(name);
    }
    command.env_remove("AGONES_SDK_HTTP_PORT").env("VIVARIUM_ADMIN_TOKEN", SECRET);
    command
}

/// It stops when its standard input closes, so it cannot outlive the check.
pub struct Server {
    program: PathBuf,
    /// The command that serves, and its own arguments.
    words: Vec<String>,
    folder: TempDir,
    child: Option<Child>,
    /// It stays the same across restarts.
    pub url: String,
}

impl Server {
    pub fn start(program: &Path, config: &str) -> anyhow::Result<Self> {
        Self::start_as(program, config, &["serve"])
    }

    /// `words` are such as `dev my-game`, or `serve --game my-game`.
    pub fn start_as(program: &Path, config: &str, words: &[&str]) -> anyhow::Result<Self> {
        let words = words.iter().map(ToString::to_string).collect();
        let folder = tempfile::Builder::new().prefix("vivarium-check-").tempdir()?;
        let mut server = Self { program: program.into(), words, folder, child: None, url: "http://127.0.0.1:0".into() };
        server.configure(config)?;
        server.start_again()?;
        Ok(server)
    }

    /// Beside the data folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn data(&self) -> PathBuf {
        self.path("data")
    }

    /// For the next start.
    pub fn configure(&self, config: &str) -> anyhow::Result<()> {
        Ok(fs::write(self.path("config.toml"), config)?)
    }

    pub fn command(&self) -> Command {
        command(&self.program)
    }

    /// Does not wait for it to listen.
    pub fn spawn(&mut self) -> anyhow::Result<&mut Child> {
        let mut command = self.command();
        command.args(&self.words).args([
            "--until-stdin-closes",
            "--log",
            "warn",
            "--quic",
            "127.0.0.1:0",
            "--udp",
            "127.0.0.1:0",
        ]);
        command.args(["--http", self.url.trim_start_matches("http://")]);
        command.arg("--config").arg(self.path("config.toml")).arg("--data").arg(self.data());
        let log = File::options().create(true).append(true).open(self.path("server.log"))?;
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn();
        Ok(self.child.insert(child.with_context(|| format!("cannot run {}", self.program.display()))?))
    }

    pub fn start_again(&mut self) -> anyhow::Result<()> {
        let mut line = String::new();
        self.spawn()?.stdout.as_mut().map(|out| BufReader::new(out).read_line(&mut line)).transpose()?;
        let url = line.trim().strip_prefix("listening on ");
        self.url = url.with_context(|| format!("the server did not start:\n{}", self.log()))?.into();
        Ok(())
    }

    fn take_living(&mut self) -> anyhow::Result<Child> {
        let mut child = self.child.take().context("the server is not running")?;
        let status = child.try_wait()?;
        ensure!(status.is_none(), "the server died by itself ({status:?}):\n{}", self.log());
        Ok(child)
    }

    /// With SIGKILL.
    pub fn kill(&mut self) -> anyhow::Result<()> {
        let mut child = self.take_living()?;
        Ok(child.kill().and_then(|()| child.wait()).map(drop)?)
    }

    /// With SIGTERM.
    pub fn stop(&mut self) -> anyhow::Result<()> {
        let mut child = self.take_living()?;
        // `wait` would close it, and so stop the server before the signal does.
        let _input = child.stdin.take();
        signal(&child, "TERM")?;
        let status = child.wait()?;
        ensure!(status.success(), "the server did not stop cleanly ({status}):\n{}", self.log());
        Ok(())
    }

    fn log(&self) -> String {
        fs::read_to_string(self.path("server.log")).unwrap_or_default()
    }

    /// Each error that the server logged is a miss. After any miss, its folder is kept to be looked at.
    pub fn finish(mut self, mut findings: Findings) -> anyhow::Result<Findings> {
        if self.child.is_some() {
            self.stop()?;
        }
        for line in self.log().lines().filter(|line| line.contains(" ERROR ") || line.contains("panicked at")) {
            findings.miss(format!("the server logged: {line}"));
        }
        if !findings.is_ok() {
            self.folder.disable_cleanup(true);
            findings.figure("kept in", self.folder.path().display());
        }
        Ok(findings)
    }

    pub fn admin(&self) -> anyhow::Result<Service> {
        Ok(Service::new(&self.url)?.with_admin_token(SECRET))
    }

    pub fn options() -> Options {
        Options::default().admin_token(SECRET)
    }

    fn metrics(&self) -> anyhow::Result<String> {
        Ok(Api::new(&self.url, Some(SECRET.into()))?.get("/metrics")?.read_to_string()?)
    }

    /// Each of these metrics, summed over all rooms.
    pub fn totals<const N: usize>(&self, names: [&str; N]) -> anyhow::Result<[f64; N]> {
        let text = self.metrics()?;
        let value =
            |line: &str, name| line.strip_prefix(name)?.strip_prefix('{')?.rsplit(' ').next()?.parse::<f64>().ok();
        Ok(names.map(|name| text.lines().filter_map(|line| value(line, name)).sum()))
    }

    pub fn metric(&self, series: &str) -> anyhow::Result<f64> {
        let text = self.metrics()?;
        let value = text.lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok());
        value.with_context(|| format!("/metrics has no {series}"))
    }

    /// How many ticks of `balls` were late, and how many there were.
    pub fn ticks(&self) -> anyhow::Result<[u64; 2]> {
        let late = self.metric("vivarium_room_late_ticks_total{room=\"balls\"}")?;
        Ok([late as u64, self.metric("vivarium_room_tick_seconds_count{room=\"balls\"}")? as u64])
    }

    /// Requires that `balls` has run since `before`, and that no tick was late.
    pub fn require_no_late_tick(&self, before: [u64; 2], findings: &mut Findings) -> anyhow::Result<()> {
        let now = self.ticks()?;
        let [late, all] = [0, 1].map(|at| now[at] - before[at]);
        findings.figure("late ticks", format!("{late} of {all}"));
        findings.require(late == 0 && all > 0, format!("{late} of {all} ticks were late"));
        Ok(())
    }

    pub fn usage(&self) -> anyhow::Result<Usage> {
        Usage::of(self.child.as_ref().context("the server is not running")?.id())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // `wait` closes its standard input first.
        self.child.iter_mut().for_each(|child| drop(child.wait()));
    }
}
