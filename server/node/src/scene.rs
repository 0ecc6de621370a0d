//! The scene host of a server that is one process: its logs are files, and its center is at hand.

use std::collections::HashSet;
use std::sync::Arc;
use vivarium_base::clock::Clock;
use vivarium_base::error::ServerResult;
use vivarium_base::metrics::Metrics;
use vivarium_base::random;
use vivarium_bots::Host;
use vivarium_bus::Bus;
use vivarium_center::{Directory, Presence};
use vivarium_config::Config;
use vivarium_scene::{
    Batch, Journal, Marker, Recovery, ReplayFolder, RoomCatalog, RoomInfo, RoomLauncher, Slot, TickSink, TickThreads,
    Tray,
};
use vivarium_sim::Games;
use vivarium_store::GameResult;

/// Dropping it stops the rooms and flushes their logs: the fields are in that order.
pub struct SceneHost {
    pub directory: Arc<Directory>,
    /// The instances of the rated games that were resumed. The store does not know of them yet.
    pub resumed_matches: HashSet<u64>,
    threads: TickThreads,
    journal: Journal,
}

struct LocalPen {
    journal: Slot,
    directory: Arc<Directory>,
    hub: Arc<Presence>,
}

impl TickSink for LocalPen {
    fn write(&self, book: &Arc<RoomInfo>, mut batch: Batch) {
        // Before the journal, so that both know of a seat by the time its client does.
        batch.seated.take().into_iter().for_each(|seated| self.directory.note(&book.room, seated));
        self.hub.characters.take(&book.spec.game, std::mem::take(&mut batch.saves));
        self.journal.write(book, batch);
    }

    fn close(&self, room: &str) {
        self.directory.close(room);
    }
}

impl SceneHost {
    /// Returns once every room is built or recovered. Results go in the `tray`; those that are found in logs now go to
    /// `record`.
    pub fn start(
        games: &Games,
        config: &Config,
        bots: &Host,
        bus: &Bus,
        clock: Clock,
        metrics: &Arc<Metrics>,
        hub: &Arc<Presence>,
        tray: Tray,
        record: &dyn Fn(GameResult) -> ServerResult<()>,
    ) -> anyhow::Result<Self> {
        let (repertoire, markers, replays) =
            (RoomCatalog::new(games, config, bots)?, config.marker_folder(), config.replay_folder());
        // Before the journal starts, as that may delete old logs.
        let recovery = Recovery { repertoire: &repertoire, markers: &markers, replays: &replays, record };
        let resumed = recovery.plans(config.scene.resume)?;
        let seated = resumed.iter().flat_map(|plan| &plan.resumed).flat_map(|it| it.users.iter().copied());
        hub.keep_places(seated, clock.now() + config.clients.grace);
        let (journal, (stage, inboxes)) =
            (Journal::start(config, bus.clone(), tray)?, RoomLauncher::new(config, bus, metrics));
        repertoire.plans.iter().for_each(|plan| drop(plan.metrics(metrics)));
        let resumed_matches = resumed.iter().filter_map(|plan| Marker::of(plan).rated_instance()).collect();
        let resumed = resumed.into_iter().map(|plan| (plan, random::number())).collect();
        let directory = Arc::new(Directory::new(
            repertoire.plans,
            resumed,
            &config.scene,
            vivarium_base::platform::Platform::OS,
            move |plan, _| stage.open(plan.clone()).0,
        ));
        let pen = LocalPen { journal: journal.slot(), directory: directory.clone(), hub: hub.clone() };
        let threads = TickThreads::start(inboxes, games, config, clock, Arc::new(pen))?;
        Ok(Self { directory, resumed_matches, threads, journal })
    }

    pub fn deposit(&self) -> ReplayFolder {
        self.journal.deposit.clone()
    }

    pub fn is_healthy(&self) -> bool {
        self.journal.is_healthy() && self.threads.is_healthy()
    }
}
