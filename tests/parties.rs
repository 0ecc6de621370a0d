//! Parties, their instances, who may enter a room and what they bring, through the built program and the game in `parties/keep`.

mod admission;
mod belongings;
mod cluster;
mod instances;
mod membership;

use crate::live::program::{command, run};
use crate::live::{ADMIN_TOKEN, Data, wait_for};
use serde_json::Value;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Child;
use std::time::{Duration, Instant};
use vivarium_client::service::{Parties, Service};
use vivarium_client::{Client, Error, News, Note, Options, RefusalCode, Role};

const GAME: &str = include_str!("parties/keep/game.luau");
const ROOMS: &str = include_str!("parties/keep/rooms.toml");

/// The game's folder, with the servers' data and output beside it.
struct Project(Data);

impl Project {
    fn new() -> Self {
        let project = Self(Data::new());
        std::fs::create_dir(project.0.path("keep")).unwrap();
        project.0.write("keep/game.luau", GAME);
        project.0.write("keep/rooms.toml", ROOMS);
        project.0.write("config.toml", "clients.grace = '20s'\nlogin.burst = 1000\nrooms.town.game = 'keep'");
        project
    }

    fn serve(&self, http: &str, flags: &[&str]) -> Server {
        let folder = self.0.path("keep");
        let config = self.0.path("config.toml");
        let own = ["serve", "--game", &folder, "--config", &config, "--until-stdin-closes", "--http", http];
        let mut command = command(&[&own[..], &["--quic", "127.0.0.1:0", "--udp", "127.0.0.1:0"], flags].concat());
        command.env("VIVARIUM_DATA", self.0.path("data")).env("VIVARIUM_ADMIN_TOKEN", ADMIN_TOKEN);
        command.stderr(File::options().create(true).append(true).open(self.0.path("log")).unwrap());
        let mut child = command.spawn().unwrap();
        let line = BufReader::new(child.stdout.as_mut().unwrap()).lines().next();
        let line = line.unwrap_or_else(|| panic!("{}", self.log())).unwrap();
        Server { child, url: line.rsplit(' ').next().unwrap().into() }
    }

    fn start(&self) -> Server {
        self.serve("127.0.0.1:0", &[])
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.0.path("log")).unwrap()
    }
}

/// It stops when this is dropped, as its standard input closes.
struct Server {
    child: Child,
    url: String,
}

impl Server {
    fn connect(&self, options: Options) -> Player {
        Player { client: Client::connect(&self.url, options).unwrap(), news: Vec::new() }
    }

    /// Guests who have seats in the town.
    fn guests<const N: usize>(&self, names: [&str; N]) -> Players {
        let mut players = Players(Vec::new());
        for (place, name) in names.into_iter().enumerate() {
            players.0.push(self.connect(Options::default().name(name)));
            players.0[place].client.join("town").unwrap();
        }
        players
    }

    fn admin(&self) -> Service {
        Service::new(&self.url).unwrap().with_admin_token(ADMIN_TOKEN)
    }

    /// Puts a version in play whose rooms show this word.
    fn reload(&self, project: &Project, word: &str, players: &mut Players) {
        project.0.write("keep/game.luau", GAME.replace("first", word));
        let mut command = command(&["admin", "--url", &self.url, "reload", "keep", &project.0.path("keep")]);
        let mut child = command.env("VIVARIUM_ADMIN_TOKEN", ADMIN_TOKEN).spawn().unwrap();
        players.until("the reload", |_| child.try_wait().unwrap().is_some());
        assert!(child.wait().unwrap().success(), "{:?}", child.wait_with_output());
    }

    fn kill(mut self) {
        self.child.kill().unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.wait());
    }
}

struct Player {
    client: Client,
    /// What no test has waited for yet.
    news: Vec<News>,
}

impl Player {
    fn room(&self) -> &str {
        self.client.mirror().map_or("", |mirror| mirror.room())
    }

    /// A field of the player's seat or of the room.
    fn field(&self, name: &str) -> Value {
        let Some(mirror) = self.client.mirror() else { return Value::Null };
        let own = mirror.seat_fields(mirror.player()).remove(name);
        own.or_else(|| mirror.room_fields().remove(name)).unwrap_or_default()
    }

    fn parties(&self) -> Parties {
        self.client.service().parties().unwrap()
    }

    fn id(&self) -> u64 {
        self.client.service().me().unwrap().id
    }

    fn refusal(&mut self, room: &str, role: Role) -> Option<RefusalCode> {
        code(self.client.join_as(room, role))
    }
}

fn code(outcome: Result<(), Error>) -> Option<RefusalCode> {
    outcome.err().map(|error| error.code().unwrap_or_else(|| panic!("{error}")))
}

struct Players(Vec<Player>);

impl Players {
    /// Waits for a condition while all the clients run.
    #[track_caller]
    fn until(&mut self, what: &str, mut done: impl FnMut(&mut [Player]) -> bool) {
        let began = Instant::now();
        loop {
            for player in &mut self.0 {
                player.client.update().unwrap();
                player.news.extend(std::iter::from_fn(|| player.client.next_news()));
            }
            if done(&mut self.0) {
                return;
            }
            let state =
                || Vec::from_iter(self.0.iter().map(|player| (player.room(), player.field("members"), &player.news)));
            assert!(began.elapsed() < Duration::from_secs(60), "{what} never came: {:#?}", state());
            std::thread::sleep(Duration::from_millis(3));
        }
    }

    fn command(&mut self, who: usize, line: &str) {
        self.0[who].client.command_from_text(line).unwrap();
    }

    /// Waits until the player is in a room whose name begins so, and returns that name.
    #[track_caller]
    fn arrives(&mut self, who: usize, start: &str) -> String {
        self.until(start, |all| {
            all[who].room().starts_with(start) && all[who].field("word").as_str().is_some_and(|word| !word.is_empty())
        });
        self.0[who].room().into()
    }

    #[track_caller]
    fn sees(&mut self, who: usize, field: &str, value: impl Into<Value>) {
        let value = value.into();
        self.until(&format!("{field} = {value}"), |all| all[who].field(field) == value);
    }

    /// Waits for a note that has this text in it, and returns its code.
    #[track_caller]
    fn hears(&mut self, who: usize, text: &str) -> Option<RefusalCode> {
        let is_it = |news: &News| matches!(news, News::Note(note) if note.to_string().contains(text));
        self.until(text, |all| all[who].news.iter().any(is_it));
        let news = &mut self.0[who].news;
        match news.remove(news.iter().position(is_it).unwrap()) {
            News::Note(Note::Personal { code, .. }) => code,
            _ => None,
        }
    }

    /// Brings a player into the leader's party, and waits until the leader's room knows of that.
    fn enlist(&mut self, leader: usize, who: usize) {
        let name = self.0[who].client.name().to_owned();
        self.0[leader].client.service().invite_to_party(&name).unwrap();
        self.0[who].client.service().accept_party(self.0[leader].id()).unwrap();
        self.until("the party", |all| all[leader].field("members").as_str().is_some_and(|all| all.contains(&name)));
    }

    /// Puts a new connection of the same user in the place of a player's, as reloading a page does.
    fn reconnect(&mut self, who: usize, server: &Server) {
        let new = server.connect(Options::default().token(self.0[who].client.token().unwrap()));
        let mut old = std::mem::replace(&mut self.0[who], new);
        // Until it has been replaced, its goodbye would give up the seat.
        wait_for(|| old.client.update().is_err());
    }
}
