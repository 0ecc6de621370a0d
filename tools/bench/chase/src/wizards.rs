//! The game of `examples/luau-starter` in Rust, with its map and art, to measure Luau against. Change the two together.

use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

const TICK_RATE: u32 = 30;
const SECOND: Tick = TICK_RATE as Tick;
const WIZARD: Kind = Kind(0);
const SLIME: Kind = Kind(1);
const COIN: Kind = Kind(2);
const BOLT: Kind = Kind(3);
const PUFF: Kind = Kind(4);
const SIZE: i32 = 3 * UNIT / 2;
const WIZARD_SPEED: i32 = 24 * UNIT;
const SLIME_STEP: i32 = 12 * UNIT / TICK_RATE as i32;
const BOLT_STEP: i32 = 70 * UNIT / TICK_RATE as i32;
const FULL_MANA: u8 = 4;

pub struct Wizards;

#[derive(Resource, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    map: Map,
    goal: i64,
    slimes: usize,
}

impl Default for Rules {
    fn default() -> Self {
        Self { map: Map::from_files(Wizards::FILES, "map.tmx"), goal: 30, slimes: 10 }
    }
}

#[derive(Component, Serialize, Deserialize)]
struct Mana(u8);

#[derive(Component, Serialize, Deserialize)]
struct Points(i64);

#[derive(Deserialize)]
struct Zap(Vec2);

impl Game for Wizards {
    type Rules = Rules;
    const NAME: &str = "wizards";
    const DEFAULT_ROOMS: &str = "[rooms.wizards]\ngame = \"wizards\"";
    const FILES: Files = files!["../../../../examples/luau-starter/" =>
        "map.tmx", "art/tiles.png", "art/wizard.png", "art/slime.png", "art/coin.png", "art/bolt.png", "art/puff.png"
    ];

    fn manifest(rules: &Rules) -> Manifest {
        let style = |name| {
            KindStyle::new(name, Shape::Disc, [200; 3])
                .with_sprite(Sprite::new(&format!("art/{name}.png"), 16, 16).with(Animation::new(0..4)))
        };
        let mut manifest = rules.map.manifest(Self::NAME, TICK_RATE);
        manifest.view = 110 * UNIT;
        manifest.controls.steer = true;
        manifest.kinds = vec![
            style("wizard").solid().with_bar(Bar::new("mana", [111, 232, 255])),
            style("slime").solid(),
            style("coin"),
            style("bolt").solid(),
            style("puff").as_effect(9),
        ];
        manifest
    }

    fn declare(_: &Rules, schema: &mut Schema) {
        schema.body_field::<Mana>("mana", SeenBy::All).range("", 0..=FULL_MANA.into());
        schema.command::<Zap>("zap");
        schema.wakes(SLIME, 150 * UNIT);
    }

    fn build(rules: Rules, _: u32, app: &mut App) {
        app.insert_resource(rules)
            .state::<Points>("points")
            .add_systems(Start, scatter_coins)
            .add_systems(FixedTick, (come_and_go, steer, zap).chain().in_set(Step::Inputs))
            .add_systems(FixedTick, touch.in_set(Step::Collision))
            .add_systems(FixedTick, (each_second, keep_score).chain().in_set(Step::Spawning))
            .add_systems(FixedTick, think.in_set(Step::Bots));
    }
}

fn free_spot(area: Option<Rect>, terrain: &Terrain, dice: &mut Dice) -> Position {
    let area = area.unwrap_or(Rect { min: Vec2::ZERO, max: terrain.size() });
    Position(terrain.free_spot(area, 2 * UNIT, dice).unwrap_or(area.min))
}

fn puff(at: Position) -> impl Bundle {
    (PUFF, at, Size(SIZE), Effect::default())
}

fn scatter_coins(terrain: Res<Terrain>, mut dice: ResMut<Dice>, mut spawner: Spawner) {
    for _ in 0..20 {
        spawner.spawn((COIN, free_spot(None, &terrain, &mut dice), Size(SIZE)));
    }
}

fn come_and_go(
    rules: Res<Rules>,
    seating: Res<Seating>,
    terrain: Res<Terrain>,
    bodies: Res<Bodies>,
    mut dice: ResMut<Dice>,
    mut events: ResMut<Events>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    for wizard in seating.left.iter().filter_map(|&player| bodies.of(player)) {
        commands.entity(wizard).despawn();
    }
    for &(player, seat) in &seating.joined {
        commands.entity(seat).insert((Private { top_speed: WIZARD_SPEED, values: Vec::new() }, Points(0)));
        let place = free_spot(rules.map.object("start").map(|start| start.area), &terrain, &mut dice);
        spawner.spawn((WIZARD, Owner(player), place, Size(SIZE), Velocity::default(), Mana(FULL_MANA)));
        let news = format!("Gather {} coins. Slimes steal them, so zap the slimes!", rules.goal);
        events.tell(Audience::Players(vec![player]), "News", &news);
    }
}

