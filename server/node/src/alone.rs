//! Every role in one process, with logs in files.

use crate::scene::SceneHost;
use crate::{GateSockets, Made, NodeContext, Running};
use std::sync::Arc;
use tokio::runtime::Runtime;
use vivarium_center::{Center, CenterService, Clerk, LocalCenterLink, Presence};
use vivarium_contest::{Ladder, LocalWorkers, Rules};
use vivarium_gate::{GateThread, Transports};
use vivarium_http::Tickets;
use vivarium_scene::Tray;
use vivarium_scene::replays::{Replays, sort_by_rating};

/// Dropping it tells the clients, stops the rooms, flushes their logs and writes what the store still lacks: the fields
/// are in that order.
struct Alone {
    gate: GateThread,
    scene: SceneHost,
    clerk: Clerk,
}

impl Running for Alone {
    fn is_healthy(&self) -> bool {
        self.gate.is_healthy() && self.scene.is_healthy() && self.clerk.is_healthy()
    }
}

pub(super) fn start(with: &NodeContext, runtime: &Runtime, frontage: GateSockets<Transports>) -> anyhow::Result<Made> {
    let &NodeContext { games, config, bots, store, metrics, clock, .. } = with;
    let (bus, hub, (tray, results)) =
        (vivarium_bus::in_process(&metrics.bus), Arc::new(Presence::new(clock.now(), config)), Tray::new());
    let record = |report| runtime.block_on(store.record(&[report]));
    let scene = SceneHost::start(games, config, bots, &bus, clock, metrics, &hub, tray, &record)?;
    let (directory, replays) = (scene.directory.clone(), Replays(Arc::new(scene.deposit())));
    let ladder = match Rules::of(config, games) {
        Ok(rules) => {
            let crew = LocalWorkers::start(
                config,
                games,
                rules.clone(),
                bots,
                store,
                replays.clone(),
                metrics.cluster.clone(),
            )?;
            Ok(runtime.block_on(Ladder::open(rules, store, crew, Some(bots)))?)
        }
        Err(why) => Err(format!("{why:#}")),
    };
    if let Some(ladder) = ladder.as_ref().ok().filter(|_| config.ladder.plays) {
        runtime.spawn(ladder.clone().play_rounds(config.ladder.rest));
    }
    runtime.spawn(sort_by_rating(scene.deposit(), store.clone(), scene.resumed_matches.clone()));
    let ladder_room = ladder.is_ok().then(|| config.ladder.room.clone());
    runtime.spawn(replays.clone().keep_deleting_logs(store.clone(), ladder_room));
    let tickets = Tickets::Here(frontage.entrance.clone());
    let gate = frontage.start_gate(with, LocalCenterLink::new(directory.clone(), hub.clone()), &bus)?;
    let every = config.login.save_interval;
    let clerk = Clerk::start(runtime.handle(), results, store.clone(), directory.clone(), hub.clone(), clock, every);
    let office =
        Arc::new(CenterService::new(config, games, directory, hub, store.clone(), ladder.clone().ok(), bus, clock));
    runtime.spawn(office.clone().keep_matching());
    let running = Box::new(Alone { gate, scene, clerk });
    Ok(Made {
        running,
        center: Center::Here(office),
        tickets,
        replays,
        ladder,
        readiness: super::Readiness::watch(store, None),
        open: Box::new(|| {}),
    })
}
