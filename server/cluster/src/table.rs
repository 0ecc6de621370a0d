//! A bucket of keys, with a copy here that follows it. Values are JSON.

use crate::broker::{Broker, Bucket, Change, IDENTITY_KEY};
use crate::{PATIENCE, RETRY};
use anyhow::Context;
use bytes::Bytes;
use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::sync::futures::Notified;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;
use vivarium_base::lock;

/// The mark that a deleted key leaves is kept until every copy has seen it, or has started afresh.
const TOMBSTONE_LIFE: Duration = Duration::from_secs(60);

/// A copy that has been told nothing for this long asks whether it has missed a change.
const QUIET: Duration = Duration::from_secs(1);
/// The rows of a bucket that was lost are remembered for this long.
const MEMORY: Duration = Duration::from_secs(60);

pub struct Row<T> {
    pub revision: u64,
    pub value: T,
}

pub struct Rows<T> {
    pub rows: BTreeMap<String, Row<T>>,
    /// The copy has every change up to this one.
    pub revision: u64,
    /// It changes if NATS loses the bucket. Revisions then begin again.
    pub identity: Option<Bytes>,
    /// When that was last noticed, and the rows that the copy had until then.
    lost: Option<(Instant, BTreeMap<String, Row<T>>)>,
}

impl<T> Rows<T> {
    fn empty() -> Self {
        Self { rows: BTreeMap::new(), revision: 0, identity: None, lost: None }
    }

    /// The rows that NATS has lately lost.
    pub fn lost(&self) -> impl Iterator<Item = &Row<T>> {
        self.lost.iter().filter(|(noticed_at, _)| noticed_at.elapsed() < MEMORY).flat_map(|(_, rows)| rows.values())
    }

    fn replace(&mut self, fresh: Self) {
        let old = std::mem::replace(self, fresh);
        let is_lost = old.identity.is_some() && old.identity != self.identity;
        self.lost = if is_lost { Some((Instant::now(), old.rows)) } else { old.lost };
    }
}

impl<T: DeserializeOwned> Rows<T> {
    fn apply(&mut self, Change { key, value, revision }: Change) {
        self.revision = revision;
        if key == IDENTITY_KEY {
            self.identity = value;
            return;
        }
        match value.and_then(|value| serde_json::from_slice(&value).ok()) {
            Some(value) => self.rows.insert(key, Row { revision, value }),
            None => self.rows.remove(&key),
        };
    }
}

pub struct Table<T> {
    shared: Arc<Shared<T>>,
    _following: AbortOnDropHandle<()>,
}

