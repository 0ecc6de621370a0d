//! Headless boards. A loop over a set of cells is the oracle for the cell layout, and that for the tiles.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use std::collections::{BTreeMap, BTreeSet};
use vivarium_cells::kernel::{NEIGHBOURS, Sandbox, Space};
use vivarium_cells::pattern::{Pattern, Rule, Run, Torus};
use vivarium_life::board::{Board, BoardError, Layout, Options, TILE_BYTES};
use vivarium_sim::Dice;

type Cells = BTreeSet<(i64, i64)>;

fn cells_of(runs: Vec<Run>) -> Cells {
    Pattern { runs, ..Pattern::default() }.cells().collect()
}

fn plain_step(cells: &Cells, rule: Rule, space: Space) -> Cells {
    let mut counts: BTreeMap<_, u16> = cells.iter().map(|&cell| (cell, 0)).collect();
    for (x, y) in cells {
        NEIGHBOURS.iter().for_each(|(right, down)| *counts.entry(space.wrap(x + right, y + down)).or_default() += 1);
    }
    let lives = |cell, count: u16| (if cells.contains(&cell) { rule.survival } else { rule.birth }) >> count & 1 == 1;
    counts.into_iter().filter(|&(cell, count)| lives(cell, count)).map(|(cell, _)| cell).collect()
}

fn rule() -> impl Strategy<Value = Rule> {
    let any_rule = (0..512u16, 0..512u16).prop_map(|(birth, survival)| Rule { birth: birth & !1, survival });
    prop_oneof![Just(Rule::default()), any_rule]
}

/// Sides just under, at and just over those at which tiles and strides change.
fn torus() -> impl Strategy<Value = Option<Torus>> {
    let side = || select(vec![3, 4, 15, 16, 17, 47, 49, 63, 64, 65, 66, 79, 80, 81, 128, 130]);
    proptest::option::weighted(0.7, (side(), side()).prop_map(|(width, height)| Torus { width, height }))
}

/// A clump across the corner at which four tiles meet, which on a torus is also where it wraps.
fn clump() -> impl Strategy<Value = Vec<Run>> {
    vec((-12..12i64, -12..12i64, 1..4u32).prop_map(|(x, y, length)| Run { x, y, length }), 0..120)
}

fn board(options: Options, text: &str) -> Board {
    Board::new(options, &Pattern::read(text.as_bytes()).unwrap().runs).unwrap()
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn both_layouts_give_the_same_cells_and_digest(rule in rule(), torus in torus(), runs in clump(), strides in vec(1..24u64, 1..4)) {
        let new = |layout| Board::new(Options { rule, torus, layout, ..Options::default() }, &runs).unwrap();
        let (mut tile, mut cell) = (new(Layout::Tile), new(Layout::Cell));
        for stride in strides {
            tile.advance(stride).unwrap();
            cell.advance(stride).unwrap();
            prop_assert_eq!(tile.runs(), cell.runs());
            prop_assert_eq!((tile.digest(), tile.population()), (cell.digest(), cell.population()));
        }
    }

    #[test]
    fn the_cell_layout_and_the_sandbox_agree_with_a_plain_loop(rule in rule(), torus in torus(), runs in clump()) {
        let space = Space(torus);
        let mut cells: Cells = cells_of(runs.clone()).into_iter().map(|(x, y)| space.wrap(x, y)).collect();
        let mut board = Board::new(Options { rule, torus, layout: Layout::Cell, ..Options::default() }, &runs).unwrap();
        let mut sandbox = torus.map(|torus| Sandbox::new(rule, torus).unwrap());
        if let Some(sandbox) = &mut sandbox {
            cells.iter().for_each(|&(x, y)| sandbox.set(x, y, Some(0)));
        }
        for _ in 0..4 {
            cells = plain_step(&cells, rule, space);
            board.advance(1).unwrap();
            prop_assert_eq!(&cells_of(board.runs()), &cells);
            if let Some(sandbox) = &mut sandbox {
                sandbox.step();
                prop_assert!(sandbox.population() == cells.len() as u64 && cells.iter().all(|&(x, y)| sandbox.get(x, y).is_some()));
            }
        }
    }
}

#[test]
fn tiles_that_fell_asleep_wake_when_something_reaches_them() {
    // A glider that flies for 800 generations into a blinker and a block, among tiles that have long been still.
    let text = "bo$2bo$3o198$200b3o3$204b2o$204b2o!";
    for stride in [1, 2, 7, 16, 50] {
        let [mut tile, mut cell] =
            [Layout::Tile, Layout::Cell].map(|layout| board(Options { layout, ..Options::default() }, text));
        while cell.generation() < 1000 {
            tile.advance(stride).unwrap();
            cell.advance(stride).unwrap();
            assert_eq!(tile.digest(), cell.digest(), "generation {} by {stride}", cell.generation());
        }
        assert_ne!(tile.population(), 12);
    }
}

#[test]
fn threads_do_not_change_the_result() {
    let torus = Torus { width: 701, height: 500 };
    let mut dice = Dice::new(1);
    let runs = Vec::from_iter((0..60_000).map(|_| Run {
        x: dice.between(0, 700).into(),
        y: dice.between(0, 499).into(),
        length: 2,
    }));
    let [one, three] = [1, 3].map(|threads| {
        let mut board = Board::new(Options { torus: Some(torus), threads, ..Options::default() }, &runs).unwrap();
        board.advance(100).unwrap();
        (board.digest(), board.population())
    });
    assert!(one == three && one.1 > 0);
}

#[test]
fn the_acorn_ends_with_its_known_population() {
    let mut board = board(Options::default(), "bo$3bo$2o2b3o!");
    board.advance(5206).unwrap();
    assert_eq!(board.population(), 633);
}

#[test]
fn a_board_of_still_and_period_two_shapes_runs_for_ever_at_once() {
    let mut board = board(Options::default(), "3o9$2o$2o!");
    board.advance(u64::MAX).unwrap();
    let upright = [(1, -1), (1, 0), (1, 1), (0, 9), (1, 9), (0, 10), (1, 10)];
    assert!(board.is_settled() && cells_of(board.runs()) == Cells::from(upright));
    assert_eq!(board.advance(1), Err(BoardError::TooManyGenerations));
}

#[test]
fn a_glider_leaves_no_tiles_behind_it() {
    let mut board = board(Options::default(), "bo$2bo$3o!");
    board.advance(100_000).unwrap();
    assert!(board.population() == 5 && board.memory_bytes() < 30 * TILE_BYTES, "{}", board.memory_bytes());
}
