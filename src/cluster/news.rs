//! Tells the center how this host's rooms are, and what their characters have gained.

use super::Registry;
use crate::center::{Center, RoomNews};
use crate::lock;
use crate::metrics::RoomMetrics;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use vivarium_sim::{Progress, Save};
use vivarium_sync::UserId;

/// What has changed goes at once, with this rest after it. Everything goes each second.
const REST: Duration = Duration::from_millis(20);
const FULL_INTERVAL: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(5);
/// Progress is kept this long after its last change, in case the center dies before it has written that.
const MEMORY: Duration = Duration::from_secs(600);

struct Room {
    door: u64,
    metrics: RoomMetrics,
    seated: Vec<UserId>,
    is_settled: bool,
    is_changed: bool,
}

struct Kept {
    progress: Progress,
    has_left: bool,
    changed_at: Instant,
    is_sent: bool,
}

#[derive(Default)]
pub struct News {
    rooms: Mutex<HashMap<Arc<str>, Room>>,
    /// By game and character.
    saves: Mutex<HashMap<(String, u64), Kept>>,
    bell: Notify,
}

impl News {
    pub fn open(&self, name: Arc<str>, door: u64, metrics: RoomMetrics, is_settled: bool) {
        lock(&self.rooms).insert(name, Room { door, metrics, seated: Vec::new(), is_settled, is_changed: true });
    }

    pub fn close(&self, name: &str) {
        lock(&self.rooms).remove(name);
    }

    pub fn change(&self, name: &str, seated: Option<Vec<UserId>>, is_settled: bool) {
        if let Some(room) = lock(&self.rooms).get_mut(name) {
            seated.into_iter().for_each(|seated| room.seated = seated);
            (room.is_settled, room.is_changed) = (room.is_settled || is_settled, true);
            self.bell.notify_one();
        }
    }

    pub fn save(&self, game: &str, saves: Vec<Save>) {
        for Save { mut progress, has_left } in saves {
            let (mut all, key) = (lock(&self.saves), (game.to_owned(), progress.character));
            let visits = progress.get(Progress::VISITS);
            match all.get_mut(&key).map(|kept| (kept.progress.get(Progress::VISITS), &mut kept.progress.values)) {
                Some((known, _)) if known > visits => continue,
                Some((known, values)) if known == visits => {
                    values.append(&mut progress.values);
                    progress.values = std::mem::take(values);
                }
                _ => {}
            }
            all.insert(key, Kept { progress, has_left, changed_at: Instant::now(), is_sent: false });
            self.bell.notify_one();
        }
    }

    /// False if the center has not taken it.
    pub async fn send(&self, center: &Center, is_full: bool) -> bool {
        let rooms = Vec::from_iter(lock(&self.rooms).iter_mut().filter_map(|(name, it)| {
            let news = || RoomNews::of(name.clone(), it.door, &it.metrics, it.seated.clone(), it.is_settled);
            (std::mem::take(&mut it.is_changed) || is_full).then(news)
        }));
        let saves = Vec::from_iter(lock(&self.saves).iter_mut().filter_map(|((game, _), it)| {
            (!std::mem::replace(&mut it.is_sent, true)).then(|| (game.clone(), it.progress.clone(), it.has_left))
        }));
        matches!(timeout(PATIENCE, center.take_news(rooms, saves)).await, Ok(Ok(())))
    }

    pub async fn keep_sending(self: Arc<Self>, center: Center, registry: Arc<Registry>) {
        let (mut told, mut full_at) = (None, Instant::now());
        loop {
            drop(timeout(FULL_INTERVAL / 4, self.bell.notified()).await);
            let leader = registry.leader();
            if leader != told {
                lock(&self.saves).values_mut().for_each(|kept| kept.is_sent = false);
            }
            let is_full = leader != told || full_at.elapsed() >= FULL_INTERVAL;
            if is_full {
                full_at = Instant::now();
                lock(&self.saves).retain(|_, kept| !kept.is_sent || kept.changed_at.elapsed() < MEMORY);
                let players =
                    lock(&self.rooms).values().map(|it| it.metrics.players.get() + it.metrics.bots.get()).sum::<i64>();
                registry.change(|me| me.players = players as u64);
            }
            told = if self.send(&center, is_full).await { leader } else { None };
            sleep(REST).await;
        }
    }
}
