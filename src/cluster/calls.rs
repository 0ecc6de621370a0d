//! Asking another node, and answering. A call is `{"version": 1, "call": ...}`, and its answer `{"Ok": ...}` or
//! `{"Err": {"ground": ..., "why": ...}}`. Fields that a reader does not know are passed over.

use crate::bus::Nats;
use crate::bus::parts::Joiner;
use crate::refused::{Answer, Ground, require};
use async_nats::StatusCode;
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::task::JoinSet;

const VERSION: u32 = 1;
/// Each page that is open waits in one.
const MAX_CALLS_AT_ONCE: usize = 200_000;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    call: T,
}

pub enum Unanswered {
    /// Nobody has seen the call, so it can be made again.
    Undelivered,
    Unknown,
}

pub fn subject(node: u64, service: &str) -> String {
    format!("vivarium.node.{node}.{service}")
}

pub fn seal(call: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&Envelope { version: VERSION, call }).expect("a call has only strings as keys")
}

pub fn open<T: DeserializeOwned>(bytes: &[u8]) -> Answer<T> {
    const WHY: &str = "a node of another version was asked what it cannot answer: try again once the upgrade is done";
    let envelope: Envelope<T> = serde_json::from_slice(bytes).map_err(|error| {
        tracing::warn!(%error, "cannot read a call");
        Ground::Unavailable.because(WHY)
    })?;
    require!(envelope.version == VERSION, Unavailable, "{WHY}");
    Ok(envelope.call)
}

/// It waits for ever, so the caller bounds it. It gives up if the connection is made anew, as the answer may be lost.
pub async fn ask<T: DeserializeOwned>(
    nats: &Nats,
    subject: String,
    call: &impl Serialize,
) -> Result<Answer<T>, Unanswered> {
    let (inbox, bytes, mut connections) = (nats.client.new_inbox(), seal(call), nats.connections.clone());
    connections.mark_unchanged();
    if !nats.is_connected() {
        return Err(Unanswered::Undelivered);
    }
    let mut answers = nats.client.subscribe(inbox.clone()).await.map_err(|_| Unanswered::Undelivered)?;
    nats.metrics.call_bytes.inc_by(bytes.len() as u64);
    if !nats.send(subject.into(), Some(inbox.into()), &bytes.into()).await {
        return Err(Unanswered::Undelivered);
    }
    let mut joiner = Joiner::default();
    loop {
        let message = tokio::select! {
            message = answers.next() => message.ok_or(Unanswered::Unknown)?,
            _ = connections.changed() => return Err(Unanswered::Unknown),
        };
        if message.status == Some(StatusCode::NO_RESPONDERS) {
            return Err(Unanswered::Undelivered);
        }
        if let Some(bytes) = joiner.take(&message) {
            return serde_json::from_slice(&bytes).map_err(|_| Unanswered::Unknown);
        }
    }
}

/// Answers until it is dropped, each call on a task of its own.
pub async fn serve<T, F>(nats: Nats, subject: String, answer: impl Fn(T) -> F)
where
    T: DeserializeOwned,
    F: Future<Output = Answer<Value>> + Send + 'static,
{
    let Ok(mut calls) = nats.client.subscribe(subject).await else { return };
    let (mut joiner, mut tasks) = (Joiner::default(), JoinSet::new());
    while let Some(message) = calls.next().await {
        let Some((bytes, reply)) = joiner.take(&message).zip(message.reply) else { continue };
        while tasks.try_join_next().is_some() {}
        let work = match tasks.len() < MAX_CALLS_AT_ONCE {
            true => open(&bytes).map(&answer),
            false => Err(Ground::Unavailable.because("the server is too busy: try again soon")),
        };
        let nats = nats.clone();
        tasks.spawn(async move {
            let bytes = serde_json::to_vec(&async { work?.await }.await).expect("it is JSON already");
            nats.metrics.call_bytes.inc_by(bytes.len() as u64);
            nats.send(reply, None, &bytes.into()).await;
        });
    }
}
