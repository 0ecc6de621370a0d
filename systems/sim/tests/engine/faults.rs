use super::dots::*;
use bevy_ecs::system::{IntoSystem, System};
use vivarium_sim::vocabulary::{Input, PlayerId, Role};
use vivarium_sim::{Panic, Room, RoomError};
use vivarium_sync::Run;

fn snapshot() -> Vec<u8> {
    let mut room = room();
    room.step(&[join(1, Role::Player), join(2, Role::Player), join(3, Role::Spectator), steer(1, 1)]).unwrap();
    room.snapshot()
}

#[test]
fn a_game_that_panics_gives_an_error_with_its_message() {
    let entries = [join(1, Role::Player), input(1, 1, Input::Act { action: 0, step: None })];
    assert_eq!(room().step(&entries).unwrap_err(), Panic("asked to".into()));
}

#[test]
fn systems_in_no_set_order_are_refused() {
    let message = Room::new(&games(), &spec("ambiguous = true"), None).err().unwrap().to_string();
    // bevy keeps the names of systems only with its `debug` feature.
    let has_names = IntoSystem::<(), (), _>::into_system(|| {}).name().to_string().contains("faults");
    let expected: &[_] = if has_names { &["Movement", "blow_east", "blow_west"] } else { &["Movement"] };
    assert!(expected.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn a_snapshot_cut_short_is_refused() {
    let snapshot = snapshot();
    for length in 0..snapshot.len() {
        let restored = Room::restore(&games(), &spec(""), None, &snapshot[..length]);
        assert!(matches!(restored, Err(RoomError::Snapshot(_))), "cut at {length}");
    }
}

/// A snapshot has no checksum of its own, so some damage reads as another state. The log's hash then differs.
#[test]
fn a_damaged_snapshot_is_refused_or_hashes_differently_and_never_panics() {
    let snapshot = snapshot();
    let hash = Room::restore(&games(), &spec(""), None, &snapshot).unwrap().hash();
    for at in 0..snapshot.len() {
        let mut damaged = snapshot.clone();
        damaged[at] ^= [0x01, 0x80, 0xfd][at % 3];
        match Room::restore(&games(), &spec(""), None, &damaged) {
            Ok(room) => assert_eq!(room.hash() == hash, room.snapshot() == snapshot, "byte {at}"),
            Err(error) => assert!(matches!(error, RoomError::Snapshot(_)), "byte {at}: {error}"),
        }
    }
}

/// Only building and stepping a room catch panics.
#[test]
fn whatever_is_restored_can_be_looked_at() {
    let (snapshot, mut looks) = (snapshot(), 0);
    for (at, value) in (0..snapshot.len()).flat_map(|at| [(at, 0), (at, 250)]) {
        let damaged = [&snapshot[..at], &[value], &snapshot[at + 1..]].concat();
        let run = Some(Run { instance: 1, epoch: 0 });
        let Ok(room) = Room::restore(&games(), &spec(""), run, &damaged) else { continue };
        assert_eq!(room.keyframe().unwrap().tick, room.tick());
        for player in [1, 2, 3].map(PlayerId) {
            assert!(room.scene(Some(player), true).bodies.len() <= room.bodies().len(), "byte {at}");
            looks += 1;
        }
    }
    assert!(looks > 300, "{looks}");
}
