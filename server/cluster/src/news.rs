//! Tells the center how this host's rooms are, and what their characters have gained.

use crate::Registry;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};
use vivarium_base::lock;
use vivarium_base::metrics::RoomMetrics;
use vivarium_center::{Center, RoomReport, SaveNews};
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
    term: u64,
    metrics: RoomMetrics,
    seated: Vec<UserId>,
    is_settled: bool,
    is_changed: bool,
}

struct Kept {
    save: SaveNews,
    changed_at: Instant,
    is_sent: bool,
}

pub struct News {
    center: Center,
    rooms: Mutex<HashMap<Arc<str>, Room>>,
    /// By game and character.
    saves: Mutex<HashMap<(String, u64), Kept>>,
    bell: Notify,
}

impl Room {
    fn news(&self, name: &Arc<str>) -> RoomReport {
        RoomReport::of(name.clone(), (self.door, self.term), &self.metrics, self.seated.clone(), self.is_settled)
    }
}

impl News {
    pub fn new(center: Center) -> Self {
        Self { center, rooms: Mutex::default(), saves: Mutex::default(), bell: Notify::new() }
    }

    pub fn open(&self, name: Arc<str>, (door, term): (u64, u64), metrics: RoomMetrics, is_settled: bool) {
        lock(&self.rooms).insert(name, Room { door, term, metrics, seated: Vec::new(), is_settled, is_changed: true });
    }

    pub fn close(&self, name: &str) {
        lock(&self.rooms).remove(name);
    }

    /// Its successor says where the characters that were in it now stand.
    pub fn disown(&self, name: &str) {
        lock(&self.saves).retain(|_, kept| kept.save.has_left || *kept.save.room != *name);
    }

    pub fn change(&self, name: &str, seated: Option<Vec<UserId>>) {
        if let Some(room) = lock(&self.rooms).get_mut(name) {
            seated.into_iter().for_each(|seated| room.seated = seated);
            room.is_changed = true;
            self.bell.notify_one();
        }
    }

    /// Waits for the center, so that whoever sees a result is free to ask for the next game.
    pub async fn settle(&self, name: &Arc<str>) {
        let news = lock(&self.rooms).get_mut(name).map(|room| {
            room.is_settled = true;
            room.news(name)
        });
        drop(timeout(PATIENCE, self.center.take_news(Vec::from_iter(news), Vec::new())).await);
    }

    pub fn save(&self, room: &Arc<str>, term: u64, game: &str, saves: Vec<Save>) {
        for Save { mut progress, has_left } in saves {
            let (mut all, key) = (lock(&self.saves), (game.to_owned(), progress.character));
            let visits = progress.get(Progress::VISITS);
            match all
                .get_mut(&key)
                .map(|kept| (kept.save.progress.get(Progress::VISITS), &mut kept.save.progress.values))
            {
                Some((known, _)) if known > visits => continue,
                Some((known, values)) if known == visits => {
                    values.append(&mut progress.values);
                    progress.values = std::mem::take(values);
                }
                _ => {}
            }
            let save = SaveNews { room: room.clone(), term, game: game.into(), progress, has_left };
            all.insert(key, Kept { save, changed_at: Instant::now(), is_sent: false });
            self.bell.notify_one();
        }
    }

    /// False if the center has not taken it.
    pub async fn send(&self, is_full: bool) -> bool {
        let rooms = Vec::from_iter(
            lock(&self.rooms)
                .iter_mut()
                .filter_map(|(name, it)| (std::mem::take(&mut it.is_changed) || is_full).then(|| it.news(name))),
        );
        let unsent = |kept: &mut Kept| (!std::mem::replace(&mut kept.is_sent, true)).then(|| kept.save.clone());
        let saves = Vec::from_iter(lock(&self.saves).values_mut().filter_map(unsent));
        matches!(timeout(PATIENCE, self.center.take_news(rooms, saves)).await, Ok(Ok(())))
    }

    pub async fn keep_sending(self: Arc<Self>, registry: Arc<Registry>) {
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
            told = if self.send(is_full).await { leader } else { None };
            sleep(REST).await;
        }
    }
}
