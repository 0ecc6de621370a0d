//! A game in which bodies do what a test says, or, with `chaos`, anything at all.

pub mod covert;
pub mod world;

use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use vivarium_sim::vocabulary::{Audience, Event, Input, Manifest, Notice, NoticeKey, PlayerId, Rect, UNIT, Vec2};
use vivarium_sim::*;
use vivarium_sync::codec;

pub struct Puppet;

#[derive(Resource, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    tick_rate: u32,
    first_tick: u64,
    /// How many random changes each tick makes.
    chaos: u32,
    /// This tick panics, whatever its inputs.
    doomed_tick: u64,
    /// If true, players get less view than the manifest promises.
    blinkered: bool,
    rewind: u32,
    /// The most gold that one trade moves. It can change while a room runs.
    largest_trade: Option<i64>,
    /// If true, players have bags, records and parties, and can make [deals](world::Deal).
    persistent: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            tick_rate: 30,
            first_tick: 0,
            chaos: 0,
            doomed_tick: 0,
            blinkered: false,
            rewind: 0,
            largest_trade: None,
            persistent: false,
        }
    }
}

/// The world's side and a view's, in units. A camera starts in the middle.
pub const WORLD: i32 = 640;
pub const VIEW: i32 = 128;

pub fn at(x: i32, y: i32) -> Vec2 {
    Vec2::new(x * UNIT, y * UNIT)
}

/// Bodies are named by their kind, which tests choose.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Order {
    Spawn(u8, Vec2),
    Scatter {
        kind: u8,
        count: u32,
        area: Rect,
    },
    Place(u8, Vec2),
    Push(u8, Vec2),
    /// From now on it changes its mind every tick.
    Fidget(u8),
    Fill {
        kind: u8,
        bytes: u32,
    },
    Destroy(u8),
    Announce(String),
    Panic,
    /// Sends whoever orders it to this room, with a number and some ballast.
    SendOn(String, i64, usize),
    /// Has the room remember where these were.
    Trail(u8),
    /// Adds to the seat's values the tick that was seen, and the `x` that each such body had then.
    Recall(u8),
    /// Offers this much of the character's gold to whoever accepts, even after the offerer's connection is lost.
    Offer(i64),
    /// Takes the first offer that another seat has made.
    Accept,
    /// Like `SendOn`, but the luggage has up to this much of the character's gold in place of ballast.
    Carry(String, i64, i64),
    /// Removes this name from the character's progress, adds its value to the gold, and counts that in [`CASHED`].
    Cash(String),
    Deal(world::Deal),
}

/// Names in a character's progress.
pub const GOLD: &str = "gold";
pub const CASHED: &str = "cashed";
const OFFER: &str = "offer";

/// A number, and either ballast or the eight bytes of an amount of gold.
pub type Bag = (i64, Vec<u8>);
/// All of a party have the same luggage. It has this in place of a number, and the seats' values leave it out.
const NO_NUMBER: i64 = i64::MIN;

pub fn gold_in((_, contents): &Bag) -> i64 {
    contents[..].try_into().map_or(0, i64::from_le_bytes)
}

pub fn orders(orders: &[Order]) -> Input {
    Input::Game(codec::encode(orders))
}

fn orders_in(input: &Input) -> Vec<Order> {
    let Input::Game(bytes) = input else { return Vec::new() };
    codec::decode::<_, { codec::SMALL }>(bytes).unwrap_or_default()
}

#[derive(Component, Serialize, Deserialize)]
struct Fidgets(Vec2);

impl Game for Puppet {
    type Rules = Rules;
    const NAME: &'static str = "puppet";
    const DEFAULT_ROOMS: &'static str = "[rooms.stage]\ngame = \"puppet\"";
    const LIVE_RULES: &'static [&'static str] = &["largest_trade"];

    fn manifest(rules: &Rules) -> Manifest {
        let mut manifest = Manifest::new(Self::NAME, at(WORLD, WORLD), rules.tick_rate);
        manifest.view = VIEW * UNIT;
        manifest.follow = false;
        manifest.controls.steer = true;
        manifest.controls.actions = ["0", "1", "2", "3", "4", "5", "6"].map(String::from).into();
        manifest.rewind = rules.rewind;
        manifest
    }

    fn declare(rules: &Rules, schema: &mut Schema) {
        if rules.persistent {
            world::declare(schema);
        }
    }

    fn build(rules: Rules, _: u32, app: &mut App) {
        if rules.persistent {
            let deals = (world::take_news, world::make_deals).chain().after(note_inputs);
            app.add_systems(FixedTick, deals.in_set(Step::Inputs));
        }
        app.insert_resource(rules)
            .state::<Fidgets>("fidgets")
            .add_systems(Start, |rules: Res<Rules>, mut now: ResMut<Now>| now.0 = rules.first_tick)
            .add_systems(FixedTick, (obey, move_gold, note_inputs).chain().in_set(Step::Inputs))
            .add_systems(FixedTick, fidget.in_set(Step::Movement))
            .add_systems(FixedTick, chaos.in_set(Step::Spawning));
    }

    fn retune(rules: Rules, world: &mut World) {
        world.insert_resource(rules);
    }
}

