//! Schedules the ladder's games, one at a time for each worker. A game during which the server stops is not counted.

use crate::{Job, Ladder, bot_name};
use bytes::Bytes;
use std::sync::Arc;
use std::time::Duration;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use vivarium_base::error::ServerResult;
use vivarium_base::random;
use vivarium_store::{Competitor, LadderBot};

/// The shortest rest while no bot is due.
const IDLE: Duration = Duration::from_millis(500);
const AFTER_FAILURE: Duration = Duration::from_secs(2);

impl Ladder {
    pub async fn play_rounds(self: Arc<Self>, rest: Duration) {
        let mut rounds = JoinSet::new();
        while !self.store.is_closed() {
            if rounds.len() >= self.workers.count() {
                if let Ok(None) = timeout(IDLE, rounds.join_next()).await {
                    sleep(IDLE).await;
                }
                continue;
            }
            let ladder = self.clone();
            let job = self.next_round().await;
            rounds.spawn(async move {
                let played = async {
                    let Some(job) = job? else { return Ok(IDLE) };
                    ladder.workers.run(job, Bytes::new()).await.map(|_| Duration::ZERO)
                };
                let min_rest = played.await.unwrap_or_else(|refusal| {
                    if !ladder.store.is_closed() {
                        tracing::warn!("a ladder game was not played: {refusal}");
                    }
                    AFTER_FAILURE
                });
                sleep(rest.max(min_rest)).await;
            });
        }
    }

    /// Returns `None` if no bot is due.
    async fn next_round(&self) -> ServerResult<Option<Job>> {
        let Some((bot, others)) = self.store.take_turn().await? else { return Ok(None) };
        let Some(other) = others.get(random::number() as usize % others.len().max(1)) else { return Ok(None) };
        let mut bots = [bot, other.clone()];
        bots.rotate_left(random::number() as usize % 2);
        let versions = bots.each_ref().map(|bot| bot.version);
        let sides = bots.map(|LadderBot { id, account, owner, title, .. }| Competitor {
            name: bot_name(owner.as_deref(), &title),
            account,
            bot: Some(id),
        });
        Ok(Some(Job::Round { sides, versions, seed: random::number() }))
    }
}
