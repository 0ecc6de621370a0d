//! PNG, GIF and the soak's report.

use crate::live::Data;
use crate::live::program::{run, run_with_input};
use std::collections::BTreeMap;
use std::fs;
use tiny_skia::Pixmap;

const LIVE_CELL: [u8; 3] = [0xc8, 0xd0, 0xdc];

/// How many pixels have each colour.
pub fn colours(picture: &Pixmap) -> BTreeMap<[u8; 3], usize> {
    let mut counts = BTreeMap::new();
    picture.pixels().iter().for_each(|it| *counts.entry([it.red(), it.green(), it.blue()]).or_default() += 1);
    counts
}

/// Each frame's delay, in hundredths of a second.
fn delays(path: &str) -> Vec<u16> {
    let frames = gif::DecodeOptions::new().read_info(fs::File::open(path).unwrap()).unwrap().into_iter();
    frames.map(|frame| frame.unwrap().delay).collect()
}

pub fn duel(data: &Data) -> String {
    assert_eq!(
        run(&["match", "first-free", "random", "--games", "1", "--seed", "3", "--replays", &data.path("replays/duel")])
            .status,
        0
    );
    data.logs("duel")
        .iter()
        .map(|path| path.to_str().unwrap().to_owned())
        .find(|path| path.ends_with(".replay"))
        .unwrap()
}

#[test]
fn a_png_of_life_has_each_live_cell_at_the_same_size() {
    let data = Data::new();
    let out = data.path("board.PNG");
    assert_eq!(run(&["life", "--generations", "2", "--out", &out]).status, 0);
    // Ten pixels a cell, less one for the lines.
    assert_eq!(colours(&Pixmap::load_png(&out).unwrap())[&LIVE_CELL], 1205 * 9 * 9);
}

#[test]
fn a_board_of_any_size_fits_a_picture_and_no_cell_is_lost() {
    let data = Data::new();
    let out = data.path("far.png");
    for (pattern, pixels) in [("o1000000000000$1000000000000bo!", 2), ("o9999999bo!", 2), ("!", 0)] {
        assert_eq!(run_with_input(&["life", "-", "--out", &out], format!("x = 0, y = 0\n{pattern}")).status, 0);
        let picture = Pixmap::load_png(&out).unwrap();
        assert!(picture.width() <= 2048 && colours(&picture).get(&LIVE_CELL).unwrap_or(&0) == &pixels, "{pattern}");
    }
}

#[test]
fn a_gif_of_life_has_a_frame_for_each_generation_up_to_a_limit() {
    let data = Data::new();
    let out = data.path("glider.gif");
    let glider =
        |flags: &[&str]| run_with_input(&[&["life", "-", "--json", "--out", &out], flags].concat(), "bo$2bo$3o!");
    assert_eq!(glider(&["--generations", "8"]).json()[0]["generation"], 8);
    assert_eq!(delays(&out), [10, 10, 10, 10, 10, 10, 10, 10, 160]);
    assert_eq!(glider(&["--generations", "1000", "--size", "5x5"]).status, 0);
    assert_eq!(delays(&out).len(), 201);
}

#[test]
fn a_replay_becomes_a_png_of_one_tick_or_a_gif_of_many() {
    let data = Data::new();
    let (log, png, gif) = (duel(&data), data.path("a.png"), data.path("a.gif"));
    let export = |flags: &[&str]| run(&[&["replay", "export", &log], flags].concat());
    let snake_pixels = |flags: &[&str]| {
        assert_eq!(export(&[&["--out", &png, "--size", "400x300"], flags].concat()).status, 0);
        let picture = Pixmap::load_png(&png).unwrap();
        assert_eq!((picture.width(), picture.height()), (400, 300));
        colours(&picture).get(&[86, 180, 233]).copied().unwrap_or(0)
    };
    let (start, early, end) = (snake_pixels(&["--tick", "0"]), snake_pixels(&["--tick", "3"]), snake_pixels(&[]));
    assert!(start == 0 && early > 0 && end > early, "{start} {early} {end}");

    assert_eq!(
        export(&["--out", &gif, "--from", "1", "--to", "4", "--follow", "RANDOM", "--size", "200x200"]).status,
        0
    );
    assert_eq!(delays(&gif), [10, 10, 10, 160]);
    let whole = fs::read(&gif).unwrap();
    for (flags, cause) in [
        (["--out", &gif, "--follow", "nobody"], "nobody named nobody"),
        (["--out", &png, "--follow", "nobody"], "nobody named nobody"),
        (["--out", &png, "--from", "1"], "a PNG shows one tick"),
        (["--out", &png, "--size", "9999x5"], "from 64 to 4096"),
        (["--out", "a.bmp", "--tick", "1"], ".png, .gif or .jsonl"),
    ] {
        let refused = export(&flags);
        assert!(refused.status == 2 && refused.err.contains(cause), "{refused:?}");
    }
    assert_eq!(fs::read(&gif).unwrap(), whole);
}

#[test]
fn a_soak_over_websocket_writes_a_report_that_stands_alone() {
    let data = Data::new();
    let soak = |report: &str| {
        run(&[
            "soak",
            "--room",
            "balls",
            "--clients",
            "8",
            "--duration",
            "3s",
            "--transport",
            "ws",
            "--json",
            "--report",
            report,
        ])
    };
    let passed = soak(&data.path("soak.html"));
    assert!(passed.status == 0 && passed.json()[0]["mirror_checks"].as_u64() > Some(20), "{passed:?}");
    let page = fs::read_to_string(data.path("soak.html")).unwrap();
    assert!(page.contains("Soak of balls: passed") && page.matches("<svg").count() == 6 && !page.contains("src="));
    let lines = page.lines().filter(|line| line.contains("stroke-width=\"2\""));
    assert_eq!(lines.filter(|line| line.matches(',').count() >= 2).count(), 8);
    assert!(soak(&data.path("absent/soak.html")).err.contains("folder does not exist"));
}
