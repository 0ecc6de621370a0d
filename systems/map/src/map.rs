//! A map as one of a room's rules.
//!
//! It is written as a table of two strings. `layout` is Base64 of the deflated bincode of the walls, the objects and the
//! properties. `scenery` is the id of the file of art that has its layers, or is empty.

use crate::files::compiled_map;
use crate::{MapObject, Properties, Property};
use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use serde::{Deserialize, Serialize};
use std::io::Read;
use std::sync::{Arc, OnceLock};
use vivarium_sim::Files;
use vivarium_sync::{ArtId, MAX_SECTORS_A_SIDE, Manifest, Rect, UNIT, Vec2, Walls, codec};

/// The width of a tile in the world, whatever its pixels: four units.
pub const TILE: i32 = 4 * UNIT;
pub(crate) const MAX_OBJECTS: usize = 20_000;
/// The limit on a layout before it is deflated.
pub(crate) const MAX_LAYOUT_BYTES: usize = 4 << 20;
/// The limit on a layout's text, which shares the 1 MiB of a log's header with the other rules.
const MAX_TEXT_BYTES: usize = 256 << 10;
/// The limit on the walls as a manifest has them, which every client is sent on joining. A client decodes
/// 1 MiB of manifest at most, and each of these bytes can count as four there.
const MAX_WALL_BYTES: usize = 200 << 10;

/// The walls and the objects of a world. Give a game's rules one, and its log needs no file. A clone is cheap.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct Map {
    layout: Arc<Layout>,
    scenery: Option<ArtId>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Layout {
    walls: Walls,
    objects: Vec<MapObject>,
    properties: Properties,
    #[serde(skip)]
    text: OnceLock<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map, such as { file = \"town.tmx\" }")]
struct Written {
    layout: String,
    scenery: String,
}

impl Map {
    /// The Tiled map of this name among a game's files. It is read only the first time.
    ///
    /// # Panics
    /// If the map cannot be used, or a file that it needs is not among `files`. The message says which, and why.
    #[track_caller]
    pub fn from_files(files: Files, name: &str) -> Self {
        match compiled_map(files, name) {
            Ok(read) => read.map.clone(),
            Err(error) => panic!("the game's map cannot be used: {error:#}"),
        }
    }

    /// A map with no art, whose walls are drawn as plain squares.
    ///
    /// # Panics
    /// If it is over a limit.
    #[track_caller]
    pub fn new(walls: Walls, objects: Vec<MapObject>) -> Self {
        match Self::checked(walls, objects, Properties::default(), None) {
            Ok(map) => map,
            Err(error) => panic!("the map cannot be used: {error:#}"),
        }
    }

