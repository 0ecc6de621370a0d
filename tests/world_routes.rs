//! The routes and the admin's commands for a persistent world, through the built program and the game in `stall`.

mod commands;
mod players;
mod reloads;

use crate::live::program::{Finished, command};
use crate::live::{ADMIN_TOKEN, Data, until, wait_for};
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::Child;
use vivarium_client::service::{OwnBelongings, Service};
use vivarium_client::{Client, Error, Options};

const STALL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/world_routes/stall");

/// A server, or one node of a cluster. It stops when this is dropped, as its standard input closes.
struct Node {
    child: Child,
    url: String,
    data: Data,
}

impl Node {
    fn start(flags: &[&str]) -> Self {
        let data = Data::new();
        let config = data.write("config.toml", "login.save_interval = '1s'\nrooms.balls.game = 'balls'");
        let own = ["serve", "--game", STALL, "--config", &config, "--until-stdin-closes", "--log", "error"];
        let ports = ["--http", "127.0.0.1:0", "--quic", "127.0.0.1:0", "--udp", "127.0.0.1:0"];
        let mut command = command(&[&own[..], &ports, flags].concat());
        command.env("VIVARIUM_DATA", data.path("data")).env("VIVARIUM_ADMIN_TOKEN", ADMIN_TOKEN);
        let mut child = command.stderr(std::process::Stdio::inherit()).spawn().unwrap();
        let line = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { url: line.strip_prefix("listening on ").unwrap().into(), child, data }
    }

    fn stranger(&self) -> Service {
        Service::new(&self.url).unwrap()
    }

    fn admin(&self) -> Service {
        self.stranger().with_admin_token(ADMIN_TOKEN)
    }

    /// Runs `vivarium admin` in the data folder.
    fn run(&self, words: &[&str]) -> Finished {
        let mut command = command(&[&["admin", "--url", &self.url], words].concat());
        Finished::of(command.env("VIVARIUM_ADMIN_TOKEN", ADMIN_TOKEN).current_dir(self.data.0.path()).spawn().unwrap())
    }

    /// Like `run`, but the command must succeed.
    #[track_caller]
    fn text(&self, words: &[&str]) -> String {
        let finished = self.run(words);
        assert_eq!(finished.status, 0, "{finished:?}");
        finished.out
    }

    #[track_caller]
    fn json(&self, words: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[words, &["--json"]].concat())).unwrap()
    }

    /// An account with one character, which has the account's name.
    fn member(&self, name: &str) -> Member {
        let mut service = self.stranger();
        service.sign_up(name, "correct horse", None).unwrap();
        let character = service.create_character(name).unwrap().id;
        Member { account: service.me().unwrap().id, character, service, url: self.url.clone() }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        drop(self.child.wait());
    }
}

struct Member {
    service: Service,
    account: u64,
    character: u64,
    url: String,
}

impl Member {
    fn saved(&self) -> Option<OwnBelongings> {
        // The server limits how often this can be asked.
        std::thread::sleep(std::time::Duration::from_millis(50));
        self.service.belongings(self.character).unwrap().pop()
    }

    fn enter(&self) -> Client {
        let mut client = Client::connect(&self.url, Options::default().token(self.service.token().unwrap())).unwrap();
        client.join("stall").unwrap();
        client
    }

    /// Sends the game's command `stock`, and leaves once all of it is saved.
    fn stock(&self) {
        let stocked = || self.saved().and_then(|saved| saved.progress.get("stocked").copied());
        let before = stocked();
        let mut client = self.enter();
        client.command("stock", ()).unwrap();
        until(&mut [&mut client], |_| stocked() != before);
        self.leave(client);
    }

    fn leave(&self, client: Client) {
        client.close();
        wait_for(|| self.saved().unwrap().room.is_none());
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(answer: Result<T, Error>, wanted: u16) {
    assert!(matches!(&answer, Err(Error::Denied { status, .. }) if *status == wanted), "{answer:?}");
}
