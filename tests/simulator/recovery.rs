//! Whether everything works again. Each error says what is still wrong.

use super::players::{Kind, seat_of};
use super::roles::{HALLS, is_puppets};
use super::run::World;
use anyhow::{Context, ensure};
use serde_json::json;
use std::collections::BTreeMap;
use std::time::Duration;
use vivarium_base::lock;
use vivarium_puppet::world::COMPANY;

const LATELY: Duration = Duration::from_millis(500);

/// The last fault ended at `calm_at`.
pub fn everyone_plays(world: &World, calm_at: Duration) -> anyhow::Result<()> {
    let World { now, environment, players, observed, jobs_done_at, .. } = world;
    let lately = *now - LATELY;
    let record = lock(&environment.record);
    let frames = &record.frames;
    let mut seats = BTreeMap::new();
    for player in players {
        let name = player.user.seat_name();
        ensure!(player.connections() == 1, "{name} has {} connections", player.connections());
        if player.kind == Kind::Duellist {
            continue;
        }
        let mirror = player.mirror(lately).with_context(|| format!("{name} is sent nothing"))?;
        ensure!(mirror.is_whole() && player.is_at_rest(), "{name}'s inputs are not applied");
        let seat = seat_of(mirror);
        // The order may have been forgotten: by a player who started afresh, or by a room that was not recorded.
        let is_sent = observed.departing.contains(&seat) && observed.actions[&seat].is_some();
        ensure!(!is_sent || frames.iter().any(|frame| frame.may_be_unrecorded), "{name} has not been taken on");
        let shown = mirror.seat_fields(mirror.player()).remove(COMPANY).unwrap_or(json!([]));
        let stored = record.parties.company_of(player.user.id);
        ensure!(shown == json!(stored), "{name}'s room knows of the party {shown}, and the store has {stored:?}");
        seats.insert(mirror.room(), record.people_in(seat.0));
    }
    let people = players.iter().filter(|player| player.kind != Kind::Duellist).count();
    ensure!(seats.values().sum::<usize>() == people, "{people} people have the seats {seats:?}");
    // A hall sleeps once nobody has a seat in it. A vault or a second line runs on until it is closed.
    for frame in frames.iter().rev().take_while(|frame| frame.at >= lately).filter(|frame| is_puppets(&frame.room)) {
        let room = &*frame.room;
        let awaits_closing = !HALLS.contains(&room) && record.people_in(frame.shown.instance) == 0;
        ensure!(seats.contains_key(room) || awaits_closing, "{room} keeps a seat for nobody");
    }
    ensure!(observed.results.values().flatten().any(|(_, at)| *at > calm_at), "no duel has ended");
    ensure!(environment.broker.is_none() || jobs_done_at.last() > Some(&calm_at), "no job has been done");
    Ok(())
}

/// Once each trader has had a seat as both characters, no gold may be left in luggage.
pub fn all_gold_is_home(world: &World) -> anyhow::Result<()> {
    for trader in world.players.iter().filter(|player| player.kind == Kind::Trader) {
        ensure!(trader.mirror(world.now - LATELY).is_some(), "{} gets no seat", trader.user.seat_name());
    }
    ensure!(world.environment.database.check_gold()? == 0, "a character's luggage has not arrived");
    Ok(())
}
