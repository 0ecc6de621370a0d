//! What each game declares of its world. It is worked out once for each catalog, so it follows reloads.

use crate::Api;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use tokio::sync::Mutex;
use vivarium_api::IconSheet;
use vivarium_base::error::{ErrorKind, OrNotFound, ServerResult};
use vivarium_scene::RoomCatalog;
use vivarium_sync::Manifest;
use vivarium_world::WorldSchema;

#[derive(Clone, Default)]
pub struct World {
    pub schema: Arc<WorldSchema>,
    pub icons: Option<IconSheet>,
}

type ByGame = Arc<BTreeMap<String, World>>;

/// The worlds of the last catalog that was asked about.
#[derive(Default)]
pub struct Worlds(Arc<Mutex<(Weak<RoomCatalog>, ByGame)>>);

fn icons_of(manifest: &Manifest) -> Option<IconSheet> {
    let sheet = manifest.icons.as_ref()?;
    let (_, art) = manifest.pictures.iter().find(|(name, _)| *name == sheet.picture)?;
    Some(IconSheet { art: art.to_string(), frame_width: sheet.frame_width, frame_height: sheet.frame_height })
}

/// Rooms of one game may declare different things. Where two differ over one thing, the first by name counts.
fn add(all: &mut WorldSchema, of_room: &WorldSchema) {
    all.is_persistent |= of_room.is_persistent;
    all.market = all.market.take().or_else(|| of_room.market.clone());
    for (name, asset) in &of_room.assets {
        all.assets.entry(name.clone()).or_insert_with(|| asset.clone());
    }
    for board in &of_room.leaderboards {
        if all.leaderboard(&board.name).is_none() {
            all.leaderboards.push(board.clone());
        }
    }
}

/// It blocks, since it may load scripts and maps.
fn worlds_of(catalog: &RoomCatalog) -> anyhow::Result<ByGame> {
    let mut worlds = BTreeMap::new();
    for spec in catalog.config.rooms.values().flat_map(|room| &room.spec) {
        let schema = catalog.games.world(spec)?;
        let world = worlds.entry(spec.game.clone()).or_insert_with(|| World { schema: schema.clone(), icons: None });
        add(Arc::make_mut(&mut world.schema), &schema);
        if world.icons.is_none() && !schema.assets.is_empty() {
            world.icons = icons_of(&catalog.games.manifest(spec)?);
        }
    }
    Ok(worlds.into())
}

impl Api {
    pub(super) async fn all_worlds(&self) -> ServerResult<ByGame> {
        let mut last = self.worlds.0.clone().lock_owned().await;
        let catalog = self.catalog.get();
        if last.0.ptr_eq(&Arc::downgrade(&catalog)) {
            return Ok(last.1.clone());
        }
        // On a task of its own, the work is finished and kept even if whoever asked for it goes away.
        let made = tokio::task::spawn_blocking(move || {
            *last = (Arc::downgrade(&catalog), worlds_of(&catalog)?);
            anyhow::Ok(last.1.clone())
        });
        made.await.map_err(Into::into).flatten().map_err(|why| ErrorKind::Failed.because(why))
    }

    /// In a cluster, it may be a second behind a reload.
    pub(crate) async fn world(&self, game: &str) -> ServerResult<World> {
        self.all_worlds().await?.get(game).cloned().or_not_found("such game")
    }

    /// Like `world`, but it has any reload that has been answered. A request that changes something uses this.
    pub(crate) async fn newest_world(&self, game: &str) -> ServerResult<World> {
        if self.config.bus.is_some() {
            self.catalog.try_to_catch_up().await;
        }
        self.world(game).await
    }
}
