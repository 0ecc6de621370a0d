//! Asking another node, and answering. A call is `{"version": 2, "call": ...}`, and its answer `{"Ok": ...}` or
//! `{"Err": {"kind": ..., "code": ..., "why": ...}}`. Fields that a reader does not know are passed over.

use crate::broker::{Broker, Unanswered};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::Arc;
use tokio::task::JoinSet;
use vivarium_base::error::{ErrorKind, ServerResult, require};

const VERSION: u32 = 2;
/// The limit is high because each open page waits in a call for its inbox.
const MAX_CALLS_AT_ONCE: usize = 200_000;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    call: T,
}

pub fn subject(node: u64, service: &str) -> String {
    format!("vivarium.node.{node}.{service}")
}

pub fn seal(call: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(&Envelope { version: VERSION, call }).expect("a call has only strings as keys")
}

pub fn open<T: DeserializeOwned>(bytes: &[u8]) -> ServerResult<T> {
    const WHY: &str = "a node of another version was asked what it cannot answer: try again once the upgrade is done";
    let envelope: Envelope<T> = serde_json::from_slice(bytes).map_err(|error| {
        tracing::warn!(%error, "cannot read a call");
        ErrorKind::Unavailable.because(WHY)
    })?;
    require!(envelope.version == VERSION, Unavailable, "{WHY}");
    Ok(envelope.call)
}

/// It waits for ever, so the caller bounds it. It gives up if the connection is made anew, as the answer may be lost.
pub async fn ask<T: DeserializeOwned>(
    broker: &dyn Broker,
    subject: String,
    call: &impl Serialize,
) -> Result<ServerResult<T>, Unanswered> {
    let call = seal(call);
    let reconnected = broker.reconnected();
    if !broker.is_connected() {
        return Err(Unanswered::Undelivered);
    }
    tokio::select! {
        biased;
        answer = broker.ask(subject, call.into()) => serde_json::from_slice(&answer?).map_err(|_| Unanswered::Unknown),
        () = reconnected => Err(Unanswered::Unknown),
    }
}

/// Answers until it is dropped, each call on a task of its own.
pub async fn serve<T, F>(broker: Arc<dyn Broker>, subject: String, answer: impl Fn(T) -> F)
where
    T: DeserializeOwned,
    F: Future<Output = ServerResult<Value>> + Send + 'static,
{
    let mut calls = broker.listen(subject).await;
    let mut tasks = JoinSet::new();
    while let Some((bytes, reply)) = calls.next().await {
        while tasks.try_join_next().is_some() {}
        let work = match tasks.len() < MAX_CALLS_AT_ONCE {
            true => open(&bytes).map(&answer),
            false => Err(ErrorKind::Unavailable.because("the server is too busy: try again soon")),
        };
        tasks.spawn(async move {
            let bytes = serde_json::to_vec(&async { work?.await }.await).expect("it is JSON already");
            reply(bytes.into()).await;
        });
    }
}
