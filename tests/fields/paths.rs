//! Creatures that wake near a player, and find their way round walls.

use serde::{Deserialize, Serialize};
use vivarium::prelude::*;
use vivarium_sim::{Entry, Room};

const TILE: i32 = 4 * UNIT;
const SIDE: i32 = 41;
const HERO: Kind = Kind(0);
const WOLF: Kind = Kind(1);
const PUFF: Kind = Kind(2);
const WOLF_SIZE: i32 = 7 * UNIT / 4;

struct Maze;

#[derive(Resource, Default, Serialize, Deserialize)]
#[serde(default)]
struct Rules {
    wolves: u32,
    range: i32,
}

impl Game for Maze {
    type Rules = Rules;
    const NAME: &'static str = "maze";
    const DEFAULT_ROOMS: &'static str = "";

    /// Every fourth column is a wall, with a gap at the top and the bottom in turn. The last one has none.
    fn manifest(_: &Rules) -> Manifest {
        let is_solid = |column: i32, row: i32| {
            column % 4 == 3 && (column == 39 || row != if column % 8 == 3 { 0 } else { SIDE - 1 })
        };
        let walls = Walls::new(Vec2::splat(TILE), SIDE as u16, SIDE as u16, is_solid).unwrap();
        let mut manifest = Manifest::new(Self::NAME, walls.size(), 30);
        let style = |name| KindStyle::new(name, Shape::Disc, [0; 3]);
        manifest.kinds = vec![style("hero").solid(), style("wolf").solid(), style("puff").as_effect(5)];
        manifest.walls = Some(walls);
        manifest
    }

    fn declare(rules: &Rules, schema: &mut Schema) {
        schema.wakes(WOLF, rules.range * UNIT);
    }

    fn build(rules: Rules, _: u32, app: &mut App) {
        app.insert_resource(rules)
            .insert_resource(PathBudget(500))
            .add_systems(Start, furnish)
            .add_systems(FixedTick, chase.in_set(Step::Bots));
    }
}

fn furnish(rules: Res<Rules>, terrain: Res<Terrain>, mut dice: ResMut<Dice>, mut spawner: Spawner) {
    spawner.spawn((HERO, Owner(PlayerId(1)), Position(Vec2::splat(TILE)), Size(UNIT)));
    spawner.spawn((PUFF, Effect::default()));
    for _ in 0..rules.wolves {
        let place = terrain.free_spot(Rect { min: Vec2::ZERO, max: terrain.size() }, WOLF_SIZE, &mut dice).unwrap();
        spawner.spawn((WOLF, Position(place), Size(WOLF_SIZE)));
    }
}

fn chase(wolves: Query<(Entity, &Awake)>, mut commands: Commands) {
    for (wolf, awake) in &wolves {
        commands.entity(wolf).insert(Destination { point: awake.position, speed: UNIT });
    }
}

fn open(rules: &str) -> Room {
    let games = Games::new().with::<Maze>();
    Room::new(&games, &games.spec("maze", rules).unwrap(), None).unwrap()
}

fn run(room: &mut Room, ticks: u32) {
    let walls = room.manifest().walls.clone().unwrap();
    for _ in 0..ticks {
        room.step(&[] as &[Entry]).unwrap();
        assert!(wolves(room).iter().all(|wolf| !walls.blocks(wolf.bounds())));
    }
}

fn wolves(room: &Room) -> Vec<Body> {
    room.bodies().into_iter().filter(|body| body.kind == WOLF.0).collect()
}

#[test]
fn every_wolf_gets_through_a_maze_on_a_small_budget_and_those_that_are_walled_in_stand_still() {
    let mut room = open("wolves = 200\nrange = 1000");
    let before = wolves(&room);
    run(&mut room, 2600);
    let (walled_in, free): (Vec<_>, Vec<_>) =
        before.iter().zip(wolves(&room)).partition(|(was, _)| was.position.x > 40 * TILE);
    assert!(!walled_in.is_empty() && walled_in.iter().all(|(was, now)| was.position == now.position));
    for (was, now) in free {
        assert_eq!(now.position, Vec2::splat(TILE), "the wolf from {:?}", was.position);
    }
}

#[test]
fn only_wolves_in_range_wake_and_one_that_falls_asleep_stops() {
    let mut room = open("wolves = 300\nrange = 30");
    let before = wolves(&room);
    run(&mut room, 5);
    let is_near = |wolf: &Body| wolf.position.is_within(30 * UNIT, Vec2::splat(TILE));
    assert!(before.iter().any(is_near));
    assert!(before.iter().zip(wolves(&room)).all(|(was, now)| is_near(was) == (was.position != now.position)));

    let world = room.world_mut();
    let hero = world.query_filtered::<Entity, With<Owner>>().single(world).unwrap();
    world.despawn(hero);
    run(&mut room, 1);
    let asleep = wolves(&room);
    run(&mut room, 5);
    assert!(
        asleep.iter().zip(wolves(&room)).all(|(was, now)| was.position == now.position && now.velocity == Vec2::ZERO)
    );
}

#[test]
fn an_effect_says_when_it_began_and_goes_when_its_time_is_over() {
    let mut room = open("");
    let puff = |room: &Room| room.bodies().into_iter().find(|body| body.kind == PUFF.0);
    run(&mut room, 5);
    assert_eq!(puff(&room).unwrap().own_bytes(room.manifest()), [1, 0]);
    run(&mut room, 1);
    assert_eq!(puff(&room), None);
}

#[test]
fn paths_fields_and_secrets_repeat_exactly_across_restores() {
    vivarium_kit::assert_repeats::<Maze>("wolves = 8\nrange = 100");
    vivarium_kit::assert_repeats::<vivarium_puppet::covert::Covert>("chaos = 5");
}
