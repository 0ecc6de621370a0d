//! What a room of a game in Luau holds that its manifest does not show, for tools that compare two rooms.

use crate::game::Rules;
use crate::game::state::{Points, Record, TheRoom};
use vivarium_sim::{Id, Kind, Player, Room};
use vivarium_sync::{PlayerId, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    Room,
    Player(PlayerId),
    Body(Id),
}

/// Each field that nobody is sent, and each player's `score`, in order of holder. A room of another game has none.
pub fn unsent_values(room: &Room) -> Vec<(Holder, String, Value)> {
    let Some(rules) = room.world().get_resource::<Rules>() else { return Vec::new() };
    let blueprint = &rules.script.0.blueprint;
    let mut all = Vec::new();
    for entity in room.world().iter_entities() {
        let Some((&id, Record(values))) = entity.get::<Id>().zip(entity.get()) else { continue };
        let kind = entity.get::<Kind>().and_then(|kind| blueprint.kinds.get(usize::from(kind.0)));
        let (holder, slots) = match (kind, entity.get::<Player>()) {
            (Some(kind), _) => (Holder::Body(id), &kind.slots),
            (_, Some(player)) => (Holder::Player(player.id), &blueprint.player_slots),
            _ if entity.contains::<TheRoom>() => (Holder::Room, &blueprint.room_slots),
            _ => continue,
        };
        let unsent = slots
            .iter()
            .zip(values)
            .filter(|(slot, _)| slot.seen_by.is_none() && slot.name != crate::declare::STATE_SINCE);
        all.extend(unsent.filter_map(|(slot, bytes)| {
            Some((holder, slot.name.clone(), slot.type_.in_units(&slot.type_.decode(bytes).ok()?)))
        }));
        all.extend(entity.get::<Points>().map(|points| (holder, "score".into(), points.0.into())));
    }
    all.sort_by_key(|(holder, ..)| *holder);
    all
}
