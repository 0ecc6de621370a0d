//! On a map of 256 by 256 tiles, each monster chases a player round the walls. One that
//! catches its player wounds them, and begins again some way off, so that all the monsters are always finding paths.

use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

const TICK_RATE: u32 = 30;
const TILE: i32 = 4 * UNIT;
const TILES_A_SIDE: u16 = 256;
const HERO: Kind = Kind(0);
const MONSTER: Kind = Kind(1);
const SIZE: i32 = 3 * UNIT / 2;
const HERO_SPEED: i32 = 20 * UNIT;
const MONSTER_SPEED: i32 = 16 * UNIT;
/// A monster begins within this distance of its player, each way.
const RANGE: i32 = 30 * TILE;

pub struct Chase;

#[derive(Resource, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    monsters_a_player: u32,
}

impl Default for Rules {
    fn default() -> Self {
        Self { monsters_a_player: 10 }
    }
}

#[derive(Component, Serialize, Deserialize)]
struct Health(u8);

#[derive(Component, Serialize, Deserialize)]
struct Prey(PlayerId);

impl Game for Chase {
    type Rules = Rules;
    const NAME: &str = "chase";
    const DEFAULT_ROOMS: &str = "[rooms.chase]\ngame = \"chase\"";

    /// The map is rooms of 8 by 8 tiles. Each side of a room has a door of two tiles, at a place that varies.
    fn manifest(_: &Rules) -> Manifest {
        let is_wall = |across: i32, along: i32| {
            let door = 1 + (7 * (across / 8) + 11 * (along / 8)) % 6;
            across % 8 == 0 && !(door..door + 2).contains(&(along % 8))
        };
        let walls = Walls::new(Vec2::splat(TILE), TILES_A_SIDE, TILES_A_SIDE, |column, row| {
            is_wall(column, row) || is_wall(row, column)
        });
        let walls = walls.expect("it is within the limits");
        let mut manifest = Manifest::new(Self::NAME, walls.size(), TICK_RATE);
        manifest.walls = Some(walls);
        manifest.view = 40 * TILE;
        manifest.controls.steer = true;
        let style = |name, colour| {
            KindStyle::new(name, Shape::Disc, colour).solid().with_bar(Bar::new("health", [220, 70, 70]))
        };
        manifest.kinds = vec![style("hero", [86, 160, 240]), style("monster", [232, 98, 84])];
        manifest
    }

    fn declare(_: &Rules, schema: &mut Schema) {
        schema.body_field::<Health>("health", SeenBy::All);
    }

    fn build(rules: Rules, _: u32, app: &mut App) {
        app.insert_resource(rules)
            .state::<Prey>("prey")
            .add_systems(FixedTick, (come_and_go, steer).chain().in_set(Step::Inputs))
            .add_systems(FixedTick, chase.in_set(Step::Movement));
    }
}

fn place_near(centre: Vec2, range: i32, terrain: &Terrain, dice: &mut Dice) -> Position {
    Position(terrain.free_spot(Rect::around(centre, range), SIZE, dice).unwrap_or(centre))
}

fn come_and_go(
    rules: Res<Rules>,
    seating: Res<Seating>,
    terrain: Res<Terrain>,
    bodies: Query<(Entity, Option<&Owner>, Option<&Prey>)>,
    mut dice: ResMut<Dice>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    for (entity, owner, prey) in bodies.iter().filter(|_| !seating.left.is_empty()) {
        if owner.map(|owner| owner.0).or(prey.map(|prey| prey.0)).is_some_and(|player| seating.left.contains(&player)) {
            commands.entity(entity).despawn();
        }
    }
    for &(player, seat) in &seating.joined {
        commands.entity(seat).insert(Private { top_speed: HERO_SPEED, values: Vec::new() });
        let half = terrain.size().x / 2;
        let place = place_near(Vec2::splat(half), half, &terrain, &mut dice);
        spawner.spawn((HERO, Owner(player), place, Size(SIZE), Velocity::default(), Health(255)));
        for _ in 0..rules.monsters_a_player {
            let destination = Destination { point: place.0, speed: MONSTER_SPEED / TICK_RATE as i32 };
            spawner.spawn((
                MONSTER,
                Prey(player),
                place_near(place.0, RANGE, &terrain, &mut dice),
                Size(SIZE),
                destination,
                Health(255),
            ));
        }
    }
}

fn steer(inputs: Res<Inputs>, mut heroes: Query<(&Owner, &mut Velocity)>) {
    for (owner, mut velocity) in &mut heroes {
        if let Some(steer) = inputs.steer_of(owner.0) {
            velocity.0 = steer.capped(HERO_SPEED).scaled(1, TICK_RATE.into());
        }
    }
}

fn chase(
    terrain: Res<Terrain>,
    bodies: Res<Bodies>,
    mut heroes: Query<(&Position, &mut Health), Without<Prey>>,
    mut monsters: Query<(Entity, &Id, &Prey, &mut Position, &mut Destination)>,
    mut dice: ResMut<Dice>,
) {
    let mut catches = Vec::new();
    for (monster, id, prey, position, mut destination) in &mut monsters {
        let Some(Ok((hero, mut health))) = bodies.of(prey.0).map(|hero| heroes.get_mut(hero)) else { continue };
        destination.set_if_neq(Destination { point: hero.0, ..*destination });
        if position.0.is_within(2 * SIZE, hero.0) {
            health.0 = health.0.wrapping_sub(1);
            catches.push((*id, monster, hero.0));
        }
    }
    catches.sort_unstable_by_key(|(id, ..)| *id);
    for (_, monster, hero) in catches {
        if let Ok((.., mut position, _)) = monsters.get_mut(monster) {
            *position = place_near(hero, RANGE, &terrain, &mut dice);
        }
    }
}
