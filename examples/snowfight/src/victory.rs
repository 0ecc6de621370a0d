//! Points, the result, and sending the winners on.

use crate::teams::Points;
use crate::{Rules, SECOND, TEAM_NAMES};
use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

/// Winners have this long to see that they have won.
const CHEERING_TICKS: Tick = 3 * SECOND;

/// The teams' points are a field of the room, so everyone is sent them.
#[derive(Resource, Default, Serialize, Deserialize)]
pub struct Tally {
    red: u32,
    blue: u32,
}

impl Tally {
    pub fn add(&mut self, team: Team, points: u32) {
        match team {
            Team(0) => self.red += points,
            _ => self.blue += points,
        }
    }
}

#[derive(Resource, Default, Serialize, Deserialize)]
pub struct WonAt(Option<Tick>);

/// The games that a player has won. They go along to the next room.
#[derive(Component, Serialize, Deserialize)]
pub struct Trophies(pub u32);

pub fn judge(
    now: Res<Now>,
    rules: Res<Rules>,
    tally: Res<Tally>,
    mut won_at: ResMut<WonAt>,
    mut seats: Query<(&Id, &Player, &Team, &mut Trophies)>,
    mut notices: ResMut<Notices>,
    mut events: ResMut<Events>,
) {
    let Tally { red, blue } = *tally;
    if won_at.0.is_some() || red.max(blue) < rules.goal || red == blue {
        return;
    }
    won_at.0 = Some(now.0);
    let leader = Team(u16::from(blue > red));
    let mut winners = Vec::new();
    for (_, player, _, mut trophies) in seats.iter_mut().sort::<&Id>().filter(|(_, _, team, _)| **team == leader) {
        trophies.0 = trophies.0.saturating_add(1);
        winners.push(player.id);
    }
    let reason = format!("{} has {} points to {}", TEAM_NAMES[usize::from(leader.0)], red.max(blue), red.min(blue));
    notices.finish(&mut events, Finish { winners, reason });
}

pub fn send_winners(
    now: Res<Now>,
    rules: Res<Rules>,
    won_at: Res<WonAt>,
    notices: Res<Notices>,
    mut seats: Query<(&Id, &Player, &mut Trophies)>,
    mut transfers: Transfers,
) {
    let is_time = won_at.0.is_some_and(|tick| now.0 == tick + CHEERING_TICKS) && !rules.winners_go_to.is_empty();
    let Some(result) = notices.result().filter(|_| is_time) else { return };
    for (_, player, mut trophies) in seats.iter_mut().sort::<&Id>() {
        // `send` refuses a bot, which stays.
        if result.winners.contains(&player.id) && transfers.send(player.id, &rules.winners_go_to, &trophies.0).is_ok() {
            trophies.0 = 0;
        }
    }
}

pub fn show_points(seats: Query<(&Player, &Points)>, mut notices: ResMut<Notices>) {
    notices.set_scores(seats.iter().map(|(player, points)| (player.id, points.0.into())));
}
