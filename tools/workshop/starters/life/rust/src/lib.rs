//! Plants an R-pentomino on clear ground whenever its bank allows. `wit/v2/bot.wit` describes all that it is told.
//!
//! It never saves up for a better seed, moves its camera or aims at a rival. Try one of those.

wit_bindgen::generate!({ path: "wit/v2", world: "room" });

use exports::vivarium::bot::room_player::{BoardCell, Body, Guest, Input, Painting, View};
use vivarium::bot::host::{log, random};

const SEED: [(i32, i32); 5] = [(1, 0), (2, 0), (0, 1), (1, 1), (1, 2)];

/// A body is one cell, or a tile whose data begins with a bit for each cell, row by row.
fn lives_in(body: &Body, column: i32, row: i32) -> bool {
    let (x, y) = (column - (body.x - body.size) as i32, row - (body.y - body.size) as i32);
    let side = (2.0 * body.size) as i32;
    let is_set = |data: &Vec<u8>, at: usize| data.get(at / 8).is_some_and(|byte| byte >> (at % 8) & 1 == 1);
    (0..side).contains(&x)
        && (0..side).contains(&y)
        && body.data.as_ref().is_none_or(|data| is_set(data, (y * side + x) as usize))
}

struct Bot;

impl Guest for Bot {
    fn decide(view: View) -> Vec<Input> {
        std::panic::set_hook(Box::new(|panic| log(&panic.to_string())));
        if !view.values.iter().any(|it| it.name == "bank" && it.value >= SEED.len() as i64) {
            return Vec::new();
        }
        let between = |low: f64, high: f64| low as i32 + random((high - low) as u32) as i32;
        let (left, top) = (between(view.area.left, view.area.right), between(view.area.top, view.area.bottom));
        let lives = |x, y| view.bodies.iter().any(|body| lives_in(body, left + x, top + y));
        if (-2..5).any(|y| (-2..5).any(|x| lives(x, y))) {
            return Vec::new(); // It tries another place next time.
        }
        log(&format!("tick {}: planting at {left}, {top}", view.tick));
        let cells = SEED.map(|(x, y)| BoardCell { column: left + x, row: top + y });
        vec![Input::Paint(Painting { cells: cells.into(), alive: true })]
    }
}

export!(Bot);
