//! The work of the `bots` role: compiling, building and playing. It all runs on threads of lower priority than rooms.

use crate::Loader;
use crate::editor::{self, MAX_SOURCE_BYTES};
use crate::lanes::{Lane, Lanes, SLOW_AT_ONCE};
use crate::loaded_bot::LoadedBot;
use crate::loader::Built;
use crate::spool::SMALL_BYTES;
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::Arc;
use tokio::runtime::Handle;
use vivarium_api::{Language, Source};
use vivarium_base::background::{Background, cores};
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_base::metrics::ClusterMetrics;
use vivarium_base::retry::retry;
use vivarium_scene::replays::Replays;
use vivarium_scene::{CurrentCatalog, Ladder, Services};
use vivarium_store::{Competitor, Store};
use vivarium_sync::UserId;

/// The quick lane runs at most this many builds at once, and as many trials.
const MAX_QUICK_AT_ONCE: usize = 4;
pub const MAX_WAITING_BUILDS: usize = 256;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Code {
    /// With no `version`, it is the one that plays.
    Stored {
        bot: u64,
        version: Option<u64>,
    },
    Source(Source),
    /// A component, whose bytes are passed beside the job.
    Component,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Job {
    /// Gives a [`Version`](vivarium_api::Version). Nothing is stored unless it compiles.
    Upload { game: String, owner: UserId, bot: u64, after: u64, code: Code },
    /// Gives a [`Trial`](vivarium_api::Trial).
    Trial { game: String, name: String, code: Code, against: String, seed: u64 },
    /// The seed and the names make the game's id, so one that is played twice counts once. It counts for nothing unless
    /// the bots still have the same versions in play when it ends.
    Round { game: String, sides: Vec<Competitor>, seed: u64 },
}

pub struct LocalWorkers {
    pub(crate) catalog: CurrentCatalog,
    pub(crate) loader: Loader,
    pub(crate) replays: Replays,
    pub(crate) store: Store,
    pub(crate) runtime: Handle,
    metrics: ClusterMetrics,
    storage_bytes: u64,
    builds: Lanes,
    /// Trials have lanes apart from the builds, because a game may wait for memory.
    trials: Lanes,
    rounds: Background,
}

fn quick_at_once() -> usize {
    cores().min(MAX_QUICK_AT_ONCE)
}

/// Python's builds are known to be slow, and its components large.
fn first_lane(code: &Code, component: &Bytes) -> Lane {
    let is_python = matches!(code, Code::Source(Source { language: Language::Python, .. }));
    if is_python || component.len() > SMALL_BYTES { Lane::Slow } else { Lane::Quick }
}

impl LocalWorkers {
    /// How many uploads and trials it can be at work on, in all its lanes.
    pub fn builds_at_once() -> usize {
        2 * (quick_at_once() + SLOW_AT_ONCE)
    }

    pub fn start(services: &Services, loader: Loader, replays: Replays) -> anyhow::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            catalog: services.catalog.clone(),
            loader,
            replays,
            store: services.store.clone(),
            runtime: Handle::current(),
            metrics: services.metrics.cluster.clone(),
            storage_bytes: services.config.ladder.storage_mb << 20,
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

    /// Makes the checks that need no thread, so that a refusal does not wait in the queue.
    async fn check(&self, Source { source, language }: &Source) -> ServerResult<()> {
        if let Some(why) = self.loader.fault(*language).await {
            return Err(editor::is_off(*language, &why));
        }
        require!(
            source.len() <= MAX_SOURCE_BYTES,
            TooLarge,
            "a bot's source has at most {} KB",
            MAX_SOURCE_BYTES >> 10
        );
        Ok(())
    }

    async fn run_job(self: Arc<Self>, job: Job, component: Bytes) -> ServerResult<Value> {
        if let Job::Upload { code: Code::Source(source), .. } | Job::Trial { code: Code::Source(source), .. } = &job {
            self.check(source).await?;
        }
        let (Job::Upload { game, .. } | Job::Trial { game, .. } | Job::Round { game, .. }) = &job;
        self.catalog.try_to_catch_up().await;
        let ladder = self.catalog.get().ladders.find(Some(game))?;
        let workers = self.clone();
        match job {
            Job::Upload { owner, bot, after, code, .. } => {
                let first = first_lane(&code, &component);
                let prepare = move |lane| {
                    let built = workers.built(&ladder, &code, &component)?;
                    workers.loader.load(&ladder.manifest, &built, Some(lane)).map(|_| built.into_upload())
                };
                let upload = self.builds.run(first, prepare).await?;
                // On a task of its own, the transaction is never dropped halfway.
                let add = async move { self.store.add_version(owner, bot, after, upload, self.storage_bytes).await };
                Ok(json!(tokio::spawn(add).await.map_err(|why| ErrorKind::Failed.because(why))??))
            }
            Job::Trial { name, code, against, seed, .. } => {
                let first = first_lane(&code, &component);
                let same_ladder = ladder.clone();
                let load = move |lane| {
                    let (opponent, opponent_code) = workers.loader.house_bot(&ladder, &against)?;
                    let code = workers.loader.load(
                        &ladder.manifest,
                        &workers.built(&ladder, &code, &component)?,
                        Some(lane),
                    )?;
                    // An account has only one trial at a time, so that needs no share.
                    let bot = LoadedBot { name: name.clone(), code, owner: None };
                    Ok((bot, LoadedBot { name: opponent, code: opponent_code, owner: None }))
                };
                let (bot, opponent) = self.builds.run(first, load).await?;
                let workers = self.clone();
                let play = move |_| workers.play_trial(&same_ladder, bot.clone(), &opponent, seed);
                Ok(json!(self.trials.run(Lane::Quick, play).await?))
            }
            Job::Round { sides, seed, .. } => {
                if let Some(result) = self.rounds.run(move || workers.play_round(&ladder, sides, seed)).await? {
                    retry("record a ladder game", || self.store.record_round(&result)).await;
                }
                Ok(Value::Null)
            }
        }
    }

    fn built(&self, ladder: &Ladder, code: &Code, component: &Bytes) -> ServerResult<Built> {
        match code {
            Code::Stored { bot, version } => self.loader.read(*bot, *version),
            Code::Source(source) => self.loader.build(&ladder.manifest, source),
            Code::Component => Ok(Built { bytes: component.clone(), source: None }),
        }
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
