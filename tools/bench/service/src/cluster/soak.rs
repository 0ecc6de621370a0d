//! `vivarium soak`, against a server that is running.

use crate::Findings;
use crate::server::{SECRET, command};
use crate::wait::wait_until;
use anyhow::{Context, ensure};
use serde_json::Value;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;
use vivarium_client::service::Service;

pub struct Soak(Child);

/// Who plays where.
pub struct Crowd<'a> {
    pub room: &'a str,
    pub clients: usize,
    /// As `--transport` takes it.
    pub transport: &'a str,
    /// From when all have joined.
    pub duration: Duration,
}

/// `None` while the rooms are not listed.
pub fn players(url: &str, room: &str) -> Option<usize> {
    vivarium_client::rooms(url).ok()?.iter().find(|it| it.name == room).map(|room| room.players as usize)
}

impl Soak {
    /// Returns once the room has its clients, beside so many `others`.
    pub fn start(program: &Path, url: &str, crowd: &Crowd, others: usize) -> anyhow::Result<Self> {
        let room = crowd.room;
        wait_until(&format!("{room} lists {others} players"), || Ok(players(url, room) == Some(others)))?;
        Self::spawn(program, url, crowd, || Ok(players(url, room) >= Some(others + crowd.clients)))
    }

    /// The same on a server with nobody else, for clients that move on to other rooms as soon as they can.
    pub fn start_roaming(program: &Path, url: &str, crowd: &Crowd) -> anyhow::Result<Self> {
        let admin = Service::new(url)?.with_admin_token(SECRET);
        Self::spawn(program, url, crowd, || Ok(admin.overview()?.online as usize >= crowd.clients))
    }

    fn spawn(
        program: &Path,
        url: &str,
        crowd: &Crowd,
        have_all_joined: impl Fn() -> anyhow::Result<bool>,
    ) -> anyhow::Result<Self> {
        let Crowd { room, clients, transport, duration } = *crowd;
        let mut command = command(program);
        command.args(["soak", url, "--room", room, "--transport", transport, "--seed=1", "--json"]);
        command.args([format!("--clients={clients}"), format!("--duration={}ms", duration.as_millis())]);
        let mut soak = Self(command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?);
        wait_until("the soak has joined", || {
            ensure!(soak.is_running()?, "the soak ended before all had joined: {}", soak.report()?);
            have_all_joined()
        })?;
        Ok(soak)
    }

    pub fn is_running(&mut self) -> anyhow::Result<bool> {
        Ok(self.0.try_wait()?.is_none())
    }

    fn report(&mut self) -> anyhow::Result<Value> {
        let output = self.0.stdout.take().context("the soak's report has been read")?;
        serde_json::from_reader(output).context("the soak gave no report")
    }

    /// Waits for its report. It must have passed, and with no disconnect.
    pub fn finish(mut self, findings: &mut Findings) -> anyhow::Result<Value> {
        let report = self.report()?;
        let keys = ["connected", "reconnects", "disconnects", "mirror_checks", "mirror_mismatches"];
        findings.figure("soak", keys.map(|key| format!("{key} {}", report[key])).join(", "));
        findings.require(report["ok"] == true, format!("the soak failed: {}", report["failures"]));
        findings.require(report["disconnects"] == 0, format!("the soak had {} disconnects", report["disconnects"]));
        Ok(report)
    }
}

impl Drop for Soak {
    fn drop(&mut self) {
        drop(self.0.kill().and_then(|()| self.0.wait()));
    }
}
