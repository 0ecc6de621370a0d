//! Puts a new version of a scripted game in play: first a trial, then the store, and then the rooms.
//!
//! The store decides what is in play. Each node follows it, and each room follows its node, so a reload that the store
//! has goes through even if the center dies.

use crate::CenterService;
use crate::trial::Trial;
use anyhow::{Context, anyhow};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout};
use vivarium_api::{GameVersion, Reloaded, RoomBehind, ScriptedGame};
use vivarium_base::error::{ErrorKind, Refusal, ServerResult};
use vivarium_bus::Topic;
use vivarium_bus::message::{self, RoomRequest, RoomRequests};
use vivarium_scene::{InPlay, RoomCatalog};
use vivarium_script::Package;
use vivarium_store::{AuditRecord, NewRelease, Release};

/// The center looks this often whether the rooms have a version, and tells again those that have not.
const POLL: Duration = Duration::from_millis(20);
const PATIENCE: Duration = Duration::from_secs(5);
/// A room that its game no longer has is told this often to close.
const CLOSE_INTERVAL: Duration = Duration::from_millis(200);
const MAX_ROOMS_NAMED: usize = 20;

/// Where the version of a reload comes from.
#[derive(Serialize, Deserialize)]
pub enum VersionSource {
    /// A package's bytes, in hexadecimal.
    Package(String),
    /// The folder that the center was started with.
    Folder,
    /// The version before the one in play.
    Back,
}

impl VersionSource {
    pub fn package(bytes: &[u8]) -> Self {
        Self::Package(hex::encode(bytes))
    }
}

/// How far a game's open rooms are with a release.
#[derive(Default)]
struct Uptake {
    taken: u64,
    behind: Vec<RoomBehind>,
    /// The rooms that have not tried it yet.
    awaited: Vec<Arc<str>>,
}

fn refusal(error: anyhow::Error) -> Refusal {
    error.downcast().unwrap_or_else(|error| ErrorKind::Invalid.because(format!("{error:#}")))
}

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> anyhow::Result<T> + Send + 'static) -> ServerResult<T> {
    spawn_blocking(work).await.map_err(|error| ErrorKind::Failed.because(error))?.map_err(refusal)
}

fn in_play<'a>(catalog: &'a RoomCatalog, game: &str) -> ServerResult<&'a InPlay> {
    catalog.scripted.get(game).ok_or_else(|| {
        let known = Vec::from_iter(catalog.scripted.keys().map(String::as_str)).join(", ");
        let advice = if known.is_empty() { "start it with --game DIR".into() } else { format!("it has {known}") };
        ErrorKind::NotFound.because(format!("the server has no scripted game of that name: {advice}"))
    })
}

fn read_package(catalog: &RoomCatalog, game: &str, hex: Option<String>) -> anyhow::Result<InPlay> {
    let package = match hex {
        Some(hex) => Package::from_bytes(&hex::decode(hex)?)?,
        None => {
            let folder = catalog.config.folders.iter().find(|folder| folder.package.name() == game);
            let path = folder.and_then(|folder| folder.path.as_ref());
            Package::read(path.context("the server was not started with a folder of this game: name one")?)?
        }
    };
    let mut package = package.named(game)?;
    if let Some(older) = &in_play(catalog, game)?.package {
        package = package.with_rooms_of(older);
    }
    Ok(InPlay { release: Release { version: package.version().into(), ..Release::default() }, package: Some(package) })
}

impl CenterService {
    pub(super) async fn scripted_games(&self) -> ServerResult<Vec<ScriptedGame>> {
        let mut games = Vec::new();
        for (name, InPlay { release, .. }) in &self.catalog.get().scripted {
            let releases = self.store.releases(name).await?.into_iter();
            let uptake = self.uptake(name, release.number);
            games.push(ScriptedGame {
                name: name.clone(),
                version: release.version.clone(),
                history: releases.map(|Release { version, at, .. }| GameVersion { version, at }).collect(),
                rooms: uptake.taken,
                behind: uptake.behind,
                errors: self.directory.script_errors(name),
            });
        }
        Ok(games)
    }

