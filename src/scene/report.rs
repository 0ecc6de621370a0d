//! What is stored of a game that has ended.

use super::Origin;
use crate::store::Report;
use vivarium_client::service::GameKind;
use vivarium_sim::Room;
use vivarium_sync::words::event_text;
use vivarium_sync::{Event, PlayerId, Role};

const MAX_PLAYERS_NAMED: usize = 10;

/// `None` if the room has no result, or is private.
pub fn of(room: &Room, family: &str, origin: Option<&Origin>, instance: u64) -> Option<Report> {
    let finish = room.result().filter(|_| origin.is_none_or(|origin| origin.listed))?;
    let stakes = origin.and_then(Origin::stakes);
    // A side that has left is no longer on the roster.
    let players: Vec<(PlayerId, String)> = match stakes {
        Some(stakes) => (1..).map(PlayerId).zip(stakes.sides.iter().map(|side| side.name.clone())).collect(),
        None => room.roster().filter(|it| it.role != Role::Spectator).map(|it| (it.id, it.name.clone())).collect(),
    };
    let name_of = |id| players.iter().find(|(other, _)| *other == id).map(|(_, name)| name.clone());
    Some(Report {
        instance,
        kind: stakes.map_or(GameKind::Room, |stakes| stakes.kind),
        from: family.into(),
        result: event_text(&Event::Result(finish.clone()), &name_of),
        sides: stakes.map(|stakes| stakes.sides.clone()),
        winner: players.iter().position(|(id, _)| finish.winners == [*id]),
        players: players.into_iter().take(MAX_PLAYERS_NAMED).map(|(_, name)| name).collect(),
    })
}
