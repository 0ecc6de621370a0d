//! Whether everything works again.

use super::players::{HALLS, Player};
use super::run::World;
use vivarium_base::lock;
use anyhow::{Context, ensure};
use std::collections::BTreeMap;
use std::time::Duration;
use vivarium_sync::{Mirror, Notice};

const LATELY: Duration = Duration::from_millis(500);

fn people_in(mirror: &Mirror) -> usize {
    mirror.notices().filter(|it| matches!(it, Notice::Name { name, .. } if name.starts_with("user"))).count()
}

/// The error says what is still wrong. The last fault ended at `calm_at`.
pub fn check(World { now, around, players, diary, jobs_done_at, .. }: &World, calm_at: Duration) -> anyhow::Result<()> {
    let (lately, frames, mut seats) = (*now - LATELY, &lock(&around.testimony).frames, BTreeMap::new());
    for player @ Player { user, .. } in players {
        let name = &user.name;
        ensure!(player.connections() == 1, "{name} has {} connections", player.connections());
        if player.is_duellist() {
            continue;
        }
        let mirror = player.mirror(lately).with_context(|| format!("{name} is sent nothing"))?;
        ensure!(mirror.is_whole() && player.is_at_rest(), "{name}'s inputs are not applied");
        let seat = (mirror.run().instance, mirror.player());
        // The order may have been forgotten: by a player who started afresh, or by a room that was not recorded.
        let is_sent = diary.departing.contains(&seat) && diary.actions[&seat].is_some();
        ensure!(!is_sent || frames.iter().any(|frame| frame.may_be_unrecorded), "{name} has not been taken on");
        seats.insert(mirror.room(), people_in(mirror));
    }
    let walkers = players.iter().filter(|player| !player.is_duellist()).count();
    ensure!(seats.values().sum::<usize>() == walkers, "{walkers} walkers have the seats {seats:?}");
    // A room sleeps once nobody has a seat in it.
    for room in frames.iter().rev().take_while(|frame| frame.at >= lately).map(|frame| &*frame.room) {
        ensure!(seats.contains_key(room) || !HALLS.contains(&room), "{room} keeps a seat for nobody");
    }
    ensure!(diary.results.values().any(|(_, at)| *at > calm_at), "no duel has ended");
    ensure!(around.broker.is_none() || jobs_done_at.last() > Some(&calm_at), "no job has been done");
    Ok(())
}
