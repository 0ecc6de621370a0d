//! `nats-server`, with JetStream.

use super::daemon::{Daemon, find_program};
use super::{Certificates, USER, percent_encoded};
use anyhow::Context;
use std::io::{self, BufRead, BufReader};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

const CONFIG_FILE: &str = "nats.conf";

pub struct Nats {
    daemon: Daemon,
    url: String,
}

impl Nats {
    pub fn start() -> anyhow::Result<Self> {
        Self::start_with("")
    }

    /// With more lines of configuration, such as `max_payload: 16384`.
    pub fn start_with(config_text: &str) -> anyhow::Result<Self> {
        let daemon = Daemon::new("nats", "KILL")?;
        let (port, data) = (daemon.port, daemon.folder().join("data"));
        let config = format!("listen: '127.0.0.1:{port}'\njetstream {{ store_dir: {data:?} }}\n{config_text}\n");
        std::fs::write(daemon.folder().join(CONFIG_FILE), config)?;
        let mut nats = Self { daemon, url: format!("nats://127.0.0.1:{port}") };
        nats.restart().map(|()| nats)
    }

    /// It takes only TLS, and only this password. The certificates must outlive it.
    pub fn start_secured(certificates: &Certificates, password: &str) -> anyhow::Result<Self> {
        let mut nats = Self::start_with(&format!(
            "tls {{ cert_file: {:?}, key_file: {:?} }}\nauthorization {{ user: {USER}, password: {password:?} }}",
            certificates.certificate(),
            certificates.key()
        ))?;
        let (password, port, authority) = (percent_encoded(password), nats.daemon.port, certificates.authority());
        nats.url = format!("tls://{USER}:{password}@127.0.0.1:{port}?ca={}", authority.display());
        Ok(nats)
    }

    /// For `--bus`.
    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// Of its process, while it runs.
    pub fn id(&self) -> Option<u32> {
        self.daemon.id()
    }

    /// With SIGKILL.
    pub fn stop(&mut self) -> anyhow::Result<()> {
        self.daemon.stop()
    }

    /// Stops it if it runs, and starts it on the same port and data.
    pub fn restart(&mut self) -> anyhow::Result<()> {
        let program = find_program("nats-server", ["/usr/sbin".into()]);
        let mut command = Command::new(program.context("nats-server is not on the PATH or in /usr/sbin: install it")?);
        command.arg("--config").arg(self.daemon.folder().join(CONFIG_FILE));
        let port = self.daemon.port;
        self.daemon.start(command, || greeting(port).is_ok_and(|line| line.starts_with("INFO ")))
    }
}

/// It comes before any TLS or password, and only once JetStream has read its data.
fn greeting(port: u16) -> io::Result<String> {
    let (stream, mut line) = (TcpStream::connect(("127.0.0.1", port))?, String::new());
    stream.set_read_timeout(Some(Duration::from_secs(2)))?;
    BufReader::new(stream).read_line(&mut line).map(|_| line)
}