    /// A map with a character for each tile. `#` is solid, and `.` and a space are free. Any other is a free tile with an
    /// object on it, whose class is the name that `classes` gives the character.
    ///
    /// # Panics
    /// If the rows differ in length, a character has no class, or the map is over a limit.
    #[track_caller]
    pub fn from_rows(rows: &[&str], classes: &[(char, &str)]) -> Self {
        let rows = Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.chars())));
        let columns = rows.first().map_or(0, Vec::len);
        assert!(rows.iter().all(|row| row.len() == columns), "the rows of a map must be of one length");
        let side = |tiles: usize| u16::try_from(tiles).unwrap_or(u16::MAX);
        let is_solid = |column, row| rows[row as usize][column as usize] == '#';
        let walls =
            Walls::new(Vec2::splat(TILE), side(columns), side(rows.len()), is_solid).expect("the rows make no map");
        let mut objects = Vec::new();
        for (row, letters) in (0..).zip(&rows) {
            for (column, letter) in (0..).zip(letters).filter(|(_, letter)| !"#. ".contains(**letter)) {
                let Some((_, class)) = classes.iter().find(|(other, _)| other == letter) else {
                    panic!("the map has the character {letter:?}, which is given no class");
                };
                let object = MapObject::new(class, Rect::around(walls.centre_of((column, row)), TILE / 2));
                objects.push(MapObject { id: objects.len() as u32 + 1, ..object });
            }
        }
        Self::new(walls, objects)
    }

    pub(crate) fn checked(
        walls: Walls,
        objects: Vec<MapObject>,
        properties: Properties,
        scenery: Option<ArtId>,
    ) -> anyhow::Result<Self> {
        let layout = Layout { walls, objects, properties, text: OnceLock::new() };
        layout.check_counts()?;
        let bytes = codec::encode(&layout).len();
        ensure!(bytes <= MAX_LAYOUT_BYTES, "its walls and objects take {bytes} bytes, and the limit is 4 MiB");
        let bytes = layout.text().len();
        ensure!(bytes <= MAX_TEXT_BYTES, "its walls and objects pack into {bytes} bytes, and the limit is 256 KiB");
        Ok(Self { layout: Arc::new(layout), scenery })
    }

    /// The manifest of a world that is this map, with no kinds or controls yet.
    pub fn manifest(&self, game: &str, tick_rate: u32) -> Manifest {
        let size = self.size();
        let mut manifest = Manifest::new(game, size, tick_rate);
        let least_sector = size.x.max(size.y).unsigned_abs().div_ceil(MAX_SECTORS_A_SIDE);
        manifest.sector = manifest.sector.max(least_sector as i32);
        manifest.walls = Some(self.walls().clone());
        manifest.scenery = self.scenery;
        manifest
    }

    pub fn walls(&self) -> &Walls {
        &self.layout.walls
    }

    /// The width and height of the world.
    pub fn size(&self) -> Vec2 {
        self.walls().size()
    }

    /// The file of art that has its layers.
    pub fn scenery(&self) -> Option<ArtId> {
        self.scenery
    }

    /// The custom properties of the map itself.
    pub fn properties(&self) -> &Properties {
        &self.layout.properties
    }

    /// All objects, hidden ones too, in the order of the file.
    pub fn objects(&self) -> &[MapObject] {
        &self.layout.objects
    }

    pub fn objects_of<'a>(&'a self, class: &'a str) -> impl Iterator<Item = &'a MapObject> {
        self.objects().iter().filter(move |object| object.class == class)
    }

    /// The first object of this name.
    pub fn object(&self, name: &str) -> Option<&MapObject> {
        self.objects().iter().find(|object| object.name == name)
    }

    /// The first object of this class whose area holds the point, such as the door that a player stands in.
    pub fn object_at(&self, class: &str, point: Vec2) -> Option<&MapObject> {
        self.objects().iter().find(|object| object.area.contains(point) && object.class == class)
    }

    /// The object that a property of `object` refers to, by Tiled's link or by name, such as where a door leads.
    pub fn linked(&self, object: &MapObject, property: &str) -> Option<&MapObject> {
        match object.properties.get(property)? {
            Property::Object(id) => self.objects().iter().find(|other| other.id == *id),
            Property::Text(name) if !name.is_empty() => self.object(name),
            _ => None,
        }
    }
}

/// Two maps are equal if they play the same, whatever their art.
impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        self.walls() == other.walls() && self.objects() == other.objects() && self.properties() == other.properties()
    }
}

impl Eq for Map {}

impl Layout {
    fn check_counts(&self) -> anyhow::Result<()> {
        let count = self.objects.len();
        ensure!(count <= MAX_OBJECTS, "it has {count} objects, and the limit is {MAX_OBJECTS}");
        let bytes = codec::encode(&self.walls).len();
        ensure!(
            bytes <= MAX_WALL_BYTES,
            "its walls take {bytes} bytes, and the limit is 200 KiB: each change between free and solid along a row takes one"
        );
        Ok(())
    }

    fn text(&self) -> &str {
        self.text.get_or_init(|| {
            let mut packed = Vec::new();
            let bytes = codec::encode(self);
            let mut encoder = DeflateEncoder::new(&bytes[..], Compression::default());
            encoder.read_to_end(&mut packed).expect("a vector takes any bytes");
            BASE64_STANDARD.encode(packed)
        })
    }

    fn from_text(text: &str) -> anyhow::Result<Self> {
        ensure!(text.len() <= MAX_TEXT_BYTES, "it is over the limit of 256 KiB");
        let packed = BASE64_STANDARD.decode(text)?;
        let mut bytes = Vec::new();
        DeflateDecoder::new(&packed[..]).take(MAX_LAYOUT_BYTES as u64).read_to_end(&mut bytes)?;
        let layout = codec::decode::<Self, { 16 * MAX_LAYOUT_BYTES }>(&bytes)?;
        layout.check_counts()?;
        Ok(layout)
    }
}

impl From<Map> for Written {
    fn from(map: Map) -> Self {
        Self { layout: map.layout.text().into(), scenery: map.scenery.map(|id| id.to_string()).unwrap_or_default() }
    }
}

impl TryFrom<Written> for Map {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let read = || {
            let layout = Layout::from_text(&written.layout).context("the map's `layout` cannot be read")?;
            let scenery = (!written.scenery.is_empty()).then(|| written.scenery.parse()).transpose();
            anyhow::Ok(Self { layout: Arc::new(layout), scenery: scenery.context("the map's `scenery` is no id")? })
        };
        read().map_err(|error| format!("{error:#}"))
    }
}
