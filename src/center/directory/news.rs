//! What a scene host on another node says of its rooms.

use super::Directory;
use crate::lock;
use crate::metrics::{Recent, RoomMetrics};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use vivarium_sync::{Tick, UserId};

/// Each says all there is to say, so that one that is lost does no harm.
#[derive(Serialize, Deserialize)]
pub struct RoomNews {
    pub name: Arc<str>,
    pub door: u64,
    pub tick: Tick,
    pub players: i64,
    pub bots: i64,
    pub seated: Vec<UserId>,
    /// Whether the store has its result.
    pub is_settled: bool,
    /// With its last two seconds alone.
    pub recent: Recent,
}

impl RoomNews {
    pub fn of(name: Arc<str>, door: u64, metrics: &RoomMetrics, seated: Vec<UserId>, is_settled: bool) -> Self {
        let mut recent = lock(&metrics.recent).clone();
        recent.slowest.drain(..recent.slowest.len().saturating_sub(2));
        let (tick, players, bots) = (metrics.tick.get(), metrics.players.get(), metrics.bots.get());
        Self { name, door, tick, players, bots, seated, is_settled, recent }
    }
}

impl Directory {
    pub fn take_news(&self, news: RoomNews) {
        let room =
            lock(&self.0).rooms.get(&news.name).filter(|it| it.door.id == news.door).map(|it| it.metrics.clone());
        let Some(metrics) = room else { return };
        self.note(&news.name, news.seated);
        if news.is_settled {
            self.settle(&news.name);
        }
        _ = (metrics.tick.set(news.tick), metrics.players.set(news.players), metrics.bots.set(news.bots));
        let mut recent = lock(&metrics.recent);
        (recent.late_ticks, recent.changed_rules) = (news.recent.late_ticks, news.recent.changed_rules);
        news.recent.slowest.into_iter().for_each(|(second, took)| recent.note(second, took));
    }
}
