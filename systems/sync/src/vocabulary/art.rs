//! How a game looks beyond plain shapes. Art is not state: a manifest has only its hashes, and a log not even those.

use crate::{UNIT, Vec2};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// A sprite's pixel is this long unless its game says otherwise, so that 16 pixels are the four units of a map's tile.
pub const PIXEL: i32 = UNIT / 4;
pub const MAX_ANIMATIONS: usize = 256;
pub const MAX_BARS: usize = 4;
/// The most pictures that a manifest can name.
pub const MAX_PICTURES: usize = 256;

/// Names a file of art by its contents, so that it can be cached for ever. As text it is 32 hexadecimal digits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ArtId([u8; 16]);

impl ArtId {
    /// The XXH3 hash of 128 bits.
    pub fn of(bytes: &[u8]) -> Self {
        Self(xxhash_rust::xxh3::xxh3_128(bytes).to_be_bytes())
    }
}

impl fmt::Display for ArtId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl FromStr for ArtId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u128::from_str_radix(text, 16).map(|number| Self(number.to_be_bytes()))
    }
}

/// True if the bytes begin as a PNG file does.
pub fn is_picture(file: &[u8]) -> bool {
    file.starts_with(b"\x89PNG")
}

/// A PNG file that is cut into equal frames, which are numbered row by row from 0.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sheet {
    /// Its name among the game's files.
    pub picture: String,
    /// In pixels.
    pub frame_width: u16,
    pub frame_height: u16,
}

impl Sheet {
    pub fn new(picture: &str, frame_width: u16, frame_height: u16) -> Self {
        Self { picture: picture.into(), frame_width, frame_height }
    }
}

/// Stands in for the shape of a kind's bodies, wherever its picture can be had.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sprite {
    pub sheet: Sheet,
    /// The width and height at which a frame is drawn.
    pub size: Vec2,
    /// From the body's centre to the frame's.
    pub offset: Vec2,
    /// A field that says which way a body faces: a direction as a point, or a choice of `up`, `right`, `down` and `left`.
    /// Without one, a body faces the way that it last moved.
    pub facing: Option<String>,
    /// The first of these whose conditions all hold is played. If none does, frame 0 is shown.
    pub animations: Vec<Animation>,
}

impl Sprite {
    pub fn new(picture: &str, frame_width: u16, frame_height: u16) -> Self {
        Self {
            sheet: Sheet::new(picture, frame_width, frame_height),
            size: Vec2::new(i32::from(frame_width) * PIXEL, i32::from(frame_height) * PIXEL),
            offset: Vec2::ZERO,
            facing: None,
            animations: Vec::new(),
        }
    }

    #[must_use]
    pub fn with_size(self, size: Vec2) -> Self {
        Self { size, ..self }
    }

    #[must_use]
    pub fn with_offset(self, offset: Vec2) -> Self {
        Self { offset, ..self }
    }

    #[must_use]
    pub fn facing_by(self, field: &str) -> Self {
        Self { facing: Some(field.into()), ..self }
    }

    #[must_use]
    pub fn with(mut self, animation: Animation) -> Self {
        self.animations.push(animation);
        self
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Facing {
    Up,
    Right,
    #[default]
    Down,
    Left,
}

impl Facing {
    /// The nearest of the four. A diagonal counts as sideways, and no direction as none.
    pub fn of(direction: Vec2) -> Option<Self> {
        (direction != Vec2::ZERO).then_some(match direction.x.unsigned_abs() >= direction.y.unsigned_abs() {
            true if direction.x > 0 => Self::Right,
            true => Self::Left,
            false if direction.y > 0 => Self::Down,
            false => Self::Up,
        })
    }
}

/// Frames that follow each other on a sheet. They repeat, but an effect's are spread over its life.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Animation {
    pub first: u16,
    pub count: u16,
    pub frames_a_second: u16,
    /// True if left and right are exchanged.
    pub is_mirrored: bool,
    pub conditions: Vec<Condition>,
}

/// A field is named by its path, such as `health.now`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Condition {
    Moving,
    Facing(Facing),
    /// The body has this field, and it is not false, 0, empty or none.
    Has(String),
    /// The field is this choice, text or number.
    Is(String, String),
}

impl Animation {
    /// It plays eight frames a second.
    pub fn new(frames: std::ops::Range<u16>) -> Self {
        Self {
            first: frames.start,
            count: frames.len() as u16,
            frames_a_second: 8,
            is_mirrored: false,
            conditions: Vec::new(),
        }
    }

    #[must_use]
    pub fn at_rate(self, frames_a_second: u16) -> Self {
        Self { frames_a_second, ..self }
    }

    #[must_use]
    pub fn mirrored(self) -> Self {
        Self { is_mirrored: true, ..self }
    }

    fn when(mut self, condition: Condition) -> Self {
        self.conditions.push(condition);
        self
    }

    #[must_use]
    pub fn when_moving(self) -> Self {
        self.when(Condition::Moving)
    }

    #[must_use]
    pub fn when_facing(self, facing: Facing) -> Self {
        self.when(Condition::Facing(facing))
    }

    /// See [`Condition::Has`].
    #[must_use]
    pub fn when_it_has(self, field: &str) -> Self {
        self.when(Condition::Has(field.into()))
    }

    /// See [`Condition::Is`].
    #[must_use]
    pub fn when_it_is(self, field: &str, value: impl ToString) -> Self {
        self.when(Condition::Is(field.into(), value.to_string()))
    }
}

/// A bar over a body, as full as one of its fields says. Whoever is not sent that field sees no bar.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bar {
    pub field: String,
    /// The field that has the value of a full bar. Without one, that is the top of the first field's range.
    pub out_of: Option<String>,
    /// Red, green, blue.
    pub colour: [u8; 3],
}

impl Bar {
    pub fn new(field: &str, colour: [u8; 3]) -> Self {
        Self { field: field.into(), out_of: None, colour }
    }

    #[must_use]
    pub fn out_of(self, field: &str) -> Self {
        Self { out_of: Some(field.into()), ..self }
    }
}
