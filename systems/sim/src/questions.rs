//! The bot-decision step: which bots are asked for their next inputs. The answers come back as a later tick's entries,
//! so a replay needs no bot.

use crate::seating::Setting;
use crate::{Now, Players, Turn};
use bevy_ecs::prelude::*;
use vivarium_sync::PlayerId;

/// In a game without turns, each bot is asked about this often.
const QUESTIONS_A_SECOND: u32 = 10;

#[derive(Resource, Default)]
pub(crate) struct Questions(pub Vec<PlayerId>);

pub(crate) fn ask(
    now: Res<Now>,
    setting: Res<Setting>,
    players: Res<Players>,
    turns: Query<&Turn>,
    mut questions: ResMut<Questions>,
) {
    let period = u64::from(setting.manifest.tick_rate.div_ceil(QUESTIONS_A_SECOND));
    let is_due = |&(player, seat): &(PlayerId, Entity)| {
        if setting.manifest.controls.turns {
            turns.get(seat).is_ok_and(|turn| turn.0.is_some())
        } else {
            // By id, so that each tick has its share of them.
            (now.0 + u64::from(player.0)).is_multiple_of(period)
        }
    };
    questions.0.extend(players.bots().filter(is_due).map(|(player, _)| player));
}
