use super::*;
use running::Warmth;
use vivarium::testing::{TestRoom, commands_never_accepted};

/// Moves a player's body to a point of `field.tmx`, in units.
fn place(room: &mut TestRoom, player: PlayerId, x: f64, y: f64) {
    room.set(room.body_of(player).id, Position(Vec2::from_units(x, y)));
}

/// Ada, of the red team, stands ten units to the left of Bob, in the open.
fn face_to_face(rules: &str) -> (TestRoom, PlayerId, PlayerId) {
    let mut room = TestRoom::new::<Snowfight>(rules);
    let ada = room.join("ada");
    let bob = room.join("bob");
    place(&mut room, ada, 20.0, 70.0);
    place(&mut room, bob, 30.0, 70.0);
    room.run(10);
    (room, ada, bob)
}

/// Throws at a point, and waits until the snowball has landed and the thrower has reloaded.
fn throw(room: &mut TestRoom, player: PlayerId, x: f64, y: f64) {
    room.command_from_text(player, &format!("throw {x} {y}"));
    room.run(10);
    room.run_until(|room| room.bodies(SNOWBALL).is_empty());
}

fn warmth(room: &TestRoom, player: PlayerId) -> u64 {
    room.body_fields(room.body_of(player).id)["warmth"].as_u64().unwrap()
}

#[test]
fn a_newcomer_joins_the_smaller_team_and_marks_a_rival() {
    let (mut room, ada, bob) = face_to_face("");
    let cyd = room.join("cyd");
    assert_eq!(RUNNERS.map(|kind| room.bodies(kind).len()), [2, 1]);
    assert_eq!(room.seat_fields(cyd)["mark"], bob.0);
    room.leave(bob);
    assert!(room.seat_fields(ada)["mark"].is_null());
    let dee = room.join("dee");
    assert_eq!(room.body_of(dee).kind, RUNNERS[1].0);
    assert_eq!(room.seat_fields(ada)["mark"], dee.0);
}

#[test]
fn only_the_team_sees_a_pouch_and_only_the_owner_a_mark() {
    let (mut room, ada, bob) = face_to_face("");
    let cyd = room.join("cyd");
    let sees = |viewer, field| room.fields_seen_by(viewer, room.body_of(ada).id).unwrap().contains_key(field);
    assert_eq!([ada, cyd, bob].map(|viewer| sees(viewer, "warmth")), [true, true, true]);
    assert_eq!([ada, cyd, bob].map(|viewer| sees(viewer, "snowballs")), [true, true, false]);
    let knows_mark = |viewer| room.scene_of(viewer).seat_fields(ada).contains_key("mark");
    assert_eq!([ada, cyd, bob].map(knows_mark), [true, false, false]);
}

#[test]
fn a_hit_scores_and_splashes_and_only_its_thrower_learns_that_it_was_a_mark() {
    let (mut room, ada, bob) = face_to_face("");
    throw(&mut room, ada, 30.0, 70.0);
    assert_eq!(room.scores(), [(ada, 3), (bob, 0)]);
    assert_eq!(room.room_fields()["score"]["red"], 3);
    assert_eq!(room.seat_fields(ada)["coins"], 6);
    assert_eq!([ada, bob].map(|player| room.told(player).len()), [1, 0]);
    assert_eq!(room.bodies(SPLASH).len(), 1);
    room.run(10);
    assert!(room.bodies(SPLASH).is_empty());
}

#[test]
fn three_hits_freeze_a_runner_for_a_while() {
    let (mut room, ada, bob) = face_to_face("");
    for left in [2, 1, 0, 0] {
        throw(&mut room, ada, 30.0, 70.0);
        assert_eq!(warmth(&room, bob), left);
    }
    room.steer(bob, 20.0, 0.0);
    throw(&mut room, bob, 20.0, 70.0);
    assert_eq!(room.refusals(bob), ["you are frozen"]);
    assert_eq!(room.body_of(bob).position, Vec2::from_units(30.0, 70.0));
    room.run_until(|room| room.body_of(bob).position.x > 30 * UNIT);
    assert_eq!(warmth(&room, bob), 3);
}

#[test]
fn a_pouch_runs_out_and_fills_again() {
    let (mut room, ada, _) = face_to_face("");
    for _ in 0..9 {
        room.command_from_text(ada, "throw 0 70");
        room.run(10);
    }
    assert_eq!(room.refusals(ada).last(), Some(&"your pouch is empty"));
    room.run_until(|room| room.body_fields(room.body_of(ada).id)["snowballs"] == 6);
}

#[test]
fn a_fort_stops_snowballs_and_players() {
    // The fort's wall runs from 36 to 40 across.
    let (mut room, ada, bob) = face_to_face("");
    place(&mut room, ada, 30.0, 58.0);
    place(&mut room, bob, 46.0, 58.0);
    room.run(10);
    room.steer(ada, 20.0, 0.0);
    throw(&mut room, ada, 46.0, 58.0);
    room.run(60);
    assert_eq!(warmth(&room, bob), 3);
    assert_eq!(room.body_of(ada).position.x, 36 * UNIT - running::RADIUS);
}

#[test]
fn a_snowball_hits_where_its_thrower_saw_a_rival_but_not_long_ago() {
    let points = |ticks_since_the_dodge| {
        let (mut room, ada, bob) = face_to_face("");
        let seen = room.tick();
        place(&mut room, bob, 30.0, 50.0);
        room.run(ticks_since_the_dodge);
        room.send(ada, Input::Saw(seen - 5));
        throw(&mut room, ada, 30.0, 70.0);
        room.scores()[0].1
    };
    assert_eq!([1, 10].map(points), [3, 0]);
}