fn steer(inputs: Res<Inputs>, bodies: Res<Bodies>, mut velocities: Query<&mut Velocity>) {
    for input in inputs.iter() {
        if let Input::Steer(wanted) = input.input
            && let Some(Ok(mut velocity)) = bodies.of(input.player).map(|wizard| velocities.get_mut(wizard))
        {
            velocity.0 = wanted.capped(WIZARD_SPEED).scaled(1, TICK_RATE.into());
        }
    }
}

fn zap(
    inputs: Res<Inputs>,
    bodies: Res<Bodies>,
    mut wizards: Query<(&Position, &mut Mana)>,
    mut events: ResMut<Events>,
    mut spawner: Spawner,
) {
    for (input, &Zap(target)) in inputs.commands() {
        let Some(Ok((&position, mut mana))) = bodies.of(input.player).map(|wizard| wizards.get_mut(wizard)) else {
            continue;
        };
        if position.0 == target {
            continue;
        }
        if mana.0 == 0 {
            events.refuse(input.player, "you are out of mana");
            continue;
        }
        mana.0 -= 1;
        spawner.spawn((BOLT, position, Size(SIZE), Velocity((target - position.0).with_length(BOLT_STEP))));
    }
}

fn touch(
    grid: Res<Grid>,
    players: Res<Players>,
    bodies: Query<(&Id, Entity, &Kind, &Position, &Size, Option<&Owner>)>,
    mut seats: Query<&mut Points>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    let mut gone = Vec::new();
    let mut found = Vec::new();
    let mut targets = Vec::from_iter(bodies.iter().filter(|(_, _, kind, ..)| [SLIME, COIN].contains(kind)));
    targets.sort_unstable_by_key(|(id, ..)| **id);
    for (kind, target_kind) in [(BOLT, SLIME), (WIZARD, SLIME), (WIZARD, COIN)] {
        for &(_, target, _, &place, size, _) in targets.iter().filter(|(_, _, kind, ..)| **kind == target_kind) {
            grid.near(Rect::around(place.0, size.0), &[kind], &mut found);
            let mut near = found
                .iter()
                .filter(|near| !gone.contains(&near.entity) && !gone.contains(&target))
                .filter_map(|near| bodies.get(near.entity).ok());
            let Some((_, body, .., owner)) =
                near.find(|(_, _, _, at, reach, _)| at.0.is_within(size.0 + reach.0, place.0))
            else {
                continue;
            };
            gone.push(target);
            if kind == BOLT {
                spawner.spawn((COIN, place, Size(SIZE)));
                gone.push(body);
            }
            if target_kind == SLIME {
                spawner.spawn(puff(place));
            }
            if let Some(Ok(mut points)) =
                owner.and_then(|owner| players.entity(owner.0)).map(|seat| seats.get_mut(seat))
            {
                points.0 = if target_kind == COIN { points.0 + 1 } else { (points.0 - 2).max(0) };
            }
        }
    }
    for entity in gone {
        commands.entity(entity).despawn();
    }
}

fn each_second(
    now: Res<Now>,
    rules: Res<Rules>,
    terrain: Res<Terrain>,
    kinds: Query<&Kind>,
    mut wizards: Query<&mut Mana>,
    mut dice: ResMut<Dice>,
    mut spawner: Spawner,
) {
    if !now.0.is_multiple_of(SECOND) {
        return;
    }
    for mut mana in wizards.iter_mut().filter(|mana| mana.0 < FULL_MANA) {
        mana.0 += 1;
    }
    let count = |wanted| kinds.iter().filter(|kind| **kind == wanted).count();
    if count(COIN) < 12 {
        spawner.spawn((COIN, free_spot(None, &terrain, &mut dice), Size(SIZE)));
    }
    if count(SLIME) < rules.slimes {
        let burrows = Vec::from_iter(rules.map.objects_of("burrow"));
        let burrow = burrows[dice.below(burrows.len() as u64) as usize];
        spawner.spawn((SLIME, Position(burrow.position), Size(SIZE)));
    }
}

fn keep_score(
    now: Res<Now>,
    rules: Res<Rules>,
    seats: Query<(&Player, &Points)>,
    mut notices: ResMut<Notices>,
    mut events: ResMut<Events>,
) {
    notices.set_scores(seats.iter().map(|(player, points)| (player.id, points.0)));
    let winner = seats.iter().filter(|(_, points)| points.0 >= rules.goal).min_by_key(|(player, _)| player.id);
    if let Some((player, points)) = winner
        && notices.result().is_none()
    {
        let reason = format!("{} coins in {} s", points.0, now.0 / SECOND);
        notices.finish(&mut events, Finish { winners: vec![player.id], reason });
    }
}

fn think(
    slimes: Query<(Entity, &Awake)>,
    blocked: Query<(&Id, Entity, &Kind, &Position), With<Blocked>>,
    mut spawner: Spawner,
    mut commands: Commands,
) {
    for (slime, woken_by) in &slimes {
        commands.entity(slime).insert(Destination { point: woken_by.position, speed: SLIME_STEP });
    }
    for (_, bolt, _, &place) in blocked.iter().sort::<&Id>().filter(|(_, _, kind, _)| **kind == BOLT) {
        spawner.spawn(puff(place));
        commands.entity(bolt).despawn();
    }
}
