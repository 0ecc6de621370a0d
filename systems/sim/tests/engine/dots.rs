//! A tiny game: each player has a dot to steer.

use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use vivarium_sim::vocabulary::{Input, Manifest, PlayerId, Role, UNIT, UserId, Vec2};
use vivarium_sim::*;

pub struct Dots;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    /// Adds two systems that write the same data in no set order.
    ambiguous: bool,
}

/// What the game has heard of.
#[derive(Resource, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heard {
    pub joined: Vec<u32>,
    pub left: Vec<u32>,
    pub inputs: Vec<u32>,
}

/// State that bevy keeps outside its tables.
#[derive(Component, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub struct Rare(pub u8);

impl Game for Dots {
    type Rules = Rules;

    const NAME: &'static str = "dots";
    const RULES_VERSION: u32 = 1;
    const DEFAULT_ROOMS: &'static str = "";

    fn resolve(rules: Rules) -> Result<Rules, RuleError> {
        Ok(rules)
    }

    fn manifest(_: &Rules) -> Manifest {
        let mut manifest = Manifest::new(Self::NAME, Vec2::splat(100 * UNIT), 10);
        manifest.controls.steer = true;
        manifest.controls.actions = vec!["panic".into()];
        manifest
    }

    fn build(rules: Rules, _: u32, app: &mut App) {
        app.state::<Rare>("rare");
        app.state_resource("heard", Heard::default()).add_systems(FixedTick, (seat, obey).chain().in_set(Step::Inputs));
        if rules.ambiguous {
            app.add_systems(FixedTick, (blow_east, blow_west).in_set(Step::Movement));
        }
    }
}

fn seat(seating: Res<Seating>, mut heard: ResMut<Heard>, mut spawner: Spawner) {
    for &(player, _) in &seating.joined {
        heard.joined.push(player.0);
        spawner.spawn((Kind(0), Owner(player), Velocity::default()));
    }
    heard.left.extend(seating.left.iter().map(|player| player.0));
}

fn obey(inputs: Res<Inputs>, mut heard: ResMut<Heard>, mut dots: Query<(&Owner, &mut Velocity)>) {
    for input in inputs.iter() {
        heard.inputs.push(input.player.0);
        let Input::Steer(steer) = input.input else { panic!("asked to") };
        dots.iter_mut().filter(|(owner, _)| owner.0 == input.player).for_each(|(_, mut velocity)| velocity.0 = steer);
    }
}

fn blow_east(mut dots: Query<&mut Velocity>) {
    dots.iter_mut().for_each(|mut velocity| velocity.0.x = 1);
}

fn blow_west(mut dots: Query<&mut Velocity>) {
    dots.iter_mut().for_each(|mut velocity| velocity.0.x = -1);
}

pub fn games() -> Games {
    Games::new().with::<Dots>()
}

/// Seats two players and one spectator.
pub fn spec(rules: &str) -> RoomSpec {
    RoomSpec { max_players: 2, max_spectators: 1, ..games().spec("dots", rules).unwrap() }
}

pub fn room() -> Room {
    Room::new(&games(), &spec(""), None).unwrap()
}

pub fn join(user: u64, role: Role) -> Entry {
    Entry::Join { user: UserId(user), name: format!("user {user}"), role }
}

pub fn leave(player: u32) -> Entry {
    Entry::Leave { player: PlayerId(player) }
}

pub fn input(player: u32, number: u64, input: Input) -> Entry {
    Entry::Input { player: PlayerId(player), number, input }
}

pub fn steer(player: u32, number: u64) -> Entry {
    input(player, number, Input::Steer(Vec2::new(3, 4)))
}
