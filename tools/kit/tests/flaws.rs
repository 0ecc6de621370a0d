//! The check finds each way in which a game can fail to replay, and names the place.

use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::sync::atomic::{AtomicI32, Ordering};
use vivarium_kit::{Cause, Crowd, Finding, assert_repeats, check_at_random};
use vivarium_sim::vocabulary::{Audience, Manifest, UNIT, Vec2};
use vivarium_sim::*;

struct Flawed;

#[derive(Resource, Default, Serialize, Deserialize)]
#[serde(default)]
struct Rules {
    flaw: String,
}

#[derive(Component, Serialize, Deserialize)]
struct Heat(i32);

#[derive(Component, Serialize, Deserialize)]
struct Skipping {
    #[serde(skip)]
    count: i32,
}

#[derive(Component, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Only(i32),
}

#[derive(Component)]
struct Forgotten(i32);

#[derive(Resource, Default)]
struct Tally(i32);

const FROM_TICK: u64 = 40;

impl Game for Flawed {
    type Rules = Rules;
    const NAME: &'static str = "flawed";
    const DEFAULT_ROOMS: &'static str = "";

    fn manifest(_: &Rules) -> Manifest {
        Manifest::new(Self::NAME, Vec2::splat(100 * UNIT), 30)
    }

    fn build(rules: Rules, _: u32, app: &mut App) {
        app.insert_resource(rules)
            .init_resource::<Tally>()
            .state::<Heat>("heat")
            .state::<Skipping>("skipping")
            .state::<Untagged>("untagged")
            .add_systems(Start, furnish)
            .add_systems(FixedTick, misbehave.in_set(Step::Spawning));
    }
}

fn furnish(rules: Res<Rules>, mut spawner: Spawner) {
    (0..9).for_each(|_| _ = spawner.spawn((Heat(0), Skipping { count: 0 })));
    if rules.flaw.starts_with("component") {
        spawner.spawn((Heat(0), Skipping { count: 0 }, Forgotten(1)));
    }
}

fn misbehave(
    rules: Res<Rules>,
    now: Res<Now>,
    mut things: Query<(Entity, &Id, &mut Heat, &mut Skipping, Option<&Forgotten>)>,
    (mut tally, mut dice, mut events): (ResMut<Tally>, ResMut<Dice>, ResMut<Events>),
    mut local: Local<i32>,
    mut commands: Commands,
) {
    static COUNT: AtomicI32 = AtomicI32::new(0);
    if now.0 < FROM_TICK {
        return;
    }
    if rules.flaw == "resource" {
        tally.0 += 1;
    }
    *local += 1;
    for (entity, id, mut heat, mut skipping, forgotten) in &mut things {
        match (&*rules.flaw, id.0) {
            ("static", 3) => heat.0 = COUNT.fetch_add(1, Ordering::Relaxed),
            ("hash set", 3) => heat.0 = HashSet::<i32>::from_iter(0..9).into_iter().fold(0, |sum, it| 9 * sum + it),
            ("event", 3) => events.tell(Audience::Nobody, "count", &COUNT.fetch_add(1, Ordering::Relaxed).to_string()),
            ("component", _) => heat.0 += forgotten.map_or(0, |it| it.0),
            ("resource", 3) => heat.0 = tally.0,
            ("local", 3) => heat.0 = *local,
            ("skipped field", 3) => (heat.0, skipping.count) = (skipping.count, skipping.count + 1),
            ("order", 1) => commands.entity(entity).despawn(),
            ("order", _) => heat.0 = dice.between(0, 1000),
            ("unnoted", 3) => heat.bypass_change_detection().0 += 1,
            ("unreadable", 3) => _ = commands.entity(entity).insert(Untagged::Only(1)),
            ("stray", 3) => _ = commands.spawn(Heat(1)),
            ("panic", 3) => panic!("it was told to"),
            _ => {}
        }
    }
}

fn report(flaw: &str) -> vivarium_kit::CheckReport {
    let games = Games::new().with::<Flawed>();
    let spec = games.spec("flawed", &format!("flaw = '{flaw}'")).unwrap();
    check_at_random(&games, &spec, Crowd { ticks: 120, players: 3 }, || {}).unwrap()
}

#[track_caller]
fn find(flaw: &str, cause: &str, words: &str) -> Finding {
    let finding = report(flaw).finding.expect(flaw);
    assert!(finding.cause.name() == cause && finding.to_string().contains(words), "{flaw}: {finding}");
    finding
}

#[test]
fn a_sound_game_passes_and_a_component_that_is_missed_is_reported_even_if_it_does_no_harm() {
    let sound = report("none");
    assert!(sound.finding.is_none() && sound.ticks == 120 && sound.restores > 20, "{sound:?}");
    assert!(sound.unsaved_components.is_empty());
    let harmless = report("component, unused");
    assert!(harmless.finding.is_none() && harmless.unsaved_components.iter().eq(["games::kit::Forgotten"]));
}

#[test]
fn two_runs_that_differ_name_the_first_tick_and_the_component() {
    for (flaw, words) in [("static", "`heat` of entity 3"), ("hash set", "`heat` of entity 3"), ("event", "the events")]
    {
        assert_eq!(find(flaw, "runs", words).tick, FROM_TICK);
    }
}

#[test]
fn a_restore_that_differs_names_the_state_that_snapshots_miss() {
    let finding = find("component", "restore", "miss the component `games::kit::Forgotten`");
    assert_eq!((finding.tick, finding.differences[0].entity), (FROM_TICK, Some(Id(10))));
    find("resource", "restore", "miss the resource `games::kit::Tally`");
}

#[test]
fn a_restore_that_differs_with_nothing_missing_says_where_to_look() {
    for flaw in ["local", "skipped field", "order"] {
        let finding = find(flaw, "restore", "\nLook for a query whose order matters");
        let Cause::Restore(at) = finding.cause else { unreachable!() };
        assert_eq!((finding.tick, finding.differences[0].part), (at + 1, "heat"), "{flaw}");
    }
}

#[test]
fn what_is_wrong_in_one_room_alone_is_found_too() {
    assert_eq!(find("unnoted", "unnoted", "`heat` changed").tick, FROM_TICK);
    assert_eq!(find("stray", "stray", "`games::kit::Heat` has no `Id`").tick, FROM_TICK);
    assert_eq!(find("panic", "panic", "it was told to").tick, FROM_TICK);
    find("unreadable", "snapshot", "`untagged`");
}

#[test]
#[should_panic = "At tick 40 of seed 0, two runs with the same inputs differ in `heat` of entity 3."]
fn a_games_own_test_fails_with_the_finding() {
    assert_repeats::<Flawed>("flaw = 'hash set'");
}
