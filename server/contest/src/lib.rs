//! Uploads of users' bots, their trials, and the ladder on which they play each other. [`Ladder`] checks each request
//! and makes a [`Job`] of it. [`LocalWorkers`] runs the jobs, in this process or on a bot worker.

mod editor;
mod export;
mod lanes;
mod loaded_bot;
mod rounds;
mod spool;
mod uploads;
mod workers;

pub use export::write_entries;
pub use workers::{Code, Job, LocalWorkers};

use anyhow::{Context, ensure};
use bytes::Bytes;
use flate2::read::DeflateDecoder;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value;
use spool::Spool;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use tokio::runtime::Handle;
use uploads::JobLimits;
use vivarium_api::Trial;
use vivarium_base::background::Background;
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_base::random;
use vivarium_bots::{Host, LoadError, Program, house_bots_for};
use vivarium_config::Config;
use vivarium_matches::Format;
use vivarium_scene::BotSeat;
use vivarium_sim::Games;
use vivarium_store::{Store, Upload};
use vivarium_sync::{Manifest, UserId};

const MAX_WAITING_LOADS: usize = 256;

/// The ladder's ratings, its editor and its stored bots are all for this game.
const GAME: &str = "snake";

/// The rules by which the ladder's games are played.
#[derive(Clone)]
pub struct Rules {
    /// The name of the room template that the rules come from.
    room: String,
    format: Format,
    manifest: Manifest,
    /// Where uploads are held as they arrive.
    spool_folder: PathBuf,
}

/// Runs jobs, in this process or elsewhere in the cluster.
pub trait Workers: Send + Sync {
    fn run(&self, job: Job, component: Bytes) -> BoxFuture<'_, ServerResult<Value>>;
    /// How many ladder games can be played at once.
    fn count(&self) -> usize;
    /// Why JavaScript cannot be built, if it cannot.
    fn editor_fault(&self) -> BoxFuture<'_, Option<String>>;
}

impl Workers for Arc<LocalWorkers> {
    fn run(&self, job: Job, component: Bytes) -> BoxFuture<'_, ServerResult<Value>> {
        Box::pin(self.work(job, component))
    }

    fn count(&self) -> usize {
        1
    }

    fn editor_fault(&self) -> BoxFuture<'_, Option<String>> {
        Box::pin(self.editor.fault())
    }
}

pub struct Ladder {
    rules: Rules,
    store: Store,
    pub workers: Box<dyn Workers>,
    limits: JobLimits,
    spool: Spool,
    /// Loads bots for matches, if rooms run in this process. It has its own thread, so that a match waits for no build.
    loads: Option<(Host, Background)>,
}

/// The name under which a bot is shown, such as `ada's greedy`.
fn bot_name(owner: Option<&str>, title: &str) -> String {
    owner.map_or_else(|| title.into(), |owner| format!("{owner}'s {title}"))
}

fn inflate(upload: &Upload) -> std::io::Result<Vec<u8>> {
    let mut component = Vec::new();
    DeflateDecoder::new(&upload.deflated[..]).take(upload.bytes).read_to_end(&mut component).map(|_| component)
}

fn check_playable(loaded: Result<Program, LoadError>, manifest: &Manifest) -> ServerResult<Program> {
    let program = loaded.map_err(|error| match error {
        LoadError::Host(_) => ErrorKind::Unavailable.because(error),
        _ => ErrorKind::Invalid.because(format!("this cannot be a bot: {error}")),
    })?;
    require!(program.plays(manifest), Invalid, "this is a `{}` bot, which cannot play a duel", program.world());
    Ok(program)
}

/// Reads a bot's component from the store, blocking. Jobs call it only when they run, so that a waiting job holds none.
fn read_stored(store: &Store, runtime: &Handle, bot: u64) -> ServerResult<Vec<u8>> {
    let component = inflate(&runtime.block_on(store.upload_in_play(bot))?);
    component.map_err(|error| ErrorKind::Failed.because(format!("the stored bot is damaged: {error}")))
}

