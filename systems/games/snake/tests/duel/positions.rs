//! A position, as notices, as text and as a bot's perception.

use super::scene::{A, B, Duel, careful, join};
use vivarium_sim::Dice;
use vivarium_sim::vocabulary::{Notice, Role};
use vivarium_snake::{Position, Side};

const SMALL: &str = "1111110001101011000111111#3#1#(0)#1#3#(2)";

#[test]
fn a_position_agrees_with_its_room_and_with_its_text_at_every_step() {
    for (seed, size) in (0..12).zip(["", "rows = 9\ncolumns = 21"].into_iter().cycle()) {
        let (mut duel, mut dice) = (Duel::empty(&format!("step_time = 0\n{size}"), seed), Dice::new(seed));
        let mut entries = vec![join(1, Role::Bot), join(2, Role::Bot)];
        while duel.result().is_none() {
            let position = duel.position();
            for (side, player) in [(Side::A, A), (Side::B, B)] {
                if let Some(mut told) = duel.room.perception(player) {
                    told.bodies.sort_by_key(|body| body.id);
                    assert_eq!(position.perception(side), told);
                }
                assert_eq!(Position::from_text(&position.to_text(side)), Ok((position.clone(), side)));
                entries.push(duel.act(player, careful(&position, side, &mut dice), u64::from(position.step())));
            }
            duel.tick(&std::mem::take(&mut entries));
        }
        assert!(Position::from_text(&duel.position().to_text(Side::A)).unwrap_err().to_string().contains("is over"));
    }
}

#[test]
fn text_reads_the_same_however_it_was_pasted() {
    let pasted = "\u{feff} \"11111\r\n10001\r\n10101\r\n10001\r\n11111 # 3 # 1 # ( 0 ) #1#3#2\"\r\n";
    assert_eq!(Position::from_text(pasted).unwrap(), Position::from_text(SMALL).unwrap());
}

#[test]
fn text_that_is_no_position_is_told_why() {
    let cases = [
        ("#(2)", "", "but has 6"),
        ("#3#1", "#x#1", "myRow must be a row or column of the board, not \"x\""),
        ("(0)", "(4)", "mySteps has '4' in it"),
        ("(2)", "(22)", "mySteps has 1 moves and oppSteps has 2"),
        ("#1#3#", "#2#3#", "those of the starts"),
        ("#3#1", "#255#1", "each must be from 4 to 64"),
        ("111#", "11#", "the map has 24 cells, but 5 rows of 5 make 25"),
        ("(0)", "(3)", "A crashed at step 1"),
    ];
    for (from, to, expected) in cases {
        let message = Position::from_text(&SMALL.replace(from, to)).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn damaged_notices_give_no_position_or_one_that_is_on_the_board() {
    let (sound, mut dice) = (Position::from_text(SMALL).unwrap().0.perception(Side::A).notices, Dice::new(1));
    let mut read = 0;
    for _ in 0..5000 {
        let mut notices = sound.clone();
        let Notice::Game { data, .. } = &mut notices[dice.below(2) as usize] else { unreachable!() };
        data.resize(dice.below(8) as usize + 1, dice.below(256) as u8);
        let at = dice.below(data.len() as u64) as usize;
        data[at] ^= 1 << dice.below(8);
        if let Some(position) = Position::from_notices(&notices) {
            let mut cells = Side::BOTH.into_iter().flat_map(|side| position.snake(side));
            assert!(cells.all(|cell| cell.row < position.rows() && cell.column < position.columns()));
            read += 1;
        }
    }
    assert!((1..5000).contains(&read));
}