#[test]
fn a_trap_is_hidden_from_rivals_and_freezes_only_them() {
    let (mut room, ada, bob) = face_to_face("");
    let cyd = room.join("cyd");
    room.command_from_text(ada, "trap");
    room.command_from_text(ada, "trap");
    room.run(5);
    assert_eq!(room.refusals(ada), ["you have no trap, but the shop sells them"]);
    let sees_a_trap = |viewer| room.seen_by(viewer).iter().any(|body| body.kind == TRAP.0);
    assert_eq!([ada, cyd, bob].map(sees_a_trap), [true, true, false]);
    room.steer(bob, -20.0, 0.0);
    room.run(30);
    assert_eq!([ada, bob].map(|player| warmth(&room, player)), [3, 0]);
    assert!(room.bodies(TRAP).is_empty());
}

#[test]
fn the_shop_sells_only_to_those_who_are_there_and_can_pay() {
    let (mut room, ada, _) = face_to_face("");
    room.set(room.body_of(ada).id, Warmth(1));
    room.command_from_text(ada, "buy cocoa");
    room.run(1);
    place(&mut room, ada, 18.0, 38.0);
    room.run(1);
    room.press_in_row(ada, "Cocoa, to warm you up", "Buy");
    room.command_from_text(ada, "buy trap");
    room.run(1);
    assert_eq!(room.refusals(ada), ["you must be at a shop, and not frozen", "you have too few coins"]);
    assert_eq!(warmth(&room, ada), 3);
    assert_eq!(room.seat_fields(ada)["coins"], 1);
    let panel = room.panel(ada).unwrap();
    assert_eq!(Vec::from_iter(panel.all_buttons().map(|button| button.command.is_some())), [true, false, false]);
    room.steer(ada, 0.0, 20.0);
    room.run_until(|room| room.panel(ada).is_none());
}

#[test]
fn a_door_leads_to_its_exit() {
    let (mut room, ada, _) = face_to_face("");
    place(&mut room, ada, 82.0, 94.0);
    room.steer(ada, 0.0, -20.0);
    room.run_until(|room| room.body_of(ada).position.y < 80 * UNIT);
    assert_eq!(room.body_of(ada).position, Vec2::from_units(92.0, 14.0));
    // The exit is beside the other door, so whoever runs on does not go straight back.
    room.run(30);
    assert_eq!(room.body_of(ada).position.x, 92 * UNIT);
}

#[test]
fn a_yeti_hunts_only_whom_it_has_seen_and_then_follows_round_a_wall() {
    // At first a fort's wall stands between the two.
    let (mut room, ada, _) = face_to_face("");
    let yeti = room.bodies(YETI)[0].id;
    room.set(yeti, Position(Vec2::from_units(68.0, 28.0)));
    place(&mut room, ada, 58.0, 30.0);
    room.run(2);
    assert_eq!(room.body_fields(yeti)["mood"], "calm");

    place(&mut room, ada, 68.0, 40.0);
    room.run(2);
    assert_eq!(room.body_fields(yeti)["mood"], "hunting");
    place(&mut room, ada, 58.0, 22.0);
    room.run_until(|room| warmth(room, ada) == 0);
    room.run(1);
    assert_eq!(room.body_fields(yeti)["mood"], "calm");
}

#[test]
fn winners_go_on_with_their_trophies() {
    let (mut room, ada, bob) = face_to_face("goal = 3\nwinners_go_to = 'champions'");
    throw(&mut room, ada, 30.0, 70.0);
    assert_eq!(room.result().unwrap().winners, [ada]);
    room.run_until(|room| room.departing(ada).is_some());
    let departing = room.departing(ada).unwrap();
    assert_eq!((departing.room(), departing.luggage()), ("champions", Some(1_u32)));
    assert_eq!(room.seat_fields(ada)["trophies"], 0);
    assert!(room.departing(bob).is_none());

    let mut next = TestRoom::new::<Snowfight>("");
    let ada = next.arrive("ada", "snowfight", &4_u32);
    assert_eq!(next.seat_fields(ada)["trophies"], 4);
}

#[test]
fn a_rival_who_is_far_away_is_not_sent() {
    let (mut room, ada, bob) = face_to_face("");
    let sees_bob = |room: &TestRoom| room.seen_by(ada).iter().any(|body| body.owner == Some(bob));
    assert!(sees_bob(&room));
    place(&mut room, bob, 144.0, 70.0);
    room.run(1);
    assert!(!sees_bob(&room));
}

#[test]
fn a_crowd_plays_in_the_valley() {
    let map_for = |players| Snowfight::resolve(Snowfight::sized_for(Rules::default(), players)).unwrap().map;
    assert!(map_for(FIELD_PLAYERS) == Map::from_files(Snowfight::FILES, "field.tmx"));
    assert!(map_for(FIELD_PLAYERS + 1) == Map::from_files(Snowfight::FILES, "valley.tmx"));
}

#[test]
fn a_map_with_no_home_is_refused() {
    let rules = Rules { map: Map::from_rows(&["...."], &[]), ..Rules::default() };
    let error = Snowfight::resolve(rules).err().unwrap();
    assert_eq!(error.to_string(), "`map` needs an object of the class `home` whose property `team` is 0");
}

#[test]
fn it_replays_exactly_and_random_players_use_every_command() {
    assert_eq!(commands_never_accepted::<Snowfight>("goal = 8\nwinners_go_to = 'champions'"), [""; 0]);
}
