use super::dots::*;
use vivarium_sim::vocabulary::Role::{Player, Spectator};
use vivarium_sim::vocabulary::{Event, Input, PlayerId, Vec2};
use vivarium_sim::{Entry, Room};

fn refusals(room: &mut Room, entries: &[Entry]) -> Vec<String> {
    let events = room.step(entries).unwrap().events.into_iter();
    events.filter_map(|event| if let Event::Refused { reason } = event { Some(reason) } else { None }).collect()
}

fn heard(room: &Room) -> &Heard {
    room.world().resource()
}

#[test]
fn the_last_seat_goes_to_exactly_one_and_is_free_again_when_they_leave() {
    let mut room = room();
    let racing = [1, 2, 3].map(|user| join(user, Player));
    assert_eq!(refusals(&mut room, &racing), ["the room is full: it takes 2 players"]);
    assert!(refusals(&mut room, &[leave(2), join(3, Player)]).is_empty());
    assert_eq!(room.roster().map(|player| (player.id.0, player.user.0)).collect::<Vec<_>>(), [(1, 1), (3, 3)]);
}

#[test]
fn joining_twice_gives_one_seat() {
    let mut room = room();
    room.step(&[join(1, Player), join(1, Player)]).unwrap();
    room.step(&[join(1, Spectator)]).unwrap();
    assert_eq!((room.roster().count(), room.bodies().len()), (1, 1));
}

#[test]
fn the_game_never_hears_of_someone_who_joins_and_leaves_in_one_tick() {
    let mut room = room();
    room.step(&[join(1, Player)]).unwrap();
    room.step(&[join(2, Player), steer(2, 1), leave(2), leave(1), leave(1)]).unwrap();
    assert_eq!(heard(&room), &Heard { joined: vec![1], left: vec![1], inputs: vec![] });
    assert_eq!((room.notices().count(), room.hash()), (0, room.hash_afresh()));
}

#[test]
fn a_spectator_can_look_but_not_play() {
    let mut room = room();
    let look = input(1, 2, Input::Look(Vec2::new(-5, 700)));
    let refused = refusals(&mut room, &[join(1, Spectator), join(2, Spectator), steer(1, 1), look]);
    assert_eq!(refused, ["the room is full: it takes 1 spectators", "a spectator can only look"]);
    assert_eq!(room.viewer(PlayerId(1)).unwrap().camera, Vec2::new(0, 700));
    room.step(&[leave(1)]).unwrap();
    assert_eq!(heard(&room), &Heard::default());
}

#[test]
fn an_input_counts_once_even_across_a_restore() {
    let mut room = room();
    room.step(&[join(1, Player), steer(1, 5), steer(1, 5), steer(9, 1)]).unwrap();
    let mut room = Room::restore(&games(), &spec(""), None, &room.snapshot()).unwrap();
    room.step(&[steer(1, 4), steer(1, 5)]).unwrap();
    assert_eq!(heard(&room).inputs, [1]);
}
