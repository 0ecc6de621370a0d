//! What a map's author has placed on it, and the properties that they have given it.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use vivarium_sync::{Rect, UNIT, Vec2};

/// A spawn point, a door, a zone, or whatever else a game makes of it. Lengths are the world's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MapObject {
    /// Its number in Tiled, by which a property can refer to it.
    pub id: u32,
    pub name: String,
    /// Older versions of Tiled call this its type.
    pub class: String,
    /// The name of its layer.
    pub layer: String,
    /// The middle of its area.
    pub position: Vec2,
    /// The smallest upright box that holds it.
    pub area: Rect,
    /// The corners of a polygon or of a line.
    pub points: Vec<Vec2>,
    pub properties: Properties,
}

impl MapObject {
    /// An object for a map that is made in code.
    pub fn new(class: &str, area: Rect) -> Self {
        Self {
            id: 0,
            name: String::new(),
            class: class.into(),
            layer: String::new(),
            // The area's far corner is inside it, so the middle is half a step further on than that of the corners.
            position: Rect { max: area.max + Vec2::splat(1), ..area }.centre().min(area.max),
            area,
            points: Vec::new(),
            properties: Properties::default(),
        }
    }

    /// The width and height of its area. A point has the least that an area can have.
    pub fn size(&self) -> Vec2 {
        self.area.max - self.area.min + Vec2::splat(1)
    }

    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Property>) -> Self {
        self.properties.0.insert(name.into(), value.into());
        self
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Property {
    Flag(bool),
    Int(i64),
    /// A float, in thousandths, as rules use no floating point.
    Thousandths(i64),
    /// A string, or the path of a file.
    Text(String),
    /// Red, green, blue and opacity.
    Colour([u8; 4]),
    /// The `id` of an object.
    Object(u32),
}

impl From<bool> for Property {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<i64> for Property {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<&str> for Property {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// Custom properties, by name. The member `gold` of a class `loot` is named `loot.gold`. Each accessor gives `None` if
/// the property is missing or of another type.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Properties(pub(crate) BTreeMap<String, Property>);

impl Properties {
    pub fn get(&self, name: &str) -> Option<&Property> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Property)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// True if the property is a bool that is ticked.
    pub fn flag(&self, name: &str) -> bool {
        self.get(name) == Some(&Property::Flag(true))
    }

    /// An int, or a float that is whole.
    pub fn int(&self, name: &str) -> Option<i64> {
        match *self.get(name)? {
            Property::Int(number) => Some(number),
            Property::Thousandths(number) if number % 1000 == 0 => Some(number / 1000),
            _ => None,
        }
    }

    /// A float or an int, times 1,000.
    pub fn thousandths(&self, name: &str) -> Option<i64> {
        match *self.get(name)? {
            Property::Int(number) => number.checked_mul(1000),
            Property::Thousandths(number) => Some(number),
            _ => None,
        }
    }

    /// A float or an int that is a number of units, as a length in the world.
    pub fn length(&self, name: &str) -> Option<i32> {
        Some(Vec2::splat(UNIT).scaled(self.thousandths(name)?, 1000).x)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        match self.get(name)? {
            Property::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn colour(&self, name: &str) -> Option<[u8; 4]> {
        match self.get(name)? {
            Property::Colour(colour) => Some(*colour),
            _ => None,
        }
    }
}
