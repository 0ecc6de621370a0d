//! Opening JetStream's streams, and reading them to their end.
//!
//! The end is the sequence of the last message, asked for beforehand. The library's listings end when a consumer has
//! nothing pending, which on a stream that is being written and purged has no bound.
//!
//! In NATS 2.9, purging one subject can move each consumer of a wider filter past messages that it has not delivered,
//! and every object that is put purges its own subject. So there, a wildcard is read one message at a time, which is
//! slower. NATS 2.10.27 is the oldest that was seen to be sound.

use crate::{PATIENCE, RETRY};
use anyhow::Context as _;
use async_nats::jetstream::consumer::push::OrderedConfig;
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::stream::{RawMessageError, RawMessageErrorKind, Stream};
use async_nats::jetstream::{Context, ContextBuilder};
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::future::try_join_all;
use tokio::time::{sleep, timeout};
use vivarium_bus::Nats;

/// How many requests one [`gather`] has under way.
const STRIPES: u64 = 16;

pub fn jetstream(nats: &Nats) -> Context {
    ContextBuilder::new().timeout(PATIENCE).ack_timeout(PATIENCE).build(nats.client.clone())
}

/// Some requests fail when another node is doing the same thing, such as making a stream, or deleting what is being read.
pub async fn try_three_times<T, F: Future<Output = anyhow::Result<T>>>(attempt: impl Fn() -> F) -> anyhow::Result<T> {
    for _ in 0..2 {
        if let Ok(done) = attempt().await {
            return Ok(done);
        }
        sleep(3 * RETRY).await;
    }
    attempt().await
}

/// NATS 2.9 crashes if it is asked for a message of a stream that it is still making, as it is after it has lost its
/// data. So there, a stream is read only once it has had a message.
pub async fn may_be_read(nats: &Nats, stream: &Stream) -> anyhow::Result<bool> {
    Ok(nats.client.is_server_compatible(2, 10, 27) || stream.get_info().await?.state.last_sequence > 0)
}

/// Returns the last message of a `subject`, which may have wildcards.
pub async fn last(nats: &Nats, stream: &Stream, subject: &str) -> anyhow::Result<Option<StreamMessage>> {
    if !may_be_read(nats, stream).await? {
        return Ok(None);
    }
    found(stream.get_last_raw_message_by_subject(subject).await)
}

/// The first message on a `subject` whose sequence is at least `from`.
pub async fn first(stream: &Stream, subject: &str, from: u64) -> anyhow::Result<Option<StreamMessage>> {
    found(stream.get_first_raw_message_by_subject(subject, from).await)
}

fn found(answer: Result<StreamMessage, RawMessageError>) -> anyhow::Result<Option<StreamMessage>> {
    match answer {
        Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => Ok(None),
        message => Ok(Some(message?)),
    }
}

/// The messages that a `subject` has now, oldest first. It may end in `>`.
pub async fn read(nats: &Nats, stream: &Stream, subject: &str) -> anyhow::Result<Vec<Bytes>> {
    let may_skip = subject.ends_with('>') && !nats.client.is_server_compatible(2, 10, 27);
    try_three_times(|| async {
        match last(nats, stream, subject).await? {
            None => Ok(Vec::new()),
            Some(last) if may_skip => gather(stream, subject, last.sequence).await,
            Some(last) => consume(nats, stream, subject, last.sequence).await,
        }
    })
    .await
}

async fn consume(nats: &Nats, stream: &Stream, subject: &str, end: u64) -> anyhow::Result<Vec<Bytes>> {
    let deliver_subject = nats.client.new_inbox();
    let filter_subject = subject.into();
    let consumer =
        stream.create_consumer(OrderedConfig { deliver_subject, filter_subject, ..Default::default() }).await?;
    let name = consumer.cached_info().name.clone();
    let mut messages = consumer.messages().await?;
    let mut all = Vec::new();
    let mut sequence = 0;
    while sequence < end {
        let message = timeout(PATIENCE, messages.next()).await?.context("the stream has ended")??;
        sequence = message.info().map_err(anyhow::Error::from_boxed)?.stream_sequence;
        all.push(message.payload.clone());
    }
    // Left alone, it would go on for half a minute.
    let stream = stream.clone();
    tokio::spawn(async move { drop(stream.delete_consumer(&name).await) });
    Ok(all)
}

/// Asks for each message by itself.
async fn gather(stream: &Stream, subject: &str, end: u64) -> anyhow::Result<Vec<Bytes>> {
    let next = move |from| first(stream, subject, from);
    let Some(first) = next(1).await?.map(|first| first.sequence) else { return Ok(Vec::new()) };
    let width = end.saturating_sub(first) / STRIPES + 1;
    let stripes = (first..=end).step_by(width as usize).map(|mut from| async move {
        let mut all = Vec::new();
        let to = end.min(from + width - 1);
        while from <= to
            && let Some(message) = next(from).await?.filter(|message| message.sequence <= to)
        {
            from = message.sequence + 1;
            all.push(message.payload);
        }
        anyhow::Ok(all)
    });
    Ok(try_join_all(stripes).await?.concat())
}
