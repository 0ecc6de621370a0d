use super::repeating::{RUN, crowd};
use super::scene::*;
use toml::Table;
use vivarium_balls::{Balls, PELLET, ROCK, VIRUS};
use vivarium_sim::vocabulary::{UNIT, Vec2};
use vivarium_sim::{Dice, Game, Room};

const PRESETS: [&str; 2] = ["preset = 'arena'\n", "preset = 'classic'\n"];

fn resolved(rules: &str) -> Table {
    games().spec("balls", rules).unwrap().rules.parse().unwrap()
}

fn refusal(rules: &str) -> String {
    games().spec("balls", rules).unwrap_err().message
}

/// Each key of a preset, with the range that its error message states.
fn ranges(preset: &str) -> Vec<(String, [f64; 2])> {
    let keys = resolved(preset).into_iter().map(|(key, _)| key).filter(|key| key != "preset");
    keys.map(|key| {
        let message = refusal(&format!("{preset}{key} = -1"));
        let (low, high) = message.split_once("from ").unwrap().1.split_once(',').unwrap().0.split_once(" to ").unwrap();
        (key, [low, high].map(|end| end.parse().unwrap()))
    })
    .collect()
}

#[test]
fn the_default_rooms_show_every_key_at_its_default() {
    let is_setting = |line: &&str| line.split(' ').nth(1) == Some("=");
    let lines = Balls::DEFAULT_ROOMS.lines().map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line));
    let uncommented: Table = lines.collect::<Vec<_>>().join("\n").parse().unwrap();
    let as_printed: Table = Balls::DEFAULT_ROOMS.parse().unwrap();
    for room in ["balls", "classic"] {
        let defaults = resolved(&as_printed["rooms"][room]["rules"].as_table().unwrap().to_string());
        assert_eq!(uncommented["rooms"][room]["rules"].as_table(), Some(&defaults));
    }
}

#[test]
fn resolved_rules_resolve_to_themselves() {
    for rules in ["", "preset = 'classic'", "world = 8999.5\ntick_rate = 60.0\ndecay = 1e-9"] {
        let once = games().spec("balls", rules).unwrap();
        assert_eq!(games().spec("balls", &once.rules).unwrap(), once);
    }
}

#[test]
fn a_mistake_is_refused_with_its_key_and_reason() {
    for (rules, expected) in [
        ("wrold = 5", "unknown field `wrold`"),
        ("preset = 'modern'", "expected `arena` or `classic`"),
        ("world = 'big'", "expected a number"),
        ("tick_rate = 29.5", "`tick_rate` must be a whole number from 1 to 240, not 29.5"),
        ("growth = 2", "`growth` belongs to the preset \"classic\""),
        ("preset = 'classic'\ndecay = 1", "`decay` belongs to the preset \"arena\""),
        ("world = 9000\nsector = 32", "`sector` must be at least 36"),
        ("world = 9000\npellet_area = 10", "`pellet_area` gives 8100000 pellets"),
        ("eject_mass = 19", "`eject_cost` must be at least 19"),
        ("hunters = 4000", "`hunters` must be at most 3125 in a world of this size"),
        ("hunter_min_sense = 30", "`hunter_max_sense` must be at least 30"),
        ("rock_area = 100", "`rock_area` must be at least 2304"),
    ] {
        assert!(refusal(rules).contains(expected), "{rules}: {}", refusal(rules));
    }
}

#[test]
fn no_key_takes_a_value_outside_its_range() {
    for preset in PRESETS {
        for (key, [_, high]) in ranges(preset) {
            for value in ["nan", "inf", "-inf", &(high + 1.0).to_string()] {
                assert!(refusal(&format!("{preset}{key} = {value}")).starts_with(&format!("`{key}` must be")));
            }
        }
    }
}

#[test]
fn a_room_sized_for_a_crowd_has_its_density_and_keeps_its_view() {
    let spec = games().spec("balls", "view = 250").unwrap();
    let sized = |players| games().rules_sized_for(&spec, players).unwrap();
    let scene = Scene::new(&sized(400));
    assert_eq!((scene.room.manifest().world, scene.room.manifest().view), (at(600.0, 600.0), 250 * UNIT));
    assert_eq!([PELLET, VIRUS, ROCK].map(|kind| scene.all(kind).len()), [4000, 18, 18]);
    assert_eq!([0, u32::MAX].map(|players| resolved(&sized(players))["world"].as_integer()), [Some(90), Some(9000)]);
}

#[test]
fn rules_at_the_ends_of_their_ranges_run_and_keep_bodies_in_the_world() {
    let mut dice = Dice::new(5);
    for (preset, rooms) in PRESETS.into_iter().zip([60, 15]) {
        let ranges = ranges(preset);
        for _ in 0..rooms {
            // Each key goes to one end if the keys before it allow that. Pellets are few, to keep the test quick.
            let mut rules = resolved(preset);
            rules["sector"] = 64.into();
            if let Some(area) = rules.get_mut("pellet_area") {
                *area = 50_000.into();
            }
            for _ in 0..2 * ranges.len() {
                let (key, ends) = &ranges[dice.below(ranges.len() as u64) as usize];
                let mut changed = rules.clone();
                changed.insert(key.clone(), ends[dice.below(2) as usize].into());
                if games().spec("balls", &changed.to_string()).is_ok() {
                    rules = changed;
                }
            }
            let mut room = Room::new(&games(), &games().spec("balls", &rules.to_string()).unwrap(), RUN).unwrap();
            for _ in 0..60 {
                room.step(&crowd(&room, &mut dice)).unwrap_or_else(|panic| panic!("{panic}\n{rules}"));
            }
            for body in room.bodies() {
                assert_eq!(body.position, body.position.max(Vec2::ZERO).min(room.manifest().world), "{rules}");
            }
        }
    }
}
