//! Points, the result, and sending the winners on.

use crate::teams::Member;
use crate::{Rules, TEAM_NAMES, TICK_RATE};
use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

/// Winners have this long to see that they have won.
const CHEERING_TICKS: Tick = 3 * TICK_RATE as Tick;

#[derive(Resource, Default, Serialize, Deserialize)]
pub struct Tally {
    points: [i64; 2],
    won_at: Option<Tick>,
}

impl Tally {
    pub fn add(&mut self, team: usize, points: i64) {
        if self.won_at.is_none() {
            self.points[team] += points;
        }
    }
}

pub fn judge(
    now: Res<Now>,
    rules: Res<Rules>,
    mut members: Query<(&Id, &Player, &mut Member)>,
    mut tally: ResMut<Tally>,
    mut notices: ResMut<Notices>,
    mut events: ResMut<Events>,
    mut transfers: Transfers,
) {
    let ([red, blue], leader) = (tally.points, usize::from(tally.points[1] > tally.points[0]));
    match tally.won_at {
        None if red.max(blue) >= rules.goal && red != blue => {
            tally.won_at = Some(now.0);
            let mut winners = Vec::new();
            for (_, player, mut member) in members.iter_mut().sort::<&Id>().filter(|(.., it)| it.team == leader) {
                member.trophies = member.trophies.saturating_add(1);
                winners.push(player.id);
            }
            let reason = format!("{} has {} points to {}", TEAM_NAMES[leader], red.max(blue), red.min(blue));
            notices.finish(&mut events, Finish { winners, reason });
        }
        Some(at) if now.0 == at + CHEERING_TICKS && !rules.winners_go_to.is_empty() => {
            let winners = notices.result().map_or(&[][..], |finish| &finish.winners);
            for (_, player, mut member) in members.iter_mut().sort::<&Id>().filter(|it| winners.contains(&it.1.id)) {
                // A bot stays.
                if transfers.send(player.id, &rules.winners_go_to, &member.trophies).is_ok() {
                    member.trophies = 0;
                }
            }
        }
        _ => {}
    }
}

pub fn show_points(tally: Res<Tally>, members: Query<(&Player, &Member)>, mut notices: ResMut<Notices>) {
    notices.set(Notice::Status(TEAM_NAMES.map(String::from).into_iter().zip(tally.points).collect()));
    notices.set_scores(members.iter().map(|(player, member)| (player.id, member.points)));
}
