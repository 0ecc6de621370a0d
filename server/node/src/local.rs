//! The scene host and the center of a server that is one process: the logs are files, and the center is at hand.

use async_trait::async_trait;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use vivarium_base::error::ServerResult;
use vivarium_bus::center::RoomRoute;
use vivarium_center::{BotLadder, Center, CenterService, Directory};
use vivarium_scene::replays::{Replays, sort_by_rating};
use vivarium_scene::{
    Committer, Effects, Journal, Launched, Marker, ReplayFolder, RoomCatalog, RoomChange, RoomDirectory,
};
use vivarium_scene::{RoomLauncher, RoomPlan, Services, Stop, TickThreads, resume_rooms};
use vivarium_store::Store;
use vivarium_sync::{Role, UserId};
use vivarium_world::{PartyRequest, Placement};

/// How long a server that stops waits for the store. What that lacks then is read from the logs at the next start.
const STOP_PATIENCE: Duration = Duration::from_secs(4);

/// The rooms that were open when the server last stopped, before any of them runs.
pub struct RecoveredRooms {
    catalog: Arc<RoomCatalog>,
    resumed: Vec<RoomPlan>,
    journal: Arc<Journal>,
    stopping: CancellationToken,
}

pub struct LocalRoles {
    replays: ReplayFolder,
    /// The instances of the rated games that were resumed. The store does not know of them yet.
    resumed_matches: HashSet<u64>,
    threads: TickThreads,
    stopping: CancellationToken,
    /// Its other end is dropped once the journal's task has ended.
    committing: oneshot::Receiver<()>,
    is_committing: std::sync::Weak<Journal>,
    _center: AbortOnDropHandle<()>,
}

impl RecoveredRooms {
    pub fn replays(&self) -> Replays {
        Replays(Arc::new(self.journal.replays()))
    }

    /// Returns once every room is built.
    pub fn start(
        self,
        services: &Services,
        ladder: Option<Arc<dyn BotLadder>>,
    ) -> anyhow::Result<(LocalRoles, Arc<CenterService>)> {
        let Self { catalog, resumed, journal, stopping } = self;
        let Services { config, platform, clock, .. } = services;
        let resumed_matches = resumed.iter().filter_map(|plan| Marker::of(plan).rated_instance()).collect();
        let seated = Vec::from_iter(resumed.iter().flat_map(|plan| &plan.resumed).flat_map(|end| end.users.clone()));
        let resumed = resumed.into_iter().map(|plan| (plan, platform.random_number())).collect();
        let (launcher, inboxes) = RoomLauncher::new(services);
        // The directory's limit on rooms bounds it.
        let (launches, launched) = mpsc::unbounded_channel();
        let directory = Directory::new(catalog.plans.clone(), resumed, &config.scene, *platform, move |plan, _| {
            let room = launcher.open(plan.clone());
            let metrics = room.metrics.clone();
            drop(launches.send(room));
            metrics
        });
        let center = CenterService::new(services, directory, ladder);
        center.presence.keep_places(seated.into_iter(), clock.now() + config.clients.grace);
        let threads = TickThreads::start(inboxes, services)?;

        let (done, committing) = oneshot::channel();
        let roles = LocalRoles {
            replays: journal.replays(),
            resumed_matches,
            threads,
            stopping: stopping.clone(),
            committing,
            is_committing: Arc::downgrade(&journal),
            _center: AbortOnDropHandle::new(tokio::spawn(center.clone().run())),
        };
        let directory = Arc::new(LocalDirectory(center.clone()));
        let effects = Effects { store: services.game_store.clone(), bus: services.bus.clone(), directory };
        let task = commit_rooms(journal, launched, effects, center.directory.clone(), Handle::current(), stopping);
        platform.0.start_task(
            "journal",
            Box::pin(async move {
                task.await;
                drop::<oneshot::Sender<()>>(done);
            }),
        )?;
        Ok((roles, center))
    }
}

/// Commits each room that is launched, until the server stops. The effects run on `runtime`.
async fn commit_rooms(
    journal: Arc<Journal>,
    mut launched: mpsc::UnboundedReceiver<Launched>,
    effects: Effects,
    directory: Arc<Directory>,
    runtime: Handle,
    stopping: CancellationToken,
) {
    let mut rooms = JoinSet::new();
    loop {
        tokio::select! {
            biased;
            Some(Launched { name, mut batches, .. }) = launched.recv() => {
                let mut committer = Committer::new(journal.log(), effects.clone(), runtime.clone());
                let directory = directory.clone();
                rooms.spawn(async move {
                    if matches!(committer.run(&mut batches).await, Ok(Stop::Closed)) {
                        directory.close(&name);
                    }
                    committer.settled().await;
                });
            }
            Some(ended) = rooms.join_next() => if ended.is_err() {
                return tracing::error!("the task that commits a room has died");
            },
            () = journal.sync_when_due() => {}
            () = stopping.cancelled() => break,
        }
    }
    drop(timeout(STOP_PATIENCE, async { while rooms.join_next().await.is_some() {} }).await);
    rooms.shutdown().await;
    journal.finish();
}

impl LocalRoles {
    pub async fn recover(services: &Services) -> anyhow::Result<RecoveredRooms> {
        let config = &services.config;
        let catalog = services.catalog.get();
        // This comes before the journal starts, as that may delete old logs.
        let resumed = resume_rooms(&catalog, services).await;
        let stopping = CancellationToken::new();
        let journal = Journal::start(config, services.bus.clone(), services.platform, stopping.clone())?;
        Ok(RecoveredRooms { catalog, resumed, journal, stopping })
    }

    pub fn sort_replays(&self, store: Store) -> impl Future<Output = ()> + use<> {
        sort_by_rating(self.replays.clone(), store, self.resumed_matches.clone())
    }

    pub fn is_healthy(&self) -> bool {
        self.threads.is_healthy() && self.is_committing.strong_count() > 0
    }

    pub async fn stop(self) {
        drop(self.threads);
        self.stopping.cancel();
        drop(self.committing.await);
    }
}

struct LocalDirectory(Arc<CenterService>);

#[async_trait]
impl RoomDirectory for LocalDirectory {
    fn report(&self, room: &Arc<str>, change: RoomChange) {
        self.0.directory.take_change(room, change);
    }

    async fn settle(&self, room: &Arc<str>) {
        self.0.directory.settle(room);
    }

    async fn route(
        &self,
        from: Arc<str>,
        to: String,
        user: UserId,
        role: Role,
        placement: Placement,
    ) -> ServerResult<(RoomRoute, Role)> {
        Center::Local(self.0.clone()).route_transfer(from, to, user, role, placement).await
    }

    fn party_requests(&self, requests: Vec<(UserId, PartyRequest)>) {
        self.0.take_party_requests(requests);
    }

    async fn may_be_running(&self, room: String, instance: u64) -> ServerResult<bool> {
        Ok(self.0.directory.may_be_running(&room, instance))
    }
}
