//! Reloading a Luau game while people play it, through the built program.

mod admin;
mod cluster;
mod dev;
mod rust_game;

use crate::live::program::{Finished, command, run};
use crate::live::{ADMIN_TOKEN, Data, until};
use serde_json::Value;
use std::io::{BufRead, BufReader, Read};
use std::process::Child;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use vivarium_client::service::{ScriptedGame, Service};
use vivarium_client::{Client, News, Options};

/// Its commands are on lines 7 to 9.
const GAME: &str = r#"local game = vivarium.game { name = "purse" }
game.kind("hero", { speed = 20, fields = { coins = "int", hat = "flag" } })
game.room_fields { word = "text" }
function game.joined(room, player) room:spawn("hero", room:free_spot(), { owner = player, hat = true }) end
function game.tick(room) room.word = "first" end
-- more
game.command("earn", {}, function(room, player) player.body.coins += 1 print("earned", player.body.coins) end)
game.command("fail", {}, function(room, player) player.body.coins = 1000 error("on purpose") end)
game.command("spin", {}, function(room, player) player.body.coins = 1000 while true do end end)
"#;

fn saying(word: &str) -> String {
    GAME.replace("first", word)
}

fn without_hat(word: &str) -> String {
    saying(word).replace(r#", hat = "flag""#, "").replace(", hat = true", "")
}

/// Heroes have another field, which does not keep its default.
fn with_age(word: &str) -> String {
    let ageing = r#"game.think("hero", function(room, hero) hero.age = 1 end)"#;
    saying(word).replace("fields = { ", r#"fields = { age = "int", "#).replace("-- more", ageing)
}

/// A game's folder, with a server's data beside it.
struct Project(Data);

impl Project {
    fn new() -> Self {
        let project = Self(Data::new());
        std::fs::create_dir(project.folder()).unwrap();
        project.save("game.luau", GAME);
        project
    }

    fn folder(&self) -> String {
        self.0.path("purse")
    }

    fn save(&self, name: &str, contents: impl AsRef<[u8]>) {
        self.0.write(&format!("purse/{name}"), contents);
    }

    fn dev(&self, flags: &[&str]) -> Program {
        self.start(&[&["dev", &self.folder()], flags].concat(), "127.0.0.1:0")
    }

    fn serve(&self, flags: &[&str]) -> Program {
        self.start(&[&["serve", "--game", &self.folder()], flags].concat(), "127.0.0.1:0")
    }

    fn start(&self, words: &[&str], http: &str) -> Program {
        let flags = ["--until-stdin-closes", "--http", http, "--quic", "127.0.0.1:0", "--udp", "127.0.0.1:0"];
        let mut command = command(&[words, &flags].concat());
        command.env("VIVARIUM_DATA", self.0.path("data")).env("VIVARIUM_ADMIN_TOKEN", ADMIN_TOKEN);
        let mut child = command.spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        forward(child.stdout.take().unwrap(), sender.clone());
        forward(child.stderr.take().unwrap(), sender);
        let mut program = Program { child, lines, said: Vec::new(), url: String::new() };
        program.url = program.says("listening on ", &mut []).rsplit(' ').next().unwrap().into();
        program
    }

    /// The events of all the logs of a room, once they have been verified.
    fn verified_events(&self, room: &str) -> Vec<Value> {
        let verified = run(&["replay", "verify", &self.0.path("data/replays")]);
        assert_eq!(verified.status, 0, "{verified:?}");
        let files = std::fs::read_dir(self.0.path(&format!("data/replays/{room}"))).unwrap();
        let events =
            |file: std::fs::DirEntry| run(&["replay", "events", "--json", file.path().to_str().unwrap()]).json();
        files.map(Result::unwrap).flat_map(events).collect()
    }
}

fn forward(output: impl Read + Send + 'static, to: Sender<String>) {
    // It reads on when nobody listens, so that the program never writes to a closed pipe.
    std::thread::spawn(move || {
        BufReader::new(output).lines().map_while(Result::ok).for_each(|line| drop(to.send(line)))
    });
}

/// A server. It stops when this is dropped, as its standard input closes.
struct Program {
    child: Child,
    lines: Receiver<String>,
    /// The lines of its output that no test has waited for yet.
    said: Vec<String>,
    url: String,
}

impl Program {
    /// Waits for a line that holds `text`, while these clients run.
    #[track_caller]
    fn says(&mut self, text: &str, clients: &mut [&mut Client]) -> String {
        for _ in 0..6000 {
            if let Some(place) = self.said.iter().position(|line| line.contains(text)) {
                return self.said.remove(place);
            }
            clients.iter_mut().for_each(|client| client.update().unwrap());
            self.said
                .extend(self.lines.recv_timeout(Duration::from_millis(5)).into_iter().chain(self.lines.try_iter()));
        }
        panic!("it never said {text:?}, but {:#?}", self.said);
    }

    fn join(&self, room: &str) -> Client {
        let mut client = Client::connect(&self.url, Options::default()).unwrap();
        client.join(room).unwrap();
        until(&mut [&mut client], |clients| own(clients[0], "coins").is_some());
        client
    }

    /// Runs `vivarium admin`, while a client plays.
    fn admin(&self, words: &[&str], client: &mut Client) -> Finished {
        let mut command = command(&[&["admin", "--url", &self.url], words].concat());
        let mut child = command.env("VIVARIUM_ADMIN_TOKEN", ADMIN_TOKEN).spawn().unwrap();
        until(&mut [client], |_| child.try_wait().unwrap().is_some());
        Finished::of(child)
    }

    /// Runs `vivarium admin reload purse`, which must succeed.
    #[track_caller]
    fn reload(&self, words: &[&str], client: &mut Client) -> Value {
        let done = self.admin(&[&["reload", "purse", "--json"], words].concat(), client);
        assert_eq!(done.status, 0, "{done:?}");
        done.json().remove(0)
    }

    fn game(&self) -> ScriptedGame {
        Service::new(&self.url).unwrap().with_admin_token(ADMIN_TOKEN).scripted_games().unwrap().remove(0)
    }

    fn kill(mut self) {
        self.child.kill().unwrap();
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        drop(self.child.wait());
    }
}

/// A field of the client's own body.
fn own(client: &Client, field: &str) -> Option<Value> {
    let mirror = client.mirror()?;
    let body = mirror.bodies().into_iter().find(|body| body.owner == Some(mirror.player()))?;
    body.fields(mirror.manifest()).remove(field)
}

#[track_caller]
fn sees_word(client: &mut Client, word: &str) {
    let has_word =
        |client: &Client| client.mirror().is_some_and(|mirror| mirror.room_fields().get("word") == Some(&word.into()));
    until(&mut [client], |clients| has_word(clients[0]));
}

/// Sends the command `earn`, and waits until the client has so many coins.
#[track_caller]
fn earn(client: &mut Client, coins: i64) {
    client.command("earn", ()).unwrap();
    until(&mut [client], |clients| clients[0].waiting_inputs() == 0 && own(clients[0], "coins").is_some());
    assert_eq!(own(client, "coins").unwrap(), coins);
}

fn news(client: &mut Client) -> Vec<News> {
    std::iter::from_fn(|| client.next_news()).collect()
}

fn count(events: &[Value], kind: &str) -> usize {
    events.iter().filter(|event| event["type"] == kind).count()
}
