//! A server and its clients on one thread, in virtual time, over a seeded network.
//!
//! Every mirror is sampled at every tick it reaches. When a harness is dropped, its logs are replayed and each
//! sample is compared with a brute-force scan, so every test here also tests the invariant. A failure prints its
//! seed; `VIVARIUM_TEST_SEED` repeats it.

mod network;
mod server;

pub use network::weather;
pub use vivarium_puppet as puppet;

use network::{BusLanes, Network, Path};
use puppet::{Order, Puppet};
use server::{GateAction, Server, TICKET_KEY};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use tempfile::TempDir;
use vivarium::{Balls, Games, Life, Snake};
use vivarium_base::error::ServerResult;
use vivarium_base::metrics::{GateMetrics, Metrics, RoomMetrics};
use vivarium_base::user::{TicketClaims, User};
use vivarium_bots::{Host, Limits};
use vivarium_bus::Topic;
use vivarium_bus::center::RoomRoute;
use vivarium_center::{Directory, NewRoom};
use vivarium_client::internal::{Ending, Session};
use vivarium_client::{Body, Conditions, Input, Mirror, News, Role};
use vivarium_config::Config;
use vivarium_gate::{Gate, PeerId, TicketSigner};
use vivarium_replay::{Log, Playback, Record};
use vivarium_scene::segments_of;
use vivarium_sim::RoomSpec;
use vivarium_soak::{Findings, Oracle, Sample};
use vivarium_sync::{Run, UserId};

const STEP: Duration = Duration::from_millis(4);
const START: Duration = Duration::from_secs(1000);

/// Shared, so that each house bot is compiled once.
pub static BOTS: LazyLock<Host> = LazyLock::new(|| vivarium_snake_tools::in_process_host(Limits::default()).unwrap());

pub fn games() -> Games {
    Games::new().with::<Balls>().with::<Snake>().with::<Life>().with::<Puppet>().with::<puppet::covert::Covert>()
}

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub fn each_seed(count: u64, test: impl FnMut(u64)) {
    match std::env::var("VIVARIUM_TEST_SEED") {
        Ok(seed) => [seed.parse().expect("a seed is a number")].into_iter().for_each(test),
        Err(_) => (0..count).for_each(test),
    }
}

/// A room as of the last step. It stays here after it has closed.
pub struct HostedRoom {
    pub spec: RoomSpec,
    pub players: usize,
    pub is_over: bool,
    pub tick: u64,
    /// When it last made a tick.
    pub ticked_at: Duration,
    metrics: RoomMetrics,
}

pub struct TestClient {
    pub session: Session,
    pub peer: PeerId,
    user: User,
    pub news: Vec<News>,
    /// A frozen client reads and sends nothing, as if killed.
    pub frozen: bool,
    sampled: Option<(Run, u64)>,
}

/// Names a client of a harness.
#[derive(Debug, Clone, Copy)]
pub struct Who(usize);

pub struct Harness {
    seed: u64,
    pub config: Config,
    server: Server,
    pub metrics: GateMetrics,
    pub directory: Arc<Directory>,

    pub rooms: BTreeMap<Arc<str>, HostedRoom>,
    pub network: Network,
    clients: Vec<TestClient>,
    pub samples: Vec<Sample>,
    /// Mirrors are sampled at ticks that divide by this.
    pub sample_every: u64,
    /// While it is, frames wait on the bus.
    pub is_gate_busy: bool,
    _data: TempDir,
}

impl Harness {
    /// One room, `stage`, of the puppet game with these rules.
    pub fn stage(seed: u64, rules: &str) -> Self {
        Self::new(seed, &format!("[rooms.stage]\ngame = \"puppet\"\n[rooms.stage.rules]\n{rules}"))
    }

    pub fn new(seed: u64, config: &str) -> Self {
        let mut config = Config::parse("the test's configuration", config, &games()).unwrap();
        let data = tempfile::tempdir().unwrap();
        config.data = data.path().into();
        config.scene.threads = Some(1);

        for room in config.rooms.values_mut() {
            room.seed = Some(seed);
        }
        let metrics = Arc::new(Metrics::new());
        let server = Server::start(seed, config.clone(), START, metrics.clone());
        let mut harness = Self {
            seed,
            config,
            metrics: metrics.gate.clone(),
            directory: server.directory(),
            server,
            rooms: BTreeMap::new(),
            network: Network { now: START, ..Network::default() },
            clients: Vec::new(),
            samples: Vec::new(),
            sample_every: 1,
            is_gate_busy: false,
            _data: data,
        };
        harness.carry_output();
        harness
    }

