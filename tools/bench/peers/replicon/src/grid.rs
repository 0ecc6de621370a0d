//! Sectors, the views that cover them, and positions rounded for the wire.

use bevy::math::IVec2;
use serde::{Serialize, de::DeserializeOwned};

use crate::trajectory::UNIT;

/// How far a client must see along each axis.
pub const REACH: i32 = 100 * UNIT;
/// The wire's length. Its middle is within 1/16 unit of all of it.
pub const STEP: i32 = UNIT / 8;

pub fn to_steps(position: IVec2) -> IVec2 {
    position.div_euclid(IVec2::splat(STEP))
}

pub fn from_steps(steps: IVec2) -> IVec2 {
    steps * STEP + STEP / 2
}

pub fn in_reach(a: IVec2, b: IVec2) -> bool {
    (a - b).abs().max_element() <= REACH
}

/// Steps from a sector's corner, in as few bytes as the sector's size allows.
pub trait Spot: Copy + PartialEq + Send + Sync + Serialize + DeserializeOwned + 'static {
    fn pack(steps: IVec2) -> Self;
    fn unpack(self) -> IVec2;
}

/// For sectors of up to 32 units.
impl Spot for [u8; 2] {
    fn pack(steps: IVec2) -> Self {
        [steps.x as u8, steps.y as u8]
    }

    fn unpack(self) -> IVec2 {
        IVec2::from_array(self.map(i32::from))
    }
}

/// For sectors of up to 512 units.
impl Spot for [u8; 3] {
    fn pack(steps: IVec2) -> Self {
        let [bytes @ .., _] = (steps.x | steps.y << 12).to_le_bytes();
        bytes
    }

    fn unpack(self) -> IVec2 {
        let bits = i32::from_le_bytes([self[0], self[1], self[2], 0]);
        IVec2::new(bits & 0xfff, bits >> 12)
    }
}

/// Sectors are numbered row by row.
#[derive(Clone, Copy)]
pub struct Grid {
    sector_side: i32,
    columns: i32,
}

impl Grid {
    pub fn new(world_side: i32, sector_units: i32) -> Self {
        let sector_side = sector_units * UNIT;
        Self { sector_side, columns: world_side / sector_side + 1 }
    }

    pub fn sector_count(self) -> usize {
        (self.columns * self.columns) as usize
    }

    pub fn sector(self, position: IVec2) -> usize {
        self.number(position / self.sector_side)
    }

    pub fn spot<S: Spot>(self, position: IVec2) -> S {
        S::pack(to_steps(position % self.sector_side))
    }

    pub fn position(self, sector: u16, spot: impl Spot) -> IVec2 {
        let sector = i32::from(sector);
        IVec2::new(sector % self.columns, sector / self.columns) * self.sector_side + from_steps(spot.unpack())
    }

    /// The fewest sectors that cover everything in reach.
    pub fn view(self, centre: IVec2) -> View {
        let corner = |at: IVec2| (at / self.sector_side).clamp(IVec2::ZERO, IVec2::splat(self.columns - 1));
        View { first: corner(centre - REACH), last: corner(centre + REACH) }
    }

    /// The sectors of `view` that `except` lacks.
    pub fn sectors(self, view: View, except: View) -> impl Iterator<Item = usize> {
        (view.first.y..=view.last.y)
            .flat_map(move |y| (view.first.x..=view.last.x).map(move |x| IVec2::new(x, y)))
            .filter(move |at| at.cmplt(except.first).any() || at.cmpgt(except.last).any())
            .map(move |at| self.number(at))
    }

    fn number(self, at: IVec2) -> usize {
        (at.y * self.columns + at.x) as usize
    }
}

/// A rectangle of sectors, by column and row.
#[derive(Clone, Copy, PartialEq)]
pub struct View {
    first: IVec2,
    last: IVec2,
}

impl View {
    pub const EMPTY: Self = Self { first: IVec2::ZERO, last: IVec2::NEG_ONE };
}
