use super::dots::*;
use vivarium_sim::vocabulary::{Finish, PlayerId, Role};
use vivarium_sim::{Cutoff, Entry, Events, Games, Notices, Room, places};

/// Ends a contest of four players with these points.
fn ended(points: [i64; 4], sides: &[&[u32]]) -> Room {
    let games = Games::new().with::<Dots>();
    let mut room = Room::new(&games, &games.spec("dots", "").unwrap(), None).unwrap();
    room.step(&[1, 2, 3, 4].map(|user| join(user, Role::Player))).unwrap();
    room.world_mut().resource_mut::<Notices>().set_scores((1..).map(PlayerId).zip(points));
    let sides = sides.iter().map(|seats| seats.iter().copied().map(PlayerId).collect()).collect();
    room.step(&[Entry::End { sides, cutoff: Cutoff::TimeIsUp }]).unwrap();
    room
}

fn winners(room: &Room) -> Vec<u32> {
    room.result().unwrap().winners.iter().map(|player| player.0).collect()
}

#[test]
fn the_sides_with_the_most_points_win_unless_all_are_level() {
    assert_eq!(winners(&ended([9, 5, 0, 5], &[&[1, 3], &[2, 4]])), [2, 4]);
    assert!(winners(&ended([9, 5, 1, 5], &[&[1, 3], &[2, 4]])).is_empty());
    assert_eq!(winners(&ended([-1, 0, 0, 9], &[&[1], &[]])), [1]);
    let room = ended([7, 3, 7, -2], &[&[1], &[2], &[3], &[4]]);
    assert_eq!(places(&[1, 2, 3, 4].map(|player| room.merit(&[PlayerId(player)]))), [0, 2, 0, 3]);
}

#[test]
fn the_game_cannot_give_another_result_even_after_a_restore() {
    let first = ended([9, 0, 0, 0], &[&[1], &[2]]);
    let games = Games::new().with::<Dots>();
    let mut room = Room::restore(&games, &games.spec("dots", "").unwrap(), None, &first.snapshot()).unwrap();
    assert_eq!(room.hash(), first.hash());
    let other = Finish { winners: vec![PlayerId(2)], reason: "late".into() };
    room.world_mut().resource_mut::<Notices>().finish(&mut Events::default(), other);
    assert_eq!(winners(&room), [1]);
}
