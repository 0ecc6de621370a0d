//! What is stored of a game that has ended.

use crate::Origin;
use crate::lineup::Lineup;
use vivarium_api::GameKind;
use vivarium_sim::Room;
use vivarium_store::GameResult;
use vivarium_sync::words::event_text;
use vivarium_sync::{Event, PlayerId};

const MAX_PLAYERS_NAMED: usize = 10;

/// The room must be at the tick that had its result. Returns `None` if it has none, or is private, or if strangers met in it and did not play.
pub fn of(room: &Room, lineup: &Lineup, family: &str, origin: Option<&Origin>, instance: u64) -> Option<GameResult> {
    let finish = room.result().filter(|_| origin.is_none_or(|origin| origin.listed))?;
    let pairing = origin.and_then(Origin::pairing);
    // A side that never came is in no line-up.
    let mut players: Vec<(PlayerId, String)> = match pairing {
        Some(pairing) => (1..).map(PlayerId).zip(pairing.competitors.iter().map(|side| side.name.clone())).collect(),
        None if lineup.was_not_played(room.manifest().controls.turns) => return None,
        None => lineup.players(),
    };
    let name_of = |id| players.iter().find(|(other, _)| *other == id).map(|(_, name)| name.clone());
    let result = event_text(&Event::Result(finish.clone()), &name_of);
    players.truncate(MAX_PLAYERS_NAMED);
    players.sort();
    Some(GameResult {
        instance,
        kind: pairing.map_or(GameKind::Room, |pairing| pairing.kind),
        from: family.into(),
        result,
        game: room.manifest().game.clone(),
        sides: pairing.map(|pairing| pairing.placings(room)).unwrap_or_default(),
        players: players.into_iter().map(|(_, name)| name).collect(),
    })
}
