//! A server's process, which can be stopped and started again, and does not outlive this one.

use crate::process::{free_port, signal, spawn_into};
use crate::wait::wait_until;
use anyhow::{Context, ensure};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

struct Running {
    server: Child,
    /// A shell that stops the server if this process dies first, and so closes the shell's standard input.
    keeper: Child,
}

pub struct Daemon {
    running: Option<Running>,
    /// The signal that ends it at once.
    ending: &'static str,
    folder: TempDir,
    pub port: u16,
}

/// Looks on the `PATH`, and then in these folders.
pub fn find_program(name: &str, folders: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).chain(folders).map(|folder| folder.join(name)).find(|program| program.is_file())
}

impl Daemon {
    pub fn new(name: &str, ending: &'static str) -> anyhow::Result<Self> {
        let folder = tempfile::Builder::new().prefix(&format!("vivarium-{name}-")).tempdir()?;
        Ok(Self { running: None, ending, folder, port: free_port()? })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn id(&self) -> Option<u32> {
        self.running.as_ref().map(|running| running.server.id())
    }

    /// `name` is such as `STOP`.
    pub fn signal(&self, name: &str) -> anyhow::Result<()> {
        signal(&self.running.as_ref().context("the server is not running")?.server, name)
    }

    /// Returns once it `answers`.
    pub fn start(&mut self, mut command: Command, mut answers: impl FnMut() -> bool) -> anyhow::Result<()> {
        self.stop()?;
        let log = self.folder().join("log");
        let mut server = spawn_into(command.stdin(Stdio::null()), &log)?;
        let script = format!("read line; kill -{} {}", self.ending, server.id());
        let mut keeper = Command::new("sh");
        keeper.args(["-c", &script]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let keeper = keeper.spawn().inspect_err(|_| drop(server.kill().and_then(|()| server.wait())))?;
        let server = &mut self.running.insert(Running { server, keeper }).server;
        let started = wait_until("it answers", || {
            ensure!(server.try_wait()?.is_none(), "it has ended");
            Ok(answers())
        });
        let said = || std::fs::read_to_string(&log).unwrap_or_default();
        started.with_context(|| format!("{} did not start:\n{}", command.get_program().display(), said()))
    }

    pub fn stop(&mut self) -> anyhow::Result<()> {
        let Some(Running { mut server, mut keeper }) = self.running.take() else { return Ok(()) };
        keeper.kill().and_then(|()| keeper.wait())?;
        if server.try_wait()?.is_none() {
            signal(&server, self.ending)?;
        }
        Ok(server.wait().map(drop)?)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        drop(self.stop());
    }
}
