//! All the players, on one thread.

use crate::accounts::Account;
use crate::player::Player;
use crate::{Counts, Plan, Playbook, Sample, progress};
use hdrhistogram::Histogram;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};
use vivarium_client::{Client, Mirror, Options, Role};

/// Each client is updated this often, like a game at 100 frames a second.
const ROUND: Duration = Duration::from_millis(10);
const JOINS_A_SECOND: f64 = 400.0;
/// How long to wait for the next client to get in, and, at the end, for stragglers to come back.
const PATIENCE: Duration = Duration::from_secs(20);
const SAMPLES_A_SECOND: f64 = 50.0;
const MAX_SAMPLES: f64 = 20_000.0;
/// These include those that are taken of each new seat, and of each mirror that stands still.
const MAX_KEPT_SAMPLES: usize = 100_000;

/// What the clients saw while they played.
pub struct Tally {
    /// Summed over clients: the time since each first had a seat.
    pub seated: Duration,
    pub whole_ticks: u64,
    pub down_bytes: u64,
    pub stale_ticks: Histogram<u64>,
    pub input_to_state_us: Histogram<u64>,
    pub samples: Vec<Sample>,
    pub connected: u64,
    pub disconnects: u64,
    pub reconnects: u64,
    pub replaced: u64,
    /// These include the buttons.
    pub commands_sent: u64,
    pub buttons_pressed: u64,
    /// What a playbook's strategies have counted.
    pub counts: Counts,
    /// The rooms in which mirrors were sampled.
    pub rooms: BTreeSet<String>,
    /// The reason for each.
    pub lost_seats: Vec<String>,
    /// Why clients gave up.
    pub errors: Vec<String>,
    pub moments: Vec<ClientMoment>,
    /// Since the last moment.
    pub recent_input_to_state_us: Histogram<u64>,
}

/// The second that ended `at` this many seconds.
#[derive(Debug, Clone, Default)]
pub struct ClientMoment {
    pub at: f64,
    pub playing: usize,
    pub bytes_per_client_s: f64,
    pub input_to_state_ms_p50: Option<f64>,
    pub input_to_state_ms_p99: Option<f64>,
    /// The totals so far.
    seated: Duration,
    down_bytes: u64,
}

impl Tally {
    fn new() -> Self {
        let histogram = || Histogram::new_with_max(1 << 40, 3).expect("these bounds are valid");
        Self {
            seated: Duration::ZERO,
            whole_ticks: 0,
            down_bytes: 0,
            stale_ticks: histogram(),
            input_to_state_us: histogram(),
            samples: Vec::new(),
            connected: 0,
            disconnects: 0,
            reconnects: 0,
            replaced: 0,
            commands_sent: 0,
            buttons_pressed: 0,
            counts: Counts::default(),
            rooms: BTreeSet::new(),
            lost_seats: Vec::new(),
            errors: Vec::new(),
            moments: Vec::new(),
            recent_input_to_state_us: histogram(),
        }
    }

    pub fn sample(&mut self, mirror: &Mirror) {
        if self.samples.len() < MAX_KEPT_SAMPLES {
            self.samples.push(Sample::of(mirror));
            self.rooms.insert(mirror.room().into());
        }
    }

    fn note_moment(&mut self, at: f64, playing: usize) {
        let (last, recent) = (self.moments.last().cloned().unwrap_or_default(), &mut self.recent_input_to_state_us);
        let [input_to_state_ms_p50, input_to_state_ms_p99] =
            [0.5, 0.99].map(|quantile| (!recent.is_empty()).then(|| recent.value_at_quantile(quantile) as f64 / 1e3));
        recent.reset();
        let (seated, down_bytes) = (self.seated, self.down_bytes);
        let bytes_per_client_s = (down_bytes - last.down_bytes) as f64 / (seated - last.seated).as_secs_f64();
        let moment = ClientMoment {
            at,
            playing,
            bytes_per_client_s,
            input_to_state_ms_p50,
            input_to_state_ms_p99,
            seated,
            down_bytes,
        };
        self.moments.push(moment);
    }

    /// Takes the measurements of `other`, and keeps its own count of mishaps.
    fn measure_as(&mut self, other: Self) -> Self {
        let Self { disconnects, reconnects, lost_seats, .. } = self;
        let lost_seats = std::mem::take(lost_seats);
        let next = Self { disconnects: *disconnects, reconnects: *reconnects, lost_seats, ..other };
        std::mem::replace(self, next)
    }
}

pub struct Crowd<'a> {
    plan: &'a Plan,
    url: String,
    admin_token: Option<String>,
    random: ChaCha8Rng,
    players: Vec<Player>,
    /// Those who have said goodbye, and are waiting for it to arrive.
    leaving: Vec<Client>,
    born: usize,
    /// The accounts are in the order of the players.
    playbook: Option<(&'a Playbook, Vec<Account>)>,
    tally: Tally,
}

