//! The shapes that clients offer. Those that travel go right, or down and right.

use vivarium_cells::pattern::Pattern;
use vivarium_sim::vocabulary::Stamp;

const STAMPS: [(&str, &str); 10] = [
    ("glider", "bo$2bo$3o!"),
    ("lightweight-spaceship", "o2bo$4bo$o3bo$b4o!"),
    ("r-pentomino", "b2o$2o$bo!"),
    ("acorn", "bo$3bo$2o2b3o!"),
    ("diehard", "6bo$2o$bo3b3o!"),
    ("block", "2o$2o!"),
    ("beehive", "b2o$o2bo$b2o!"),
    ("blinker", "3o!"),
    ("eater", "2o$obo$2bo$2b2o!"),
    (
        "glider-gun",
        "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$11bo3bo$12b2o!",
    ),
];

pub fn all() -> Vec<Stamp> {
    let stamp = |(name, rle): (&str, &str)| {
        let pattern = Pattern::read(rle.as_bytes()).expect("a stamp is RLE");
        Stamp { name: name.into(), cells: pattern.cells().map(|(x, y)| (x as i32, y as i32)).collect() }
    };
    STAMPS.map(stamp).into()
}
