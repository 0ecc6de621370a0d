//! Well-known shapes of B3/S23. Those that travel go right, or down and right.

use super::Pattern;

const SHAPES: [(&str, &str); 10] = [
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

/// Each with its name, as columns and rows from its top left corner.
pub fn known_shapes() -> impl Iterator<Item = (&'static str, Vec<(i32, i32)>)> {
    SHAPES.into_iter().map(|(name, rle)| {
        let pattern = Pattern::read(rle.as_bytes()).expect("a shape is RLE");
        (name, pattern.cells().map(|(x, y)| (x as i32, y as i32)).collect())
    })
}
