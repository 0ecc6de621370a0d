//! A game whose bodies follow a trajectory. Their sizes are those that Balls begins with.

use crate::trajectory::{REACH, TICK_RATE, Trajectory};
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use vivarium_sim::{Entry, FixedTick, Game, Games, Kind, Now, Owner, Position, Room, RuleError, Size, Step, Velocity};
use vivarium_sim::{Id, Spawner};
use vivarium_sync::{Body, KindStyle, Manifest, PlayerId, Role, Run, Shape, UNIT, UserId, Vec2, from_units};

/// One for every workload. Of 32, 40, 50 and 67 units, it takes the fewest bytes when players seldom turn.
const SECTOR: i32 = 50 * UNIT;

struct Crowd;

#[derive(Serialize, Deserialize)]
struct Rules {
    side: i32,
}

#[derive(Resource)]
struct Script {
    trajectory: Arc<Trajectory>,
    balls: Vec<Entity>,
    pellets: Vec<Entity>,
}

/// A pellet that has yet to be put in the script's slot.
#[derive(Component)]
#[component(storage = "SparseSet")]
struct Fresh(usize);

impl Game for Crowd {
    type Rules = Rules;

    const NAME: &'static str = "crowd";
    const RULES_VERSION: u32 = 1;
    const DEFAULT_ROOMS: &'static str = "";

    fn resolve(rules: Rules) -> Result<Rules, RuleError> {
        Ok(rules)
    }

    fn manifest(rules: &Rules) -> Manifest {
        let mut manifest = Manifest::new(Self::NAME, Vec2::splat(rules.side), TICK_RATE);
        (manifest.sector, manifest.view) = (SECTOR, 2 * REACH);
        manifest.kinds = ["ball", "pellet"].map(|name| KindStyle::new(name, Shape::Disc, [0; 3])).into();
        manifest
    }

    fn build(_: Rules, _: u32, app: &mut App) {
        app.add_systems(FixedTick, turn.in_set(Step::Movement))
            .add_systems(FixedTick, (replace_pellets, note_pellets).chain().in_set(Step::Spawning));
    }
}

fn pellet(at: Vec2) -> impl Bundle {
    (Kind(1), Position(at), Size(from_units(0.63)))
}

fn turn(now: Res<Now>, script: Res<Script>, mut velocities: Query<&mut Velocity>) {
    for &(player, to) in &script.trajectory.ticks[now.0 as usize - 1].turns {
        velocities.get_mut(script.balls[player]).expect("no ball goes").0 = to;
    }
}

fn replace_pellets(now: Res<Now>, script: Res<Script>, mut spawner: Spawner, mut commands: Commands) {
    for &(slot, at) in &script.trajectory.ticks[now.0 as usize - 1].pellets {
        commands.entity(script.pellets[slot]).despawn();
        spawner.spawn((pellet(at), Fresh(slot)));
    }
}

fn note_pellets(mut script: ResMut<Script>, fresh: Query<(Entity, &Fresh), With<Id>>, mut commands: Commands) {
    for (entity, &Fresh(slot)) in &fresh {
        script.pellets[slot] = entity;
        commands.entity(entity).remove::<Fresh>();
    }
}

pub fn player(client: usize) -> PlayerId {
    PlayerId(client as u32 + 1)
}

/// The room before its first tick, and that tick's entries.
pub fn open(trajectory: &Arc<Trajectory>) -> anyhow::Result<(Room, Vec<Entry>)> {
    let games = Games::new().with::<Crowd>();
    let spec = games.spec(Crowd::NAME, &format!("side = {}", trajectory.side))?;
    let mut room = Room::new(&games, &spec, Some(Run { instance: 1, epoch: 0 }))?;
    let ball = |(client, &at)| (Kind(0), Owner(player(client)), Position(at), Size(2 * UNIT), Velocity::default());
    let balls = trajectory.balls.iter().enumerate().map(|it| room.spawn(ball(it)).1).collect();
    let pellets = trajectory.pellets.iter().map(|&at| room.spawn(pellet(at)).1).collect();
    room.world_mut().insert_resource(Script { trajectory: trajectory.clone(), balls, pellets });
    let join = |client| Entry::Join { user: UserId(client), name: client.to_string(), role: Role::Player };
    Ok((room, (0..trajectory.balls.len() as u64).map(join).collect()))
}

/// The number that the trajectory gives this body. Ids count from 1, and the seats take theirs in the first tick.
pub fn number(body: &Body, trajectory: &Trajectory) -> usize {
    let (id, players) = (body.id.0 as usize, trajectory.balls.len());
    if id <= players + trajectory.pellets.len() { id - 1 } else { id - 1 - players }
}
