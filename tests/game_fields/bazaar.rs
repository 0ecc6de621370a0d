//! A small game with one of everything: fields, secrets, commands, a panel and walls.

use serde::{Deserialize, Serialize};
use std::time::{SystemTime, UNIX_EPOCH};
use vivarium::prelude::*;

pub struct Bazaar;

pub const TRADER: Kind = Kind(0);
pub const TRAP: Kind = Kind(1);

#[derive(Resource, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    /// Makes a purchase depend on the time, which is the flaw that `check` must find.
    reads_clock: bool,
}

#[derive(Component, Serialize, Deserialize)]
struct Health {
    now: u8,
    most: u8,
}

/// Where a trader last threw to.
#[derive(Component, Serialize, Deserialize)]
struct Target(Vec2);

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    Apple,
    Sword,
}

#[derive(Component, Default, Serialize, Deserialize)]
struct Bag(Vec<Item>);

#[derive(Component, Serialize, Deserialize)]
struct Gold(u32);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Motto(String);

#[derive(Resource, Serialize, Deserialize)]
struct Throws(u32);

#[derive(Serialize, Deserialize)]
pub struct Throw(pub Vec2);

#[derive(Deserialize)]
struct Poke(Id);

#[derive(Deserialize)]
struct Shop;

#[derive(Serialize, Deserialize)]
pub struct Buy {
    pub item: Item,
    pub amount: u8,
}

#[derive(Deserialize)]
struct Leave;

/// The game always refuses it.
#[derive(Deserialize)]
struct Unlock;

impl Game for Bazaar {
    type Rules = Rules;
    const NAME: &'static str = "bazaar";
    const DEFAULT_ROOMS: &'static str = "[rooms.bazaar]\ngame = \"bazaar\"";

    fn manifest(_: &Rules) -> Manifest {
        let is_edge = |column: i32, row: i32| column % 9 == 0 || row % 4 == 0;
        let walls = Walls::new(Vec2::splat(4 * UNIT), 10, 5, is_edge).unwrap();
        let mut manifest = Manifest::new(Self::NAME, walls.size(), 30);
        manifest.kinds.push(KindStyle::new("trader", Shape::Disc, [200, 200, 0]));
        manifest.kinds.push(KindStyle::new("trap", Shape::Square, [200, 0, 0]).with_glyph('^'));
        manifest.walls = Some(walls);
        manifest
    }

    fn declare(_: &Rules, schema: &mut Schema) {
        schema.body_field::<Health>("health", SeenBy::All);
        schema.body_field::<Target>("target", SeenBy::Team);
        schema.seat_field::<Gold>("gold", SeenBy::Owner);
        schema.seat_field::<Bag>("bag", SeenBy::Owner);
        schema.seat_field::<Motto>("motto", SeenBy::All);
        schema.room_field("throws", Throws(0));
        schema.panels();
        schema.command::<Throw>("throw");
        schema.command::<Poke>("poke");
        schema.command::<Motto>("motto");
        schema.command::<Shop>("shop");
        schema.panel_command::<Buy>("buy").range("amount", 1..=9);
        schema.panel_command::<Leave>("leave");
        schema.command::<Unlock>("unlock");
    }

    fn build(rules: Rules, _: u32, app: &mut App) {
        app.insert_resource(rules).add_systems(FixedTick, (come_and_go, quarrel, trade).chain().in_set(Step::Inputs));
    }
}

/// Odd players are team 1, and even ones team 0. Each has a trader, and a trap that only its team sees.
fn come_and_go(seating: Res<Seating>, owned: Query<(Entity, &Owner)>, mut spawner: Spawner, mut commands: Commands) {
    for &(player, seat) in &seating.joined {
        let team = Team((player.0 % 2) as u16);
        commands.entity(seat).insert((team, Gold(10), Bag::default()));
        let x = (6 + 4 * (player.0 % 8) as i32) * UNIT;
        let state = (Health { now: 5, most: 5 }, Data([0xab].into()));
        spawner.spawn((TRADER, Owner(player), Position(Vec2::new(x, 6 * UNIT)), Size(UNIT), state));
        let trap = (TRAP, Owner(player), Position(Vec2::new(x, 14 * UNIT)), Size(UNIT));
        spawner.spawn((trap, Hidden::except_from([team])));
    }
    for (entity, _) in owned.iter().filter(|(_, owner)| seating.left.contains(&owner.0)) {
        commands.entity(entity).despawn();
    }
}

fn quarrel(
    inputs: Res<Inputs>,
    bodies: Res<Bodies>,
    mut traders: Query<(Entity, &Owner, &mut Health)>,
    mut throws: ResMut<Throws>,
    mut events: ResMut<Events>,
    mut commands: Commands,
) {
    for (input, throw) in inputs.commands::<Throw>() {
        throws.0 += 1;
        for (trader, ..) in traders.iter().filter(|(_, owner, _)| owner.0 == input.player) {
            commands.entity(trader).insert(Target(throw.0));
        }
    }
    for (input, poke) in inputs.commands::<Poke>() {
        match bodies.entity(poke.0).and_then(|body| traders.get_mut(body).ok()) {
            Some((_, _, mut health)) => health.now = health.now.saturating_sub(1),
            None => events.refuse(input.player, "that is no trader"),
        }
    }
    for (input, motto) in inputs.commands::<Motto>() {
        commands.entity(input.entity).insert(motto.clone());
    }
    for (input, _) in inputs.commands::<Unlock>() {
        events.refuse(input.player, "you have no key");
    }
}

fn price(item: Item) -> u32 {
    match item {
        Item::Apple => 1,
        Item::Sword => 50,
    }
}

fn shop(gold: &Gold) -> Showing {
    let row = |label, item, command| {
        let button = Button::new("Buy", command).enabled_if(gold.0 >= price(item));
        Row::new(label).with_number(price(item)).with_button(button)
    };
    let panel = Panel::new("Shop", "Welcome!\nNo \u{1b}[31mhaggling.")
        .with_row(row("Apple", Item::Apple, "buy apple 1"))
        .with_row(row("Sword", Item::Sword, "buy sword 1"));
    Showing(panel.with_button(Button::new("Leave", "leave")))
}

fn trade(
    rules: Res<Rules>,
    inputs: Res<Inputs>,
    mut seats: Query<(&mut Gold, &mut Bag, Has<Showing>)>,
    mut events: ResMut<Events>,
    mut commands: Commands,
) {
    for input in inputs.iter() {
        let Ok((mut gold, mut bag, is_shopping)) = seats.get_mut(input.entity) else { continue };
        if let Some(buy) = input.command::<Buy>() {
            let Some(left) = gold.0.checked_sub(price(buy.item) * u32::from(buy.amount)).filter(|_| is_shopping) else {
                events.refuse(input.player, "you cannot buy that");
                continue;
            };
            gold.0 = left;
            bag.0.extend((0..buy.amount).map(|_| buy.item));
            if rules.reads_clock {
                gold.0 += SystemTime::now().duration_since(UNIX_EPOCH).unwrap().subsec_nanos();
            }
        }
        if input.command::<Shop>().is_some() || input.command::<Buy>().is_some() {
            commands.entity(input.entity).insert(shop(&gold));
        } else if input.command::<Leave>().is_some() {
            commands.entity(input.entity).remove::<Showing>();
        }
    }
}
