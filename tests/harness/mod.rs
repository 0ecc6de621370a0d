//! Rooms, a gate and clients on one thread, in virtual time, over a seeded network.
//!
//! Every mirror is sampled at every tick it reaches. When a harness is dropped, its logs are replayed and each
//! sample is compared with a brute-force scan, so every test here also tests the invariant. A failure prints its
//! seed; `VIVARIUM_TEST_SEED` repeats it.

mod effects;
mod network;

pub use network::weather;
pub use vivarium_puppet as puppet;

use network::{BusLanes, Network, Path};
use puppet::{Order, Puppet};
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;
use vivarium::{Balls, Games, Life, Snake};
use vivarium_base::metrics::{GateMetrics, RoomMetrics};
use vivarium_base::user::TicketClaims;
use vivarium_base::user::User;
use vivarium_bots::{Bot, Host, Limits};
use vivarium_center::Directory;
use vivarium_center::{LocalCenterLink, Presence};
use vivarium_client::internal::{Ending, Lane, Session};
use vivarium_client::{Body, Conditions, Input, Mirror, News, Role};
use vivarium_config::Config;
use vivarium_gate::{Gate, PeerId};
use vivarium_gate::{TicketSigner, TicketVerifier};
use vivarium_replay::Record;
use vivarium_scene::RoomPlan;
use vivarium_scene::{Batch, LiveRoom, Reply};
use vivarium_sim::{Room, RoomSpec};
use vivarium_soak::{Findings, Oracle, Sample};
use vivarium_sync::{Run, UserId};

const STEP: Duration = Duration::from_millis(4);
const TICKET_KEY: [u8; 32] = [7; 32];

/// Shared, so that each house bot is compiled once.
pub static BOTS: LazyLock<Host> = LazyLock::new(|| vivarium_snake_tools::in_process_host(Limits::default()).unwrap());

