//! One seed: a calm start, faults, and then the wait for recovery.

use super::checks::{self, Tally};
use super::database::Database;
use super::disk::Disk;
use super::faults::Faults;
use super::players::{Kind, Observed, PLAYERS, Player, Request};
use super::power::Losses;
use super::process::{STEP, Supervisor, watch_for_panics};
use super::roles::{Environment, Routes, Rules};
use super::{admin, recovery};
use crate::simulated::machine::{Machine, PLATFORM};
use crate::simulated::random;
use anyhow::{Context, ensure};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use vivarium_base::lock;
use vivarium_config::Roles;
use vivarium_contest::{Code, Job, Workers};

const CLUSTER: [(&str, &str); 7] = [
    ("center 1", "center,login"),
    ("center 2", "center,login,bots"),
    ("scene 1", "scene"),
    ("scene 2", "scene,bots"),
    ("scene 3", "scene"),
    ("gate 1", "gate"),
    ("gate 2", "gate"),
];
const FIRST_FAULT: Duration = Duration::from_secs(2);
const LAST_FAULT: Duration = Duration::from_secs(20);
/// All must have recovered this long after the last fault's end. The longest that anything waits is a game for its
/// players, or a join for its room.
const RECOVERY: Duration = Duration::from_secs(40);
/// This is longer than a lease and a timeout, so that the last fault has had its effects.
const SETTLING: Duration = Duration::from_secs(4);
/// A character must get a seat in this time, once all has recovered.
const SEATING: Duration = Duration::from_secs(15);
/// An admin acts in one of so many steps.
const STEPS_AN_ADMINS_ACT: usize = 25;
const JOB_PATIENCE: Duration = Duration::from_secs(10);

pub struct World {
    pub now: Duration,
    pub supervisors: Vec<Supervisor>,
    pub environment: Environment,
    pub players: Vec<Player>,
    pub observed: Observed,
    pub losses: Losses,
    /// Its answer says whether the job's own result came back.
    job: Request<bool>,
    pub jobs_done_at: Vec<Duration>,
}

pub fn run(seed: u64) -> anyhow::Result<Tally> {
    random::seed(seed);
    watch_for_panics();
    // The database syncs each commit, which takes no time where the files are in memory.
    let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir())?;
    let mut world = World::new(seed, folder.path())?;
    let mut faults = Faults::new(world.environment.broker.is_some(), FIRST_FAULT);
    let calm_at = Faults::over_at(LAST_FAULT);
    while world.now < calm_at + SETTLING {
        let may_fail = world.now < LAST_FAULT;
        faults.step(&mut world, may_fail)?;
        world.step(world.now < calm_at)?;
    }
    while let Err(why) = recovery::everyone_plays(&world, calm_at) {
        ensure!(world.now < calm_at + RECOVERY, "{RECOVERY:?} after the last fault, {why}");
        if world.now.subsec_millis() == 0 {
            tracing::info!("{:?}: {why}", world.now);
        }
        world.step(false)?;
    }
    for trader in world.players.iter_mut().filter(|player| player.kind == Kind::Trader) {
        trader.log_out();
        trader.switch_character();
    }
    let switched_at = world.now;
    while let Err(why) = recovery::all_gold_is_home(&world) {
        ensure!(world.now < switched_at + SEATING, "{SEATING:?} after switching characters, {why}");
        world.step(false)?;
    }
    world.supervisors.clear();
    world.environment.database.sweep_later(world.now)?;
    let mut tally = checks::check(&world)?;
    for fault in &faults.made {
        tally.count(&format!("faults: {fault:?}"), 1);
    }
    tally.count("jobs done", world.jobs_done_at.len());
    Ok(tally)
}

impl World {
    /// One seed in three is of a server that is one process.
    fn new(seed: u64, folder: &Path) -> anyhow::Result<Self> {
        let is_cluster = !seed.is_multiple_of(3);
        // Rooms that keep only progress are saved in a way of their own, so a few seeds have no persistent world.
        let is_persistent = seed % 20 != 19;
        let players = Vec::from_iter((1..).zip(PLAYERS).map(|(id, kind)| Player::new(id, kind, is_persistent)));
        let accounts = players.iter().filter(|player| player.kind != Kind::Guest);
        let database = Database::create(folder, accounts.map(|player| (&player.user, &player.characters[..])))?;
        let disk = Arc::new(Mutex::new(Disk::create(folder)?));
        let supervise = |name, roles| Supervisor::new(Machine::new(name, Some(disk.clone())), roles);
        let supervisors = match is_cluster {
            true => CLUSTER.map(|(name, roles)| supervise(name, roles.parse().unwrap())).into(),
            false => vec![supervise("server", Roles::ALL)],
        };
        let environment = Environment {
            seed,
            is_persistent,
            rules: Rules { largest_trade: 100, editions: Default::default() },
            database: database.into(),
            disk,
            broker: is_cluster.then(Arc::default),
            network: Arc::default(),
            record: Arc::default(),
        };
        let characters = players.iter().flat_map(|player| &player.characters);
        lock(&environment.record).books.names = characters.map(|(id, name)| (name.clone(), *id)).collect();
        Ok(Self {
            now: Duration::ZERO,
            supervisors,
            environment,
            players,
            observed: Observed::default(),
            losses: Losses::default(),
            job: Request::new(),
            jobs_done_at: Vec::new(),
        })
    }

    fn step(&mut self, are_players_busy: bool) -> anyhow::Result<()> {
        self.now += STEP;
        lock(&self.environment.network).now = self.now;
        self.environment.database.set_time(self.now);
        if are_players_busy && self.environment.is_persistent && random::one_in(STEPS_AN_ADMINS_ACT) {
            admin::act(&self.environment, &self.players)?;
        }
        if let Some(server) = &self.environment.broker {
            lock(server).step(self.now);
        }
        for supervisor in &mut self.supervisors {
            supervisor.step(self.now, &self.environment)?;
        }
        if let Some(failure) = lock(&self.environment.record).failure.take() {
            return Err(failure.context(format!("at {:?}", self.now)));
        }
        let network = &mut *lock(&self.environment.network);
        for player in &mut self.players {
            player.step(network, &self.supervisors, are_players_busy, &mut self.observed)?;
        }
        let upload = async |routes: Arc<Routes>| {
            let jobs = routes.jobs.as_ref().context("it has no queue")?;
            let component = PLATFORM.random_bytes::<8>();
            let job = Job::Trial {
                game: String::new(),
                name: String::new(),
                code: Code::Component,
                against: String::new(),
                seed: 0,
            };
            Ok(jobs.run(job, component.to_vec().into()).await? == serde_json::json!(component))
        };
        if let Some(is_its_own) = self.job.poll(self.now, &self.supervisors, JOB_PATIENCE, upload) {
            ensure!(is_its_own, "a job was given another's answer");
            self.jobs_done_at.push(self.now);
        }
        Ok(())
    }
}
