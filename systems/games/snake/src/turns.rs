//! Collects the moves of a step, and says when it is played.

use crate::rules::Settings;
use crate::seats::NO_SNAKE;
use crate::state::{Driver, Loss, Phase, Status};
use bevy_ecs::prelude::*;
use vivarium_sim::vocabulary::Input;
use vivarium_sim::{Events, Inputs, Now, Seating};

pub(crate) fn take_moves(
    inputs: Res<Inputs>,
    phase: Res<Phase>,
    mut snakes: Query<(&Driver, &mut Status)>,
    mut events: ResMut<Events>,
) {
    for sent in inputs.iter() {
        let Some((_, mut status)) = snakes.iter_mut().find(|(driver, _)| driver.player == sent.player) else {
            events.refuse(sent.player, NO_SNAKE);
            continue;
        };
        match judge(&sent.input, *phase, &status) {
            Ok(direction) => *status = Status::Moved(direction),
            Err(reason) => events.refuse(sent.player, &reason),
        }
    }
}

fn judge(input: &Input, phase: Phase, status: &Status) -> Result<u8, String> {
    let &Input::Act { action, step: named } = input else { return Err("this game takes only moves".into()) };
    let step = match phase {
        Phase::Choosing { step, .. } => step,
        Phase::Waiting => return Err("the duel has not begun: it waits for a second player".into()),
        Phase::Playing { .. } | Phase::Over => return Err("the duel is over".into()),
    };
    match named {
        None => Err(format!("a move must name its step, which is now {step}")),
        Some(named) if named != step => Err(format!("that move is for step {named}, and this is step {step}")),
        Some(_) if *status != Status::Thinking => Err(format!("you have had your turn in step {step}")),
        // The room has refused any action that the manifest lacks.
        Some(_) => Ok(action as u8),
    }
}

pub(crate) fn take_faults(seating: Res<Seating>, mut snakes: Query<(&Driver, &mut Status)>) {
    for (player, cause) in &seating.failed {
        for (driver, mut status) in &mut snakes {
            if driver.player == *player && !matches!(*status, Status::Lost(_)) {
                *status = Status::Lost(Loss::Fault(cause.clone()));
            }
        }
    }
}

/// A side that has failed waits for the other's answer, so that it does not matter which fails first. Leaving does
/// not wait: everyone sees it, and whoever stays should not have to move in order to win.
pub(crate) fn close_step(
    settings: Res<Settings>,
    now: Res<Now>,
    mut phase: ResMut<Phase>,
    mut snakes: Query<(&Driver, &mut Status)>,
) {
    let Phase::Choosing { step, opened } = *phase else { return };
    let waited = now.0 - opened;
    for (driver, mut status) in &mut snakes {
        if driver.has_clock && waited >= settings.move_ticks && *status == Status::Thinking {
            *status = Status::Lost(Loss::Late);
        }
    }
    let anyone = |wanted: Status| snakes.iter().any(|(_, status)| *status == wanted);
    if anyone(Status::Lost(Loss::Left)) || (waited >= settings.step_ticks && !anyone(Status::Thinking)) {
        *phase = Phase::Playing { step };
    }
}
