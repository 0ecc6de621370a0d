//! Nobody can learn a move before its step is played.

use super::scene::{A, B, Duel, join};
use vivarium_sim::vocabulary::{Audience, PlayerId, Role};
use vivarium_sync::Frame;

/// A frame without what a gate gives to `player` alone.
fn hidden_from(player: PlayerId, mut frame: Frame) -> Frame {
    frame.seats.retain(|(seat, _)| *seat != player);
    frame.applied.retain(|(seat, _)| *seat != player);
    frame.events.retain(|(_, audience, _)| *audience != Audience::Players(vec![player]));
    frame
}

#[test]
fn frames_do_not_differ_by_whether_when_or_how_one_side_has_moved() {
    for (mover, other) in [(A, B), (B, A)] {
        let watch = |moves: &[(u64, u8)]| {
            let mut duel = Duel::begun("walls = 0", Role::Player);
            duel.play([0, 2]);
            duel.tick(&[join(3, Role::Spectator)]);
            assert_eq!(duel.position().step(), 2);
            let tick = |at| {
                let sent: Vec<_> = moves
                    .iter()
                    .filter(|planned| planned.0 == at)
                    .map(|planned| duel.act(mover, planned.1, 2))
                    .collect();
                let frame = duel.tick(&sent).frame.unwrap();
                let keyframe = duel.room.keyframe().unwrap();
                (hidden_from(mover, frame), hidden_from(mover, keyframe), duel.room.perception(other))
            };
            (0..49).map(tick).collect::<Vec<_>>()
        };
        let unmoved = watch(&[]);
        assert!(unmoved.iter().any(|(frame, ..)| !frame.seats.is_empty()), "the other's clock is in the frames");
        for moves in [&[(0, 0)][..], &[(0, 1)], &[(1, 2)], &[(30, 3)], &[(3, 0), (4, 1)]] {
            assert!(watch(moves) == unmoved, "{moves:?} shows");
        }
    }
}
