//! The layers of a map, as a file of art. The file is bincode of a [`Scenery`]. Lengths in it are the map's own pixels.

use crate::codec::{self, SMALL};
use crate::{ArtId, Malformed};
use serde::{Deserialize, Serialize};

/// The most that one file of art can be: a picture, or a map's scenery.
pub const MAX_ART_BYTES: usize = 64 << 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Scenery {
    pub columns: u16,
    pub rows: u16,
    pub tile_width: u16,
    pub tile_height: u16,
    /// Red, green, blue and opacity.
    pub background: Option<[u8; 4]>,
    pub pictures: Vec<ArtId>,
    pub tiles: Vec<TileArt>,
    /// They are drawn in this order, but that all which are over the bodies come last.
    pub layers: Vec<SceneryLayer>,
}

/// A part of a picture.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TileArt {
    /// An index into the scenery's `pictures`.
    pub picture: u32,
    /// Left, top, width and height.
    pub source: [u32; 4],
    /// In a grid, its bottom left corner is this far from that of its cell.
    pub offset: [i32; 2],
    /// If it is animated: the index of each frame among the scenery's `tiles`, and its milliseconds.
    pub frames: Vec<(u32, u32)>,
}

/// A tile and the way it is turned, or no tile. The lowest three bits are its flips, and the rest is its index plus 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TileRef(pub u32);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SceneryLayer {
    pub name: String,
    /// True if it is drawn over the bodies, as a roof is.
    pub is_over: bool,
    /// From 0 to 1.
    pub opacity: f32,
    pub offset: [f32; 2],
    /// One for each cell of the map, row by row. A layer of objects has none.
    pub grid: Vec<TileRef>,
    /// These are drawn in order, after the grid.
    pub objects: Vec<PlacedTile>,
}

/// A tile that is stretched over a box.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PlacedTile {
    pub tile: TileRef,
    pub centre: [f32; 2],
    pub size: [f32; 2],
    /// Clockwise, round its centre.
    pub degrees: f32,
}

impl TileRef {
    /// The diagonal flip exchanges x and y, and is made before the others.
    pub const DIAGONAL: u32 = 1;
    pub const VERTICAL: u32 = 2;
    pub const HORIZONTAL: u32 = 4;

    pub fn new(index: u32, flips: u32) -> Self {
        Self((index + 1) << 3 | flips & 7)
    }

    /// Its index among the scenery's `tiles`.
    pub fn index(self) -> Option<usize> {
        (self.0 as usize >> 3).checked_sub(1)
    }

    pub fn flips(self) -> u32 {
        self.0 & 7
    }
}

impl Scenery {
    pub fn to_bytes(&self) -> Vec<u8> {
        codec::encode(self)
    }

    /// Indices and the lengths of grids are not checked, so look each up with `get`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Malformed> {
        codec::decode::<_, { 256 * SMALL }>(bytes)
    }
}