    /// Puts what the server has sent on its way.
    fn carry_output(&mut self) {
        let now = self.now();
        let output = self.server.take_output();
        for name in output.opened_rooms {
            let (plan, metrics) = self.directory.room(&name).unwrap();
            let number = self.rooms.len() as u64 + 1;
            self.network.bus.insert(name.clone(), BusLanes::new(!self.seed, number));
            self.rooms.insert(
                name,
                HostedRoom { spec: plan.spec, players: 0, is_over: false, tick: 0, ticked_at: now, metrics },
            );
        }
        for (topic, room, bytes) in output.published {
            let lanes = self.network.bus.get_mut(&room).unwrap();
            let lane = if topic == Topic::Frames { &mut lanes.frames } else { &mut lanes.posts };
            lane.send(now, &bytes);
        }
        for (peer, packet) in output.packets {
            self.network.paths.get_mut(&peer).unwrap().send_down(now, &packet);
        }
        for peer in output.hung_up {
            self.network.paths.get_mut(&peer).unwrap().hung_up = true;
        }
    }

    /// Has the gate do this at once.
    pub fn with_gate(&mut self, action: impl FnOnce(Duration, &mut Gate) + Send + 'static) {
        self.server.run_gate(vec![Box::new(action)]);
        self.carry_output();
    }

    /// Hands the gate a packet at once, past the network.
    pub fn inject(&mut self, peer: PeerId, packet: &[u8]) {
        let packet = packet.to_vec();
        self.with_gate(move |now, gate| gate.on_packet(now, peer, &packet));
    }

    pub fn connections(&self) -> usize {
        self.server.connections()
    }

    pub fn open_room(&mut self, template: &str, room: NewRoom) -> ServerResult<RoomRoute> {
        let route = self.server.within(|| self.directory.open(template, room));
        self.carry_output();
        route
    }

    /// Lets time pass with no step.
    pub fn leap(&mut self, time: Duration) {
        self.network.now += time;
        self.server.advance(time);
    }

    pub fn now(&self) -> Duration {
        self.network.now
    }

    pub fn ticket(&self, user: &User) -> Vec<u8> {
        let pass = TicketClaims { id: self.network.paths.len() as u64, issued_at: self.now(), user: user.clone() };
        TicketSigner::new(&TICKET_KEY).sign(self.now() + self.config.login.ticket_life, &pass)
    }

    pub fn user(&self, who: Who) -> User {
        self.clients[who.0].user.clone()
    }

    /// Opens a connection that no session drives.
    pub fn open_path(&mut self, conditions: Conditions) -> PeerId {
        let peer = PeerId { socket: 0, number: self.network.paths.len() as u64 };
        self.network.paths.insert(peer, Path::new(self.seed, peer.number, conditions));
        self.with_gate(move |now, gate| gate.on_connect(now, peer));
        peer
    }

    pub fn connect_with(&mut self, user: User, ticket: Vec<u8>, conditions: Conditions) -> Who {
        let peer = self.open_path(conditions);
        let mut session = Session::default();
        session.open(self.now(), ticket);
        self.clients.push(TestClient { session, peer, user, news: Vec::new(), frozen: false, sampled: None });
        Who(self.clients.len() - 1)
    }

    pub fn connect(&mut self, conditions: Conditions) -> Who {
        let number = self.clients.len();
        let user = User::guest(UserId(number as u64), format!("user {number}"));
        self.connect_with(user.clone(), self.ticket(&user), conditions)
    }

    /// Drops the client's connection without a word, and makes another.
    pub fn reconnect(&mut self, who: Who) {
        let ticket = self.ticket(&self.user(who));
        let conditions = self.path(who).up.conditions;
        let now = self.now();
        let peer = self.open_path(conditions);
        let client = self.client(who);
        client.peer = peer;
        client.frozen = false;
        client.session.interrupt("the test cut it".into());
        client.session.open(now, ticket);
    }

    /// Connects, and waits for a seat and a whole view.
    pub fn join(&mut self, room: &str, conditions: Conditions) -> Who {
        let who = self.connect(conditions);
        self.enter(who, room);
        who
    }

    pub fn enter(&mut self, who: Who, room: &str) {
        self.client(who).session.join(room, Role::Player).unwrap();
        self.until("the join", |it| {
            let session = &it.clients[who.0].session;
            !session.is_waiting()
                && session.mirror().is_some_and(|mirror| mirror.room().starts_with(room) && mirror.is_whole())
        });
    }

    pub fn client(&mut self, who: Who) -> &mut TestClient {
        &mut self.clients[who.0]
    }

    pub fn news(&self, who: Who) -> &[News] {
        &self.clients[who.0].news
    }

    pub fn path(&mut self, who: Who) -> &mut Path {
        self.network.paths.get_mut(&self.clients[who.0].peer).unwrap()
    }

    /// Sets the share of packets lost on the way to this client.
    pub fn lose_down(&mut self, who: Who, loss: f64) {
        self.path(who).down.conditions.loss = loss;
    }

    pub fn ending(&self, who: Who) -> Option<Ending> {
        self.clients[who.0].session.ending(self.now(), self.config.clients.timeout)
    }

    pub fn seated(&self, who: Who) -> Option<&Mirror> {
        self.clients[who.0].session.mirror()
    }

    pub fn mirror(&self, who: Who) -> &Mirror {
        self.seated(who).expect("the client has a seat")
    }

    /// The bodies of one kind that this client sees.
    pub fn seen(&self, who: Who, kind: u8) -> Vec<Body> {
        self.mirror(who).bodies().into_iter().filter(|body| body.kind == kind).collect()
    }

