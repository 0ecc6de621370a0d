//! Running a server, and using one from a terminal: each command as a user runs it, backups, and restarts.

#[path = "operating/admin.rs"]
mod admin;
#[path = "operating/backups.rs"]
mod backups;
#[cfg(target_os = "linux")]
#[path = "operating/checks.rs"]
mod checks;
#[path = "operating/contest.rs"]
mod contest;
#[path = "operating/logins.rs"]
mod logins;
#[path = "operating/text_client.rs"]
mod text_client;
#[cfg(unix)]
#[path = "operating/upgrades.rs"]
mod upgrades;

use crate::live::program::{Finished, Served, command};
use crate::live::{Data, until};
use serde_json::Value;
use std::io::Write;
use std::process::Command;
use vivarium_client::service::Service;
use vivarium_client::{Client, Options};

const PASSWORD: &str = "correct horse";
const ROOMS: &str = "
[rooms.balls]
game = 'balls'
rules.world = 200
[rooms.duel]
game = 'snake'
max_players = 2
on_demand = true
";

/// One of the house bots, as a file.
fn component(name: &str) -> String {
    format!("{}/systems/bots/built/{name}.wasm", env!("CARGO_MANIFEST_DIR"))
}

/// A server, and a terminal on its machine.
struct Site {
    server: Served,
    data: Data,
    /// The user's own files, and the folder that commands run in.
    home: Data,
}

impl Site {
    /// `settings` go before the rooms.
    fn start(settings: &str) -> Self {
        Self::start_in(Data::new(), settings)
    }

    fn start_in(data: Data, settings: &str) -> Self {
        let home = Data::new();
        home.write("config.toml", format!("{settings}\n{ROOMS}"));
        Self { server: Self::serve(&data, &home, "127.0.0.1:0"), data, home }
    }

    fn serve(data: &Data, home: &Data, http: &str) -> Served {
        let ports = ["--http", http, "--quic", "127.0.0.1:0", "--udp", "127.0.0.1:0"];
        Served::start_with(data, &[&ports[..], &["--log", "error", "--config", &home.path("config.toml")]].concat())
    }

    /// Once it has ended, on the same HTTP port.
    #[cfg(unix)]
    fn start_again(&mut self) {
        self.server = Self::serve(&self.data, &self.home, self.server.url.trim_start_matches("http://"));
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(arguments);
        command.current_dir(self.home.0.path()).env_remove("VIVARIUM_TOKEN").env_remove("VIVARIUM_DATA");
        command.env("VIVARIUM_LOGINS", self.home.path("logins")).env("VIVARIUM_CACHE", self.home.path("cache"));
        command.env("VIVARIUM_URL", &self.server.url);
        command
    }

    fn run(&self, arguments: &[&str], input: &str) -> Finished {
        finish(&mut self.command(arguments), input)
    }

    /// `vivarium admin`, with the secret in the data folder.
    fn admin(&self, arguments: &[&str]) -> Finished {
        self.run(&[&["admin", "--data", &self.data.path("")], arguments].concat(), "")
    }

    #[track_caller]
    fn admin_json(&self, arguments: &[&str]) -> Value {
        let finished = self.admin(&[arguments, &["--json"]].concat());
        succeeded(&finished);
        finished.json().remove(0)
    }

    fn stranger(&self) -> Service {
        Service::new(&self.server.url).unwrap()
    }

    fn sign_up(&self, name: &str) -> Service {
        let mut service = self.stranger();
        service.sign_up(name, PASSWORD, None).unwrap();
        service
    }

    /// Makes an account, and has the terminal log in to it.
    fn log_in(&self, name: &str) -> Service {
        let service = self.sign_up(name);
        succeeded(&self.run(&["login", "--name", name], PASSWORD));
        service
    }

    fn join(&self, options: Options, room: &str) -> Client {
        let mut client = Client::connect(&self.server.url, options).unwrap();
        client.join(room).unwrap();
        client
    }
}

fn as_user(service: &Service) -> Options {
    Options::default().token(service.token().unwrap())
}

fn finish(command: &mut Command, input: &str) -> Finished {
    let mut child = command.spawn().unwrap();
    drop(child.stdin.take().unwrap().write_all(input.as_bytes()));
    Finished::of(child)
}

/// Keeps the clients connected while the work is done.
fn beside<T: Send>(clients: &mut [&mut Client], work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let worker = scope.spawn(work);
        until(clients, |_| worker.is_finished());
        worker.join().unwrap()
    })
}

/// Returns its standard output.
#[track_caller]
fn succeeded(finished: &Finished) -> &str {
    assert_eq!(finished.status, 0, "{finished:?}");
    &finished.out
}

#[track_caller]
fn refused(finished: &Finished, cause: &str) {
    assert!(finished.status == 2 && finished.out.is_empty() && finished.err.contains(cause), "{finished:?}");
}

/// That only its owner can read it.
#[track_caller]
fn assert_private(path: impl AsRef<std::path::Path>) {
    let _permissions = std::fs::metadata(path).unwrap().permissions();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::PermissionsExt::mode(&_permissions) & 0o077, 0);
}