/// Reads and compiles the version of a bot that is in play, blocking.
pub fn load_stored(
    host: &Host,
    manifest: &Manifest,
    store: &Store,
    runtime: &Handle,
    bot: u64,
) -> ServerResult<Program> {
    check_playable(host.load(&read_stored(store, runtime, bot)?), manifest)
}

impl Rules {
    /// The error says why the ladder is off.
    pub fn of(config: &Config, games: &Games) -> anyhow::Result<Self> {
        let name = &config.ladder.room;
        let room =
            config.rooms.get(name).with_context(|| format!("there is no room {name:?}, which `ladder.room` names"))?;
        let live = room.spec.as_ref().context("it was not checked")?;
        ensure!(live.game == GAME, "the room {name} is no duel: its game is not {GAME}");
        let format = Format::of_room(games, live)?;
        let is_free = room.on_demand && room.max_players >= 2 && room.bots.values().all(|count| *count == 0);
        ensure!(is_free, "the room {name} must be on demand, with two seats and no bots");
        Ok(Self {
            room: name.clone(),
            manifest: games.manifest(&format.spec)?,
            format,
            spool_folder: config.data.join("cache"),
        })
    }
}

impl Ladder {
    /// With a `host`, it loads the bots that it seats.
    pub async fn open(
        rules: Rules,
        store: &Store,
        workers: impl Workers + 'static,
        host: Option<&Host>,
    ) -> anyhow::Result<Arc<Self>> {
        let loads = match host {
            Some(host) => Some((host.clone(), Background::start("bots to load", 1, MAX_WAITING_LOADS)?)),
            None => None,
        };
        let spool = Spool::new(rules.spool_folder.clone());
        let ladder =
            Self { rules, store: store.clone(), workers: Box::new(workers), limits: JobLimits::new(), spool, loads };
        ladder.store.enter_house_bots(&ladder.house_bots()).await?;
        Ok(ladder.into())
    }

    /// The names of the house bots, weakest first.
    pub fn house_bots(&self) -> Vec<&'static str> {
        house_bots_for(&self.rules.format.spec.game).collect()
    }

    async fn run<T: DeserializeOwned>(&self, job: Job, component: Bytes) -> ServerResult<T> {
        let _job = self.limits.take_job()?;
        serde_json::from_value(self.workers.run(job, component).await?).map_err(|why| ErrorKind::Failed.because(why))
    }

    /// Prepares a seat in a live room for one of an account's bots. Returns it, and the number of the version in play.
    pub async fn seat(&self, (owner, name): (UserId, &str), bot: u64) -> ServerResult<(BotSeat, u64)> {
        let stored = self.store.bot(owner, bot).await?;
        let version = stored
            .version
            .ok_or(ErrorKind::Conflict.because("the bot has no code yet: save or push a version first"))?;
        let seat = BotSeat { name: bot_name(Some(name), &stored.title), owner: owner.0, program: None };
        let Some((host, thread)) = &self.loads else { return Ok((seat, version)) };
        let _permit = self.limits.take_load(owner)?;
        let host = host.clone();
        let manifest = self.rules.manifest.clone();
        let store = self.store.clone();
        let runtime = Handle::current();
        let program = thread.run(move || load_stored(&host, &manifest, &store, &runtime, bot)).await?;
        Ok((BotSeat { program: Some(program), ..seat }, version))
    }

    /// Plays one unrated game against a house bot.
    pub async fn play_trial(&self, (owner, name): (UserId, &str), code: Code, against: String) -> ServerResult<Trial> {
        let _permit = self.limits.take_build(owner)?;
        let title = match code {
            Code::Stored(bot) => self.store.bot(owner, bot).await?.title,
            _ => "draft".into(),
        };
        let job = Job::Trial { name: bot_name(Some(name), &title), code, against, seed: random::number() };
        self.run(job, Bytes::new()).await
    }
}
