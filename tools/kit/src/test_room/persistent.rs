//! A test's characters, goods and parties. The room has a small store of its own, which answers in the next tick.

use super::TestRoom;
use crate::entries::bring_character;
use bevy_ecs::prelude::*;
use vivarium_sim::{Entry, Persistent, Place, Player};
use vivarium_sync::{PlayerId, Role};
use vivarium_world::{Member, Placement, Scope, StoredRecord};

impl TestRoom {
    /// Seats the character of this name, which takes one tick. One that has left comes back with its progress, its records, its bag and
    /// its mail. The error is the reason for which the game has turned it away.
    #[track_caller]
    pub fn join_as_character(&mut self, name: &str) -> Result<PlayerId, String> {
        let character = self.character_named(name);
        assert!(self.room.progress().all(|progress| progress.character != character), "{name} has a seat already");
        let progress = self.saved.get(&character).cloned().unwrap_or_default();
        self.apply(name, Role::Player, |this, user| {
            bring_character(&this.room, &mut this.store, user, character, name, progress)
        })
    }

    fn character_named(&mut self, name: &str) -> u64 {
        self.store.character_named(name).unwrap_or_else(|| {
            let character = self.next_number();
            self.store.name_character(character, name);
            character
        })
    }

    /// Gives a character that has no seat a record, as an older version of the game may have saved it.
    pub fn store_record(&mut self, character: &str, record: &str, stored: StoredRecord) {
        self.save();
        let character = self.character_named(character);
        for scope in [Scope::Character, Scope::Account] {
            self.store.set_record(character, &(scope, record.into()), stored.clone());
        }
    }

    /// What lasts, to read bags, trades and mail, or to set a scene.
    #[track_caller]
    pub fn persistent(&mut self) -> Mut<'_, Persistent> {
        let Some(persistent) = self.room.world_mut().get_resource_mut() else {
            panic!("the game declares nothing that lasts")
        };
        persistent
    }

    /// Gives the account of a player's character so many shop tokens, which takes one tick.
    #[track_caller]
    pub fn credit(&mut self, player: PlayerId, tokens: i64) {
        let Some(character) = self.room.character(player) else { panic!("player {player} has no character") };
        self.store.credit(character, tokens);
        self.run(1);
    }

    /// Puts these players in a party, which the first leads. It takes one tick. One player alone is in none.
    #[track_caller]
    pub fn group(&mut self, players: &[PlayerId]) {
        let member = |player: &PlayerId| {
            let Some(Player { user, name, .. }) = self.room.seat(*player) else {
                panic!("player {player} has no seat")
            };
            Member { user: *user, name: name.clone(), room: Some(String::new()) }
        };
        let members = Vec::from_iter(players.iter().map(member));
        let id = self.next_number();
        self.entries.extend(vivarium_sim::MemoryStore::group(id, members));
        self.run(1);
    }

    /// Tells the room that it is this line of the room `name`, which takes one tick.
    #[track_caller]
    pub fn set_place(&mut self, name: &str, line: u32) {
        let room = if line == 1 { name.into() } else { format!("{name}.{line}") };
        self.entries.push(Entry::Place(Place { room, family: name.into(), line }));
        self.run(1);
    }

    /// Where among the rooms of its name a departing player has been sent.
    pub fn placement(&self, player: PlayerId) -> Placement {
        self.room.placement(player)
    }
}
