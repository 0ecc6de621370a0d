//! `nats-server`, with JetStream: one server, or a cluster of three.

use super::daemon::{Daemon, find_program};
use super::{Certificates, USER, percent_encoded};
use crate::process::free_port;
use crate::wait::wait_until;
use anyhow::Context;
use std::io::{self, BufRead, BufReader};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;
use vivarium_client::internal::Api;

const CONFIG_FILE: &str = "nats.conf";
const DATA_FOLDER: &str = "data";

pub struct Nats {
    servers: Vec<Daemon>,
    /// The addresses of the servers' monitoring. Only those of a cluster have it.
    monitors: Vec<String>,
    url: String,
}

fn configured(jetstream: &str, more: &str) -> anyhow::Result<Daemon> {
    let daemon = Daemon::new("nats", "KILL")?;
    let data = daemon.folder().join(DATA_FOLDER);
    let listen = format!("listen: '127.0.0.1:{}'", daemon.port);
    let config = format!("{listen}\njetstream {{\nstore_dir: {data:?}\n{jetstream}\n}}\n{more}\n");
    std::fs::write(daemon.folder().join(CONFIG_FILE), config)?;
    Ok(daemon)
}

fn free_addresses() -> anyhow::Result<Vec<String>> {
    (0..3).map(|_| Ok(format!("127.0.0.1:{}", free_port()?))).collect()
}

impl Nats {
    pub fn start() -> anyhow::Result<Self> {
        Self::start_with("")
    }

    /// With more lines of configuration, such as `max_payload: 16384`.
    pub fn start_with(config_text: &str) -> anyhow::Result<Self> {
        Self::start_alone(configured("", config_text)?)
    }

    /// JetStream refuses what would take it past so many bytes.
    pub fn start_small(bytes: u64) -> anyhow::Result<Self> {
        Self::start_alone(configured(&format!("max_file_store: {bytes}"), "")?)
    }

    fn start_alone(server: Daemon) -> anyhow::Result<Self> {
        let url = format!("nats://127.0.0.1:{}", server.port);
        let mut nats = Self { servers: vec![server], monitors: Vec::new(), url };
        nats.restart().map(|()| nats)
    }

    /// Three servers that each keep a copy of everything, and sync each second. It takes NATS 2.10 or later.
    pub fn start_three() -> anyhow::Result<Self> {
        let routes = free_addresses()?;
        let monitors = free_addresses()?;
        let peers = Vec::from_iter(routes.iter().map(|route| format!("nats://{route}")));
        let server = |at: usize| {
            let cluster = format!("cluster {{ name: checks, listen: '{}', routes: {peers:?} }}", routes[at]);
            configured("sync_interval: 1s", &format!("server_name: nats-{at}\nhttp: '{}'\n{cluster}", monitors[at]))
        };
        let servers = (0..3).map(server).collect::<anyhow::Result<Vec<_>>>()?;
        let hosts = Vec::from_iter(servers.iter().map(|server| format!("127.0.0.1:{}", server.port)));
        let url = format!("nats://{}?replicas=3&monitor={}", hosts.join(","), monitors.join(","));
        let mut nats = Self { servers, monitors, url };
        nats.restart().map(|()| nats)
    }

    /// It takes only TLS, and only this password. The certificates must outlive it.
    pub fn start_secured(certificates: &Certificates, password: &str) -> anyhow::Result<Self> {
        let mut nats = Self::start_with(&format!(
            "tls {{ cert_file: {:?}, key_file: {:?} }}\nauthorization {{ user: {USER}, password: {password:?} }}",
            certificates.certificate(),
            certificates.key()
        ))?;
        let (password, port, authority) = (percent_encoded(password), nats.servers[0].port, certificates.authority());
        nats.url = format!("tls://{USER}:{password}@127.0.0.1:{port}?ca={}", authority.display());
        Ok(nats)
    }

    /// For `--bus`.
    pub fn url(&self) -> String {
        self.url.clone()
    }

    pub fn count(&self) -> usize {
        self.servers.len()
    }

    /// Of the first server's process, while it runs.
    pub fn id(&self) -> Option<u32> {
        self.servers[0].id()
    }

    /// Stops every server, with SIGKILL.
    pub fn stop(&mut self) -> anyhow::Result<()> {
        self.servers.iter_mut().try_for_each(Daemon::stop)
    }

    /// Stops every server, and deletes all that JetStream has kept.
    pub fn erase(&mut self) -> anyhow::Result<()> {
        self.stop()?;
        Ok(self.servers.iter().try_for_each(|server| std::fs::remove_dir_all(server.folder().join(DATA_FOLDER)))?)
    }

    /// Sends one server a signal, such as `STOP`.
    pub fn signal(&self, at: usize, name: &str) -> anyhow::Result<()> {
        self.servers[at].signal(name)
    }

    /// Stops the servers that run, and starts all on the same ports and data.
    pub fn restart(&mut self) -> anyhow::Result<()> {
        (0..self.count()).try_for_each(|at| self.restart_one(at))?;
        self.await_health()
    }

    pub fn restart_one(&mut self, at: usize) -> anyhow::Result<()> {
        let program = find_program("nats-server", ["/usr/sbin".into()]);
        let mut command = Command::new(program.context("nats-server is not on the PATH or in /usr/sbin: install it")?);
        let server = &mut self.servers[at];
        command.arg("--config").arg(server.folder().join(CONFIG_FILE));
        let port = server.port;
        server.start(command, || greeting(port).is_ok_and(|line| line.starts_with("INFO ")))
    }

    /// Waits until the servers of a cluster have chosen their leaders, and each has caught up.
    pub fn await_health(&self) -> anyhow::Result<()> {
        self.monitors.iter().try_for_each(|monitor| {
            let api = Api::new(&format!("http://{monitor}"), None)?;
            wait_until("a NATS server is healthy", || Ok(api.get("/healthz").is_ok()))
        })
    }
}

/// It comes before any TLS or password, and only once JetStream has read its data.
fn greeting(port: u16) -> io::Result<String> {
    let (stream, mut line) = (TcpStream::connect(("127.0.0.1", port))?, String::new());
    stream.set_read_timeout(Some(Duration::from_secs(2)))?;
    BufReader::new(stream).read_line(&mut line).map(|_| line)
}
