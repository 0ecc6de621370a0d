//! A small game with walls, a panel, commands, and a secret of each kind, and a way to play it with one bot.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use vivarium::prelude::*;
use vivarium_bots::Bot;
use vivarium_sim::{Entry, Room};
use vivarium_sync::Run;

const TRADER: Kind = Kind(0);
const TRAP: Kind = Kind(1);
const TICK_RATE: u32 = 30;
const SPEED: i32 = 15 * UNIT;
const TILE: i32 = 4 * UNIT;
/// The traders begin at the top left, and their traps lie behind the wall.
const MAP: [&str; 8] =
    ["...#......", "...#......", "...#..##..", "...#..##..", "...####...", "..........", ".##....#..", ".......#.."];

#[derive(Component, Serialize, Deserialize)]
struct Health(u8);
#[derive(Component, Serialize, Deserialize)]
struct Plan(Vec2);
#[derive(Component, Serialize, Deserialize)]
struct Purse {
    gold: u32,
    is_open: bool,
}
#[derive(Component, Serialize, Deserialize)]
struct Title(String);
#[derive(Component, Serialize, Deserialize)]
struct Signal(PlayerId);
#[derive(Component, Serialize, Deserialize)]
struct Hand(Vec<Item>);
#[derive(Resource, Serialize, Deserialize)]
struct Day(i16);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Fruit {
    Apple,
    Pear,
}
#[derive(Serialize, Deserialize)]
struct Item {
    fruit: Fruit,
    count: u8,
}

#[derive(Serialize, Deserialize)]
struct Throw(Vec2);
#[derive(Serialize, Deserialize)]
struct Give {
    to: PlayerId,
    items: Vec<Item>,
    note: Option<String>,
    via: Option<Id>,
}
#[derive(Serialize, Deserialize)]
struct Buy(Fruit);

#[derive(Serialize, Deserialize)]
struct Rules {}

struct Bazaar;

impl Game for Bazaar {
    type Rules = Rules;
    const NAME: &str = "bazaar";
    const DEFAULT_ROOMS: &str = "";

    fn manifest(_: &Rules) -> Manifest {
        let is_solid = |column, row| MAP[row as usize].as_bytes()[column as usize] == b'#';
        let walls = Walls::new(Vec2::splat(TILE), 10, 8, is_solid).unwrap();
        let mut manifest = Manifest::new(Self::NAME, walls.size(), TICK_RATE);
        manifest.kinds = ["trader", "trap"].map(|name| KindStyle::new(name, Shape::Disc, [0; 3]).solid()).into();
        manifest.controls.steer = true;
        manifest.walls = Some(walls);
        manifest
    }

    fn declare(_: &Rules, schema: &mut Schema) {
        schema.body_field::<Health>("health", SeenBy::All);
        schema.body_field::<Plan>("plan", SeenBy::Team);
        schema.body_field::<Purse>("purse", SeenBy::Owner);
        schema.seat_field::<Title>("title", SeenBy::All);
        schema.seat_field::<Signal>("signal", SeenBy::Team);
        schema.seat_field::<Hand>("hand", SeenBy::Owner);
        schema.room_field("day", Day(-3));
        schema.panels();
        schema.command::<Throw>("throw");
        schema.command::<Give>("give").range("items.count", 1..=9);
        schema.panel_command::<Buy>("buy");
    }

    fn build(_: Rules, _: u32, app: &mut App) {
        app.add_systems(FixedTick, (seat, steer).chain().in_set(Step::Inputs));
    }
}

/// Each value holds its player's number. Odd players are on team 1, and even ones on team 0.
fn seat(seating: Res<Seating>, mut seats: Query<&mut Private>, mut spawner: Spawner, mut commands: Commands) {
    for &(player, seat) in &seating.joined {
        let number = player.0;
        let team = Team(number as u16 % 2);
        let hand = Hand(vec![Item { fruit: Fruit::Pear, count: number as u8 }]);
        let panel = Panel::new("Stall", format!("For {number}"))
            .with_row(Row::new("Apple").with_number(5).with_button(Button::new("Buy", "buy apple")))
            .with_button(Button::new("Dear", "buy pear").enabled_if(false));
        commands.entity(seat).insert((team, Title(format!("sir {number}")), Signal(player), hand, Showing(panel)));
        seats.get_mut(seat).unwrap().top_speed = SPEED;

        let purse = Purse { gold: 100 + number, is_open: true };
        let fields = (Health(10 + number as u8), Plan(Vec2::splat(number as i32 * UNIT)), purse, Data([7; 2].into()));
        spawner.spawn((
            TRADER,
            Owner(player),
            Position(Vec2::splat(6 * UNIT)),
            Size(UNIT),
            Velocity::default(),
            fields,
        ));
        spawner.spawn((
            TRAP,
            Owner(player),
            Position(Vec2::new(18 * UNIT, 6 * UNIT)),
            Size(UNIT),
            Hidden::except_from([team]),
        ));
    }
}

fn steer(inputs: Res<Inputs>, mut traders: Query<(&Owner, &mut Velocity)>) {
    for (owner, mut velocity) in &mut traders {
        if let Some(course) = inputs.steer_of(owner.0) {
            velocity.0 = course.capped(SPEED).scaled(1, TICK_RATE.into());
        }
    }
}

/// A room with three players, which makes frames if it is given a `run`.
pub fn room(run: Option<Run>) -> Room {
    let games = Games::new().with::<Bazaar>();
    let mut room = Room::new(&games, &games.spec(Bazaar::NAME, "").unwrap(), run).unwrap();
    room.step(&[1, 2, 3].map(|user| Entry::Join { user: UserId(user), name: format!("bot {user}"), role: Role::Bot }))
        .unwrap();
    room
}

/// What a bot did as player 1.
#[derive(Default)]
pub struct Played {
    pub log: String,
    /// The arguments of each command that it sent, by the command's name. The room refused none.
    pub commands: BTreeMap<String, Vec<serde_json::Value>>,
    /// Where its trader was after each answer.
    pub places: Vec<Vec2>,
}

pub fn play(bot: &mut dyn Bot, questions: u64) -> Played {
    let mut room = room(None);
    let mut played = Played::default();
    let player = PlayerId(1);
    for question in 1..=questions {
        let answer = bot.ask(&room.perception(player).unwrap());
        played.log += &answer.log;
        let inputs = answer.inputs.unwrap_or_else(|failure| panic!("{failure}\n{}", answer.log));
        for input in &inputs {
            let Input::Game(bytes) = input else { continue };
            let (index, arguments) = room.manifest().read_command(bytes).unwrap();
            played.commands.entry(room.manifest().controls.commands[index].name.clone()).or_default().push(arguments);
        }
        let entries =
            Vec::from_iter((16 * question..).zip(inputs).map(|(number, input)| Entry::Input { player, number, input }));
        for entries in [&entries[..], &[], &[]] {
            let events = room.step(entries).unwrap().events;
            assert!(!events.iter().any(|event| matches!(event, Event::Refused { .. })), "{events:?}");
        }
        let own = room.bodies().into_iter().find(|body| body.kind == TRADER.0 && body.owner == Some(player));
        played.places.push(own.unwrap().position);
    }
    played
}