impl<'a> Crowd<'a> {
    pub fn new(
        plan: &'a Plan,
        url: String,
        admin_token: Option<String>,
        playbook: Option<(&'a Playbook, Vec<Account>)>,
    ) -> Self {
        let random = ChaCha8Rng::seed_from_u64(plan.seed);
        let tally = Tally::new();
        Self { plan, url, admin_token, random, players: Vec::new(), leaving: Vec::new(), born: 0, playbook, tally }
    }

    /// One who replaces another at this `place` among the players has the same account.
    fn newcomer(&mut self, place: usize) -> Result<Player, vivarium_client::Error> {
        self.born += 1;
        let mut conditions = self.plan.conditions;
        conditions.seed = self.random.random();
        let transport = self.plan.transports[(self.born - 1) % self.plan.transports.len()];
        let options = match &self.playbook {
            Some((_, accounts)) => Options::default().token(&accounts[place].token),
            None => Options::default().name(format!("soak-{}", self.born)),
        };
        let options = options.transport(transport).conditions(conditions);
        let options = self.admin_token.iter().fold(options, Options::admin_token).reconnect_for(Duration::MAX);
        let mut client = Client::start(&self.url, options)?;
        client.request_join(&self.plan.room, Role::Player)?;
        let mut fork = || ChaCha8Rng::seed_from_u64(self.random.random());
        let strategy = self.playbook.as_ref().map(|(playbook, _)| (playbook.strategy)(fork()));
        Ok(Player::new(client, fork(), strategy))
    }

    fn round(&mut self) {
        let began = Instant::now();
        self.players.iter_mut().for_each(|player| player.turn(&self.plan.room, self.plan.steering, &mut self.tally));
        self.leaving.retain_mut(|client| client.update().is_ok());
        std::thread::sleep(ROUND.saturating_sub(began.elapsed()));
    }

    fn playing(&self) -> usize {
        self.players.iter().filter(|player| player.is_playing()).count()
    }

    fn is_settled(&self) -> bool {
        self.players.iter().all(|player| player.is_playing() || player.error.is_some())
    }

    /// Lets the clients in, until all are playing or no more get in.
    pub fn gather(&mut self, server_lives: &mut impl FnMut() -> bool) -> anyhow::Result<()> {
        let (wanted, began) = (self.plan.clients as usize, Instant::now());
        let bar = progress("joining", wanted as u64, "clients");
        let (mut most, mut progress_at) = (0, began);
        while (self.players.len() < wanted || !self.is_settled()) && progress_at.elapsed() < PATIENCE && server_lives()
        {
            while self.players.len() < wanted.min(1 + (began.elapsed().as_secs_f64() * JOINS_A_SECOND) as usize) {
                let player = self.newcomer(self.players.len())?;
                self.players.push(player);
            }
            self.round();
            if self.playing() > most {
                (most, progress_at) = (self.playing(), Instant::now());
                bar.set_position(most as u64);
            }
        }
        Ok(())
    }

    pub fn play(&mut self, server_lives: &mut impl FnMut() -> bool) {
        self.tally.measure_as(Tally::new());
        for what in self.playbook.iter().flat_map(|(playbook, _)| playbook.counts) {
            self.tally.counts.add(what, 0);
        }
        let duration = self.plan.duration;
        let began = Instant::now();
        let bar = progress("playing", duration.as_secs(), "s");
        let samples_a_second = SAMPLES_A_SECOND.min(MAX_SAMPLES / duration.as_secs_f64());
        let mut sampled = 0;
        // With nobody in, there is nothing to measure.
        let anybody = self.playing() > 0;
        while began.elapsed() < duration && anybody && server_lives() {
            let seconds = began.elapsed().as_secs_f64();
            while sampled as f64 <= seconds * samples_a_second {
                let next = sampled % self.players.len();
                self.players[next].wants_sample = true;
                sampled += 1;
            }
            while (self.tally.replaced + 1) as f64 <= seconds * self.plan.churn * f64::from(self.plan.clients)
                && self.replace_one()
            {}
            self.players.iter_mut().for_each(|player| player.roams = true);
            self.round();
            bar.set_position(seconds as u64);
            if seconds >= self.tally.moments.last().map_or(0.0, |last| last.at.floor()) + 1.0 {
                self.tally.note_moment(seconds, self.playing());
            }
        }
    }

    /// Only a client that is playing leaves, so that churn cannot hide one that is stuck.
    fn replace_one(&mut self) -> bool {
        let start = self.random.random_range(0..self.players.len());
        let chosen = (start..self.players.len()).chain(0..start).find(|&at| self.players[at].is_playing());
        let Some((at, Ok(newcomer))) = chosen.map(|at| (at, self.newcomer(at))) else { return false };
        let mut client = std::mem::replace(&mut self.players[at], newcomer).client;
        client.begin_close();
        self.leaving.push(client);
        self.tally.replaced += 1;
        true
    }

    /// Waits for those on their way in, counts who is there, and lets everyone leave.
    pub fn disperse(mut self, server_lives: &mut impl FnMut() -> bool) -> Tally {
        let measured = self.tally.measure_as(Tally::new());
        self.players.iter_mut().for_each(|player| player.roams = false);
        let began = Instant::now();
        while !self.is_settled() && !measured.seated.is_zero() && began.elapsed() < PATIENCE && server_lives() {
            self.round();
        }
        self.tally.measure_as(measured);
        self.tally.connected = if server_lives() { self.playing() as u64 } else { 0 };
        for Player { mut client, is_cut_off, error, .. } in std::mem::take(&mut self.players) {
            self.tally.disconnects += u64::from(client.mirror().is_some() && (is_cut_off || !client.is_connected()));
            let error = error.or_else(|| client.last_failure().cloned());
            self.tally.errors.extend(error.map(|error| error.to_string()));
            client.begin_close();
            self.leaving.push(client);
        }
        let began = Instant::now();
        while !self.leaving.is_empty() && began.elapsed() < Duration::from_secs(2) {
            self.round();
        }
        self.tally
    }
}