    pub(super) async fn reload(&self, game: &str, source: VersionSource, may_drop: bool) -> ServerResult<Reloaded> {
        let _alone = self.changing_rules.lock().await;
        self.catalog.catch_up().await.map_err(refusal)?;
        let now = self.catalog.get();
        let previous = in_play(&now, game)?.release.clone();
        let is_back = matches!(source, VersionSource::Back);
        let next = self.find_version(&now, game, source).await?;
        let version = next.release.version.clone();
        let is_same = !is_back && version == previous.version;
        let mut uptake = if is_same { self.spread(game).await? } else { Uptake::default() };
        // The version in play is released again only for the sake of rooms that have refused it.
        if !is_same || !uptake.behind.is_empty() {
            self.try_version(now, game, next.clone(), may_drop).await?;
            let dropping = if may_drop { ", with --drop" } else { "" };
            let detail = format!("{game}: from {} to {version}{dropping}", previous.version);
            if is_back {
                let audit = AuditRecord { by: None, action: "go back", detail };
                self.store.take_back(game, previous.number, may_drop, audit).await?;
            } else {
                let package = next.package.as_ref().map(Package::to_bytes).unwrap_or_default();
                let release = NewRelease { game, version: &version, package, may_drop };
                self.store.release(release, AuditRecord { by: None, action: "reload", detail }).await?;
            }
            uptake = self.spread(game).await?;
        }
        Ok(Reloaded {
            game: game.into(),
            version,
            previous: previous.version,
            rooms: uptake.taken,
            behind: uptake.behind,
        })
    }

    async fn find_version(&self, now: &Arc<RoomCatalog>, game: &str, source: VersionSource) -> ServerResult<InPlay> {
        let hex = match source {
            VersionSource::Package(hex) => Some(hex),
            VersionSource::Folder => None,
            VersionSource::Back => {
                let releases = self.store.releases(game).await?;
                let none = || ErrorKind::Conflict.because(format!("{game} has no earlier version to go back to"));
                return self.catalog.fetch(game, releases.get(1).ok_or_else(none)?).await.map_err(refusal);
            }
        };
        let catalog = now.clone();
        let game = game.to_owned();
        off_thread(move || read_package(&catalog, &game, hex)).await
    }

    async fn try_version(&self, now: Arc<RoomCatalog>, game: &str, next: InPlay, may_drop: bool) -> ServerResult<()> {
        let game = game.to_owned();
        let directory = self.directory.clone();
        let bus = self.bus.clone();
        off_thread(move || {
            let next = now.with_version(&game, next)?;
            Trial { game: &game, now: &now, next: &next, may_drop, directory: &directory, bus: &bus }.run()
        })
        .await
    }

    /// Waits until each open room has tried the release that the store has in play.
    async fn spread(&self, game: &str) -> ServerResult<Uptake> {
        let unread = |error| anyhow!("the version is stored, but cannot be read back: {error:#}; reload again");
        self.catalog.catch_up().await.map_err(|error| ErrorKind::Unavailable.because(unread(error)))?;
        let catalog = self.catalog.get();
        let number = in_play(&catalog, game)?.release.number;
        self.directory.follow(&catalog);
        let began = Instant::now();
        loop {
            let uptake = self.uptake(game, number);
            if uptake.awaited.is_empty() || began.elapsed() > PATIENCE {
                return Ok(uptake);
            }
            uptake.awaited.iter().for_each(|room| self.post(room, RoomRequest::NewVersion));
            sleep(POLL).await;
        }
    }

    fn uptake(&self, game: &str, release: u64) -> Uptake {
        let mut uptake = Uptake::default();
        for room in self.directory.rooms_of(game) {
            let refusal = match room.status.filter(|status| status.release >= release) {
                Some(status) => status.refusal,
                None => {
                    uptake.awaited.push(room.route.name.clone());
                    Some("it has not answered yet".into())
                }
            };
            uptake.taken += u64::from(refusal.is_none());
            uptake.behind.extend(refusal.map(|reason| RoomBehind { room: room.route.name.to_string(), reason }));
        }
        uptake.behind.truncate(MAX_ROOMS_NAMED);
        uptake
    }

    fn post(&self, room: &Arc<str>, request: RoomRequest) {
        self.bus.publish(Topic::Posts, room, message::seal(&RoomRequests { run: None, asks: vec![request] }));
    }

    /// Keeps the directory in step with the catalog, which another node's start can change too.
    pub(super) async fn follow_catalog(&self) {
        let mut catalogs = self.catalog.watch();
        loop {
            let removed = self.directory.follow(&catalogs.borrow_and_update());
            removed.iter().for_each(|route| self.post(&route.name, RoomRequest::Close));
            if removed.is_empty() {
                drop(catalogs.changed().await);
            } else {
                drop(timeout(CLOSE_INTERVAL, catalogs.changed()).await);
            }
        }
    }
}
