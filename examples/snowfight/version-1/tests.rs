use super::*;
use vivarium::testing::{TestRoom, assert_repeats};

fn place(room: &mut TestRoom, player: PlayerId, x: f64, y: f64) {
    room.set(room.body_of(player).id, Position(Vec2::from_units(x, y)));
}

/// Ada, of the red team, faces Bob at a distance of ten.
fn face_to_face(rules: &str) -> (TestRoom, PlayerId, PlayerId) {
    let mut room = TestRoom::new::<Snowfight>(&format!("forts = 0\n{rules}"));
    let (ada, bob) = (room.join("ada"), room.join("bob"));
    place(&mut room, ada, 50.0, 50.0);
    place(&mut room, bob, 60.0, 50.0);
    room.run(10);
    (room, ada, bob)
}

fn throw(room: &mut TestRoom, player: PlayerId) {
    room.act(player, "throw");
    room.run(1);
    room.run_until(|room| room.bodies(SNOWBALL).is_empty());
}

#[test]
fn a_newcomer_joins_the_smaller_team_and_marks_a_rival() {
    let (mut room, ada, bob) = face_to_face("");
    let cyd = room.join("cyd");
    assert_eq!(TEAMS.map(|team| room.bodies(team).len()), [2, 1]);
    assert_eq!([ada, cyd].map(|player| room.value(player, "your_mark_player")), [i64::from(bob.0); 2]);
    room.leave(bob);
    assert_eq!(room.value(ada, "your_mark_player"), 0);
    let dee = room.join("dee");
    assert_eq!((room.body_of(dee).kind, room.value(ada, "your_mark_player")), (TEAMS[1].0, dee.0.into()));
}

#[test]
fn a_hit_freezes_and_only_its_thrower_learns_that_it_was_a_mark() {
    let (mut room, ada, bob) = face_to_face("");
    throw(&mut room, ada);
    assert_eq!(room.scores(), [(ada, 3), (bob, 0)]);
    assert_eq!((room.told(ada).len(), room.told(bob).len()), (1, 0));
    room.steer(bob, 0.0, 20.0);
    room.run(30);
    assert_eq!((room.body_of(bob).position, room.value(bob, "thawing_in")), (Vec2::from_units(60.0, 50.0), 1));
    room.run(40);
    assert!(room.body_of(bob).position.y > 50 * UNIT);
}

#[test]
fn a_fort_stops_snowballs_and_players() {
    let (mut room, ada, bob) = face_to_face("");
    place(&mut room, bob, 80.0, 50.0);
    room.spawn((FORT, Position(Vec2::from_units(65.0, 50.0)), Size(4 * UNIT)));
    room.steer(ada, 20.0, 0.0);
    throw(&mut room, ada);
    room.run(60);
    assert!(room.scores() == [(ada, 0), (bob, 0)] && room.body_of(ada).position.x < 59 * UNIT);
}

#[test]
fn a_snowball_hits_where_its_thrower_saw_a_rival_but_not_long_ago() {
    let points = |ticks_since_the_dodge| {
        let (mut room, ada, bob) = face_to_face("");
        let seen = room.tick();
        place(&mut room, bob, 60.0, 80.0);
        room.run(ticks_since_the_dodge);
        room.send(ada, Input::Saw(seen - 5));
        throw(&mut room, ada);
        room.scores()[0].1
    };
    assert_eq!([1, 10].map(points), [3, 0]);
}

#[test]
fn winners_go_on_with_their_trophies() {
    let (mut room, ada, bob) = face_to_face("goal = 3\nwinners_go_to = 'champions'");
    throw(&mut room, ada);
    assert_eq!(room.result().unwrap().winners, [ada]);
    room.run_until(|room| room.departing(ada).is_some());
    let departing = room.departing(ada).unwrap();
    assert_eq!((departing.room(), departing.luggage(), room.value(ada, "trophies")), ("champions", Some(1_u32), 0));
    assert!(room.departing(bob).is_none());

    let mut next = TestRoom::new::<Snowfight>("");
    let (ada, cyd) = (next.arrive("ada", "snowfight", &1_u32), next.arrive("cyd", "snowfight", &4_u32));
    assert_eq!([ada, cyd].map(|player| next.value(player, "trophies")), [1, 4]);
}

#[test]
fn on_a_wide_field_a_rival_who_is_far_away_is_hidden() {
    let (mut room, ada, bob) = face_to_face("width = 1000");
    let sees_bob = |room: &TestRoom| room.seen_by(ada).iter().any(|body| body.owner == Some(bob));
    assert!(sees_bob(&room));
    place(&mut room, bob, 900.0, 50.0);
    room.run(1);
    assert!(!sees_bob(&room));
}

#[test]
fn it_replays_exactly() {
    assert_repeats::<Snowfight>("width = 80\ngoal = 8\nwinners_go_to = 'champions'");
}
