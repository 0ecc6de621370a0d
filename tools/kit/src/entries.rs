//! The entries with which a server seats a character or ends a failed transfer, for the rooms that have no server.

use std::collections::BTreeMap;
use vivarium_sim::{Departing, Entry, Luggage, MemoryStore, Player, Room};
use vivarium_sync::{PlayerId, UserId};

/// Gives up a departing seat, and seats its player again with the luggage and their character's `progress`. It is
/// `None` if the player has not been sent anywhere.
pub(crate) fn send_back(
    room: &Room,
    player: PlayerId,
    progress: BTreeMap<String, i64>,
    store: &mut MemoryStore,
) -> Option<Vec<Entry>> {
    let bytes = room.seat::<Departing>(player)?.bytes().clone();
    let Player { user, name, role, .. } = room.seat::<Player>(player)?.clone();
    let mut entries = vec![Entry::Leave { player }, Entry::Join { user, name: name.clone(), role }];
    if let Some(character) = room.character(player) {
        entries.extend(bring_character(room, store, user, character, &name, progress));
    }
    // These rooms are instance 0, which no other luggage is from.
    entries.push(Entry::Returned { user, luggage: Luggage { from: "here".into(), seat: (0, player), bytes } });
    let carried = room.carried(player).cloned();
    entries.extend(carried.map(|carried| Entry::Belongings { user, character: None, belongings: carried.into() }));
    Some(entries)
}

/// The entries that follow the join of a character. The store must have saved the room's last tick.
pub(crate) fn bring_character(
    room: &Room,
    store: &mut MemoryStore,
    user: UserId,
    character: u64,
    name: &str,
    progress: BTreeMap<String, i64>,
) -> Vec<Entry> {
    let mut entries = vec![Entry::Character { user, character: Some(character), progress: Some(progress) }];
    entries.extend(room.persistent().map(|_| store.check_out(user, character, name)));
    entries
}
