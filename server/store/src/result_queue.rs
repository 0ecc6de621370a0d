//! Stores the results of games that end together in one transaction. With one each, a thousand rooms would keep logins
//! waiting behind a thousand syncs.

use crate::{GameResult, Store};
use std::sync::Mutex;
use tokio::sync::oneshot::{self, error::TryRecvError};
use vivarium_base::error::ServerResult;
use vivarium_base::lock;

const MAX_RESULTS_A_TRANSACTION: usize = 256;

#[derive(Default)]
pub struct ResultQueue {
    /// Each room has at most one result here. Its sender is told once it is stored, and is dropped if that fails.
    waiting: Mutex<Vec<(GameResult, oneshot::Sender<()>)>>,
    /// Whoever holds this writes the results that wait, for all their callers.
    turn: tokio::sync::Mutex<()>,
}

impl ResultQueue {
    pub async fn record(&self, store: &Store, result: &GameResult) -> ServerResult<()> {
        let (sender, mut stored) = oneshot::channel();
        lock(&self.waiting).push((result.clone(), sender));
        let _turn = self.turn.lock().await;
        loop {
            match stored.try_recv() {
                Ok(()) => return Ok(()),
                // The failure may be the fault of another result.
                Err(TryRecvError::Closed) => return store.record(std::slice::from_ref(result)).await,
                Err(TryRecvError::Empty) => {}
            }
            let (results, senders) = self.take_oldest();
            let outcome = store.record(&results).await;
            if outcome.is_ok() {
                senders.into_iter().for_each(|sender| _ = sender.send(()));
            } else if results.len() == 1 && results[0].instance == result.instance {
                return outcome;
            }
        }
    }

    fn take_oldest(&self) -> (Vec<GameResult>, Vec<oneshot::Sender<()>>) {
        let mut waiting = lock(&self.waiting);
        let count = waiting.len().min(MAX_RESULTS_A_TRANSACTION);
        waiting.drain(..count).unzip()
    }
}
