//! One process of the program under test.

use crate::process::{Usage, signal, spawn_into};
use crate::server::SECRET;
use crate::wait::{PATIENCE, wait_for};
use anyhow::{Context, bail, ensure};
use std::io::Write;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use vivarium_client::internal::Api;

const LAST_LINES: usize = 12;

pub struct Node {
    pub name: String,
    child: Child,
    log: PathBuf,
    /// Known once it listens.
    pub url: String,
    /// Whether the check has ended it, or has seen it end.
    pub is_gone: bool,
}

impl Node {
    /// What it prints goes to `NAME.log` in the folder.
    pub fn spawn(name: &str, folder: &Path, command: &mut Command) -> anyhow::Result<Self> {
        let log = folder.join(format!("{name}.log"));
        let child = spawn_into(command.stdin(Stdio::piped()), &log)?;
        Ok(Self { name: name.into(), child, log, url: String::new(), is_gone: false })
    }

    /// Adds what makes a command serve on free ports, with `NAME` in the folder for its data, and `config.toml`.
    pub fn serving(name: &str, folder: &Path, command: &mut Command) -> anyhow::Result<Self> {
        Self::serving_at("127.0.0.1:0", name, folder, command)
    }

    /// The same, with HTTP at this address.
    pub fn serving_at(address: &str, name: &str, folder: &Path, command: &mut Command) -> anyhow::Result<Self> {
        command.args(["--until-stdin-closes", "--http", address]);
        command.arg("--data").arg(folder.join(name)).arg("--config").arg(folder.join("config.toml"));
        Self::spawn(name, folder, command)
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub fn last_words(&self) -> String {
        let log = self.log();
        let lines = log.lines().skip(log.lines().count().saturating_sub(LAST_LINES));
        lines.map(|line| format!("\n    {}: {line}", self.name)).collect()
    }

    pub fn require_life(&mut self) -> anyhow::Result<()> {
        let status = self.child.try_wait()?;
        ensure!(status.is_none(), "{} ended by itself ({status:?}):{}", self.name, self.last_words());
        Ok(())
    }

    pub fn is_listening(&mut self) -> anyhow::Result<bool> {
        self.require_life()?;
        let log = self.log();
        let url = log.split_inclusive('\n').find_map(|line| line.strip_prefix("listening on ")?.strip_suffix('\n'));
        self.url = url.unwrap_or_default().into();
        Ok(url.is_some())
    }

    pub fn await_listening(&mut self) -> anyhow::Result<()> {
        wait_for(&format!("{} listens", self.name), || Ok(self.is_listening()?.then_some(())))
    }

    pub fn await_end(&mut self) -> anyhow::Result<ExitStatus> {
        let status = wait_for(&format!("{} ends", self.name), || Ok(self.child.try_wait()?));
        self.is_gone = status.is_ok();
        status.with_context(|| format!("its last lines were:{}", self.last_words()))
    }

    /// `name` is such as `STOP`.
    pub fn signal(&mut self, name: &str) -> anyhow::Result<()> {
        self.require_life().and_then(|()| signal(&self.child, name))
    }

    /// With SIGKILL.
    pub fn kill(&mut self) -> anyhow::Result<()> {
        self.require_life()?;
        self.is_gone = true;
        Ok(self.child.kill().and_then(|()| self.child.wait()).map(drop)?)
    }

    /// With SIGTERM, after which it must exit with 0.
    pub fn stop(&mut self) -> anyhow::Result<()> {
        self.signal("TERM")?;
        let status = self.await_end()?;
        ensure!(status.success(), "{} did not stop cleanly ({status}):{}", self.name, self.last_words());
        Ok(())
    }

    /// As the admin.
    pub fn api(&self) -> anyhow::Result<Api> {
        Ok(Api::new(&self.url, Some(SECRET.into()))?)
    }

    /// What `/readyz` says is wrong, if anything.
    pub fn fault(&self) -> anyhow::Result<Option<String>> {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://"))?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.write_all(b"GET /readyz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")?;
        let answer = std::io::read_to_string(stream)?;
        match answer.split(' ').nth(1) {
            Some("200") => Ok(None),
            Some("503") => Ok(answer.lines().last().map(Into::into)),
            _ => bail!("{} answers /readyz with {answer:?}", self.name),
        }
    }

    /// A name with no labels stands for the sum of its series. One that the node does not have is 0.
    pub fn metric(&self, series: &str) -> anyhow::Result<u64> {
        let text =
            self.api()?.get("/metrics").with_context(|| format!("{} has no metrics", self.name))?.read_to_string()?;
        let rests = text.lines().filter_map(|line| line.strip_prefix(series)).filter(|it| it.starts_with([' ', '{']));
        Ok(rests.filter_map(|rest| rest.rsplit(' ').next()?.parse::<f64>().ok()).sum::<f64>() as u64)
    }

    pub fn runs(&self, room: &str) -> anyhow::Result<bool> {
        Ok(self.metric(&format!("vivarium_rooms_open{{room=\"{room}\"}}"))? > 0)
    }

    pub fn usage(&self) -> anyhow::Result<Usage> {
        Usage::of(self.child.id())
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        // Nothing gentler ends one that is frozen.
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}
