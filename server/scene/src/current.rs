//! Holds a node's current catalog, and makes the next one when the store has a new version of a scripted game.

use crate::{InPlay, RoomCatalog};
use anyhow::Context;
use bytes::Bytes;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::{Notify, watch};
use tokio::time::timeout;
use vivarium_base::lock;
use vivarium_map::Art;
use vivarium_script::Package;
use vivarium_store::{KEPT_RELEASES, NewRelease, Release, Store};
use vivarium_sync::ArtId;

/// A node of a cluster asks the store this often, in case no room here is told of a new version.
const POLL: Duration = Duration::from_secs(1);
/// Those who can do with the catalog as it is wait this long for the store.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct CurrentCatalog(Arc<Shared>);

struct Shared {
    catalog: watch::Sender<Arc<RoomCatalog>>,
    store: Store,
    /// It is locked while the store is read. It holds each game's last release that this node could not use.
    unusable: tokio::sync::Mutex<BTreeMap<String, u64>>,
    /// The art of each game's last versions, newest first. Rooms that are behind still need it.
    art: Mutex<BTreeMap<String, VecDeque<(String, Art)>>>,
    has_news: Notify,
}

impl CurrentCatalog {
    pub fn new(first: RoomCatalog, store: Store) -> Self {
        Self(Arc::new(Shared {
            catalog: watch::Sender::new(first.into()),
            store,
            unusable: Default::default(),
            art: Mutex::default(),
            has_news: Notify::new(),
        }))
    }

    pub fn get(&self) -> Arc<RoomCatalog> {
        self.0.catalog.borrow().clone()
    }

    pub fn watch(&self) -> watch::Receiver<Arc<RoomCatalog>> {
        self.0.catalog.subscribe()
    }

    pub fn art(&self, id: ArtId) -> Option<Bytes> {
        let of_releases = || lock(&self.0.art).values().flatten().find_map(|(_, art)| art.get(id));
        self.get().config.art.get(id).or_else(of_releases)
    }

    /// Tells the store which versions the server was started with, and takes those that are then in play.
    pub async fn start(&self) -> anyhow::Result<()> {
        let first = self.get();
        for (game, InPlay { release, package }) in &first.scripted {
            let folder = first.config.folders.iter().find(|folder| folder.package.name() == game);
            let started_with = || NewRelease {
                game,
                version: &release.version,
                package: package.as_ref().map(Package::to_bytes).unwrap_or_default(),
                may_drop: folder.is_some_and(|folder| folder.may_drop),
            };
            self.0.store.start_with(started_with(), folder.is_some_and(|folder| folder.is_forced)).await?;
            let releases = self.0.store.releases(game).await?;
            for old in releases.iter().skip(1).rev() {
                // One that this program cannot read any more is in no room.
                if let Ok(InPlay { package: Some(package), .. }) = self.fetch(game, old).await {
                    self.keep_art(&package);
                }
            }
            let in_play = releases.first().context("the store has lost a version")?;
            let version = &in_play.version;
            self.take(game, in_play).await.with_context(|| {
                format!("cannot use version {version} of {game}, which an admin released; change the game's folder to start with that")
            })?;
            if *version != release.version {
                tracing::info!(game, "version {version} stays in play: an admin released it after {}", release.version);
            }
        }
        Ok(())
    }

    /// Reads a release's package.
    pub async fn fetch(&self, game: &str, release: &Release) -> anyhow::Result<InPlay> {
        let release = release.clone();
        if let Some(same) = self.get().scripted.get(game).filter(|now| now.release.version == release.version) {
            return Ok(InPlay { release, package: same.package.clone() });
        }
        let bytes = self.0.store.package(game, &release.version).await?;
        let read = move || (!bytes.is_empty()).then(|| Package::from_bytes(&bytes)).transpose();
        Ok(InPlay { release, package: tokio::task::spawn_blocking(read).await?? })
    }

    async fn take(&self, game: &str, release: &Release) -> anyhow::Result<()> {
        let in_play = self.fetch(game, release).await?;
        if let Some(package) = &in_play.package {
            self.keep_art(package);
        }
        let catalog = self.get();
        let game = game.to_owned();
        let next = tokio::task::spawn_blocking(move || catalog.with_version(&game, in_play)).await??;
        self.0.catalog.send_replace(next.into());
        Ok(())
    }

    fn keep_art(&self, package: &Package) {
        let mut art = lock(&self.0.art);
        let kept = art.entry(package.name().into()).or_default();
        kept.retain(|(version, _)| version != package.version());
        kept.push_front((package.version().into(), package.art().clone()));
        kept.truncate(KEPT_RELEASES);
    }

    /// Takes each version in play that this node lacks.
    pub async fn catch_up(&self) -> anyhow::Result<()> {
        let mut unusable = self.0.unusable.lock().await;
        for (game, now) in &self.get().scripted {
            let Some(newest) = self.0.store.releases(game).await?.into_iter().next() else { continue };
            if newest.number == now.release.number || unusable.get(game) == Some(&newest.number) {
                continue;
            }
            match self.take(game, &newest).await {
                // The store may answer the next time.
                Err(error) if error.is::<vivarium_base::error::Refusal>() => return Err(error),
                Err(error) => {
                    tracing::error!(game, "this node cannot use version {}: {error:#}", newest.version);
                    unusable.insert(game.clone(), newest.number);
                }
                Ok(()) => {}
            }
        }
        Ok(())
    }

    /// Like [`catch_up`](Self::catch_up), for a caller that goes on even if the store is away.
    pub async fn try_to_catch_up(&self) {
        if !self.get().scripted.is_empty() {
            drop(timeout(PATIENCE, self.catch_up()).await);
        }
    }

    /// Has [`follow`](Self::follow) ask the store now.
    pub fn hurry(&self) {
        self.0.has_news.notify_one();
    }

    /// Keeps catching up, on a node of a cluster.
    pub async fn follow(self) {
        loop {
            drop(timeout(POLL, self.0.has_news.notified()).await);
            if let Err(error) = self.catch_up().await {
                tracing::debug!("cannot look for new versions of the games: {error:#}");
            }
        }
    }
}
