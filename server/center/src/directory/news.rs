//! What a scene host on another node says of its rooms.

use super::Directory;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use vivarium_base::lock;
use vivarium_base::metrics::{Recent, RoomMetrics};
use vivarium_sim::Progress;
use vivarium_sync::{Tick, UserId};

/// Each says all there is to say, so that one that is lost does no harm.
#[derive(Serialize, Deserialize)]
pub struct RoomReport {
    pub name: Arc<str>,
    pub door: u64,
    /// Rises each time the room is given to a host.
    pub term: u64,
    pub tick: Tick,
    pub players: i64,
    pub bots: i64,
    pub seated: Vec<UserId>,
    /// Whether the store has its result.
    pub is_settled: bool,
    /// With its last two seconds alone.
    pub recent: Recent,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SaveNews {
    pub room: Arc<str>,
    pub term: u64,
    pub game: String,
    pub progress: Progress,
    pub has_left: bool,
}

impl RoomReport {
    pub fn of(
        name: Arc<str>,
        (door, term): (u64, u64),
        metrics: &RoomMetrics,
        seated: Vec<UserId>,
        is_settled: bool,
    ) -> Self {
        let mut recent = lock(&metrics.recent).clone();
        recent.slowest.drain(..recent.slowest.len().saturating_sub(2));
        let (tick, players, bots) = (metrics.tick.get(), metrics.players.get(), metrics.bots.get());
        Self { name, door, term, tick, players, bots, seated, is_settled, recent }
    }
}

impl Directory {
    /// False for what a host says of a seat that a later host of its room has taken over.
    pub fn is_current(&self, save: &SaveNews) -> bool {
        save.has_left || lock(&self.0).rooms.get(&save.room).is_none_or(|room| room.term <= save.term)
    }

    pub fn take_news(&self, news: RoomReport) {
        let metrics = match lock(&self.0).rooms.get_mut(&news.name) {
            Some(room) if room.door.id == news.door && room.term <= news.term => {
                room.term = news.term;
                room.metrics.clone()
            }
            _ => return,
        };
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

#[cfg(test)]
mod tests {
    use super::*;
    use vivarium_config::Config;

    #[test]
    fn a_host_that_has_lost_a_room_is_not_believed() {
        let games = vivarium_sim::Games::new().with::<vivarium_balls::Balls>();
        let config = Config::parse("", "rooms.hall.game = 'balls'", &games).unwrap();
        let plans = vivarium_scene::RoomPlan::all(
            &config,
            &games,
            &vivarium_bots::Host::in_process(config.bots.limits()).unwrap(),
        )
        .unwrap();
        let open = vec![(plans[0].clone(), 7)];
        let directory = Directory::new(plans, open, &config.scene, vivarium_base::platform::Platform::OS, |_, _| {
            Default::default()
        });
        for (term, tick) in [(2, 200), (1, 100)] {
            let news = RoomReport::of("hall".into(), (7, term), &Default::default(), Vec::new(), false);
            directory.take_news(RoomReport { tick, ..news });
        }
        assert_eq!(directory.room("hall").unwrap().1.tick.get(), 200);
        let is_current = |(term, has_left)| {
            let progress = Progress { character: 1, values: Default::default() };
            directory.is_current(&SaveNews { room: "hall".into(), term, game: "balls".into(), progress, has_left })
        };
        assert_eq!([(1, false), (1, true), (2, false)].map(is_current), [false, true, true]);
    }
}
