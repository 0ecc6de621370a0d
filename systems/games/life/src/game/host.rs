//! The host's controls. The room has already refused them to everyone else.

use super::census::Census;
use super::pace::Pace;
use super::start;
use crate::board;
use bevy_ecs::prelude::*;
use vivarium_sim::vocabulary::{Audience, Event, Input};
use vivarium_sim::{Events, Inputs, PlayerInput};

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Pause,
    Resume,
    Step,
    Clear,
    Randomise,
}

pub const ACTIONS: [(&str, Action); 5] = [
    ("pause", Action::Pause),
    ("resume", Action::Resume),
    ("step", Action::Step),
    ("clear", Action::Clear),
    ("randomise", Action::Randomise),
];
pub const SPEED: &str = "speed";

fn action(input: &Input) -> Option<(&'static str, Action)> {
    let Input::Act { action, .. } = input else { return None };
    ACTIONS.get(usize::from(*action)).copied()
}

/// The last of a tick's inputs that replaces the whole board: its place among them, and what it is. Nothing that was
/// done to the board before it would show, so only this one is carried out.
pub fn last_wipe(inputs: &Inputs) -> Option<(usize, Action)> {
    let actions = inputs.iter().enumerate().filter_map(|(at, it)| Some((at, action(&it.input)?.1)));
    actions.filter(|(_, action)| matches!(action, Action::Clear | Action::Randomise)).last()
}

pub fn set_pace(inputs: Res<Inputs>, mut pace: ResMut<Pace>, mut events: ResMut<Events>) {
    for PlayerInput { player, input, .. } in inputs.iter() {
        let (name, text) = if let Input::Set { value, .. } = input {
            pace.speed = *value as u32;
            (SPEED, value.to_string())
        } else if let Some((name, action)) = action(input) {
            match action {
                Action::Pause => pace.paused = true,
                Action::Resume => (pace.paused, pace.steps) = (false, 0),
                Action::Step => (pace.paused, pace.steps) = (true, pace.steps.saturating_add(1)),
                Action::Clear | Action::Randomise => {}
            }
            (name, String::new())
        } else {
            continue;
        };
        events.send(Audience::Everyone, Event::Game { name: name.into(), player: Some(*player), text });
    }
}

pub fn wipe(world: &mut World) {
    match last_wipe(world.resource()) {
        Some((_, Action::Randomise)) => start::soup(world),
        Some(_) => board::fill(world, &[]),
        None => return,
    }
    Census::outdate(world);
}
