//! A game's own fields, secrets, commands and walls, on their way between a room and its clients. The harness also has the
//! oracle check every mirror here, for each field that it has and each that it must not have.

mod commands;
mod costs;
mod paths;
mod secrets;
mod types;
mod walls;

use crate::harness::{Harness, Who, each_seed, ms, weather};
use vivarium_client::fields::json;
use vivarium_client::{Body, Conditions, Event, Input, News, Role, UNIT, Value, Vec2};
use vivarium_puppet::covert;

fn room(seed: u64, rules: &str) -> Harness {
    Harness::new(seed, &format!("rooms.den = {{ game = 'covert', rules = {{ {rules} }} }}"))
}

fn agents<const N: usize>(harness: &mut Harness) -> [Who; N] {
    std::array::from_fn(|_| harness.join("den", Conditions::default()))
}

/// Sends a command as a player would type it, and waits until every client could have heard of it.
fn type_in(harness: &mut Harness, who: Who, line: &str) {
    let input = harness.mirror(who).manifest().command_from_text(line).unwrap();
    harness.apply(who, input);
    harness.run(ms(150));
}

/// The agent of the player `of`, as `viewer` has it.
fn agent(harness: &Harness, viewer: Who, of: Who) -> Option<Body> {
    harness.seen(viewer, covert::AGENT.0).into_iter().find(|body| body.owner == Some(harness.mirror(of).player()))
}

fn last_refusal(harness: &Harness, who: Who) -> Option<&str> {
    harness.news(who).iter().rev().find_map(|news| match news {
        News::Event { event: Event::Refused { reason }, .. } => Some(reason.as_str()),
        _ => None,
    })
}
