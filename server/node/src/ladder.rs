//! Gives the center what it needs of the ladder.

use futures_util::future::BoxFuture;
use std::sync::Arc;
use std::time::Duration;
use vivarium_base::error::ServerResult;
use vivarium_center::BotLadder;
use vivarium_contest::Ladder;
use vivarium_scene::BotSeat;
use vivarium_sync::UserId;

struct CenterLadder(Arc<Ladder>);

/// Returns `None` if the ladder is off.
pub fn for_center(ladder: &Result<Arc<Ladder>, String>) -> Option<Arc<dyn BotLadder>> {
    Some(Arc::new(CenterLadder(ladder.clone().ok()?)))
}

impl BotLadder for CenterLadder {
    fn load_seat<'a>(&'a self, owner: UserId, name: &'a str, bot: u64) -> BoxFuture<'a, ServerResult<(BotSeat, u64)>> {
        Box::pin(self.0.seat((owner, name), bot))
    }

    fn play_rounds(&self, rest: Duration) -> BoxFuture<'_, ()> {
        Box::pin(self.0.clone().play_rounds(rest))
    }
}
