//! A bucket of keys, with a copy here that follows it. Values are JSON.

use super::broker::{Broker, Bucket, Change};
use super::{PATIENCE, RETRY};
use crate::lock;
use anyhow::Context;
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

/// The mark that a deleted key leaves is kept until every copy has seen it, or has started afresh.
const TOMBSTONE_LIFE: Duration = Duration::from_secs(60);

pub struct Row<T> {
    pub revision: u64,
    pub value: T,
}

pub struct Rows<T> {
    pub rows: BTreeMap<String, Row<T>>,
    /// The copy has every change up to this one.
    pub revision: u64,
}

pub struct Table<T> {
    shared: Arc<Shared<T>>,
    _following: AbortOnDropHandle<()>,
}

struct Shared<T> {
    bucket: Arc<dyn Bucket>,
    copy: RwLock<Rows<T>>,
    /// A `watch` would wake its readers in a random order, which no seed repeats.
    bell: Notify,
    tombstones: Mutex<Vec<(Instant, String, u64)>>,
}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Table<T> {
    /// Returns once the copy is whole. `silence` is how long the bucket can go without a change before it is read afresh.
    pub async fn open(broker: &Arc<dyn Broker>, name: &str, silence: Duration) -> anyhow::Result<Arc<Self>> {
        let (bucket, copy) = (broker.bucket(name).await?, Rows { rows: BTreeMap::new(), revision: 0 }.into());
        let shared = Arc::new(Shared { bucket, copy, bell: Notify::new(), tombstones: Mutex::default() });
        let (follower, broker) = (shared.clone(), broker.clone());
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
        self.shared.bell.notified()
    }

    pub async fn until(&self, holds: impl Fn() -> bool) {
        while let (changed, false) = (self.changed(), holds()) {
            changed.await;
        }
    }

    pub fn read<R>(&self, read: impl FnOnce(&Rows<T>) -> R) -> R {
        read(&self.shared.copy.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Returns the revision.
    pub async fn put(&self, key: &str, value: &T) -> anyhow::Result<u64> {
        self.shared.bucket.put(key, serde_json::to_vec(value)?.into()).await
    }

    /// Writes if the key is at this revision; with none, if there is no such key. `None` if it is not so.
    pub async fn swap(&self, key: &str, revision: Option<u64>, value: &T) -> anyhow::Result<Option<u64>> {
        self.shared.bucket.swap(key, revision, serde_json::to_vec(value)?.into()).await
    }

    /// With a revision, only if the key is still at that.
    pub async fn delete(&self, key: &str, revision: Option<u64>) -> anyhow::Result<()> {
        self.shared.bucket.delete(key, revision).await
    }

    /// Rooms' names are never used again, so their marks would fill the bucket.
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
        let ((end, mut changes), mut first) = (self.bucket.changes().await?, Some(BTreeMap::new()));
        lock(&self.tombstones).clear();
        while let Some(change) = timeout(if first.is_some() { PATIENCE } else { silence }, changes.next()).await? {
            let Change { key, value, revision } = change?;
            if value.is_none() {
                let mut tombstones = lock(&self.tombstones);
                // Only the leading center sweeps them.
                let forgotten = tombstones.partition_point(|(at, ..)| at.elapsed() > 2 * TOMBSTONE_LIFE);
                tombstones.drain(..forgotten);
                tombstones.push((Instant::now(), key.clone(), revision));
            }
            let row = value.and_then(|value| serde_json::from_slice(&value).ok()).map(|value| Row { revision, value });
            let apply = |rows: &mut BTreeMap<_, _>| match row {
                Some(row) => drop(rows.insert(key, row)),
                None => drop(rows.remove(&key)),
            };
            match &mut first {
                Some(rows) => apply(rows),
                None => self.change(|copy| (_, copy.revision) = (apply(&mut copy.rows), revision)),
            }
            if let Some(rows) = first.take_if(|_| revision >= end) {
                self.change(|copy| *copy = Rows { rows, revision });
            }
        }
        Ok(())
    }

    fn change(&self, change: impl FnOnce(&mut Rows<T>)) {
        change(&mut self.copy.write().unwrap_or_else(PoisonError::into_inner));
        self.bell.notify_waiters();
    }
}
