//! Each player's colour and bank, and what each is told.

use super::census::Census;
use super::colours::{self, NEUTRAL};
use super::rules::Rules;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use vivarium_sim::vocabulary::{Audience, Event, Manifest, Notice, PlayerId};
use vivarium_sim::{Events, Notices, Private, Progress, Seating};

pub const VALUES: [&str; 3] = [Manifest::BANK, "colour", "cells"];

/// On the seat of each player.
#[derive(Component, Serialize, Deserialize)]
pub struct Painter {
    pub colour: u8,
    /// The cells that it can paint.
    pub bank: u32,
}

/// Who holds each colour. Nobody holds the neutral one.
#[derive(Resource, Default, Serialize, Deserialize)]
pub struct Palette(pub BTreeMap<u8, PlayerId>);

/// Their cells fade before anyone is welcomed, so a newcomer inherits none with the colour.
pub fn see_off(world: &mut World) {
    let (left, mut freed) = (&world.resource::<Seating>().left, [false; 256]);
    for (&colour, holder) in &world.resource::<Palette>().0 {
        freed[usize::from(colour)] = left.contains(holder);
    }
    if freed.contains(&true) {
        world.resource_mut::<Palette>().0.retain(|&colour, _| !freed[usize::from(colour)]);
        colours::fade(world, &freed);
    }
}

pub fn welcome(
    seating: Res<Seating>,
    rules: Res<Rules>,
    mut palette: ResMut<Palette>,
    mut notices: ResMut<Notices>,
    mut events: ResMut<Events>,
    mut commands: Commands,
) {
    for &(player, seat) in &seating.joined {
        let free = (1..=u8::MAX).find(|colour| !palette.0.contains_key(colour));
        palette.0.extend(free.map(|colour| (colour, player)));
        commands.entity(seat).insert(Painter { colour: free.unwrap_or(NEUTRAL), bank: rules.bank });
        if free.is_none() {
            let text = "all 255 colours are taken, so the cells that you paint are neutral and score nothing".into();
            events.send(
                Audience::Players(vec![player]),
                Event::Game { name: "colour".into(), player: Some(player), text },
            );
        }
    }
    if !seating.joined.is_empty() || !seating.left.is_empty() {
        notices.set(Notice::Colours(palette.0.iter().map(|(&colour, &player)| (player, colour)).collect()));
    }
}

pub fn tell(census: Res<Census>, mut seats: Query<(&Painter, &mut Private, Option<&mut Progress>)>) {
    for (painter, mut private, progress) in &mut seats {
        let score = census.score(painter.colour);
        if let Some(mut progress) = progress.filter(|progress| progress.get("best_cells") < score) {
            progress.set("best_cells", score);
        }
        let values = [painter.bank.into(), painter.colour.into(), score];
        if private.values != values {
            private.values = values.into();
        }
    }
}
