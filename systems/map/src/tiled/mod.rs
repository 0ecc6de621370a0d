//! Reads the orthogonal maps of the Tiled editor, as XML or as JSON.
//!
//! Lengths here are the map's own pixels, and can be fractions. They are rounded to the world's whole numbers once, on
//! reading, and a log holds the result.

mod cells;
mod document;
mod grid;
mod layers;
mod legacy;
mod model;
mod objects;
mod properties;
mod sources;
mod tilesets;
mod xml;

use crate::files::{beside, from_disk};
use crate::placed::{ExactLayer, Placed};
use crate::{Art, Map, MapObject, TILE};
use anyhow::{Context, anyhow, bail, ensure};
use grid::RenderOrder;
use layers::{Content, Layer};
use properties::colour;
use sources::{Reader, Recipe, Sources};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use tilesets::{Numbering, Tilesets};
use vivarium_sync::{MAX_ART_BYTES, MAX_MAP_SIDE, Scenery, SceneryLayer, TileArt, TileRef, Vec2, Walls};

/// The names of the property that makes a tile or a layer solid.
const SOLID: [&str; 2] = ["solid", "collides"];
const MAX_TILE_PIXELS: u32 = 1024;
/// The limit on any position, size or offset.
const MAX_PIXELS: f64 = 2_000_000.0;

/// All that comes of a map's files.
#[derive(Debug)]
#[non_exhaustive]
pub struct TiledMap {
    pub map: Map,
    pub scenery: Scenery,
    /// The scenery as a file, and its pictures.
    pub art: Art,
    /// The name of each layer, from the bottom up. Hidden ones are here too, and groups are not.
    pub layers: Vec<String>,
    /// The path of each file that it needs.
    pub files: Vec<String>,
    /// What the map has that a game will not show as Tiled does.
    pub warnings: Vec<String>,
    /// How far layers reach past the map's left, top, right and bottom.
    pub(crate) margins: [u32; 4],
    /// One for each layer of the scenery.
    pub(crate) exact: Vec<ExactLayer>,
}

impl TiledMap {
    /// Reads a map from the disk.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        Self::read(path.to_str().with_context(|| format!("the path {} is not UTF-8", path.display()))?, &from_disk)
    }

    /// Reads the map at `path`. `reader` is asked for it, and for each file that it refers to.
    pub fn read(path: &str, reader: Reader) -> anyhow::Result<Self> {
        read(path, reader).with_context(|| path.to_owned())
    }
}

/// What has been gathered from the layers so far.
struct Builder<'a> {
    path: &'a str,
    tilesets: Tilesets<'a>,
    numbering: Numbering,
    templates: BTreeMap<String, Rc<objects::Template>>,
    order: RenderOrder,
    /// The column and row that Tiled gives the world's top left tile.
    corner: [i64; 2],
    /// A tile's size in the world.
    tile: Vec2,
    scenery: Scenery,
    exact: Vec<ExactLayer>,
    solid: Vec<bool>,
    objects: Vec<MapObject>,
    warnings: Vec<String>,
    grid_cells: u64,
    ordered_tiles: usize,
    object_bytes: usize,
}

fn read(path: &str, reader: Reader) -> anyhow::Result<TiledMap> {
    let mut sources = Sources::new(reader);
    let mut model: model::Map = sources.document(path, "map")?;
    match model.orientation.as_str() {
        "orthogonal" => {}
        "" => bail!("it is not a Tiled map, as it has no orientation"),
        other => bail!("the orientation {:?} is not supported: only orthogonal maps are", shortened(other)),
    }
    let mut tilesets = Tilesets::new(sources);
    let numbering = tilesets.open(path, std::mem::take(&mut model.tilesets))?;
    if !model.infinite {
        check_size([model.width.into(), model.height.into()])?;
    }
    let layers = layers::flatten(&model)?;
    let (corner, size) =
        if model.infinite { layers::extent(&layers) } else { ([0, 0], [model.width.into(), model.height.into()]) };
    let scenery = empty_scenery(&model, check_size(size)?)?;
    let mut builder = Builder {
        path,
        tilesets,
        numbering,
        templates: BTreeMap::new(),
        order: RenderOrder::named(model.renderorder.as_deref())?,
        corner,
        tile: Vec2::new(TILE, Vec2::splat(TILE).scaled(model.tileheight.into(), model.tilewidth.into()).y),
        solid: vec![false; usize::from(scenery.columns) * usize::from(scenery.rows)],
        scenery,
        exact: Vec::new(),
        objects: Vec::new(),
        warnings: Vec::new(),
        grid_cells: 0,
        ordered_tiles: 0,
        object_bytes: 0,
    };
    for layer in &layers {
        builder.add_layer(layer).with_context(|| layers::name_of(layer.model))?;
    }
    builder.finish(&model, &layers)
}

fn check_size([width, height]: [i64; 2]) -> anyhow::Result<[u16; 2]> {
    let fits = [width, height].iter().all(|side| (1..=MAX_MAP_SIDE.into()).contains(side));
    ensure!(fits, "it is {width} by {height} tiles, and must be from 1 to {MAX_MAP_SIDE} each way");
    Ok([width as u16, height as u16])
}

