//! From an upload to a bot's next version. Nothing is stored unless it compiles.

use super::Ladder;
use crate::allowance::Allowances;
use crate::clock::Clock;
use crate::config::Config;
use crate::lock;
use crate::refused::{Answer, Ground, require};
use crate::store::Upload;
use flate2::Compression;
use flate2::read::DeflateEncoder;
use std::collections::HashSet;
use std::io::Read;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::{OnceCell, Semaphore};
use vivarium_bots::Host;
use vivarium_client::service::{Bot, Version};
use vivarium_sync::UserId;
use vivarium_workshop::{Bounds, Workshop};

pub const MAX_BUILDS_AT_ONCE: usize = 4;
pub const MAX_WAITING_BUILDS: usize = 256;
/// Each is held in memory, and may be 64 MB. Others wait before their bodies are read.
const MAX_COMPONENTS_AT_ONCE: usize = 8;
const COMPONENT_PATIENCE: Duration = Duration::from_secs(600);
const MAX_SOURCE_BYTES: usize = 256 * 1024;
const BUILD_TIME: Duration = Duration::from_secs(120);

/// Each account has one build, upload or trial under way at most, and one bot being loaded for a match.
pub struct Turns {
    clock: Clock,
    /// With whether it is a build.
    busy: Mutex<HashSet<(UserId, bool)>>,
    builds: Mutex<Allowances<UserId>>,
    components: Semaphore,
}

pub struct Turn<'a>(&'a Turns, (UserId, bool));

impl Turns {
    pub fn new() -> Self {
        let builds = Allowances::new(10, Duration::from_secs(60)).into();
        Self {
            clock: Clock::start(),
            busy: Mutex::default(),
            builds,
            components: Semaphore::new(MAX_COMPONENTS_AT_ONCE),
        }
    }

    pub fn take_build(&self, user: UserId) -> Answer<Turn<'_>> {
        let mut busy = lock(&self.busy);
        require!(!busy.contains(&(user, true)), Busy, "you have a build, an upload or a trial under way: wait for it");
        require!(busy.len() < MAX_WAITING_BUILDS, Busy, "too many builds are waiting: try again soon");
        require!(
            lock(&self.builds).spend(self.clock.now(), user),
            Busy,
            "too many builds, uploads and trials: wait six seconds"
        );
        busy.insert((user, true));
        Ok(Turn(self, (user, true)))
    }

    pub fn take_load(&self, user: UserId) -> Answer<Turn<'_>> {
        require!(lock(&self.busy).insert((user, false)), Busy, "one of your bots is being loaded: wait for it");
        Ok(Turn(self, (user, false)))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock(&self.0.busy).remove(&self.1);
    }
}

/// Builds JavaScript, in the sandbox.
pub struct Editor {
    workshop: Arc<Workshop>,
    /// Why it cannot, found out when that is first asked.
    fault: OnceCell<Option<String>>,
}

/// Of a fault in the script itself, the builder's account of its own steps is left out.
fn gist(failure: &str) -> &str {
    failure.rsplit_once("JavaScript module: ").map_or(failure, |(_, fault)| fault)
}

impl Editor {
    pub fn new(host: &Host, config: &Config) -> Self {
        let bounds = Bounds { time: BUILD_TIME, ..Bounds::default() };
        Self {
            workshop: Workshop::new(host.clone(), config.data.join("cache")).with_bounds(bounds).into(),
            fault: OnceCell::new(),
        }
    }

    async fn fault(&self) -> Option<&str> {
        let workshop = self.workshop.clone();
        let check = async || {
            let checked = tokio::task::spawn_blocking(move || workshop.check_for_scripts()).await;
            checked.map_err(Into::into).flatten().err().map(|why| format!("{why:#}"))
        };
        self.fault.get_or_init(check).await.as_deref()
    }

    /// The work of making a component of it.
    pub async fn job(&self, source: String) -> Answer<impl FnOnce() -> Answer<Vec<u8>> + use<>> {
        if let Some(why) = self.fault().await {
            return Err(Ground::Conflict.because(format!("the editor is off: {why}")));
        }
        require!(
            source.len() <= MAX_SOURCE_BYTES,
            TooLarge,
            "a bot's source has at most {} KB",
            MAX_SOURCE_BYTES >> 10
        );
        let workshop = self.workshop.clone();
        Ok(move || workshop.build_script(&source).map_err(|why| Ground::Invalid.because(gist(&format!("{why:#}")))))
    }
}

impl Ladder {
    /// Why JavaScript cannot be built here, if it cannot.
    pub async fn editor_fault(&self) -> Option<&str> {
        self.editor.fault().await
    }

    /// `body` is not read until the upload is known to be allowed.
    pub async fn upload_component(
        &self,
        owner: UserId,
        bot: u64,
        body: impl Future<Output = Answer<Vec<u8>>>,
    ) -> Answer<Version> {
        self.store.check_change(owner, bot).await?;
        let _turn = self.turns.take_build(owner)?;
        let memory = tokio::time::timeout(COMPONENT_PATIENCE, self.turns.components.acquire()).await;
        let _memory = memory.map_err(|_| Ground::Busy.because("too many uploads are under way: try again soon"))?;
        let component = body.await?;
        self.add_version(owner, bot, None, || Ok(component)).await
    }

    pub async fn upload_source(&self, owner: UserId, bot: u64, source: String) -> Answer<Version> {
        self.store.check_change(owner, bot).await?;
        let (job, _turn) = (self.editor.job(source.clone()).await?, self.turns.take_build(owner)?);
        self.add_version(owner, bot, Some(source), job).await
    }

    /// It counts as an upload, as it gives the bot as many new turns on the ladder.
    pub async fn choose_version(&self, owner: UserId, bot: u64, number: u64) -> Answer<Bot> {
        self.store.check_change(owner, bot).await?;
        let _turn = self.turns.take_build(owner)?;
        self.store.choose_version(owner, bot, number).await
    }

    async fn add_version(
        &self,
        owner: UserId,
        bot: u64,
        source: Option<String>,
        make: impl FnOnce() -> Answer<Vec<u8>> + Send + 'static,
    ) -> Answer<Version> {
        let arena = self.arena.clone();
        let prepare = move || {
            let (component, mut deflated) = (make()?, Vec::new());
            arena.load(&component)?;
            DeflateEncoder::new(&component[..], Compression::default())
                .read_to_end(&mut deflated)
                .expect("a vector takes any bytes");
            Ok(Upload { deflated, bytes: component.len() as u64, source })
        };
        self.store.add_version(owner, bot, self.builds.run(prepare).await?, self.storage_bytes).await
    }
}
