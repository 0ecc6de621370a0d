//! The same tools on a game in Rust that hands a rule to a script.

use serde::{Deserialize, Serialize};
use std::io::Cursor;
use vivarium::prelude::*;
use vivarium::testing::{TestRoom, assert_repeats};
use vivarium_replay::{Encoder, Header, Log, Playback, Record, rerun};
use vivarium_script::Package;
use vivarium_sim::Room;
use vivarium_sync::Run;

const SOURCE: &str = "return {\n\tadd = function(number) assert(number < 3, 'too many') return number + 1 end }";

#[derive(Resource, Serialize, Deserialize)]
#[serde(default)]
struct Rules {
    script: Script,
    most: u32,
}

impl Default for Rules {
    fn default() -> Self {
        Self { script: Script::from_files(Counter::FILES), most: 9 }
    }
}

#[derive(Resource, Serialize, Deserialize)]
struct Count(u32);

struct Counter;

impl Game for Counter {
    type Rules = Rules;
    const NAME: &str = "counter";
    const DEFAULT_ROOMS: &str = "";
    const FILES: Files = &[("script.luau", SOURCE.as_bytes())];

    fn manifest(_: &Rules) -> Manifest {
        Manifest::new(Self::NAME, Vec2::splat(40 * UNIT), 30)
    }

    fn declare(_: &Rules, schema: &mut Schema) {
        schema.room_field("count", Count(0));
    }

    fn build(rules: Rules, _: u32, app: &mut App) {
        rules.script.add_to(app);
        app.insert_resource(rules).add_systems(FixedTick, count.in_set(Step::Inputs));
    }
}

fn count(rules: Res<Rules>, mut scripts: Scripts, mut count: ResMut<Count>) {
    if count.0 < rules.most {
        count.0 = scripts.call("add", &count.0).unwrap_or(count.0);
    }
}

#[test]
#[should_panic(expected = "script.luau:2: too many")]
fn a_test_room_fails_with_its_script() {
    TestRoom::new::<Counter>("").run(4);
}

#[test]
fn a_check_passes_a_script_that_does_not_fail() {
    assert_repeats::<Counter>("most = 3");
}

#[test]
fn a_rerun_shows_its_error_gone_from_the_start_or_from_a_later_tick() {
    let games = Games::new().with::<Counter>();
    let spec = games.spec("counter", "").unwrap();
    let mut room = Room::new(&games, &spec, None).unwrap();
    let header = Header { room: "counter".into(), run: Run { instance: 1, epoch: 0 }, segment: 0, spec, follows: None };
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&header, &mut bytes);
    encoder.append(&Record::snapshot(&room, 0), &mut bytes).unwrap();
    for tick in 1..=6 {
        let outcome = room.step(&[]).unwrap();
        encoder
            .append(&Record::Tick { tick, entries: Vec::new(), events: outcome.events, hash: outcome.hash }, &mut bytes)
            .unwrap();
    }

    let mended = Package::from_files("counter", &[("script.luau", SOURCE.replace("< 3", "< 99").as_bytes())]).unwrap();
    let rules = mended.add_to(games.clone()).unwrap().spec("counter", "").unwrap().rules;
    for from in [0, 2] {
        let mut original = Playback::new(&games, Log::new(Cursor::new(&bytes)).unwrap()).unwrap();
        original.seek(from).unwrap();
        let found = rerun(&games, original, &rules, |_, _| {}).unwrap();
        let difference = found.difference.unwrap();
        assert_eq!((difference.tick, &*difference.values[0].name), (4, "count"));
        assert_eq!(difference.values[0].values, [3, 4]);
        let [error] = &found.errors[0][..] else { panic!("{:?}", found.errors) };
        assert_eq!((error.first_tick, error.ticks, error.is_in_both), (4, 3, false));
        assert_eq!(found.errors[1], []);
    }
}
