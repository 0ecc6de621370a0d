//! Uploads of users' bots, their trials, and the ladders on which they play each other. [`Contests`] checks each request
//! and makes a [`Job`] of it. [`LocalWorkers`] runs the jobs, in this process or on a bot worker.

mod editor;
mod export;
mod kit;
mod lanes;
mod loaded_bot;
mod loader;
mod playing;
mod rounds;
mod spool;
mod uploads;
mod workers;

pub use export::write_entries;
pub use loader::Loader;
pub use workers::{Code, Job, LocalWorkers};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value;
use spool::Spool;
use std::sync::Arc;
use uploads::JobLimits;
use vivarium_api::{Language, Trial};
use vivarium_base::background::Background;
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_base::random;
use vivarium_scene::{BotSeat, CurrentCatalog, Ladder, Services};
use vivarium_store::Store;
use vivarium_sync::UserId;

const MAX_WAITING_LOADS: usize = 256;

/// Runs jobs, in this process or elsewhere in the cluster.
pub trait Workers: Send + Sync {
    fn run(&self, job: Job, component: Bytes) -> BoxFuture<'_, ServerResult<Value>>;
    /// How many ladder games can be played at once.
    fn count(&self) -> usize;
    /// Why bots in this language cannot be built and played, if they cannot.
    fn fault(&self, language: Language) -> BoxFuture<'_, Option<String>>;
}

impl Workers for Arc<LocalWorkers> {
    fn run(&self, job: Job, component: Bytes) -> BoxFuture<'_, ServerResult<Value>> {
        Box::pin(self.work(job, component))
    }

    fn count(&self) -> usize {
        1
    }

    fn fault(&self, language: Language) -> BoxFuture<'_, Option<String>> {
        Box::pin(self.loader.fault(language))
    }
}

pub struct Contests {
    catalog: CurrentCatalog,
    store: Store,
    pub workers: Box<dyn Workers>,
    limits: JobLimits,
    spool: Spool,
    /// Loads bots for matches, if rooms run in this process. It has its own thread, so that a match waits for no build.
    loads: Option<(Loader, Background)>,
}

/// The name under which a bot is shown, such as `ada's greedy`.
fn bot_name(owner: Option<&str>, title: &str) -> String {
    owner.map_or_else(|| title.into(), |owner| format!("{owner}'s {title}"))
}

impl Contests {
    /// With a `loader`, it loads the bots that it seats.
    pub fn new(
        services: &Services,
        workers: impl Workers + 'static,
        loader: Option<Loader>,
    ) -> anyhow::Result<Arc<Self>> {
        let loads = match loader {
            Some(loader) => Some((loader, Background::start("bots to load", 1, MAX_WAITING_LOADS)?)),
            None => None,
        };
        Ok(Arc::new(Self {
            catalog: services.catalog.clone(),
            store: services.store.clone(),
            workers: Box::new(workers),
            limits: JobLimits::new(),
            spool: Spool::new(services.config.data.join("cache")),
            loads,
        }))
    }

    fn ladder(&self, game: Option<&str>) -> ServerResult<Arc<Ladder>> {
        self.catalog.get().ladders.find(game)
    }

    /// The ladder of a bot, which must be that of the `game` that a request has named, if it has named one.
    pub async fn ladder_of(&self, owner: UserId, bot: u64, game: Option<&str>) -> ServerResult<Arc<Ladder>> {
        let own = self.ladder(Some(&self.store.bot(owner, bot).await?.game))?;
        let named = self.ladder(game.or(Some(own.game())))?;
        require!(named.game() == own.game(), Invalid, "that bot is for {}, and not for {}", own.name(), named.name());
        Ok(own)
    }

    async fn run<T: DeserializeOwned>(&self, job: Job, component: Bytes) -> ServerResult<T> {
        let _job = self.limits.take_job()?;
        serde_json::from_value(self.workers.run(job, component).await?).map_err(|why| ErrorKind::Failed.because(why))
    }

    async fn require_language(&self, language: Language) -> ServerResult<()> {
        self.workers.fault(language).await.map_or(Ok(()), |why| Err(editor::is_off(language, &why)))
    }

    /// Prepares a seat in a live room for one of an account's bots. Returns it, and the number of the version in play.
    pub async fn seat(&self, (owner, name): (UserId, &str), bot: u64) -> ServerResult<(BotSeat, u64)> {
        let stored = self.store.bot(owner, bot).await?;
        let ladder = self.ladder(Some(&stored.game))?;
        let version = stored
            .version
            .ok_or(ErrorKind::Conflict.because("the bot has no code yet: save or push a version first"))?;
        let versions = self.store.versions(owner, bot).await?;
        if versions.iter().any(|kept| kept.number == version && kept.language == Some(Language::Java)) {
            self.require_language(Language::Java).await?;
        }
        let seat = BotSeat { name: bot_name(Some(name), &stored.title), owner: owner.0, program: None };
        let Some((loader, thread)) = &self.loads else { return Ok((seat, version)) };
        let _permit = self.limits.take_load(owner)?;
        let loader = loader.clone();
        let program = thread.run(move || loader.stored(&ladder.manifest, bot, Some(version))).await?;
        Ok((BotSeat { program: Some(program), ..seat }, version))
    }

    /// Plays one unrated game against a house bot.
    pub async fn play_trial(
        &self,
        (owner, name): (UserId, &str),
        game: Option<&str>,
        code: Code,
        against: String,
    ) -> ServerResult<Trial> {
        let (ladder, title) = match code {
            Code::Stored { bot, .. } => {
                (self.ladder_of(owner, bot, game).await?, self.store.bot(owner, bot).await?.title)
            }
            _ => (self.ladder(game)?, "draft".into()),
        };
        let _permit = self.limits.take_build(owner)?;
        let name = bot_name(Some(name), &title);
        let job = Job::Trial { game: ladder.game().into(), name, code, against, seed: random::number() };
        self.run(job, Bytes::new()).await
    }
}
