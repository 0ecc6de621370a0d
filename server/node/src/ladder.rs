//! Gives the center what it needs of the ladder.

use futures_util::future::BoxFuture;
use std::sync::Arc;
use std::time::Duration;
use vivarium_base::error::ServerResult;
use vivarium_center::BotLadder;
use vivarium_contest::Contests;
use vivarium_scene::BotSeat;
use vivarium_sync::UserId;

struct CenterLadder(Arc<Contests>);

pub fn for_center(contests: Option<&Arc<Contests>>) -> Option<Arc<dyn BotLadder>> {
    Some(Arc::new(CenterLadder(contests?.clone())))
}

impl BotLadder for CenterLadder {
    fn load_seat<'a>(&'a self, owner: UserId, name: &'a str, bot: u64) -> BoxFuture<'a, ServerResult<(BotSeat, u64)>> {
        Box::pin(self.0.seat((owner, name), bot))
    }

    fn play_rounds(&self, rest: Duration) -> BoxFuture<'_, ()> {
        Box::pin(self.0.clone().play_rounds(rest))
    }
}
