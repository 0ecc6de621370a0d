//! A bucket of NATS's key-value store.

use super::streams::{self, jetstream, try_three_times};
use crate::broker::{Bucket, Change, IDENTITY_KEY};
use anyhow::Context;
use async_nats::jetstream::kv::{self, Operation, UpdateErrorKind};
use async_nats::jetstream::stream::{self, DiscardPolicy};
use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::{BoxStream, StreamExt};
use vivarium_base::random;
use vivarium_bus::Nats;

/// It keeps the bucket from being empty, as a watch of an empty one would never catch up.
const FORMAT_KEY: &str = "_format";
const FORMAT: &str = "1";

pub struct KeyBucket {
    nats: Nats,
    store: kv::Store,
}

pub async fn open(nats: &Nats, name: &str) -> anyhow::Result<KeyBucket> {
    // The library's own way to make a bucket cannot read what NATS 2.9 says of an account.
    let config = stream::Config {
        name: format!("KV_{name}"),
        subjects: vec![format!("$KV.{name}.>")],
        max_messages_per_subject: 1,
        discard: DiscardPolicy::New,
        allow_rollup: true,
        num_replicas: nats.replicas,
        ..Default::default()
    };
    let context = jetstream(nats);
    let bucket = try_three_times(|| async {
        let made = context.get_or_create_stream(config.clone()).await;
        made.map_err(|why| anyhow::anyhow!("cannot use JetStream ({why}): is nats-server running with -js?"))?;
        let bucket = KeyBucket { nats: nats.clone(), store: context.get_key_value(name).await? };
        value_or(&bucket, IDENTITY_KEY, random::number().to_string()).await?;
        let format = value_or(&bucket, FORMAT_KEY, FORMAT.into()).await?;
        anyhow::ensure!(format == FORMAT, "a newer version of the program has used {name}");
        Ok(bucket)
    });
    bucket.await
}

/// The key's value. If it has none, that becomes `first`.
async fn value_or(KeyBucket { nats, store }: &KeyBucket, key: &str, first: String) -> anyhow::Result<Bytes> {
    let subject = format!("{}{key}", store.prefix);
    if let Some(last) = streams::last(nats, &store.stream, &subject).await? {
        return Ok(last.payload);
    }
    drop(store.update(key, first.into(), 0).await);
    let last = streams::last(nats, &store.stream, &subject).await?;
    Ok(last.with_context(|| format!("cannot write to {}", store.name))?.payload)
}

#[async_trait]
impl Bucket for KeyBucket {
    async fn put(&self, key: &str, value: Bytes) -> anyhow::Result<u64> {
        Ok(self.store.put(key, value).await?)
    }

    async fn swap(&self, key: &str, revision: Option<u64>, value: Bytes) -> anyhow::Result<Option<u64>> {
        let revision = match revision {
            Some(revision) => revision,
            None if !streams::may_be_read(&self.nats, &self.store.stream).await? => 0,
            None => match self.store.entry(key).await? {
                Some(entry) if entry.operation == Operation::Put => return Ok(None),
                tombstone => tombstone.map_or(0, |entry| entry.revision),
            },
        };
        match self.store.update(key, value, revision).await {
            Err(error) if error.kind() == UpdateErrorKind::WrongLastRevision => Ok(None),
            written => Ok(Some(written?)),
        }
    }

    async fn delete(&self, key: &str, revision: Option<u64>) -> anyhow::Result<()> {
        match self.store.delete_expect_revision(key, revision).await {
            Err(error) if error.kind() == UpdateErrorKind::WrongLastRevision => Ok(()),
            deleted => Ok(deleted?),
        }
    }

    /// A purge could make the watches miss changes: see [`streams`].
    async fn forget(&self, key: &str, revision: u64) -> anyhow::Result<()> {
        let mark = streams::last(&self.nats, &self.store.stream, &format!("{}{key}", self.store.prefix)).await?;
        if mark.is_some_and(|mark| mark.sequence == revision) {
            self.store.stream.delete_message(revision).await?;
        }
        Ok(())
    }

    async fn revision(&self) -> anyhow::Result<u64> {
        Ok(streams::last(&self.nats, &self.store.stream, &format!("{}>", self.store.prefix))
            .await?
            .map_or(0, |last| last.sequence))
    }

    async fn changes(&self) -> anyhow::Result<(u64, BoxStream<'static, anyhow::Result<Change>>)> {
        let end = self.revision().await?;
        let change = |kv::Entry { key, value, revision, operation, .. }| Change {
            key,
            revision,
            value: (operation == Operation::Put).then_some(value),
        };
        Ok((end, self.store.watch_with_history(">").await?.map(move |entry| Ok(change(entry?))).boxed()))
    }
}
