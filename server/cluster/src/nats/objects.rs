//! A bucket of NATS's object store, in the standard layout: an object is a message of metadata on `$O.BUCKET.M.NAME`,
//! which names the subject `$O.BUCKET.C.ID` that has its chunks.
//!
//! The library's own methods do not serve. They read by direct gets, which a follower that lags may answer; they leave
//! the chunks of a write that fails; and they delete by first writing a mark, which a full store refuses.

use super::streams::{self, jetstream, try_three_times};
use crate::broker::Objects;
use anyhow::ensure;
use async_nats::header::NATS_ROLLUP;
use async_nats::jetstream::Context;
use async_nats::jetstream::context::{PublishError, PublishErrorKind};
use async_nats::jetstream::message::{PublishMessage, StreamMessage};
use async_nats::jetstream::object_store::ObjectInfo;
use async_nats::jetstream::stream::{self, DiscardPolicy, Stream};
use async_trait::async_trait;
use base64::prelude::*;
use bytes::Bytes;
use futures_util::TryStreamExt;
use ring::digest::{SHA256, digest};
use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;
use tokio::time::Instant;
use vivarium_base::clock::wall_time;
use vivarium_base::lock;
use vivarium_base::random;
use vivarium_bus::Nats;

/// Chunks that belong to no object, and have had none added for this long, were left by a writer that died.
const ABANDONED: Duration = Duration::from_secs(60);
/// Looking for those lists every object.
const SWEEP_INTERVAL: Duration = Duration::from_secs(300);

pub struct ObjectBucket {
    nats: Nats,
    name: &'static str,
    context: Context,
    stream: Stream,
    swept_at: Mutex<Option<Instant>>,
}

fn digest_of(bytes: &[u8]) -> String {
    format!("SHA-256={}", BASE64_URL_SAFE.encode(digest(&SHA256, bytes)))
}

impl ObjectBucket {
    pub async fn open(nats: &Nats, name: &'static str, max_age: Duration) -> anyhow::Result<Self> {
        let config = stream::Config {
            name: format!("OBJ_{name}"),
            subjects: vec![format!("$O.{name}.C.>"), format!("$O.{name}.M.>")],
            max_age,
            num_replicas: nats.replicas,
            discard: DiscardPolicy::New,
            allow_rollup: true,
            allow_direct: true,
            ..Default::default()
        };
        let context = jetstream(nats);
        let stream = try_three_times(|| async { Ok(context.get_or_create_stream(config.clone()).await?) }).await?;
        Ok(Self { nats: nats.clone(), name, context, stream, swept_at: Mutex::default() })
    }

    fn info_subject(&self, object: &str) -> String {
        format!("$O.{}.M.{}", self.name, BASE64_URL_SAFE.encode(object))
    }

    fn chunks_subject(&self, id: &str) -> String {
        format!("$O.{}.C.{id}", self.name)
    }

    /// Returns an object's metadata, with the sequence of its message. The stream's leader answers.
    async fn info(&self, object: &str) -> anyhow::Result<Option<(u64, ObjectInfo)>> {
        let Some(last) = streams::last(&self.nats, &self.stream, &self.info_subject(object)).await? else {
            return Ok(None);
        };
        let info: ObjectInfo = serde_json::from_slice(&last.payload)?;
        Ok((!info.deleted).then_some((last.sequence, info)))
    }

    /// Returns the metadata of all objects, oldest first.
    async fn all_info(&self) -> anyhow::Result<Vec<ObjectInfo>> {
        let messages = streams::read(&self.nats, &self.stream, &format!("$O.{}.M.>", self.name)).await?;
        let newest_first = messages.iter().rev().map(|message| serde_json::from_slice(message));
        let mut all = newest_first.collect::<Result<Vec<ObjectInfo>, _>>()?;
        // An object that is being replaced can come twice.
        let mut seen = HashSet::new();
        all.retain(|object| seen.insert(object.name.clone()) && !object.deleted);
        all.reverse();
        Ok(all)
    }

