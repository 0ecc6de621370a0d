//! The ladder's games, one at a time. One that the server stops in is played no further, and counts for nothing.

use super::{Ladder, bot_name};
use crate::background::Background;
use crate::random;
use crate::refused::Answer;
use crate::store::{Contender, Report, Rival};
use std::sync::Arc;
use std::time::Duration;
use tokio::time::sleep;
use vivarium_client::service::GameKind;

/// The least rest while no bot is due, and after a failure.
const IDLE: Duration = Duration::from_millis(500);
const AFTER_FAILURE: Duration = Duration::from_secs(2);

impl Ladder {
    pub(super) async fn play_rounds(self: Arc<Self>, thread: Background, rest: Duration) {
        loop {
            let least = match self.play_next(&thread).await {
                Ok(true) => Duration::ZERO,
                Ok(false) => IDLE,
                Err(_) if self.store.is_closed() => return,
                Err(refused) => {
                    tracing::warn!("a ladder game was not played: {refused}");
                    AFTER_FAILURE
                }
            };
            sleep(rest.max(least)).await;
        }
    }

    /// False if no bot is due.
    async fn play_next(&self, thread: &Background) -> Answer<bool> {
        let Some((bot, others)) = self.store.take_turn().await? else { return Ok(false) };
        let Some(other) = others.get(random::number() as usize % others.len().max(1)) else { return Ok(false) };
        let mut rivals = [bot, other.clone()];
        rivals.rotate_left(random::number() as usize % 2);
        let stored = rivals.each_ref().map(|rival| rival.account.map(|_| rival.id));
        let sides = rivals.map(|Rival { id, account, owner, title, .. }| Contender {
            name: bot_name(owner.as_deref(), &title),
            account,
            bot: Some(id),
        });
        let (arena, names) = (self.arena.clone(), sides.each_ref().map(|side| side.name.clone()));
        let players = names.to_vec();
        let play = move || {
            let [a, b] = [0, 1].map(|side| match stored[side] {
                Some(bot) => arena.load_stored(bot),
                None => arena.house(&names[side]).map(|(_, program)| program),
            });
            arena.play([(names[0].clone(), a?), (names[1].clone(), b?)])
        };
        let (game, result) = thread.run(play).await?;
        let (instance, winner) = (game.instance, game.ending.winner.map(|side| side.index()));
        let report = [Report {
            instance,
            kind: GameKind::Ladder,
            from: self.room.clone(),
            players,
            result,
            sides: Some(sides),
            winner,
        }];
        while self.store.record(&report).await.is_err() {
            sleep(AFTER_FAILURE).await;
        }
        Ok(true)
    }
}
