//! Real servers on free loopback ports: in this process, or as the built program.

pub mod program;
pub mod relay;

use crate::harness::games;
use serde_json::Value;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use tempfile::TempDir;
use vivarium_client::internal::Api;
use vivarium_client::{Client, Options, Transport};
use vivarium_config::Config;
use vivarium_node::Server;

pub const ADMIN_TOKEN: &str = "the admin's secret";

/// Waits for a condition, and fails if a minute is not enough.
#[track_caller]
pub fn wait_for(mut done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !done() {
        assert!(began.elapsed() < Duration::from_secs(60), "the condition never held");
        std::thread::sleep(Duration::from_millis(3));
    }
}

/// The same, while these clients run.
#[track_caller]
pub fn until(clients: &mut [&mut Client], mut done: impl FnMut(&mut [&mut Client]) -> bool) {
    wait_for(|| {
        clients.iter_mut().for_each(|client| client.update().unwrap());
        done(clients)
    });
}

/// A server's data folder.
pub struct Data(pub TempDir);

impl Data {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    /// Returns the file's path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn logs(&self, room: &str) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(self.0.path().join("replays").join(room)).into_iter().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files
    }
}

pub struct Running {
    pub server: Server,
    pub url: String,
    pub data: Data,
}

impl Running {
    pub fn start(config: &str) -> Self {
        Self::start_in(Data::new(), config)
    }

    pub fn start_in(data: Data, config: &str) -> Self {
        Self::start_with(data, Config::parse("the test's configuration", config, &games()).unwrap())
    }

    pub fn start_with(data: Data, mut config: Config) -> Self {
        (config.data, config.admin_token) = (data.0.path().into(), Some(ADMIN_TOKEN.into()));

        config.http.set_port(0);
        let bots = vivarium_snake_tools::in_process_host(config.bots.limits()).unwrap();
        let server = Server::start(&games(), config, bots).unwrap();
        Self { url: format!("http://{}", server.http), server, data }
    }

    pub fn stop(self) -> Data {
        self.data
    }

    pub fn join(&self, room: &str, transport: Transport) -> Client {
        let mut client = Client::connect(&self.url, Options::default().transport(transport)).unwrap();
        client.join(room).unwrap();
        client
    }

    pub fn api(&self) -> Api {
        Api::new(&self.url, None).unwrap()
    }

    pub fn get(&self, path: &str) -> Value {
        self.api().get(path).unwrap().read_json().unwrap()
    }

    pub fn metric(&self, series: &str) -> f64 {
        let text = self.api().get("/metrics").unwrap().read_to_string().unwrap();
        text.lines()
            .find_map(|line| line.strip_prefix(series)?.trim().parse().ok())
            .unwrap_or_else(|| panic!("no {series}"))
    }
}