struct Shared<T> {
    bucket: Arc<dyn Bucket>,
    copy: RwLock<Rows<T>>,
    /// A `watch` would wake its readers in a random order, which no seed repeats.
    has_changed: Notify,
    tombstones: Mutex<Vec<(Instant, String, u64)>>,
}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Table<T> {
    /// Returns once the copy is whole. `silence` is how long the bucket can go without a change before it is read afresh.
    pub async fn open(broker: &Arc<dyn Broker>, name: &str, silence: Duration) -> anyhow::Result<Arc<Self>> {
        let bucket = broker.bucket(name).await?;
        let copy = Rows::empty().into();
        let shared = Arc::new(Shared { bucket, copy, has_changed: Notify::new(), tombstones: Mutex::default() });
        let follower = shared.clone();
        let broker = broker.clone();
        let following = tokio::spawn(async move {
            loop {
                tokio::select! {
                    biased;
                    () = broker.reconnected() => {}
                    _ = follower.follow(silence) => sleep(RETRY).await,
                }
            }
        });
        let table = Arc::new(Self { shared, _following: AbortOnDropHandle::new(following) });
        let caught_up = timeout(10 * PATIENCE, table.until(|| table.read(|copy| copy.revision > 0)));
        caught_up.await.with_context(|| format!("cannot read {name}"))?;
        Ok(table)
    }

    /// Ends at the copy's first change after this call.
    pub fn changed(&self) -> Notified<'_> {
        self.shared.has_changed.notified()
    }

    pub async fn until(&self, holds: impl Fn() -> bool) {
        loop {
            // This comes first, so that no change is missed between the check and the wait.
            let changed = self.changed();
            if holds() {
                return;
            }
            changed.await;
        }
    }

    /// Returns once the copy has every change that was made before this call.
    pub async fn catch_up(&self) -> anyhow::Result<()> {
        let latest = self.shared.bucket.revision().await?;
        timeout(PATIENCE, self.until(|| self.read(|copy| copy.revision >= latest))).await.context("the copy is behind")
    }

    pub fn read<R>(&self, read: impl FnOnce(&Rows<T>) -> R) -> R {
        read(&self.shared.copy.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Returns the revision.
    pub async fn put(&self, key: &str, value: &T) -> anyhow::Result<u64> {
        self.shared.bucket.put(key, serde_json::to_vec(value)?.into()).await
    }

    /// Writes if the key is at this revision; with none, if there is no such key. Otherwise it returns `None`.
    pub async fn swap(&self, key: &str, revision: Option<u64>, value: &T) -> anyhow::Result<Option<u64>> {
        self.shared.bucket.swap(key, revision, serde_json::to_vec(value)?.into()).await
    }

    /// If a revision is given, it deletes the key only if that is still its revision.
    pub async fn delete(&self, key: &str, revision: Option<u64>) -> anyhow::Result<()> {
        self.shared.bucket.delete(key, revision).await
    }

    /// Removes the marks of keys that were deleted long ago. Most rooms' names are never used again, so their marks would
    /// fill the bucket.
    pub async fn sweep(&self) -> anyhow::Result<()> {
        let old =
            Vec::from_iter(lock(&self.shared.tombstones).extract_if(.., |(at, ..)| at.elapsed() > TOMBSTONE_LIFE));
        for (_, key, revision) in old {
            self.shared.bucket.forget(&key, revision).await?;
        }
        Ok(())
    }
}

impl<T: DeserializeOwned> Shared<T> {
    async fn follow(&self, silence: Duration) -> anyhow::Result<()> {
        let (end, mut changes) = self.bucket.changes().await?;
        lock(&self.tombstones).clear();
        let mut fresh = Rows::empty();
        while fresh.revision < end.max(1) {
            let change = timeout(PATIENCE, changes.next()).await?.context("the watch has ended")??;
            self.note_tombstone(&change);
            fresh.apply(change);
        }
        self.change(|copy| copy.replace(fresh));
        loop {
            let change = tokio::select! {
                biased;
                change = timeout(silence, changes.next()) => change?.context("the watch has ended")??,
                () = self.missed_a_change() => return Ok(()),
            };
            self.note_tombstone(&change);
            self.change(|copy| copy.apply(change));
        }
    }

    /// A watch is served by one server, which need not be the one that this node is connected to. If that dies, the
    /// watch only falls silent.
    async fn missed_a_change(&self) {
        let ours = self.copy.read().unwrap_or_else(PoisonError::into_inner).revision;
        loop {
            sleep(QUIET).await;
            if self.bucket.revision().await.is_ok_and(|theirs| theirs != ours) {
                // The change may be on its way.
                return sleep(RETRY).await;
            }
        }
    }

    fn note_tombstone(&self, change: &Change) {
        if change.value.is_none() {
            let mut tombstones = lock(&self.tombstones);
            // Only the leading center sweeps them.
            let forgotten = tombstones.partition_point(|(at, ..)| at.elapsed() > 2 * TOMBSTONE_LIFE);
            tombstones.drain(..forgotten);
            tombstones.push((Instant::now(), change.key.clone(), change.revision));
        }
    }

    fn change(&self, change: impl FnOnce(&mut Rows<T>)) {
        change(&mut self.copy.write().unwrap_or_else(PoisonError::into_inner));
        self.has_changed.notify_waiters();
    }
}