    async fn publish(&self, subject: String, message: PublishMessage) -> Result<u64, PublishError> {
        Ok(self.context.send_publish(subject, message).await?.await?.sequence)
    }

    /// Returns the sequence of the first chunk, if there is one.
    async fn put_chunks(&self, id: &str, bytes: &[u8], chunk_bytes: usize) -> Result<Option<u64>, PublishError> {
        let mut first = None;
        for chunk in bytes.chunks(chunk_bytes) {
            let message = PublishMessage::build().payload(Bytes::copy_from_slice(chunk));
            first = first.or(Some(self.publish(self.chunks_subject(id), message).await?));
        }
        Ok(first)
    }

    /// Deletes a subject's messages: all, or those up to and including the `last`.
    async fn erase(&self, subject: &str, last: Option<u64>) -> anyhow::Result<()> {
        if self.nats.client.is_server_compatible(2, 10, 27) {
            let purge = self.stream.purge().filter(subject);
            match last {
                Some(last) => purge.sequence(last + 1).await?,
                None => purge.await?,
            };
            return Ok(());
        }
        // NATS 2.9 goes on counting what was purged from one subject as used, so a full store would stay full.
        let is_wanted = |message: &StreamMessage| last.is_none_or(|last| message.sequence <= last);
        while let Some(message) = streams::first(&self.stream, subject, 1).await?.filter(is_wanted) {
            self.stream.delete_message(message.sequence).await?;
        }
        Ok(())
    }

    /// If it fails, a later sweep does it.
    async fn discard_chunks(&self, id: &str) {
        drop(self.erase(&self.chunks_subject(id), None).await);
    }

    /// Deletes an object's metadata, unless it has been replaced, and then its chunks.
    async fn remove(&self, sequence: u64, info: &ObjectInfo) -> anyhow::Result<()> {
        self.erase(&self.info_subject(&info.name), Some(sequence)).await?;
        self.discard_chunks(&info.nuid).await;
        Ok(())
    }