type Bodies<'w, 's> = Query<'w, 's, (&'static Id, Entity, &'static Kind, &'static Position)>;

fn in_order(bodies: &Bodies) -> Vec<(Id, Entity, u8, Vec2)> {
    let mut all: Vec<_> = bodies.iter().map(|(id, entity, kind, position)| (*id, entity, kind.0, position.0)).collect();
    all.sort_by_key(|body| body.0);
    all
}

fn noise(dice: &mut Dice, bytes: u64) -> Data {
    Data((0..bytes).map(|_| dice.below(256) as u8).collect())
}

fn obey(
    inputs: Res<Inputs>,
    bodies: Bodies,
    mut dice: ResMut<Dice>,
    mut events: ResMut<Events>,
    mut spawner: Spawner,
    mut commands: Commands,
    (past, mut transfers, mut seats): (Past, Transfers, Query<&mut Private>),
) {
    for input in inputs.iter() {
        for order in orders_in(&input.input) {
            let mut each = |wanted: u8, act: &mut dyn FnMut(EntityCommands, Vec2)| {
                for (_, entity, kind, position) in in_order(&bodies) {
                    if kind == wanted {
                        act(commands.entity(entity), position);
                    }
                }
            };
            match order {
                Order::Spawn(kind, place) => _ = spawner.spawn((Kind(kind), Position(place), Size(UNIT))),
                Order::Scatter { kind, count, area } => {
                    (0..count).for_each(|_| _ = spawner.spawn((Kind(kind), Position(dice.point_in(area)))));
                }
                Order::Place(kind, place) => each(kind, &mut |mut body, _| _ = body.insert(Position(place))),
                Order::Push(kind, step) => each(kind, &mut |mut body, _| _ = body.insert(Velocity(step))),
                Order::Fidget(kind) => {
                    each(kind, &mut |mut body, home| _ = body.insert((Fidgets(home), Velocity::default())))
                }
                Order::Fill { kind, bytes } => {
                    each(kind, &mut |mut body, _| _ = body.insert(noise(&mut dice, bytes.into())))
                }
                Order::Destroy(kind) => each(kind, &mut |mut body, _| body.try_despawn()),
                Order::Announce(text) => {
                    events.send(Audience::Everyone, Event::Game { name: "said".into(), player: None, text })
                }
                Order::Panic => panic!("the puppet was told to"),
                Order::SendOn(room, number, ballast) => {
                    if let Err(why) = transfers.send(input.player, &room, &(number, vec![0_u8; ballast])) {
                        events.refuse(input.player, &why.to_string());
                    }
                }
                Order::Trail(kind) => each(kind, &mut |mut body, _| _ = body.insert(Trail::default())),
                Order::Recall(kind) => {
                    let found = past.near(Rect::around(Vec2::ZERO, WORLD * UNIT), &[Kind(kind)], input.seen);
                    let values = &mut seats.get_mut(input.entity).unwrap().into_inner().values;
                    values.extend([input.seen as i64].into_iter().chain(found.iter().map(|was| was.position.x.into())));
                }
                Order::Offer(_) | Order::Accept | Order::Carry(..) | Order::Cash(_) | Order::Deal(_) => {}
            }
        }
    }
}

/// No gold is made or lost here: it only moves between characters, the names in their progress, and luggage.
fn move_gold(
    rules: Res<Rules>,
    seating: Res<Seating>,
    inputs: Res<Inputs>,
    players: Res<Players>,
    mut seats: Query<(&mut Progress, Has<Disconnected>)>,
    mut transfers: Transfers,
    mut events: ResMut<Events>,
) {
    for arrival in &seating.arrived {
        let gold = gold_in(&arrival.luggage().unwrap());
        if let Ok((mut progress, _)) = seats.get_mut(arrival.entity)
            && gold != 0
        {
            progress.add(GOLD, gold);
        }
    }
    for input in inputs.iter() {
        for order in orders_in(&input.input) {
            let Ok((mut own, _)) = seats.get_mut(input.entity) else { break };
            match order {
                Order::Offer(gold) => own.set(OFFER, gold),
                Order::Accept => {
                    let has_offer = |seat: &Entity| seats.get(*seat).is_ok_and(|(other, _)| other.get(OFFER) > 0);
                    let mut others = players.iter().map(|(_, seat)| seat).filter(|seat| *seat != input.entity);
                    let Some(giver) = others.find(has_offer) else { continue };
                    let [(mut own, _), (mut giver, is_away)] = seats.get_many_mut([input.entity, giver]).unwrap();
                    let gold = giver.get(OFFER).min(giver.get(GOLD)).min(rules.largest_trade.unwrap_or(i64::MAX));
                    giver.values.remove(OFFER);
                    giver.add(GOLD, -gold);
                    own.add(GOLD, gold);
                    let text = if is_away { "with a disconnected seat" } else { "with a connected seat" }.into();
                    events.send(Audience::Nobody, Event::Game { name: "trade".into(), player: None, text });
                }
                Order::Carry(room, number, gold) => {
                    let gold = gold.min(own.get(GOLD)).max(0);
                    let bag: Bag = (number, gold.to_le_bytes().into());
                    if transfers.send(input.player, &room, &bag).is_ok() {
                        own.add(GOLD, -gold);
                    }
                }
                Order::Cash(name) => {
                    if let Some(gold) = own.values.remove(&name) {
                        own.add(GOLD, gold);
                        own.add(CASHED, 1);
                    }
                }
                _ => {}
            }
        }
    }
}

/// A seat's values are the numbers it has brought and the actions it has sent, and its top speed the `x` of its last steer.
fn note_inputs(
    (rules, now): (Res<Rules>, Res<Now>),
    (seating, inputs): (Res<Seating>, Res<Inputs>),
    mut seats: Query<(&mut Private, &mut Sight)>,
) {
    assert_ne!(now.0, rules.doomed_tick, "this tick is doomed");
    for arrival in &seating.arrived {
        let number = Some(arrival.luggage::<Bag>().unwrap().0).filter(|number| *number != NO_NUMBER);
        seats.get_mut(arrival.entity).unwrap().0.values.extend(number);
    }
    for input in inputs.iter() {
        let (mut private, _) = seats.get_mut(input.entity).unwrap();
        match input.input {
            Input::Act { action, .. } => private.values.push(action.into()),
            Input::Steer(vector) => private.top_speed = vector.x,
            _ => {}
        }
    }
    if rules.blinkered {
        seats.iter_mut().for_each(|(_, mut sight)| sight.0 = VIEW * UNIT / 4);
    }
}

fn fidget(mut bodies: Query<(&Id, &Fidgets, &Position, &mut Velocity)>, mut dice: ResMut<Dice>) {
    for (_, home, position, mut velocity) in bodies.iter_mut().sort::<&Id>() {
        velocity.0 = dice.point_in(Rect::around(home.0, UNIT / 4)) - position.0;
    }
}

fn chaos(
    rules: Res<Rules>,
    bodies: Bodies,
    mut dice: ResMut<Dice>,
    mut notices: ResMut<Notices>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    if rules.chaos == 0 {
        return;
    }
    let (all, stage) = (in_order(&bodies), Rect::around(at(WORLD / 2, WORLD / 2), VIEW * UNIT));
    for _ in 0..rules.chaos {
        let Some(&(id, entity, _, position)) = all.get(dice.below(150) as usize) else {
            spawner.spawn((Kind(dice.below(3) as u8), Position(dice.point_in(stage)), Size(dice.between(0, 3 * UNIT))));
            continue;
        };
        let (mut body, key) = (commands.entity(entity), dice.below(8) as u32);
        match dice.below(14) {
            0 | 1 => body.try_despawn(),
            2..=4 => _ = body.try_insert(Velocity(dice.point_in(Rect::around(Vec2::ZERO, 2 * UNIT)))),
            5 => _ = body.try_remove::<(Velocity, Link, Owner)>(),
            6 => _ = body.try_insert(Position(dice.point_in(stage))),
            7 => _ = body.try_insert(Position(dice.point_in(Rect::around(position, UNIT)))),
            8 => _ = body.try_insert(Size(dice.between(0, 40 * UNIT))),
            9 => _ = body.try_insert((Kind(dice.below(256) as u8), Owner(PlayerId(dice.below(5) as u32)))),
            10 => _ = body.try_insert(Link(Id(dice.below(2 * id.0)))),
            11 => _ = body.try_insert(noise(&mut dice, 8 * u64::from(key))),
            12 => notices.set(Notice::Game { key, data: noise(&mut dice, 5).0.to_vec() }),
            _ => notices.remove(NoticeKey::Game(key)),
        }
    }
}
