//! Which rooms give their rules to the server's ladders.

use crate::{Config, RoomConfig};
use anyhow::bail;
use std::collections::BTreeMap;
use vivarium_sim::Games;

/// The room that has a ladder unless `ladder.room` names another.
const USUAL_ROOM: &str = "duel";

impl Config {
    /// The room that `ladder.room` names.
    pub fn named_ladder_room(&self) -> &str {
        self.ladder.room.as_deref().unwrap_or(USUAL_ROOM)
    }

    /// The room of each ladder. The first is the one that is meant when no game is named. It blocks.
    pub fn ladder_rooms(&self, games: &Games) -> anyhow::Result<Vec<&str>> {
        let rooms = || self.rooms.iter().filter_map(|(name, room)| Some((name.as_str(), room, room.spec.as_ref()?)));
        let mut of_game = BTreeMap::new();
        for (name, _, spec) in rooms().filter(|(_, room, _)| room.ladder == Some(true)) {
            if let Some(other) = of_game.insert(&spec.game, name) {
                bail!("the rooms {other} and {name} both have `ladder = true`, and a game has one ladder");
            }
        }
        for (name, room, spec) in rooms().filter(|(name, ..)| *name == self.named_ladder_room()) {
            if room.ladder.is_none() {
                of_game.entry(&spec.game).or_insert(name);
            }
        }
        let is_served = |room: &RoomConfig| self.folders.iter().any(|folder| room.is_of(folder.package.name()));
        let has_a_say = |game: &str| rooms().any(|(_, room, spec)| spec.game == game && room.ladder.is_some());
        for (name, _, spec) in rooms().filter(|(_, room, _)| is_served(room) && !room.transfer_only) {
            if !of_game.contains_key(&spec.game) && !has_a_say(&spec.game) && games.contest(spec)?.is_declared {
                of_game.insert(&spec.game, name);
            }
        }
        let mut names = Vec::from_iter(of_game.into_values());
        let is_chosen = |name: &str| self.ladder.room.as_deref() == Some(name);
        names.sort_by_key(|name| (!is_chosen(name), !is_served(&self.rooms[*name]), *name != USUAL_ROOM, *name));
        Ok(names)
    }
}