    /// Deletes the chunks that belong to no object, if the last of them is at least this old.
    async fn sweep(&self, age: Duration) -> anyhow::Result<()> {
        // These are listed first, so that an object that is finished meanwhile is not missed.
        let subjects: Vec<_> = self.stream.info_with_subjects(self.chunks_subject(">")).await?.try_collect().await?;
        let owned: HashSet<_> = self.all_info().await?.iter().map(|info| self.chunks_subject(&info.nuid)).collect();
        let latest = wall_time().saturating_sub(age).as_secs() as i64;
        for (subject, _) in subjects.iter().filter(|(subject, _)| !owned.contains(subject)) {
            if streams::last(&self.nats, &self.stream, subject)
                .await?
                .is_some_and(|last| last.time.unix_timestamp() <= latest)
            {
                self.erase(subject, None).await?;
                tracing::info!(subject, "deleted the chunks of an object that was never finished");
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Objects for ObjectBucket {
    async fn put(&self, name: &str, bytes: &[u8]) -> anyhow::Result<()> {
        let replaced = self.info(name).await?;
        let chunk_bytes = self.nats.part_bytes();
        let info = ObjectInfo {
            name: name.into(),
            description: None,
            metadata: Default::default(),
            headers: None,
            options: None,
            bucket: self.name.into(),
            nuid: hex::encode(random::bytes::<11>()),
            size: bytes.len(),
            chunks: bytes.len().div_ceil(chunk_bytes),
            modified: None,
            digest: Some(digest_of(bytes)),
            deleted: false,
        };
        let first_chunk = match self.put_chunks(&info.nuid, bytes, chunk_bytes).await {
            Ok(first_chunk) => first_chunk,
            Err(error) => {
                self.discard_chunks(&info.nuid).await;
                return Err(error.into());
            }
        };
        let message = PublishMessage::build().payload(serde_json::to_vec(&info)?.into()).header(NATS_ROLLUP, "sub");
        let sequence = match self.publish(self.info_subject(name), message).await {
            Ok(sequence) => sequence,
            // With no answer, the metadata may yet be stored, and then the object needs its chunks.
            Err(error) if matches!(error.kind(), PublishErrorKind::TimedOut | PublishErrorKind::BrokenPipe) => {
                return Err(error.into());
            }
            Err(error) => {
                self.discard_chunks(&info.nuid).await;
                return Err(error.into());
            }
        };
        // A writer that was frozen for long enough finds that its chunks have been swept.
        if let Some(first_chunk) = first_chunk {
            let first = streams::first(&self.stream, &self.chunks_subject(&info.nuid), first_chunk).await?;
            if first.is_none_or(|first| first.sequence != first_chunk) {
                self.remove(sequence, &info).await?;
                anyhow::bail!("the chunks of {name} were deleted while it was written");
            }
        }
        if let Some((_, replaced)) = replaced {
            self.discard_chunks(&replaced.nuid).await;
        }
        Ok(())
    }

    async fn size(&self, name: &str) -> anyhow::Result<Option<usize>> {
        Ok(self.info(name).await?.map(|(_, info)| info.size))
    }

    /// It tries again if the object is replaced or deleted while it is read.
    async fn get(&self, name: &str) -> anyhow::Result<Option<Vec<u8>>> {
        try_three_times(|| async {
            let Some((_, info)) = self.info(name).await? else { return Ok(None) };
            let subject = self.chunks_subject(&info.nuid);
            let bytes = match info.chunks {
                1 => streams::last(&self.nats, &self.stream, &subject)
                    .await?
                    .map(|only| only.payload.to_vec())
                    .unwrap_or_default(),
                _ => streams::read(&self.nats, &self.stream, &subject).await?.concat(),
            };
            ensure!(info.digest == Some(digest_of(&bytes)), "{name} does not match its digest");
            Ok(Some(bytes))
        })
        .await
    }

    async fn list(&self) -> anyhow::Result<Vec<(String, u64)>> {
        Ok(self.all_info().await?.into_iter().map(|info| (info.name, info.size as u64)).collect())
    }

    /// Now and then it first deletes what dead writers have left, which would count against the budget for ever.
    async fn bytes(&self) -> anyhow::Result<u64> {
        if lock(&self.swept_at).is_none_or(|swept_at| swept_at.elapsed() >= SWEEP_INTERVAL) {
            *lock(&self.swept_at) = Some(Instant::now());
            self.sweep(ABANDONED).await.unwrap_or_else(|error| tracing::warn!("cannot tidy {}: {error:#}", self.name));
        }
        Ok(self.stream.get_info().await?.state.bytes)
    }

    async fn delete(&self, name: &str) -> anyhow::Result<()> {
        match self.info(name).await? {
            Some((sequence, info)) => self.remove(sequence, &info).await,
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    #[ignore = "needs nats-server"]
    async fn the_chunks_of_a_dead_writer_are_swept_and_those_of_a_living_one_are_not() {
        let server = vivarium_checks::services::Nats::start().unwrap();
        let nats = Nats::connect(&server.url(), &Default::default()).await.unwrap();
        let bucket = ObjectBucket::open(&nats, "test", Duration::ZERO).await.unwrap();
        bucket.put("kept", &[1; 300_000]).await.unwrap();
        let whole = bucket.stream.get_info().await.unwrap().state.bytes;
        bucket.put_chunks("unfinished", &[2; 3000], 1000).await.unwrap();
        assert!(bucket.bytes().await.unwrap() > whole + 3000);
        bucket.sweep(Duration::ZERO).await.unwrap();
        assert_eq!(bucket.bytes().await.unwrap(), whole);
        assert_eq!(bucket.get("kept").await.unwrap().unwrap(), [1; 300_000]);
    }
}
