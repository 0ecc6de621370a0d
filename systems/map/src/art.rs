//! The files that clients draw with, each under the hash of its contents.

use crate::files::{compiled_map, is_map_file};
use bytes::Bytes;
use std::collections::BTreeMap;
use std::fmt;
use vivarium_sim::Games;
use vivarium_sync::ArtId;

/// PNG pictures, and the [`Scenery`](vivarium_sync::Scenery) of maps. A map's own file is never among them, as its
/// objects may be secret.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Art(BTreeMap<ArtId, Bytes>);

impl Art {
    /// The art of all that is in the games' `FILES`. A map that cannot be read has none: the game that uses it says why.
    pub fn of_games(games: &Games) -> Self {
        let mut art = Self::default();
        for (_, files) in games.files() {
            for (name, bytes) in files {
                if vivarium_sync::is_picture(bytes) {
                    art.add(Bytes::from_static(bytes));
                } else if is_map_file(name)
                    && let Ok(map) = compiled_map(files, name)
                {
                    art.extend(&map.art);
                }
            }
        }
        art
    }

    pub fn get(&self, id: ArtId) -> Option<Bytes> {
        self.0.get(&id).cloned()
    }

    pub fn add(&mut self, file: Bytes) -> ArtId {
        let id = ArtId::of(&file);
        self.0.insert(id, file);
        id
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.iter());
    }

    pub fn iter(&self) -> impl Iterator<Item = (ArtId, Bytes)> {
        self.0.iter().map(|(id, file)| (*id, file.clone()))
    }
}

impl fmt::Debug for Art {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.keys().map(ArtId::to_string)).finish()
    }
}
