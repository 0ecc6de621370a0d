//! The shop is a panel, which a player is shown while standing by a shopkeeper.

use crate::running::Warmth;
use crate::snowballs::Pouch;
use crate::traps::Traps;
use crate::{Rules, SHOPKEEPER};
use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

const REACH: i32 = 6 * UNIT;
const COIN_ICON: u16 = 3;

#[derive(Component, Serialize, Deserialize)]
pub struct Coins(pub u32);

/// The text that is written by a shopkeeper.
#[derive(Component, Serialize, Deserialize)]
pub struct Sign(String);

/// The panel's buttons send this command, as in `buy cocoa`. Each ware's number is its frame in `icons.png`.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Buy {
    Cocoa,
    Snowballs,
    Trap,
}

impl Buy {
    fn price(self) -> u32 {
        match self {
            Self::Snowballs => 1,
            Self::Cocoa => 2,
            Self::Trap => 3,
        }
    }
}

pub fn open(rules: Res<Rules>, mut spawner: Spawner) {
    for shop in rules.map.objects_of("shop") {
        let sign = Sign(shop.properties.text("sign").unwrap_or_default().into());
        spawner.spawn((SHOPKEEPER, Position(shop.position), Size(6 * PIXEL), sign));
    }
}

fn panel(coins: &Coins) -> Panel {
    let row = |ware: Buy, label: &str, command: &str| {
        let button = Button::new("Buy", command).enabled_if(coins.0 >= ware.price());
        Row::new(label).with_icon(ware as u16).with_number(ware.price()).with_button(button)
    };
    Panel::new("Pip's stall", "Cold out, isn't it? Each hit earns you a coin.\nWalk on when you are done.")
        .with_row(row(Buy::Snowballs, "A full pouch of snowballs", "buy snowballs"))
        .with_row(row(Buy::Cocoa, "Cocoa, to warm you up", "buy cocoa"))
        .with_row(row(Buy::Trap, "A trap that rivals cannot see", "buy trap"))
        .with_row(Row::new("Your coins").with_icon(COIN_ICON).with_number(coins.0))
}

pub fn show(
    rules: Res<Rules>,
    players: Res<Players>,
    runners: Query<(&Owner, &Position, &Warmth)>,
    seats: Query<(Entity, &Coins, Option<&Showing>)>,
    mut commands: Commands,
) {
    for (owner, position, warmth) in &runners {
        let Some(Ok((seat, coins, showing))) = players.entity(owner.0).map(|seat| seats.get(seat)) else { continue };
        let is_near = rules.map.objects_of("shop").any(|shop| shop.position.is_within(REACH, position.0));
        let wanted = (is_near && *warmth != Warmth::FROZEN).then(|| Showing(panel(coins)));
        if wanted.as_ref() != showing {
            match wanted {
                Some(wanted) => commands.entity(seat).insert(wanted),
                None => commands.entity(seat).remove::<Showing>(),
            };
        }
    }
}

/// A player can type a command whose button is not shown, so this checks all that the panel does.
pub fn buy(
    inputs: Res<Inputs>,
    bodies: Res<Bodies>,
    mut seats: Query<(&mut Coins, &mut Traps, Has<Showing>)>,
    mut runners: Query<(&mut Warmth, &mut Pouch)>,
    mut events: ResMut<Events>,
) {
    for (input, &ware) in inputs.commands::<Buy>() {
        let Ok((mut coins, mut traps, is_at_a_shop)) = seats.get_mut(input.entity) else { continue };
        let Some(body) = bodies.of(input.player) else { continue };
        let Ok((mut warmth, mut pouch)) = runners.get_mut(body) else { continue };
        if !is_at_a_shop || *warmth == Warmth::FROZEN {
            events.refuse(input.player, "you must be at a shop, and not frozen");
        } else if coins.0 < ware.price() {
            events.refuse(input.player, "you have too few coins");
        } else {
            coins.0 -= ware.price();
            match ware {
                Buy::Cocoa => *warmth = Warmth::FULL,
                Buy::Snowballs => *pouch = Pouch::FULL,
                Buy::Trap => traps.0 += 1,
            }
        }
    }
}
