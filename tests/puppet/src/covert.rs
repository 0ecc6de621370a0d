//! A game with fields, teams, hidden bodies, commands and walls. With `chaos`, each of those changes at random.

use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use vivarium_sim::vocabulary::{KindStyle, Manifest, PlayerId, Rect, SeenBy, Shape, UNIT, Vec2, Walls};
use vivarium_sim::*;

pub const TILE: i32 = 4 * UNIT;
pub const AGENT: Kind = Kind(0);
pub const THING: Kind = Kind(1);
pub const AGENT_SIZE: i32 = 3 * UNIT / 2;
/// The world is this many tiles across and down.
pub const SIDE: i32 = 80;
/// This column is a wall, but for a gap in the top row.
pub const WALL_COLUMN: i32 = 45;
const SPEED: i32 = 24 * UNIT;
const TICK_RATE: u32 = 30;

pub struct Covert;

#[derive(Resource, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// How many random changes each tick makes.
    chaos: u32,
}

#[derive(Component, Serialize, Deserialize)]
pub struct Health(pub u8);

#[derive(Component, Serialize, Deserialize)]
pub struct Plan {
    pub to: Vec2,
    pub against: Option<PlayerId>,
}

#[derive(Component, Serialize, Deserialize)]
pub struct Hand(pub Vec<Card>);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Card {
    Ace,
    King,
}

#[derive(Component, Serialize, Deserialize)]
pub struct Level(pub u8);

#[derive(Component, Serialize, Deserialize)]
pub struct Signal(pub String);

#[derive(Component, Serialize, Deserialize)]
pub struct Purse(pub i32);

#[derive(Resource, Default, Serialize, Deserialize)]
pub struct Round(pub u8);

/// These are its commands.
#[derive(Serialize, Deserialize)]
pub struct Enlist(pub u16);

#[derive(Serialize, Deserialize)]
pub struct Jump(pub Vec2);

#[derive(Serialize, Deserialize)]
pub struct Strike(pub Id);

#[derive(Serialize, Deserialize)]
pub struct Hide;

#[derive(Serialize, Deserialize)]
pub struct Raise {
    pub level: bool,
    pub round: bool,
}

impl Game for Covert {
    type Rules = Rules;
    const NAME: &'static str = "covert";
    const DEFAULT_ROOMS: &'static str = "";

    fn manifest(_: &Rules) -> Manifest {
        let walls =
            Walls::new(Vec2::splat(TILE), SIDE as u16, SIDE as u16, |column, row| column == WALL_COLUMN && row > 0)
                .unwrap();
        let mut manifest = Manifest::new(Self::NAME, walls.size(), TICK_RATE);
        manifest.walls = Some(walls);
        manifest.view = 64 * UNIT;
        manifest.controls.steer = true;
        manifest.kinds =
            vec![KindStyle::new("agent", Shape::Disc, [9; 3]).solid(), KindStyle::new("thing", Shape::Square, [9; 3])];
        manifest
    }

    fn declare(_: &Rules, schema: &mut Schema) {
        schema.body_field::<Health>("health", SeenBy::All);
        schema.body_field::<Plan>("plan", SeenBy::Team);
        schema.body_field::<Hand>("hand", SeenBy::Owner);
        schema.seat_field::<Level>("level", SeenBy::All);
        schema.seat_field::<Signal>("signal", SeenBy::Team);
        schema.seat_field::<Purse>("purse", SeenBy::Owner);
        schema.room_field("round", Round::default());
        schema.command::<Enlist>("enlist").range("", 0..=2);
        schema.command::<Jump>("jump");
        schema.command::<Strike>("strike");
        schema.command::<Hide>("hide");
        schema.command::<Raise>("raise");
    }

    fn build(rules: Rules, _: u32, app: &mut App) {
        app.insert_resource(rules)
            .add_systems(FixedTick, (come_and_go, obey).chain().in_set(Step::Inputs))
            .add_systems(FixedTick, chaos.in_set(Step::Spawning));
    }
}

fn come_and_go(
    seating: Res<Seating>,
    owned: Query<(Entity, &Owner, &Kind)>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    for (entity, ..) in owned.iter().filter(|(_, owner, kind)| seating.left.contains(&owner.0) && **kind == AGENT) {
        commands.entity(entity).despawn();
    }
    for &(player, seat) in &seating.joined {
        let private = Private { top_speed: SPEED, values: Vec::new() };
        commands.entity(seat).insert((private, Level(1), Signal("wait".into()), Purse(100)));
        let place = Vec2::splat(SIDE * TILE / 2);
        let fields = (Health(100), Plan { to: place, against: None }, Hand(vec![Card::Ace]));
        spawner.spawn((AGENT, Owner(player), Position(place), Size(AGENT_SIZE), Velocity::default(), fields));
    }
}

