//! The entries with which a server ends a failed transfer, for the rooms that have no server.

use std::collections::BTreeMap;
use vivarium_sim::{Departing, Entry, Luggage, Player, Room};
use vivarium_sync::PlayerId;

/// Gives up a departing seat, and seats its player again with the luggage and their character's `progress`. It is
/// `None` if the player has not been sent anywhere.
pub(crate) fn send_back(room: &Room, player: PlayerId, progress: BTreeMap<String, i64>) -> Option<Vec<Entry>> {
    let bytes = room.seat::<Departing>(player)?.bytes().clone();
    let Player { user, name, role, .. } = room.seat::<Player>(player)?.clone();
    let mut entries = vec![Entry::Leave { player }, Entry::Join { user, name, role }];
    if let character @ Some(_) = room.character(player) {
        entries.push(Entry::Character { user, character, progress: Some(progress) });
    }
    // These rooms are instance 0, which no other luggage is from.
    entries.push(Entry::Returned { user, luggage: Luggage { from: "here".into(), seat: (0, player), bytes } });
    Some(entries)
}
