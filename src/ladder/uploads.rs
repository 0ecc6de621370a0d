//! From an upload to a bot's next version.

use super::crew::MAX_WAITING_BUILDS;
use super::{Code, Job, Ladder};
use crate::allowance::Allowances;
use crate::clock::Clock;
use crate::lock;
use crate::refused::{Answer, Ground, require};
use bytes::Bytes;
use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;
use tokio::sync::Semaphore;
use vivarium_client::service::{Bot, Version};
use vivarium_sync::UserId;

/// Each is held in memory, and may be 64 MB. Others wait before their bodies are read.
const MAX_COMPONENTS_AT_ONCE: usize = 8;
const COMPONENT_PATIENCE: Duration = Duration::from_secs(600);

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

impl Ladder {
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
        self.add_version(owner, bot, Code::Component, body.await?.into()).await
    }

    pub async fn upload_source(&self, owner: UserId, bot: u64, source: String) -> Answer<Version> {
        self.store.check_change(owner, bot).await?;
        let _turn = self.turns.take_build(owner)?;
        self.add_version(owner, bot, Code::Source(source), Bytes::new()).await
    }

    async fn add_version(&self, owner: UserId, bot: u64, code: Code, component: Bytes) -> Answer<Version> {
        let after = self.store.versions(owner, bot).await?.first().map_or(0, |newest| newest.number);
        self.run(Job::Upload { owner, bot, after, code }, component).await
    }

    /// It counts as an upload, as it gives the bot as many new turns on the ladder.
    pub async fn choose_version(&self, owner: UserId, bot: u64, number: u64) -> Answer<Bot> {
        self.store.check_change(owner, bot).await?;
        let _turn = self.turns.take_build(owner)?;
        self.store.choose_version(owner, bot, number).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_so_many_builds_wait_and_components_are_held() {
        let turns = Turns::new();
        let mut taken = Vec::from_iter((0..300).map_while(|user| turns.take_build(UserId(user)).ok()));
        assert_eq!((taken.len(), turns.components.available_permits()), (256, 8));
        taken.pop();
        assert!(turns.take_build(UserId(300)).is_ok());
    }
}