    pub fn send(&mut self, who: Who, input: Input) {
        let now = self.now();
        self.client(who).session.send(now, input).unwrap();
    }

    /// Sends an input, and waits until its sender has seen it applied.
    pub fn apply(&mut self, who: Who, input: Input) {
        self.send(who, input);
        self.until("the input", |it| it.clients[who.0].session.waiting_inputs() == 0);
    }

    /// Has these carried out, all in one tick.
    pub fn order(&mut self, director: Who, orders: &[Order]) {
        self.apply(director, puppet::orders(orders));
    }

    /// Waits until this client's whole view has reached the tick that its room is at now.
    pub fn catch_up(&mut self, who: Who) {
        let tick = self.rooms[self.mirror(who).room()].tick;
        self.until("catching up", |it| {
            it.mirror(who).is_whole() && it.mirror(who).tick() - it.mirror(who).stale_ticks() >= tick
        });
    }

    pub fn step(&mut self) {
        self.leap(STEP);
        let now = self.now();
        for (name, lanes) in &mut self.network.bus {
            while let Some(post) = lanes.posts.receive(now) {
                self.server.deliver(Topic::Posts, name, post);
            }
        }
        self.server.run_rooms(self.rooms.len());
        self.carry_output();
        for (name, room) in &mut self.rooms {
            if std::mem::replace(&mut room.tick, room.metrics.tick.get()) != room.tick {
                room.ticked_at = now;
            }
            room.players = room.metrics.players.get() as usize;
            room.is_over = self.directory.players(name).is_none();
        }
        for (name, lanes) in self.network.bus.iter_mut().filter(|_| !self.is_gate_busy) {
            while let Some(frame) = lanes.frames.receive(now) {
                self.server.deliver(Topic::Frames, name, frame);
            }
        }
        let mut arrivals = Vec::<GateAction>::new();
        for (&peer, path) in &mut self.network.paths {
            while let Some(packet) = path.up.receive(now) {
                arrivals.push(Box::new(move |now, gate| gate.on_packet(now, peer, &packet)));
            }
        }
        self.server.run_gate(arrivals);
        self.carry_output();
        for client in self.clients.iter_mut().filter(|client| !client.frozen) {
            let path = self.network.paths.get_mut(&client.peer).unwrap();
            while let Some(packet) = path.receive_down(now) {
                client.session.receive(now, &packet);
                if let Some(mirror) = client.session.mirror().filter(|mirror| mirror.tick() % self.sample_every == 0)
                    && client.sampled.replace((mirror.run(), mirror.tick())) != Some((mirror.run(), mirror.tick()))
                {
                    self.samples.push(Sample::of(mirror));
                }
            }
            client.session.flush(now, |packet| path.up.send(now, packet));
            client.news.extend(std::iter::from_fn(|| client.session.next_news()));
        }
    }

    pub fn run(&mut self, time: Duration) {
        let until = self.now() + time;
        while self.now() < until {
            self.step();
        }
    }

    /// Returns how long it took.
    #[track_caller]
    pub fn until(&mut self, what: &str, mut done: impl FnMut(&Self) -> bool) -> Duration {
        let began = self.now();
        while !done(self) {
            assert!(self.now() < began + Duration::from_secs(120), "{what} never finished");
            self.step();
        }
        self.now() - began
    }

    fn segments(&self) -> impl Iterator<Item = Log<BufReader<File>>> + use<> {
        segments_of(&self.config.replay_folder()).into_iter().map(|(path, _)| Log::open(&path).unwrap())
    }

    /// All that the rooms of this name have recorded.
    pub fn log(&self, room: &str) -> Vec<(Run, Record)> {
        let mut records = Vec::new();
        for mut log in self.segments().filter(|log| log.header().room == room) {
            while let Some(record) = log.next_record().unwrap() {
                records.push((log.header().run, record));
            }
        }
        records
    }

    /// Replays every log, checking its hashes, and compares the samples so far with it.
    pub fn check(&mut self) -> Findings {
        let mut oracle = Oracle::new(std::mem::take(&mut self.samples), None);
        let mut last_hashes = BTreeMap::new();
        for log in self.segments() {
            let mut playback = Playback::new(&games(), log).unwrap();
            let instance = playback.header().run.instance;
            let first_hash = playback.room().hash();
            assert_eq!(
                last_hashes.remove(&instance).unwrap_or(first_hash),
                first_hash,
                "a restart has changed the room"
            );
            oracle.look(instance, playback.room());
            while playback.step().unwrap() {
                oracle.look(instance, playback.room());
            }
            last_hashes.insert(instance, playback.room().hash());
        }
        oracle.finish()
    }
}

/// Says which seed failed, if it is dropped by a panic.
struct Blame(u64);

impl Drop for Blame {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("repeat this with VIVARIUM_TEST_SEED={}", self.0);
        }
    }
}

impl Drop for Harness {
    fn drop(&mut self) {
        let _blame = Blame(self.seed);
        if !std::thread::panicking() {
            assert_eq!(self.check().problems, [""; 0]);
        }
    }
}
