//! Steer, and pick up coins. `cargo run --release` serves it, and `cargo doc --open -p vivarium` is the guide.

use serde::{Deserialize, Serialize};
use vivarium::prelude::*;

#[global_allocator]
static ALLOCATOR: vivarium::Allocator = vivarium::Allocator;

fn main() -> std::process::ExitCode {
    vivarium::run(Games::new().with::<MyGame>())
}

const TICK_RATE: u32 = 30;
/// Lengths are whole numbers, with `UNIT` of them to a unit.
const FIELD: Rect = Rect { min: Vec2::ZERO, max: Vec2::new(160 * UNIT, 100 * UNIT) };
const RUNNER: Kind = Kind(0);
const COIN: Kind = Kind(1);

/// What a room's `rules` table can say.
#[derive(Resource, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Rules {
    coins: u32,
    /// In units a second.
    speed: i32,
}

impl Default for Rules {
    fn default() -> Self {
        Self { coins: 20, speed: 25 }
    }
}

#[derive(Component, Default, Serialize, Deserialize)]
struct Runner {
    course: Vec2,
    coins: i64,
}

struct MyGame;

impl Game for MyGame {
    type Rules = Rules;
    const NAME: &str = "my-game";
    const DEFAULT_ROOMS: &str = "[rooms.my-game]\ngame = \"my-game\"\nbots = { wanderer = 2 }\nladder = true";

    fn resolve(rules: Rules) -> Result<Rules, RuleError> {
        RuleError::unless_within("coins", rules.coins, 0..=1000)?;
        RuleError::unless_within("speed", rules.speed, 1..=100)?;
        Ok(rules)
    }

    fn manifest(_: &Rules) -> Manifest {
        let mut manifest = Manifest::new(Self::NAME, FIELD.max, TICK_RATE);
        manifest.kinds.push(KindStyle::new("runner", Shape::Disc, [86, 180, 233]));
        manifest.kinds.push(KindStyle::new("coin", Shape::Disc, [245, 200, 66]));
        manifest.controls.steer = true;
        manifest
    }

    fn build(rules: Rules, _rules_version: u32, app: &mut App) {
        app.insert_resource(rules)
            .state::<Runner>("runner")
            .add_systems(Start, scatter)
            .add_systems(FixedTick, come_and_go.in_set(Step::Inputs))
            .add_systems(FixedTick, steer.in_set(Step::Movement))
            .add_systems(FixedTick, pick_up.in_set(Step::Collision));
    }
}

fn scatter(rules: Res<Rules>, mut dice: ResMut<Dice>, mut spawner: Spawner) {
    for _ in 0..rules.coins {
        spawner.spawn((COIN, Position(dice.point_in(FIELD.grown(-UNIT))), Size(UNIT)));
    }
}

fn come_and_go(seating: Res<Seating>, owned: Query<(Entity, &Owner)>, mut spawner: Spawner, mut commands: Commands) {
    for &(player, _) in &seating.joined {
        let body = (RUNNER, Owner(player), Position(FIELD.centre()), Size(3 * UNIT), Velocity::default());
        spawner.spawn((body, Runner::default()));
    }
    for (entity, _) in owned.iter().filter(|(_, owner)| seating.left.contains(&owner.0)) {
        commands.entity(entity).despawn();
    }
}

fn steer(
    rules: Res<Rules>,
    inputs: Res<Inputs>,
    mut seats: Query<&mut Private>,
    mut runners: Query<(&Owner, &mut Runner, &Position, &Size, &mut Velocity)>,
) {
    // A client that knows its top speed can show its own moves before the server has made them.
    seats.iter_mut().for_each(|mut seat| seat.top_speed = rules.speed * UNIT);
    for (owner, mut runner, position, size, mut velocity) in &mut runners {
        if let Some(course) = inputs.steer_of(owner.0) {
            runner.course = course.capped(rules.speed * UNIT);
        }
        let next = position.0 + runner.course.scaled(1, TICK_RATE.into());
        velocity.0 = FIELD.grown(-size.0).nearest(next) - position.0;
    }
}

fn pick_up(
    grid: Res<Grid>,
    mut runners: Query<(&Id, &Owner, &mut Runner, &Position, &Size)>,
    mut coins: Query<&mut Position, Without<Runner>>,
    mut dice: ResMut<Dice>,
    mut notices: ResMut<Notices>,
) {
    let mut found = Vec::new();
    // In order of id, so that a replay agrees on who was first.
    for (_, _, mut runner, position, size) in runners.iter_mut().sort::<&Id>() {
        grid.near(Rect::around(position.0, size.0 + UNIT), &[COIN], &mut found);
        for near in &found {
            if let Ok(mut coin) = coins.get_mut(near.entity)
                && coin.0.is_within(size.0 + UNIT, position.0)
            {
                runner.coins += 1;
                coin.0 = dice.point_in(FIELD.grown(-UNIT));
            }
        }
    }
    notices.set_scores(runners.iter().map(|(_, owner, runner, ..)| (owner.0, runner.coins)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use vivarium::testing::{TestRoom, assert_repeats};

    #[test]
    fn a_runner_picks_up_a_coin_in_its_way() {
        let mut room = TestRoom::new::<MyGame>("coins = 0");
        let ada = room.join("ada");
        room.spawn((COIN, Position(FIELD.centre() + Vec2::from_units(10.0, 0.0)), Size(UNIT)));
        room.steer(ada, 25.0, 0.0);
        room.run(10);
        assert_eq!(room.scores(), [(ada, 1)]);
    }

    #[test]
    fn it_replays_exactly() {
        assert_repeats::<MyGame>("");
    }
}
