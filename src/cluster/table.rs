//! A bucket of NATS's key-value store, with a copy here that follows it. Values are JSON.

use super::streams::{self, jetstream, thrice};
use super::{PATIENCE, RETRY};
use crate::bus::Nats;
use crate::lock;
use anyhow::Context;
use async_nats::jetstream::kv::{self, Operation, UpdateErrorKind};
use async_nats::jetstream::stream::{self, DiscardPolicy};
use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

/// It keeps the bucket from being empty, as a watch of an empty one would never catch up.
const FORMAT_KEY: &str = "_format";
const FORMAT: &str = "1";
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
    _following: DropGuard,
}

struct Shared<T> {
    bucket: kv::Store,
    copy: watch::Sender<Rows<T>>,
    tombstones: Mutex<Vec<(Instant, String, u64)>>,
}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Table<T> {
    /// Returns once the copy is whole. `silence` is how long the bucket can go without a change before it is read afresh.
    pub async fn open(nats: &Nats, name: &str, silence: Duration) -> anyhow::Result<Arc<Self>> {
        // The library's own way to make a bucket cannot read what NATS 2.9 says of an account.
        let config = stream::Config {
            name: format!("KV_{name}"),
            subjects: vec![format!("$KV.{name}.>")],
            max_messages_per_subject: 1,
            discard: DiscardPolicy::New,
            allow_rollup: true,
            deny_delete: true,
            num_replicas: nats.replicas,
            ..Default::default()
        };
        let context = jetstream(nats);
        let bucket = thrice(|| async {
            let made = context.get_or_create_stream(config.clone()).await;
            made.map_err(|why| anyhow::anyhow!("cannot use JetStream ({why}): is nats-server running with -js?"))?;
            let bucket = context.get_key_value(name).await?;
            drop(bucket.create(FORMAT_KEY, FORMAT.into()).await);
            let format = bucket.get(FORMAT_KEY).await?.with_context(|| format!("cannot write to {name}"))?;
            anyhow::ensure!(format == FORMAT, "a newer version of the program has used {name}");
            Ok(bucket)
        });
        let bucket = bucket.await?;
        let copy = watch::Sender::new(Rows { rows: BTreeMap::new(), revision: 0 });
        let (shared, dropped) =
            (Arc::new(Shared { bucket, copy, tombstones: Mutex::default() }), CancellationToken::new());
        let (follower, mut connections) = (shared.clone(), nats.connections.clone());
        let table = Arc::new(Self { shared, _following: dropped.clone().drop_guard() });
        tokio::spawn(dropped.run_until_cancelled_owned(async move {
            loop {
                connections.mark_unchanged();
                tokio::select! {
                    _ = follower.follow(silence) => sleep(RETRY).await,
                    Ok(()) = connections.changed() => {}
                }
            }
        }));
        let caught_up = timeout(10 * PATIENCE, async { drop(table.watch().wait_for(|copy| copy.revision > 0).await) });
        caught_up.await.with_context(|| format!("cannot read {name}"))?;
        Ok(table)
    }

    pub fn watch(&self) -> watch::Receiver<Rows<T>> {
        self.shared.copy.subscribe()
    }

    pub fn read<R>(&self, read: impl FnOnce(&Rows<T>) -> R) -> R {
        read(&self.shared.copy.borrow())
    }

    /// Returns the revision.
    pub async fn put(&self, key: &str, value: &T) -> anyhow::Result<u64> {
        Ok(self.shared.bucket.put(key, serde_json::to_vec(value)?.into()).await?)
    }

    /// Writes if the key is at this revision; with none, if there is no such key. `None` if it is not so.
    pub async fn swap(&self, key: &str, revision: Option<u64>, value: &T) -> anyhow::Result<Option<u64>> {
        let revision = match revision {
            Some(revision) => revision,
            None => match self.shared.bucket.entry(key).await? {
                Some(entry) if entry.operation == Operation::Put => return Ok(None),
                tombstone => tombstone.map_or(0, |entry| entry.revision),
            },
        };
        match self.shared.bucket.update(key, serde_json::to_vec(value)?.into(), revision).await {
            Err(error) if error.kind() == UpdateErrorKind::WrongLastRevision => Ok(None),
            written => Ok(Some(written?)),
        }
    }

    /// With a revision, only if the key is still at that.
    pub async fn delete(&self, key: &str, revision: Option<u64>) -> anyhow::Result<()> {
        match self.shared.bucket.delete_expect_revision(key, revision).await {
            Err(error) if error.kind() == UpdateErrorKind::WrongLastRevision => Ok(()),
            deleted => Ok(deleted?),
        }
    }

    /// Rooms' names are never used again, so their marks would fill the bucket.
    pub async fn sweep(&self) -> anyhow::Result<()> {
        let old =
            Vec::from_iter(lock(&self.shared.tombstones).extract_if(.., |(at, ..)| at.elapsed() > TOMBSTONE_LIFE));
        for (_, key, revision) in old {
            self.shared
                .bucket
                .stream
                .purge()
                .filter(format!("{}{key}", self.shared.bucket.prefix))
                .sequence(revision + 1)
                .await?;
        }
        Ok(())
    }
}

impl<T: DeserializeOwned> Shared<T> {
    async fn follow(&self, silence: Duration) -> anyhow::Result<()> {
        let all = format!("{}>", self.bucket.prefix);
        let end = streams::last(&self.bucket.stream, &all).await?.map_or(0, |last| last.sequence);
        let (mut entries, mut first) = (self.bucket.watch_with_history(">").await?, Some(BTreeMap::new()));
        lock(&self.tombstones).clear();
        while let Some(entry) = timeout(if first.is_some() { PATIENCE } else { silence }, entries.next()).await? {
            let kv::Entry { key, value, revision, operation, .. } = entry?;
            if operation != Operation::Put {
                let mut tombstones = lock(&self.tombstones);
                // Only the leading center sweeps them.
                let forgotten = tombstones.partition_point(|(at, ..)| at.elapsed() > 2 * TOMBSTONE_LIFE);
                tombstones.drain(..forgotten);
                tombstones.push((Instant::now(), key.clone(), revision));
            }
            let row = serde_json::from_slice(&value).ok().map(|value| Row { revision, value });
            let apply = |rows: &mut BTreeMap<_, _>| match row {
                Some(row) => drop(rows.insert(key, row)),
                None => drop(rows.remove(&key)),
            };
            match &mut first {
                Some(rows) => apply(rows),
                None => self.copy.send_modify(|copy| (_, copy.revision) = (apply(&mut copy.rows), revision)),
            }
            if let Some(rows) = first.take_if(|_| revision >= end) {
                self.copy.send_replace(Rows { rows, revision });
            }
        }
        Ok(())
    }
}