fn empty_scenery(map: &model::Map, [columns, rows]: [u16; 2]) -> anyhow::Result<Scenery> {
    let [width, height] = [map.tilewidth, map.tileheight];
    let fits = [width, height].iter().all(|side| (1..=MAX_TILE_PIXELS).contains(side));
    ensure!(fits, "its tiles are {width} by {height} pixels, and must be from 1 to {MAX_TILE_PIXELS} each way");
    Ok(Scenery {
        columns,
        rows,
        tile_width: width as u16,
        tile_height: height as u16,
        background: map.backgroundcolor.as_deref().map(colour).transpose()?,
        ..Scenery::default()
    })
}

impl Builder<'_> {
    fn tile_pixels(&self, axis: usize) -> f64 {
        [self.scenery.tile_width, self.scenery.tile_height][axis].into()
    }

    fn corner_pixels(&self, axis: usize) -> f64 {
        self.corner[axis] as f64 * self.tile_pixels(axis)
    }

    fn add_layer(&mut self, layer: &Layer) -> anyhow::Result<()> {
        let style = layer.style;
        let mut drawn = SceneryLayer {
            name: shortened(&layer.model.name).into(),
            is_over: style.is_over,
            opacity: style.opacity as f32,
            offset: style.offset.map(|length| length as f32),
            ..SceneryLayer::default()
        };
        let objects = match &layer.content {
            Content::Tiles(blocks) => self.add_tiles(blocks, style, &mut drawn.grid)?,
            Content::Objects => self.add_objects(layer)?,
            Content::Image if !style.is_visible || layer.model.image.is_empty() => Vec::new(),
            Content::Image => vec![self.place_image(layer)?],
        };
        drawn.objects = objects.iter().map(Placed::rounded).collect();
        let name = layers::name_of(layer.model);
        if style.is_solid && !matches!(layer.content, Content::Tiles(_)) {
            self.warnings.push(format!("{name} is marked solid, but only tiles in a tile layer make walls"));
        }
        if !drawn.objects.is_empty() || drawn.grid.iter().any(|tile| tile.index().is_some()) {
            if style.has_parallax {
                self.warnings.push(format!("{name} has parallax, which is ignored: it scrolls with the map"));
            }
            self.scenery.layers.push(drawn);
            self.exact.push(ExactLayer { offset: style.offset, objects });
        }
        Ok(())
    }

    fn place_image(&mut self, Layer { model, style, .. }: &Layer) -> anyhow::Result<Placed> {
        ensure!(!model.repeatx && !model.repeaty, "an image layer that repeats is not supported");
        let transparent = model.transparentcolor.as_deref().map(colour).transpose()?;
        let recipe = Recipe { path: beside(self.path, &model.image), transparent, tint: style.tint };
        let picture = self.tilesets.sources.picture(recipe)?;
        let source = [0, 0, picture.width, picture.height];
        let index = self.tilesets.add(TileArt { picture: picture.index, source, ..TileArt::default() })?;
        let size = [picture.width, picture.height].map(f64::from);
        let centre = [0, 1].map(|axis| size[axis] / 2.0 - self.corner_pixels(axis));
        Ok(Placed { tile: TileRef::new(index, 0), centre, size, degrees: 0.0 })
    }

    fn finish(self, model: &model::Map, layers: &[Layer]) -> anyhow::Result<TiledMap> {
        let Sources { mut art, pictures, mut paths, .. } = self.tilesets.sources;
        let scenery = Scenery { pictures, tiles: self.tilesets.art, ..self.scenery };
        let file = scenery.to_bytes();
        ensure!(file.len() <= MAX_ART_BYTES, "its layers take {} bytes, and the limit is 64 MiB", file.len());
        let id = art.add(file.into());
        let is_solid = |column, row| self.solid[(row * i32::from(scenery.columns) + column) as usize];
        let walls = Walls::new(self.tile, scenery.columns, scenery.rows, is_solid).map_err(|why| anyhow!(why))?;
        let reach = |axis: usize, sign: f64| {
            layers.iter().map(|layer| (layer.style.offset[axis] * sign).ceil() as u32).max().unwrap_or_default()
        };
        paths.sort();
        paths.dedup();
        Ok(TiledMap {
            map: Map::checked(walls, self.objects, properties::convert(&model.properties)?, Some(id))?,
            scenery,
            art,
            layers: layers.iter().map(|layer| layer.model.name.clone()).collect(),
            files: paths,
            warnings: self.warnings,
            exact: self.exact,
            margins: [reach(0, -1.0), reach(1, -1.0), reach(0, 1.0), reach(1, 1.0)],
        })
    }
}

/// Refuses a setting that is not Tiled's default.
fn refuse_unless(setting: &str, value: &Option<String>, default: &str) -> anyhow::Result<()> {
    let value = value.as_deref().unwrap_or(default);
    ensure!(value == default, "{setting} {:?} is not supported: only {default:?} is", shortened(value));
    Ok(())
}

fn check_lengths(lengths: &[f64]) -> anyhow::Result<()> {
    let fits = lengths.iter().all(|length| length.abs() <= MAX_PIXELS);
    ensure!(fits, "a position, a size or an offset is over the limit of {MAX_PIXELS} pixels");
    Ok(())
}

/// The start of a text from a file, for a message.
fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(80)]
}
