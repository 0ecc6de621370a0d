//! Turns an upload into a bot's next version, within limits for each account and for the server.

use crate::spool::SMALL_BYTES;
use crate::workers::MAX_WAITING_BUILDS;
use crate::{Code, Contests, Job};
use bytes::Bytes;
use futures_util::Stream;
use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;
use tokio::sync::{Semaphore, SemaphorePermit};
use vivarium_api::{Bot, Source, Version};
use vivarium_base::clock::Clock;
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_base::lock;
use vivarium_base::rate::TokenBuckets;
use vivarium_sync::UserId;

/// Components are read into memory to be compiled. Those past these limits wait on disk.
const MAX_SMALL_COMPONENTS_BYTES: usize = 256 << 20;
const MAX_LARGE_COMPONENTS: usize = 4;
const MEMORY_TIMEOUT: Duration = Duration::from_secs(600);

/// Each account has one build, upload or trial under way at most, and one bot being loaded for a match.
pub struct JobLimits {
    clock: Clock,
    busy: Mutex<HashSet<(UserId, Activity)>>,
    builds: Mutex<TokenBuckets<UserId>>,
    /// Counts the jobs that have been given to the workers. An upload that is still arriving is not a job yet.
    jobs: Semaphore,
    small_bytes: Semaphore,
    large_components: Semaphore,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Activity {
    Build,
    Load,
}

/// Marks a user as busy until it is dropped.
pub struct UserPermit<'a> {
    limits: &'a JobLimits,
    key: (UserId, Activity),
}

impl JobLimits {
    pub fn new() -> Self {
        Self {
            clock: Clock::start(vivarium_base::platform::Platform::OS),
            busy: Mutex::default(),
            builds: TokenBuckets::new(10, Duration::from_secs(60)).into(),
            jobs: Semaphore::new(MAX_WAITING_BUILDS),
            small_bytes: Semaphore::new(MAX_SMALL_COMPONENTS_BYTES),
            large_components: Semaphore::new(MAX_LARGE_COMPONENTS),
        }
    }

    pub fn take_build(&self, user: UserId) -> ServerResult<UserPermit<'_>> {
        let mut busy = lock(&self.busy);
        require!(
            !busy.contains(&(user, Activity::Build)),
            Busy,
            "you have a build, an upload or a trial under way: wait for it"
        );
        require!(
            lock(&self.builds).spend(self.clock.now(), user),
            Busy,
            "too many builds, uploads and trials: wait six seconds"
        );
        busy.insert((user, Activity::Build));
        Ok(UserPermit { limits: self, key: (user, Activity::Build) })
    }

    pub fn take_load(&self, user: UserId) -> ServerResult<UserPermit<'_>> {
        require!(
            lock(&self.busy).insert((user, Activity::Load)),
            Busy,
            "one of your bots is being loaded: wait for it"
        );
        Ok(UserPermit { limits: self, key: (user, Activity::Load) })
    }

    pub fn take_job(&self) -> ServerResult<SemaphorePermit<'_>> {
        self.jobs.try_acquire().map_err(|_| ErrorKind::Busy.because("too many builds are waiting: try again soon"))
    }

    /// Small components never wait for large ones.
    async fn take_memory(&self, bytes: usize) -> ServerResult<SemaphorePermit<'_>> {
        let permit = if bytes <= SMALL_BYTES {
            self.small_bytes.acquire_many(bytes as u32)
        } else {
            self.large_components.acquire_many(1)
        };
        let permit = tokio::time::timeout(MEMORY_TIMEOUT, permit).await.ok().and_then(Result::ok);
        permit.ok_or_else(|| ErrorKind::Busy.because("too many uploads are under way: try again soon"))
    }
}

impl Drop for UserPermit<'_> {
    fn drop(&mut self) {
        lock(&self.limits.busy).remove(&self.key);
    }
}

/// Dropping the future of an upload frees its places at once, and stops its build and its compiler.
impl Contests {
    /// `body` is not read until the upload is known to be allowed.
    pub async fn upload_component(
        &self,
        owner: UserId,
        bot: u64,
        announced_bytes: u64,
        body: impl Stream<Item = ServerResult<Bytes>>,
    ) -> ServerResult<Version> {
        let game = self.game_to_change(owner, bot).await?;
        let _permit = self.limits.take_build(owner)?;
        let spooled = self.spool.receive(announced_bytes, body).await?;
        let _memory = self.limits.take_memory(spooled.bytes).await?;
        self.add_version(game, owner, bot, Code::Component, spooled.read().await?).await
    }

    /// The source of the version that plays is not built again, and does not count as a build.
    pub async fn upload_source(&self, owner: UserId, bot: u64, source: Source) -> ServerResult<Version> {
        let game = self.game_to_change(owner, bot).await?;
        if let Some(version) = self.store.version_in_play_with(bot, &source).await? {
            return Ok(version);
        }
        let _permit = self.limits.take_build(owner)?;
        self.add_version(game, owner, bot, Code::Source(source), Bytes::new()).await
    }

    /// Refuses unless the bot is this owner's and can be changed now, and its game still has a ladder.
    async fn game_to_change(&self, owner: UserId, bot: u64) -> ServerResult<String> {
        let game = self.store.check_change(owner, bot).await?.game;
        self.ladder(Some(&game)).map(|_| game)
    }

    async fn add_version(
        &self,
        game: String,
        owner: UserId,
        bot: u64,
        code: Code,
        component: Bytes,
    ) -> ServerResult<Version> {
        let after = self.store.versions(owner, bot).await?.first().map_or(0, |newest| newest.number);
        self.run(Job::Upload { game, owner, bot, after, code }, component).await
    }

    /// Choosing a version counts as an upload, because it gives the bot as many new turns on the ladder.
    pub async fn choose_version(&self, owner: UserId, bot: u64, number: u64) -> ServerResult<Bot> {
        self.store.check_change(owner, bot).await?;
        let _permit = self.limits.take_build(owner)?;
        self.store.choose_version(owner, bot, number).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_so_many_builds_wait_and_components_are_held() {
        let limits = JobLimits::new();
        let mut jobs = Vec::from_iter((0..300).map_while(|_| limits.take_job().ok()));
        assert_eq!(jobs.len(), 256);
        jobs.pop();
        assert!(limits.take_job().is_ok());

        let mut held = Vec::new();
        for (bytes, count) in [(5 << 20, 4), (4 << 20, 64)] {
            for _ in 0..count {
                held.push(limits.take_memory(bytes).await.unwrap());
            }
            assert_eq!(limits.take_memory(bytes).await.unwrap_err().kind, ErrorKind::Busy);
        }
    }
}
