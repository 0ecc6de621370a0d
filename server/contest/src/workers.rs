//! The work of the `bots` role: compiling, building and playing. It all runs on threads of lower priority than rooms.

use crate::editor::Editor;
use crate::lanes::{Lane, Lanes, SLOW_AT_ONCE};
use crate::loaded_bot::LoadedBot;
use crate::spool::SMALL_BYTES;
use crate::{Rules, check_playable, load_stored, read_stored};
use bytes::Bytes;
use flate2::Compression;
use flate2::read::DeflateEncoder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::io::Read;
use std::sync::Arc;
use tokio::runtime::Handle;
use vivarium_api::{GameKind, Outcome, Trial};
use vivarium_base::background::{Background, cores};
use vivarium_base::clock::wall_time;
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_base::metrics::ClusterMetrics;
use vivarium_base::retry::retry;
use vivarium_bots::{Host, LoadError, Program};
use vivarium_config::Config;
use vivarium_matches::{ATTEMPTS, Single};
use vivarium_scene::replays::Replays;
use vivarium_store::{Competitor, GameResult, Store, Upload};
use vivarium_sync::words::event_text;
use vivarium_sync::{Event, Finish, PlayerId, UserId};

/// The quick lane runs at most this many builds at once, and as many trials.
const MAX_QUICK_AT_ONCE: usize = 4;
/// What the compiler may take in the quick lane. A component that needs more is compiled again in the slow one.
const QUICK_COMPILE_BYTES: u64 = 512 << 20;
pub const MAX_WAITING_BUILDS: usize = 256;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Code {
    Stored(u64),
    /// The source of a JavaScript bot.
    Source(String),
    /// A component, whose bytes are passed beside the job.
    Component,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Job {
    /// Gives a [`Version`](vivarium_api::Version). Nothing is stored unless it compiles.
    Upload { owner: UserId, bot: u64, after: u64, code: Code },
    /// Gives a [`Trial`].
    Trial { name: String, code: Code, against: String, seed: u64 },
    /// The seed and the names make the game's id, so one that is played twice counts once. It counts for nothing unless
    /// the bots still have these `versions` in play when it ends. A house bot has none.
    Round {
        sides: [Competitor; 2],
        #[serde(default)]
        versions: [Option<u64>; 2],
        seed: u64,
    },
}

pub struct LocalWorkers {
    rules: Rules,
    host: Host,
    replays: Replays,
    store: Store,
    runtime: Handle,
    metrics: ClusterMetrics,
    storage_bytes: u64,
    pub editor: Editor,
    builds: Lanes,
    /// Trials have lanes apart from the builds, because a game may wait for memory.
    trials: Lanes,
    rounds: Background,
}

fn quick_at_once() -> usize {
    cores().min(MAX_QUICK_AT_ONCE)
}

impl LocalWorkers {
    /// How many uploads and trials it can be at work on, in all its lanes.
    pub fn builds_at_once() -> usize {
        2 * (quick_at_once() + SLOW_AT_ONCE)
    }

    pub fn start(
        config: &Config,
        rules: Rules,
        host: &Host,
        store: &Store,
        replays: Replays,
        metrics: ClusterMetrics,
    ) -> anyhow::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            rules,
            host: host.clone(),
            replays,
            store: store.clone(),
            runtime: Handle::current(),
            metrics,
            storage_bytes: config.ladder.storage_mb << 20,
            editor: Editor::new(host, config),
            builds: Lanes::start("builds", quick_at_once(), MAX_WAITING_BUILDS)?,
            trials: Lanes::start("trials", quick_at_once(), MAX_WAITING_BUILDS)?,
            rounds: Background::start("ladder games", 1, 1)?,
        }))
    }

    /// Dropping the future stops the job.
    pub async fn work(self: &Arc<Self>, job: Job, component: Bytes) -> ServerResult<Value> {
        let _running = RunningJob::start(&self.metrics);
        self.clone().run_job(job, component).await
    }

    async fn run_job(self: Arc<Self>, job: Job, component: Bytes) -> ServerResult<Value> {
        if let Job::Upload { code: Code::Source(source), .. } | Job::Trial { code: Code::Source(source), .. } = &job {
            self.editor.check(source).await?;
        }
        let workers = self.clone();
        match job {
            Job::Upload { owner, bot, after, code } => {
                let first = if component.len() <= SMALL_BYTES { Lane::Quick } else { Lane::Slow };
                let upload = self.builds.run(first, move |lane| workers.prepare(&code, &component, lane)).await?;
                // On a task of its own, the transaction is never dropped halfway.
                let add = async move { self.store.add_version(owner, bot, after, upload, self.storage_bytes).await };
                Ok(json!(tokio::spawn(add).await.map_err(|why| ErrorKind::Failed.because(why))??))
            }
            Job::Trial { name, code, against, seed } => {
                let sides =
                    self.builds.run(Lane::Quick, move |lane| workers.trial_sides(&name, &code, &against, lane)).await?;
                let workers = self.clone();
                Ok(json!(self.trials.run(Lane::Quick, move |_| workers.play_trial(sides.clone(), seed)).await?))
            }
            Job::Round { sides, versions, seed } => {
                if let Some(result) = self.rounds.run(move || workers.play_round(sides, versions, seed)).await? {
                    retry("record a ladder game", || self.store.record_round(&result, versions)).await;
                }
                Ok(Value::Null)
            }
        }
    }

    fn compile(&self, component: &[u8], lane: Lane) -> ServerResult<Program> {
        let max_bytes = self.host.limits().compile_memory_bytes;
        let memory_bytes = if lane == Lane::Quick { QUICK_COMPILE_BYTES.min(max_bytes) } else { max_bytes };
        match self.host.load_at_once(component, memory_bytes) {
            // A compiler that is short of memory can fail in any way.
            Err(error @ (LoadError::TooHardToCompile(_) | LoadError::Host(_))) if lane == Lane::Quick => {
                Err(ErrorKind::TooLarge.because(error))
            }
            loaded => check_playable(loaded, &self.rules.manifest),
        }
    }

    fn prepare(&self, code: &Code, component: &Bytes, lane: Lane) -> ServerResult<Upload> {
        let (component, source) = match code {
            Code::Source(source) => (self.editor.build(source)?.into(), Some(source.clone())),
            _ => (component.clone(), None),
        };
        self.compile(&component, lane)?;
        let mut deflated = Vec::new();
        let mut encoder = DeflateEncoder::new(&component[..], Compression::default());
        encoder.read_to_end(&mut deflated).expect("a vector takes any bytes");
        Ok(Upload { deflated, bytes: component.len() as u64, source })
    }

    fn house_bot(&self, name: &str) -> ServerResult<LoadedBot> {
        let found = vivarium_config::house_bot(&self.host, name, &self.rules.manifest);
        let (name, program) = found.map_err(|why| ErrorKind::Invalid.because(why))?;
        Ok(LoadedBot { name: name.into(), program, owner: None })
    }

    fn trial_sides(&self, name: &str, code: &Code, against: &str, lane: Lane) -> ServerResult<[LoadedBot; 2]> {
        let opponent = self.house_bot(against)?;
        let component = match code {
            Code::Stored(bot) => read_stored(&self.store, &self.runtime, *bot)?,
            Code::Source(source) => self.editor.build(source)?,
            Code::Component => return Err(ErrorKind::Invalid.because("a component is uploaded before it is tried")),
        };
        // An account has only one trial at a time, so that needs no share.
        Ok([LoadedBot { name: name.into(), program: self.compile(&component, lane)?, owner: None }, opponent])
    }

    fn play_trial(&self, sides: [LoadedBot; 2], seed: u64) -> ServerResult<Trial> {
        let (game, result) = self.play(sides, seed)?;
        self.keep_replay(&game, None)?;
        let outcome = match game.ending.winner() {
            None => Outcome::Draw,
            Some(0) => Outcome::Win,
            Some(_) => Outcome::Loss,
        };
        let log = game.logs.into_iter().next().unwrap_or_default();
        Ok(Trial { game: format!("{:016x}", game.ending.instance), outcome, result, log })
    }

    /// Returns `None` if a bot has been deleted, or has another version in play.
    fn play_round(
        &self,
        sides: [Competitor; 2],
        versions: [Option<u64>; 2],
        seed: u64,
    ) -> ServerResult<Option<GameResult>> {
        let is_wanted = || self.runtime.block_on(self.store.are_in_play(&sides, versions));
        if !is_wanted()? {
            return Ok(None);
        }
        let [a, b] = sides.each_ref().map(|side| match side.account.and(side.bot) {
            Some(bot) => {
                let program = load_stored(&self.host, &self.rules.manifest, &self.store, &self.runtime, bot)?;
                Ok(LoadedBot { name: side.name.clone(), program, owner: side.account })
            }
            None => self.house_bot(&side.name),
        });
        let (game, result) = self.play([a?, b?], seed)?;
        if !is_wanted()? {
            return Ok(None);
        }
        self.keep_replay(&game, Some(&game.logs))?;
        Ok(Some(GameResult {
            instance: game.ending.instance,
            kind: GameKind::Ladder,
            from: self.rules.room.clone(),
            players: sides.iter().map(|side| side.name.clone()).collect(),
            result,
            sides: Some(sides),
            winner: game.ending.winner(),
        }))
    }

    /// Plays A against B. Returns the game, and its result in words.
    fn play(&self, sides: [LoadedBot; 2], seed: u64) -> ServerResult<(Single, String)> {
        let claim = self.host.budget().claim(true);
        let sides = sides.map(|side| side.into_entrant(&claim));
        let attempt = || Single::play(&self.rules.format, seed, &sides.each_ref(), wall_time().as_millis() as u64);
        let mut game = attempt();
        for _ in 1..ATTEMPTS {
            game = game.or_else(|_| attempt());
        }
        let game = game.map_err(|why| {
            ErrorKind::Unavailable.because(format!("the game is void, through no fault of a bot: {why:#}"))
        })?;
        let winners = Vec::from_iter(game.ending.winner().map(|side| PlayerId(side as u32)));
        let result = Event::Result(Finish { winners, reason: game.ending.reason.clone() });
        Ok((game, event_text(&result, &|side| Some(sides[side.0 as usize].name.clone()))))
    }

    fn keep_replay(&self, game: &Single, logs: Option<&[String]>) -> ServerResult<()> {
        let replay = game.ending.replay.as_deref().unwrap_or_default();
        self.replays.store_game(&self.runtime, game.ending.instance, replay, logs).map_err(|error| {
            ErrorKind::Unavailable.because(format!("the game is void, as its replay cannot be kept: {error}"))
        })
    }
}

/// Counts a job as running until it is dropped.
struct RunningJob<'a>(&'a ClusterMetrics);

impl<'a> RunningJob<'a> {
    fn start(metrics: &'a ClusterMetrics) -> Self {
        metrics.jobs_running.inc();
        Self(metrics)
    }
}

impl Drop for RunningJob<'_> {
    fn drop(&mut self) {
        self.0.jobs_running.dec();
        self.0.jobs.inc();
    }
}
