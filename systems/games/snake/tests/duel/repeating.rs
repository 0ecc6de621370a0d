//! A duel is a function of its seed and its inputs.

use super::scene::{A, B, Duel, RUN, careful, fault, games, join};
use vivarium_sim::vocabulary::Role;
use vivarium_sim::{Dice, Room};
use vivarium_snake::Side;

#[test]
fn restoring_at_every_tick_changes_nothing() {
    for seed in 0..4 {
        let (mut duel, mut dice) = (Duel::empty("", seed), Dice::new(seed));
        let mut ticks_after_the_end = 0;
        while ticks_after_the_end < 3 {
            let mut entries = match duel.room.tick() {
                1 => vec![join(1, Role::Player)],
                3 => vec![join(2, Role::Bot)],
                40 if seed == 0 => vec![fault(B, "trap")],
                _ => Vec::new(),
            };
            for (side, player) in [(Side::A, A), (Side::B, B)] {
                if let Some(step) =
                    duel.room.viewer(player).and_then(|viewer| viewer.seat.turn).filter(|_| dice.chance(1, 2))
                {
                    entries.push(duel.act(player, careful(&duel.position(), side, &mut dice), step));
                }
            }
            let mut restored = Room::restore(&games(), &duel.spec, RUN, &duel.room.snapshot()).unwrap();
            let (ours, theirs) = (duel.tick(&entries), restored.step(&entries).unwrap());
            assert_eq!((ours.hash, ours.events, ours.questions), (theirs.hash, theirs.events, theirs.questions));
            assert_eq!((duel.room.hash_afresh(), duel.room.snapshot()), (ours.hash, restored.snapshot()));
            ticks_after_the_end += u32::from(duel.result().is_some());
        }
    }
}
