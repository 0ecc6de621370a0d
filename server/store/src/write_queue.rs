//! Stores what rooms send at the same time in one transaction. With one each, a thousand rooms would keep logins
//! waiting behind a thousand syncs.

use crate::Store;
use std::sync::Mutex;
use tokio::sync::oneshot::{self, error::TryRecvError};
use vivarium_base::error::ServerResult;
use vivarium_base::lock;

/// A write that can share a transaction with others of its type, and that counts once if it is repeated.
pub trait Batched: Clone + Send + Sync {
    type Answer: Send;
    const MAX_BATCH: usize;

    /// Writes all in one transaction, and gives an answer for each.
    fn write_all(store: &Store, batch: &[Self]) -> impl Future<Output = ServerResult<Vec<Self::Answer>>> + Send;
}

type Reply<T> = oneshot::Sender<ServerResult<<T as Batched>::Answer>>;

pub struct WriteQueue<T: Batched> {
    /// Each room has at most one write here. Its sender is dropped if the batch fails.
    waiting: Mutex<Vec<(T, Reply<T>)>>,
    /// Whoever holds this writes what waits, for all the callers.
    turn: tokio::sync::Mutex<()>,
}

impl<T: Batched> Default for WriteQueue<T> {
    fn default() -> Self {
        Self { waiting: Mutex::default(), turn: tokio::sync::Mutex::default() }
    }
}

impl<T: Batched> WriteQueue<T> {
    pub async fn write(&self, store: &Store, own: &T) -> ServerResult<T::Answer> {
        let (reply, mut answer) = oneshot::channel();
        lock(&self.waiting).push((own.clone(), reply));
        let _turn = self.turn.lock().await;
        loop {
            match answer.try_recv() {
                Ok(answer) => return answer,
                // The failure may be the fault of another in the batch.
                Err(TryRecvError::Closed) => {
                    return Ok(T::write_all(store, std::slice::from_ref(own)).await?.remove(0));
                }
                Err(TryRecvError::Empty) => {}
            }
            let (batch, mut replies) = self.take_oldest();
            match T::write_all(store, &batch).await {
                Ok(answers) => replies.into_iter().zip(answers).for_each(|(reply, answer)| _ = reply.send(Ok(answer))),
                Err(refusal) if replies.len() == 1 => drop(replies.remove(0).send(Err(refusal))),
                Err(_) => {}
            }
        }
    }

    fn take_oldest(&self) -> (Vec<T>, Vec<Reply<T>>) {
        let mut waiting = lock(&self.waiting);
        waiting.retain(|(_, reply)| !reply.is_closed());
        let count = waiting.len().min(T::MAX_BATCH);
        waiting.drain(..count).unzip()
    }
}