pub fn games() -> Games {
    Games::new().with::<Balls>().with::<Snake>().with::<Life>().with::<Puppet>()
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

pub struct HostedRoom {
    pub live: LiveRoom,
    pub spec: RoomSpec,
    pub log: Vec<(Run, Record)>,
    pub players: usize,
    pub is_over: bool,
    pub tick: u64,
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
    pub gate: Gate,
    pub metrics: GateMetrics,
    pub directory: Arc<Directory>,
    outside: Arc<effects::Outside>,
    openings: mpsc::Receiver<RoomPlan>,
    pub rooms: BTreeMap<Arc<str>, HostedRoom>,
    pub network: Network,
    clients: Vec<TestClient>,
    pub samples: Vec<Sample>,
    /// Mirrors are sampled at ticks that divide by this.
    pub sample_every: u64,
    /// While it is, frames wait on the bus.
    pub is_gate_busy: bool,
}

impl Harness {
    /// One room, `stage`, of the puppet game with these rules.
    pub fn stage(seed: u64, rules: &str) -> Self {
        Self::new(seed, &format!("[rooms.stage]\ngame = \"puppet\"\n[rooms.stage.rules]\n{rules}"))
    }

    pub fn new(seed: u64, config: &str) -> Self {
        let config = Config::parse("the test's configuration", config, &games()).unwrap();
        let mut plans = vivarium_scene::RoomPlan::all(&config, &games(), &BOTS).unwrap();
        plans.iter_mut().for_each(|plan| plan.spec.seed = seed);
        let ((opener, openings), metrics) = (mpsc::channel(), GateMetrics::default());
        let directory = Arc::new(Directory::new(
            plans,
            Vec::new(),
            &config.scene,
            vivarium_base::platform::Platform::OS,
            move |plan, _| {
                opener.send(plan.clone()).unwrap();
                RoomMetrics::default()
            },
        ));
        let (now, tickets) = (Duration::from_secs(1000), TicketVerifier::new(&TICKET_KEY));
        let hub = Arc::new(Presence::new(now, &config));
        let mut harness = Self {
            seed,
            gate: Gate::new(
                config.clients.clone(),
                tickets,
                LocalCenterLink::new(directory.clone(), hub),
                metrics.clone(),
            ),
            outside: effects::Outside::new(directory.clone()),
            directory,
            openings,
            config,
            metrics,
            rooms: BTreeMap::new(),
            network: Network { now, ..Network::default() },
            clients: Vec::new(),
            samples: Vec::new(),
            sample_every: 1,
            is_gate_busy: false,
        };
        harness.open_rooms();
        harness
    }

    fn open_rooms(&mut self) {
        for plan in self.openings.try_iter() {
            let (name, spec, number) = (plan.name.clone(), plan.spec.clone(), self.rooms.len() as u64 + 1);
            let (live, batch) = LiveRoom::open(games(), plan, 1000 * number).unwrap();
            let mut conditions = Conditions::default();
            conditions.seed = !self.seed;
            let mut lanes =
                BusLanes { frames: Lane::new(conditions, 2 * number), posts: Lane::new(conditions, 2 * number + 1) };
            let mut room = HostedRoom { live, spec, log: Vec::new(), players: 0, is_over: false, tick: 0 };
            room.journal(self.network.now, batch, &mut lanes);
            self.network.bus.insert(name.clone(), lanes);
            self.rooms.insert(name, room);
        }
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
        self.gate.on_connect(self.network.now, peer);
        peer
    }

    pub fn connect_with(&mut self, user: User, ticket: Vec<u8>, conditions: Conditions) -> Who {
        let (peer, mut session) = (self.open_path(conditions), Session::default());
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
        let (ticket, conditions, now) = (self.ticket(&self.user(who)), self.path(who).up.conditions, self.now());
        let peer = self.open_path(conditions);
        let client = self.client(who);
        (client.peer, client.frozen) = (peer, false);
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
        self.network.now += STEP;
        let now = self.now();
        for (name, room) in &mut self.rooms {
            let lanes = self.network.bus.get_mut(name).unwrap();
            while let Some(post) = lanes.posts.receive(now) {
                room.live.take_post(now, &post);
            }
            if !room.is_over && room.live.due(now).is_some_and(|due| due <= now) {
                let mut batch = room.live.work(now);
                batch.seated.take().into_iter().for_each(|seated| self.directory.note(name, seated));
                for (instance, reply) in
                    batch.request.take().into_iter().flat_map(|request| self.outside.carry_out(now, request))
                {
                    room.live.take_store_reply(now, instance, reply);
                }
                room.journal(now, batch, lanes);
                if room.is_over {
                    self.directory.close(name);
                }
            }
            let frames = &mut self.network.bus.get_mut(name).unwrap().frames;
            let frames = Vec::from_iter(std::iter::from_fn(|| (!self.is_gate_busy).then(|| frames.receive(now))?));
            if let Some((last, overdue)) = frames.split_last() {
                overdue.iter().for_each(|frame| self.gate.on_overdue_frame(now, name, frame));
                self.gate.on_frame(now, name, last, &mut self.network);
            }
        }
        for (peer, path) in &mut self.network.paths {
            std::iter::from_fn(|| path.up.receive(now)).for_each(|packet| self.gate.on_packet(now, *peer, &packet));
        }
        self.open_rooms();
        for (room, post) in std::mem::take(&mut *vivarium_base::lock(&self.outside.posts)) {
            self.network.bus.get_mut(&room).unwrap().posts.send(now, &post);
        }
        self.gate.poll(now, &mut self.network);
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

    /// Replays every log, checking its hashes, and compares the samples so far with it.
    pub fn check(&mut self) -> Findings {
        let mut oracle = Oracle::new(std::mem::take(&mut self.samples), None);
        for hosted in self.rooms.values() {
            let mut replayed: Option<(Run, Room)> = None;
            for (run, record) in &hosted.log {
                match (record, &mut replayed) {
                    (Record::Snapshot { hash, .. }, Some((same, room))) if same.instance == run.instance => {
                        assert_eq!(room.hash(), *hash)
                    }
                    (Record::Snapshot { state, .. }, _) => {
                        replayed = Some((*run, Room::restore(&games(), &hosted.spec, None, state).unwrap()))
                    }
                    (Record::Tick { entries, hash, .. }, Some((_, room))) => {
                        assert_eq!(room.step(entries).unwrap().hash, *hash)
                    }
                    _ => {}
                }
                replayed.iter().for_each(|(run, room)| oracle.look(run.instance, room));
            }
        }
        oracle.finish()
    }
}

impl HostedRoom {
    fn journal(&mut self, now: Duration, batch: Batch, lanes: &mut BusLanes) {
        self.log.extend(batch.records.into_iter().map(|record| (batch.run, record)));
        (self.tick, self.players) = (batch.tick, batch.players.map_or(self.players, |(people, _)| people));
        self.is_over = batch.is_last;
        for mut question in batch.questions {
            let answer = question.bot.ask(&question.perception);
            self.live.take_reply(now, question.id, Reply::Answered(Some(question.bot), answer));
        }
        batch.frames.iter().for_each(|frame| lanes.frames.send(now, frame));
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
