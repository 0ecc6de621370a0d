//! Opening JetStream's streams, and reading them to their end.
//!
//! The end is the sequence of the last message, asked for beforehand. The library's listings end when a consumer has
//! nothing pending, which on a stream that is being written and purged has no bound.

use crate::bus::Nats;
use crate::cluster::{PATIENCE, RETRY};
use anyhow::Context as _;
use async_nats::jetstream::consumer::push::OrderedConfig;
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::stream::{LastRawMessageErrorKind, Stream};
use async_nats::jetstream::{Context, ContextBuilder};
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::time::{sleep, timeout};

pub fn jetstream(nats: &Nats) -> Context {
    ContextBuilder::new().timeout(PATIENCE).ack_timeout(PATIENCE).build(nats.client.clone())
}

/// For what fails when another node is at the same thing: making a stream, or deleting what is being read.
pub async fn thrice<T, F: Future<Output = anyhow::Result<T>>>(attempt: impl Fn() -> F) -> anyhow::Result<T> {
    for _ in 0..2 {
        if let Ok(done) = attempt().await {
            return Ok(done);
        }
        sleep(3 * RETRY).await;
    }
    attempt().await
}

/// The `subject` may have wildcards.
pub async fn last(stream: &Stream, subject: &str) -> anyhow::Result<Option<StreamMessage>> {
    match stream.get_last_raw_message_by_subject(subject).await {
        Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
        message => Ok(Some(message?)),
    }
}

/// The messages that a `subject` has now, oldest first.
pub async fn read(nats: &Nats, stream: &Stream, subject: &str) -> anyhow::Result<Vec<Bytes>> {
    thrice(|| async {
        let (mut all, mut sequence) = (Vec::new(), 0);
        let Some(end) = last(stream, subject).await?.map(|last| last.sequence) else { return Ok(all) };
        let (deliver_subject, filter_subject) = (nats.client.new_inbox(), subject.into());
        let consumer =
            stream.create_consumer(OrderedConfig { deliver_subject, filter_subject, ..Default::default() }).await?;
        let (name, mut messages) = (consumer.cached_info().name.clone(), consumer.messages().await?);
        while sequence < end {
            let message = timeout(PATIENCE, messages.next()).await?.context("the stream has ended")??;
            sequence = message.info().map_err(anyhow::Error::from_boxed)?.stream_sequence;
            all.push(message.payload.clone());
        }
        // Left alone, it would go on for half a minute.
        let stream = stream.clone();
        tokio::spawn(async move { drop(stream.delete_consumer(&name).await) });
        Ok(all)
    })
    .await
}
