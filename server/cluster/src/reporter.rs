//! A scene host's way to the center, to which it reports how its rooms are.

use crate::Registry;
use async_trait::async_trait;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};
use vivarium_api::ScriptError;
use vivarium_base::error::ServerResult;
use vivarium_base::lock;
use vivarium_base::metrics::RoomMetrics;
use vivarium_bus::center::RoomRoute;
use vivarium_center::{Center, RoomReport};
use vivarium_scene::{RoomChange, RoomDirectory, ScriptStatus};
use vivarium_sim::Progress;
use vivarium_sync::{Role, UserId};
use vivarium_world::{PartyRequest, Placement};

/// What has changed goes at once, with this rest after it. Every room is reported each second.
const REST: Duration = Duration::from_millis(20);
const FULL_INTERVAL: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(5);
/// While the center is away, requests beyond these are dropped.
const MAX_PARTY_REQUESTS: usize = 4096;

#[derive(Default)]
struct Room {
    route_id: u64,
    term: u64,
    metrics: RoomMetrics,
    instance: Option<u64>,
    seated: Vec<UserId>,
    progress: Vec<Progress>,
    script: Option<ScriptStatus>,
    script_errors: Vec<ScriptError>,
    is_settled: bool,
    is_over: bool,
    is_changed: bool,
    is_progress_sent: bool,
}

pub struct Reporter {
    center: Center,
    rooms: Mutex<BTreeMap<Arc<str>, Room>>,
    party_requests: Mutex<Vec<(UserId, PartyRequest)>>,
    changed: Notify,
}

impl Room {
    fn report(&mut self, name: &Arc<str>) -> RoomReport {
        self.is_changed = false;
        let report = RoomReport::of(
            name.clone(),
            (self.route_id, self.term),
            &self.metrics,
            self.seated.clone(),
            self.is_settled,
        );
        let progress = (!std::mem::replace(&mut self.is_progress_sent, true)).then(|| self.progress.clone());
        let script_errors = std::mem::take(&mut self.script_errors);
        RoomReport {
            instance: self.instance,
            progress,
            script: self.script.clone(),
            script_errors,
            is_over: self.is_over,
            ..report
        }
    }
}

impl Reporter {
    pub fn new(center: Center) -> Self {
        Self { center, rooms: Mutex::default(), party_requests: Mutex::default(), changed: Notify::new() }
    }

    pub fn open(&self, name: Arc<str>, route_id: u64, term: u64, metrics: RoomMetrics, is_settled: bool) {
        lock(&self.rooms)
            .insert(name, Room { route_id, term, metrics, is_settled, is_changed: true, ..Room::default() });
    }

    pub fn close(&self, name: &str) {
        lock(&self.rooms).remove(name);
    }

    /// They are sent only once, since a repeat could undo what a player has done meanwhile.
    async fn send_party_requests(&self) {
        let requests = std::mem::take(&mut *lock(&self.party_requests));
        if !requests.is_empty() {
            drop(timeout(PATIENCE, self.center.party_requests(requests)).await);
        }
    }

    pub async fn keep_sending(self: Arc<Self>, registry: Arc<Registry>) {
        // The center that has had every report so far.
        let mut told = None;
        let mut full_at = Instant::now();
        loop {
            drop(timeout(FULL_INTERVAL / 4, self.changed.notified()).await);
            let leader = registry.leader();
            let is_full = leader != told || full_at.elapsed() >= FULL_INTERVAL;
            if is_full {
                full_at = Instant::now();
                let players: i64 =
                    lock(&self.rooms).values().map(|room| room.metrics.players.get() + room.metrics.bots.get()).sum();
                registry.change(|me| me.players = players as u64);
            }
            let mut reports = Vec::new();
            for (name, room) in lock(&self.rooms).iter_mut().filter(|(_, room)| is_full || room.is_changed) {
                room.is_progress_sent &= leader == told;
                reports.push(room.report(name));
            }
            let is_taken = matches!(timeout(PATIENCE, self.center.take_reports(reports)).await, Ok(Ok(())));
            told = leader.filter(|_| is_taken);
            if is_taken {
                self.send_party_requests().await;
            }
            sleep(REST).await;
        }
    }
}

#[async_trait]
impl RoomDirectory for Reporter {
    fn report(&self, name: &Arc<str>, change: RoomChange) {
        let RoomChange { instance, seated, progress, script, script_errors, is_over } = change;
        let mut rooms = lock(&self.rooms);
        let Some(room) = rooms.get_mut(name) else { return };
        room.instance = Some(instance);
        room.is_over |= is_over;
        room.script = script.or(room.script.take());
        room.script_errors.extend(script_errors);
        if let Some(seated) = seated {
            room.seated = seated;
        }
        if let Some(progress) = progress {
            room.progress = progress;
            room.is_progress_sent = false;
        }
        room.is_changed = true;
        self.changed.notify_one();
    }

    /// It waits for the center, so that whoever sees a result is free to ask for the next game.
    async fn settle(&self, name: &Arc<str>) {
        let report = lock(&self.rooms).get_mut(name).map(|room| {
            room.is_settled = true;
            room.report(name)
        });
        drop(timeout(PATIENCE, self.center.take_reports(Vec::from_iter(report))).await);
    }

    async fn route(
        &self,
        from: Arc<str>,
        to: String,
        user: UserId,
        role: Role,
        placement: Placement,
    ) -> ServerResult<(RoomRoute, Role)> {
        self.center.route_transfer(from, to, user, role, placement).await
    }

    fn party_requests(&self, requests: Vec<(UserId, PartyRequest)>) {
        let mut waiting = lock(&self.party_requests);
        waiting.extend(requests);
        waiting.truncate(MAX_PARTY_REQUESTS);
        self.changed.notify_one();
    }

    async fn may_be_running(&self, room: String, instance: u64) -> ServerResult<bool> {
        self.center.may_be_running(room, instance).await
    }
}
