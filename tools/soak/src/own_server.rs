//! A server in a child process, so that its CPU time and memory are its own.

use anyhow::{Context, bail};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// It stops when its standard input closes, so it cannot outlive the soak.
pub struct OwnServer(Child);

impl OwnServer {
    /// Returns the server and its URL.
    pub fn start(
        config: &str,
        folders: &[PathBuf],
        scratch: &Path,
        data: &Path,
        admin_token: &str,
    ) -> anyhow::Result<(Self, String)> {
        let file = scratch.join("soak.toml");
        std::fs::write(&file, config)?;
        let mut command = Command::new(std::env::current_exe()?);
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("VIVARIUM_")) {
            command.env_remove(name);
        }
        command.args(["serve", "--until-stdin-closes", "--log", "warn", "--config"]).arg(file).arg("--data").arg(data);
        for folder in folders {
            command.arg("--game").arg(folder);
        }
        let child =
            command.env("VIVARIUM_ADMIN_TOKEN", admin_token).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut server = Self(child.context("cannot start a server")?);
        let mut line = String::new();
        server.0.stdout.as_mut().map(|output| BufReader::new(output).read_line(&mut line)).transpose()?;
        let url = line.trim().strip_prefix("listening on ").context("the soak's own server did not start")?;
        Ok((server, url.into()))
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.0.try_wait(), Ok(None))
    }

    /// Waits until it has flushed its logs.
    pub fn stop(mut self) -> anyhow::Result<()> {
        let was_alive = self.is_alive();
        let status = self.0.wait()?;
        if !(was_alive && status.success()) {
            bail!("the soak's own server died ({status})");
        }
        Ok(())
    }
}

impl Drop for OwnServer {
    fn drop(&mut self) {
        // `wait` closes its standard input first.
        drop(self.0.wait());
    }
}