fn obey(
    inputs: Res<Inputs>,
    bodies: Res<Bodies>,
    mut agents: Query<(Entity, &Owner, &Kind, &mut Position, &mut Velocity)>,
    mut health: Query<&mut Health>,
    mut seats: Query<(&mut Level, Option<&Team>)>,
    mut round: ResMut<Round>,
    mut commands: Commands,
) {
    for input in inputs.iter() {
        let own = agents.iter_mut().find(|(_, owner, kind, ..)| owner.0 == input.player && **kind == AGENT);
        let (Some((agent, _, _, mut position, mut velocity)), Ok((mut level, team))) =
            (own, seats.get_mut(input.entity))
        else {
            continue;
        };
        if let Some(steer) = inputs.steer_of(input.player) {
            velocity.0 = steer.capped(SPEED).scaled(1, TICK_RATE.into());
        }
        if let Some(Enlist(team)) = input.command() {
            commands.entity(input.entity).insert(Team(*team));
        } else if let Some(Jump(to)) = input.command() {
            position.0 = *to;
        } else if let Some(Hide) = input.command() {
            commands.entity(agent).insert(Hidden::except_from(team.copied()));
        } else if let Some(raise) = input.command::<Raise>() {
            level.0 = level.0.wrapping_add(raise.level.into());
            round.0 = round.0.wrapping_add(raise.round.into());
        } else if let Some(Ok(mut health)) =
            input.command().and_then(|Strike(id)| bodies.entity(*id)).map(|target| health.get_mut(target))
        {
            health.0 = health.0.wrapping_sub(1);
        }
    }
}

fn chaos(
    rules: Res<Rules>,
    players: Res<Players>,
    bodies: Query<(&Id, Entity, &Kind)>,
    mut round: ResMut<Round>,
    mut dice: ResMut<Dice>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    let middle = Rect::around(Vec2::splat(SIDE * TILE / 2), 70 * UNIT);
    let seats = Vec::from_iter(players.iter());
    let mut bodies = Vec::from_iter(bodies.iter().sort::<&Id>());
    for _ in 0..rules.chaos {
        let Some(&(player, seat)) = seats.get(dice.below(seats.len() as u64) as usize) else { return };
        let team = Team(dice.below(3) as u16);
        let number = dice.between(-300, 300);
        if bodies.len() < 60 && dice.chance(1, 6) {
            spawner.spawn((THING, Position(dice.point_in(middle)), Size(dice.between(0, 9 * UNIT)), Health(0)));
        }
        match dice.below(60) {
            0 => _ = commands.entity(seat).insert(team),
            1 if dice.chance(1, 3) => _ = commands.entity(seat).remove::<Team>(),
            2..5 => _ = commands.entity(seat).insert((Level(number as u8), Purse(number))),
            5..8 => _ = commands.entity(seat).insert(Signal(number.to_string())),
            8 => _ = commands.entity(seat).remove::<(Signal, Purse)>(),
            9 => round.0 = number as u8,
            _ => {}
        }
        let index = dice.below(bodies.len() as u64) as usize;
        let Some(&(_, entity, &kind)) = bodies.get(index) else { continue };
        let mut body = commands.entity(entity);
        match dice.below(16) {
            0..3 => body.insert(Health(number as u8)),
            3 => body.insert(Plan { to: dice.point_in(middle), against: dice.chance(1, 2).then_some(player) }),
            4 => body.insert(Hand(vec![Card::King; dice.below(4) as usize])),
            5 => body.insert(Hidden::except_from([team])),
            6 => body.insert(Hidden::except_from([player])),
            7 | 8 => body.remove::<Hidden>(),
            9 => body.insert(Data(number.to_string().as_bytes().into())),
            _ if kind == AGENT => continue,
            10 => body.insert(Velocity(dice.point_in(Rect::around(Vec2::ZERO, UNIT)))),
            11 => body.insert((Position(dice.point_in(middle)), Velocity::default())),
            12 => body.insert(Owner(player)),
            13 => body.insert(team),
            14 => body.remove::<(Owner, Team, Plan, Health, Data)>(),
            _ => {
                body.despawn();
                bodies.remove(index);
                continue;
            }
        };
    }
}
