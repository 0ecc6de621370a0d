//! One seed: a calm start, faults, and then the wait for recovery.

use super::broker::{Connection, Server};
use super::database::Database;
use super::faults::Faults;
use super::players::{Diary, Errand, Player};
use super::process::{Place, STEP};
use super::roles::{GAMES, Routes, Surroundings};
use super::verdict::{Evidence, Tally};
use super::{luck, recovery};
use vivarium_cluster::ClusterReplays;
use vivarium_config::{Config, Roles};
use vivarium_contest::{Code, Job, Workers};
use vivarium_base::lock;
use vivarium_scene::segments_of;
use anyhow::{Context, ensure};
use futures_util::FutureExt;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

const CONFIG: &str = "
    clients = { grace = '6s', timeout = '3s' }
    scene.threads = 1
    bots.threads = 1
    replays.snapshot_interval = '2s'
    rooms.hall = { game = 'puppet', lines = 1, bots.wanderer = 1, rules = { tick_rate = 10, chaos = 1 } }
    rooms.yard = { game = 'puppet', lines = 1, rules.tick_rate = 10 }
    rooms.duel = { game = 'snake', max_players = 2, on_demand = true, rules = { move_time = 3, step_limit = 6 } }";
const CLUSTER: [(&str, &str); 7] = [
    ("center 1", "center,login"),
    ("center 2", "center,login,bots"),
    ("scene 1", "scene"),
    ("scene 2", "scene,bots"),
    ("scene 3", "scene"),
    ("gate 1", "gate"),
    ("gate 2", "gate"),
];
const WALKERS: u64 = 3;
const FIRST_FAULT: Duration = Duration::from_secs(2);
const LAST_FAULT: Duration = Duration::from_secs(20);
/// From the end of the last fault. The longest that anything waits is a game for its players, or a join for its room.
const RECOVERY: Duration = Duration::from_secs(40);
/// Longer than a lease and a timeout, so that the last fault has had its effects.
const SETTLING: Duration = Duration::from_secs(4);
const JOB_PATIENCE: Duration = Duration::from_secs(10);

pub struct World {
    pub now: Duration,
    pub around: Surroundings,
    pub places: Vec<Place>,
    pub players: Vec<Player>,
    pub diary: Diary,
    /// Whether the answer was the job's own.
    job: Errand<bool>,
    pub jobs_done_at: Vec<Duration>,
}

/// One seed in three is of a server that is one process.
pub fn run(seed: u64) -> anyhow::Result<Tally> {
    luck::seed(seed);
    let (is_cluster, folder) = (!seed.is_multiple_of(3), tempfile::tempdir()?);
    let mut config = Config { data: folder.path().into(), ..Config::parse("the simulator's", CONFIG, &GAMES)? };
    config.rooms.values_mut().for_each(|room| room.seed = Some(seed));
    // With none, each snapshot begins a segment.
    config.replays.segment_mb = luck::below(2) as u64;
    let players = Vec::from_iter((1..=WALKERS + 2).map(|id| Player::new(id, id > WALKERS)));
    let database = Database::with_accounts(players.iter().filter(|it| it.is_duellist()).map(|it| it.user.id))?;
    let (broker, (network, testimony)) = (is_cluster.then(Arc::default), Default::default());
    let places = match is_cluster {
        true => CLUSTER.map(|(name, roles)| Place::new(name, roles.parse().unwrap())).into(),
        false => vec![Place::new("server", Roles::ALL)],
    };
    let around = Surroundings { config, store: database.0.clone(), broker, network, testimony };
    let (now, diary, jobs_done_at) = Default::default();
    let mut world = World { now, around, places, players, diary, job: Errand::new(), jobs_done_at };
    let (mut faults, calm_at) = (Faults::new(is_cluster, FIRST_FAULT), Faults::over_at(LAST_FAULT));
    while world.now < calm_at + SETTLING {
        let may_fail = world.now < LAST_FAULT;
        faults.step(&mut world, may_fail);
        world.step(world.now < calm_at)?;
    }
    while let Err(why) = recovery::check(&world, calm_at) {
        ensure!(world.now < calm_at + RECOVERY, "{RECOVERY:?} after the last fault, {why}");
        world.step(false)?;
    }
    world.places.clear();
    let (files, testimony) = (world.files()?, lock(&world.around.testimony));
    let mut tally = Evidence { world: &world, testimony: &testimony, files }.judge()?;
    faults.made.iter().for_each(|fault| tally.count(&format!("faults: {fault:?}"), 1));
    tally.count("jobs done", world.jobs_done_at.len());
    Ok(tally)
}

impl World {
    fn step(&mut self, are_players_busy: bool) -> anyhow::Result<()> {
        self.now += STEP;
        lock(&self.around.network).now = self.now;
        self.around.broker.iter().for_each(|server| lock(server).step(self.now));
        self.places.iter_mut().try_for_each(|place| place.step(self.now, &self.around))?;
        let network = &mut *lock(&self.around.network);
        for player in &mut self.players {
            player.step(network, &self.places, are_players_busy, &mut self.diary)?;
        }
        let upload = async |routes: Arc<OnceLock<Routes>>| {
            let (jobs, component) = (routes.wait().jobs.as_ref().context("it has no queue")?, luck::bytes::<8>());
            let job = Job::Trial { name: String::new(), code: Code::Component, against: String::new(), seed: 0 };
            Ok(jobs.run(job, component.to_vec().into()).await? == serde_json::json!(component))
        };
        if let Some(is_its_own) = self.job.poll((self.now, &self.places), JOB_PATIENCE, upload) {
            ensure!(is_its_own, "a job was given another's answer");
            self.jobs_done_at.push(self.now);
        }
        Ok(())
    }

    /// Every segment by its name, as a user would be given it.
    fn files(&self) -> anyhow::Result<BTreeMap<String, Vec<u8>>> {
        let Some(server) = &self.around.broker else {
            let read = |(path, _): (std::path::PathBuf, u64)| {
                Ok((path.file_name().unwrap_or_default().to_string_lossy().into(), std::fs::read(path)?))
            };
            return segments_of(&self.around.config.replay_folder()).into_iter().map(read).collect();
        };
        let download = async {
            let (vault, mut files) = (ClusterReplays::open(&Connection::open(server, 0)).await?, BTreeMap::new());
            for family in self.around.config.rooms.keys() {
                for (name, _) in vault.segments(family).await? {
                    files
                        .insert(name.clone(), vault.file(family, &name, true).await?.context("a listed file is gone")?);
                }
            }
            Ok(files)
        };
        finish(server, download)
    }
}

/// With the broker alone at work.
fn finish<T>(server: &Mutex<Server>, work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build()?;
    let (_entered, mut work) = (runtime.enter(), std::pin::pin!(work));
    loop {
        if let Some(done) = (&mut work).now_or_never() {
            return done;
        }
        lock(server).step(Duration::from_secs(3600));
    }
}
