//! What the server puts into a room from outside, a character's progress and changed rules, is state like any other:
//! a restore at any tick changes nothing.

use crate::harness::games;
use vivarium_sim::{Entry, Progress, Room, RoomSpec, Save};
use vivarium_sync::{Input, PlayerId, Role, UNIT, UserId, Vec2};

fn join(user: u64, role: Role) -> Entry {
    Entry::Join { user: UserId(user), name: format!("user {user}"), role }
}

/// The entry that logs of format version 1 have.
fn progress(user: u64, values: &[(&str, i64)]) -> Entry {
    let values = values.iter().map(|&(name, value)| (name.into(), value)).collect();
    Entry::Progress { user: UserId(user), progress: Progress { character: 100 + user, values } }
}

fn steer(number: u64) -> Entry {
    Entry::Input { player: PlayerId(1), number, input: Input::Steer(Vec2 { x: 100 * UNIT, y: 0 }) }
}

/// Steps one room straight through, and another that is restored before each tick. Returns the first, and its saves.
fn play(spec: &RoomSpec, ticks: u64, entries: impl Fn(u64) -> Vec<Entry>) -> (Room, Vec<Save>) {
    let [mut straight, mut restored] = [0, 1].map(|_| Room::new(&games(), spec, None).unwrap());
    let mut saves = Vec::new();
    for tick in 1..=ticks {
        restored = Room::restore(&games(), spec, None, &restored.snapshot()).unwrap();
        let outcome = straight.step(&entries(tick)).unwrap();
        assert_eq!(
            outcome.hash,
            restored.step(&entries(tick)).unwrap().hash,
            "tick {tick}: {:?}",
            straight.changed_rules()
        );
        saves.extend(outcome.saves);
    }
    (straight, saves)
}

#[test]
fn each_rule_that_can_change_in_a_running_room_survives_a_restore_and_can_be_changed_back() {
    for (game, rules) in [("balls", "world = 100"), ("balls", "preset = 'classic'"), ("snake", ""), ("life", "")] {
        let spec = games().spec(game, rules).unwrap();
        for (key, first) in games().live_rules(&spec, "").unwrap() {
            let others = first.as_float().map_or_else(
                || [1, -1].map(|step| (first.as_integer().unwrap() + step).into()),
                |first| [first * 1.5 + 0.5, first * 0.9].map(toml::Value::from),
            );
            let change = |from: &str, to| games().change_rules(&spec, from, [(key.clone(), to)].into_iter().collect());
            let changes = others.into_iter().find_map(|other| change("", other).ok()).expect(&key);
            assert!(changes.starts_with(&key) && change(&changes, first).unwrap().is_empty(), "{changes}");
            let (room, _) = play(&spec, 8, |tick| match tick {
                1 => vec![join(1, Role::Player), join(2, Role::Player), steer(1)],
                3 => vec![Entry::Rules { changes: changes.clone() }],
                _ => Vec::new(),
            });
            assert_eq!(room.changed_rules(), changes);
        }
    }
}

#[test]
fn a_changed_speed_holds_for_a_ball_that_is_already_moving_and_other_rules_cannot_be_changed() {
    let spec = games().spec("balls", "world = 100").unwrap();
    let top_speed = |changes: &str| {
        let (room, _) = play(&spec, 4, |tick| match tick {
            1 => vec![join(1, Role::Player), steer(1)],
            3 => vec![Entry::Rules { changes: changes.into() }],
            _ => Vec::new(),
        });
        room.perception(PlayerId(1)).unwrap().seat.top_speed
    };
    assert_eq!(top_speed("speed = 20.0"), 2 * top_speed(""));
    // A log may hold anything.
    assert_eq!([top_speed("speed = 20.0\nworld = 50"), top_speed("speed = -1"), top_speed("[")], [top_speed(""); 3]);
    let refusal = games().change_rules(&spec, "", "world = 50".parse().unwrap()).unwrap_err();
    assert!(refusal.message.contains("these can: "), "{refusal}");
}

#[test]
fn a_seat_that_is_taken_back_takes_on_later_progress_or_that_of_another_character() {
    let other = Progress { character: 7, values: Default::default() };
    let (_, saves) = play(&games().spec("snake", "").unwrap(), 4, |tick| match tick {
        1 => vec![join(1, Role::Player), progress(1, &[])],
        2 => vec![progress(1, &[("visits", 1)])],
        3 => vec![progress(1, &[("visits", 5)])],
        _ => vec![Entry::Progress { user: UserId(1), progress: other.clone() }],
    });
    assert!(saves.iter().map(|save| (save.progress.character, save.progress.get("visits"))).eq([
        (101, 1),
        (101, 6),
        (7, 1)
    ]));
}

#[test]
fn a_room_counts_on_from_a_players_progress_and_gives_it_back_when_they_leave() {
    let (room, saves) = play(&games().spec("snake", "").unwrap(), 6, |tick| match tick {
        1 => vec![join(1, Role::Player), progress(1, &[("wins", 4)]), join(2, Role::Player), join(3, Role::Spectator)],
        // Someone who connects again brings older progress, and a spectator keeps none.
        2 => vec![progress(1, &[]), progress(3, &[])],
        3 => vec![Entry::Leave { player: PlayerId(2) }],
        6 => vec![Entry::Leave { player: PlayerId(1) }],
        _ => Vec::new(),
    });
    assert!(room.result().is_some() && saves.iter().all(|save| save.progress.character == 101));
    let Save { progress, has_left } = saves.last().unwrap();
    assert_eq!((has_left, ["visits", "wins", "losses"].map(|name| progress.get(name))), (&true, [1, 5, 0]));
    assert_eq!(saves.len(), 3, "at the join, the result and the leaving");
}

#[test]
fn progress_that_has_left_its_seat_stays_in_the_room_until_it_is_saved() {
    let handed_back_after = |ticks| {
        let character =
            Entry::Character { user: UserId(1), character: Some(7), progress: Some([("gold".into(), 5)].into()) };
        let (room, _) = play(&games().spec("balls", "world = 100").unwrap(), ticks, |tick| match tick {
            1 => vec![join(1, Role::Player), character.clone()],
            2 => vec![Entry::Connection { player: PlayerId(1), is_connected: false }],
            3 => vec![Entry::Leave { player: PlayerId(1) }],
            _ => vec![Entry::Saved { tick: tick - 2 }],
        });
        Vec::from_iter(room.handed_back().into_iter().map(|left| left.progress.get("gold")))
    };
    assert_eq!([2, 3, 4, 5].map(handed_back_after), [vec![], vec![5], vec![5], vec![]]);
}
