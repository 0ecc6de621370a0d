//! Tiled's files, in the shape and with the names of its JSON format. Its XML is converted to this shape.

use super::cells::Cells;
use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a map")]
pub struct Map {
    pub orientation: String,
    pub renderorder: Option<String>,
    pub width: u32,
    pub height: u32,
    pub tilewidth: u32,
    pub tileheight: u32,
    pub infinite: bool,
    pub backgroundcolor: Option<String>,
    pub tilesets: Vec<Tileset>,
    pub layers: Vec<Layer>,
    pub properties: Vec<Property>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a tileset")]
pub struct Tileset {
    /// The number by which the map knows the first tile.
    pub firstgid: u32,
    /// The file that has the rest, if the tileset is not embedded.
    pub source: Option<String>,
    pub name: String,
    /// A collection of images has none.
    pub image: Option<String>,
    pub transparentcolor: Option<String>,
    pub tilewidth: u16,
    pub tileheight: u16,
    pub margin: u16,
    pub spacing: u16,
    pub tileoffset: Point,
    pub objectalignment: Option<String>,
    pub tilerendersize: Option<String>,
    pub fillmode: Option<String>,
    /// Only those with something to say are listed.
    pub tiles: Vec<Tile>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a tile")]
pub struct Tile {
    pub id: u32,
    #[serde(alias = "type")]
    pub class: String,
    pub image: Option<String>,
    /// These four choose a part of the image.
    pub x: u16,
    pub y: u16,
    pub width: Option<u16>,
    pub height: Option<u16>,
    pub animation: Vec<Frame>,
    /// Its collision shapes.
    pub objectgroup: Option<Box<Layer>>,
    pub properties: Vec<Property>,
}

#[derive(Deserialize)]
pub struct Frame {
    pub tileid: u32,
    pub duration: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a layer")]
pub struct Layer {
    #[serde(rename = "type")]
    pub kind: String,
    pub name: String,
    pub visible: Option<bool>,
    pub opacity: Option<f64>,
    pub offsetx: f64,
    pub offsety: f64,
    pub parallaxx: Option<f64>,
    pub parallaxy: Option<f64>,
    pub tintcolor: Option<String>,
    pub mode: Option<String>,
    pub properties: Vec<Property>,

    pub width: u32,
    pub height: u32,
    pub encoding: Option<String>,
    pub compression: String,
    pub data: Option<Cells>,
    pub chunks: Vec<Chunk>,

    pub draworder: Option<String>,
    pub objects: Vec<Object>,

    pub image: String,
    pub transparentcolor: Option<String>,
    pub repeatx: bool,
    pub repeaty: bool,

    pub layers: Vec<Layer>,
}

#[derive(Deserialize)]
pub struct Chunk {
    pub x: i32,
    pub y: i32,
    pub width: u32,
    pub height: u32,
    pub data: Cells,
}

/// What an object leaves out comes from its template.
#[derive(Clone, Default, Deserialize)]
#[serde(default, expecting = "an object")]
pub struct Object {
    pub id: u32,
    pub x: f64,
    pub y: f64,
    pub template: Option<String>,
    pub name: Option<String>,
    #[serde(alias = "type")]
    pub class: Option<String>,
    pub width: Option<f64>,
    pub height: Option<f64>,
    pub rotation: Option<f64>,
    pub opacity: Option<f64>,
    pub gid: Option<u32>,
    pub visible: Option<bool>,
    #[serde(alias = "polyline")]
    pub polygon: Option<Vec<Point>>,
    pub properties: Vec<Property>,
}

#[derive(Deserialize)]
#[serde(expecting = "a template")]
pub struct Template {
    pub tileset: Option<Tileset>,
    pub object: Object,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, expecting = "a property")]
pub struct Property {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub value: Value,
}
