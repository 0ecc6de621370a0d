//! Boards, made and given.

use super::scene::{Duel, games};
use std::collections::HashSet;
use vivarium_sim::Game;
use vivarium_snake::{Board, Side, Snake};

fn joins_its_starts(board: &Board) -> bool {
    let (mut seen, mut open) = (HashSet::new(), vec![board.start(Side::A)]);
    while let Some(cell) = open.pop() {
        if !board.is_wall(cell) && seen.insert(cell) {
            open.extend((0..4).map(|way| cell.after(way)));
        }
    }
    seen.contains(&board.start(Side::B))
}

#[test]
fn every_map_has_its_walls_in_opposite_pairs_and_a_path_however_dense() {
    for (rows, columns, walls) in [(13, 14, 20), (13, 14, 88), (4, 4, 0), (7, 7, 6), (6, 64, 118), (64, 64, 3598)] {
        for seed in 0..if rows == 64 { 2 } else { 30 } {
            let position =
                Duel::empty(&format!("rows = {rows}\ncolumns = {columns}\nwalls = {walls}"), seed).position();
            let cells = position.walls();
            assert_eq!(cells.iter().filter(|&&wall| wall).count(), 2 * (rows + columns) - 4 + walls);
            assert!(cells.iter().eq(cells.iter().rev()) && joins_its_starts(position.board()), "seed {seed}");
        }
    }
}

#[test]
fn the_seed_fixes_the_map_unless_the_rules_give_one() {
    let map = |rules: &str, seed| Duel::empty(rules, seed).position().board().to_map();
    assert_eq!(map("", 7), map("", 7));
    assert_eq!((0..20).map(|seed| map("", seed)).collect::<HashSet<_>>().len(), 20);
    let drawn = "rows = 4\ncolumns = 5\nmap = '''\r\n#####\r\n#.#.#\r\n#...#\r\n#####\r\n'''";
    assert_eq!(map(drawn, 7), "11111101011000111111");
}

#[test]
fn a_bad_rule_is_named_with_what_it_can_be() {
    let small = |map| format!("rows = 4\ncolumns = 4\nmap = '{map}'");
    let cases = [
        ("rows = 3".into(), "`rows` must be from 4 to 64, not 3"),
        ("walls = 21".into(), "`walls` must be even, and at most 88 on a board of 13 by 14, not 21"),
        ("walls = 90".into(), "at most 88"),
        ("move_time = nan".into(), "`move_time` must be from 0.1"),
        ("map = '1111'".into(), "`map` has 4 cells, but 13 rows of 14 make 182"),
        (small("1111 1001 1000 1111"), "row 2, column 3 is free"),
        (small("1111 1011 1001 1111"), "a wall where B starts"),
        (small("1111 10x1 1001 1111"), "has 'x' in it"),
        (small("1111 1001 1001 1111") + "\nwalls = 0", "`walls` cannot go with `map`"),
        ("colums = 9".into(), "unknown field `colums`"),
    ];
    for (rules, expected) in cases {
        let message = games().spec("snake", &rules).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_default_room_shows_the_true_defaults() {
    let (_, table) = Snake::DEFAULT_ROOMS.split_once("[rooms.duel.rules]").unwrap();
    let keys: Vec<_> = table.lines().filter(|line| line.contains(" = ")).map(|line| &line[2..]).collect();
    let defaults = games().spec("snake", "").unwrap();
    assert_eq!(keys.len(), defaults.rules.lines().count());
    assert_eq!(games().spec("snake", &keys.join("\n")).unwrap(), defaults);
}
