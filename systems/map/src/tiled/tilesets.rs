//! Finds what a tile's number stands for. Only the tiles that are drawn go into the scenery.

use super::model;
use super::properties::{colour, switch};
use super::sources::{Picture, Recipe, Sources};
use super::{SOLID, refuse_unless};
use crate::files::beside;
use anyhow::{Context, ensure};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use vivarium_sync::{TileArt, TileRef};

const MAX_TILES: usize = 65_536;
const MAX_FRAMES: usize = 256;
/// The top three bits of a global id are its flips, in the order of a [`TileRef`]'s. The next is only for hexagons.
const ID_BITS: u32 = 28;

pub struct Tileset {
    /// No other tileset of the map has this number.
    number: usize,
    /// The file that its images are relative to.
    path: String,
    pub model: model::Tileset,
    tiles: BTreeMap<u32, model::Tile>,
}

/// A tile of a tileset, and the way it is turned.
#[derive(Clone)]
pub struct Tile {
    pub set: Rc<Tileset>,
    id: u32,
    flips: u32,
}

impl Tile {
    /// What its tileset says of it, if anything.
    pub fn details(&self) -> Option<&model::Tile> {
        self.set.tiles.get(&self.id)
    }

    /// What its property says, or else whether it has collision shapes.
    pub fn is_solid(&self) -> anyhow::Result<bool> {
        let Some(details) = self.details() else { return Ok(false) };
        let said = switch(&details.properties, &SOLID).with_context(|| self.name())?;
        Ok(said.unwrap_or_else(|| details.objectgroup.as_ref().is_some_and(|shapes| !shapes.objects.is_empty())))
    }

    fn name(&self) -> String {
        format!("tile {} of the tileset {:?}", self.id, super::shortened(&self.set.model.name))
    }
}

/// The tilesets of a map or of a template, by the global id of the first tile of each.
#[derive(Default)]
pub struct Numbering(BTreeMap<u32, Rc<Tileset>>);

impl Numbering {
    pub fn tile(&self, gid: u32) -> anyhow::Result<Option<Tile>> {
        let number = gid & ((1 << ID_BITS) - 1);
        if number == 0 {
            return Ok(None);
        }
        let found = self.0.range(..=number).next_back();
        let (first, set) = found.with_context(|| format!("the tile {number} is in no tileset"))?;
        Ok(Some(Tile { set: set.clone(), id: number - first, flips: gid >> (ID_BITS + 1) }))
    }
}

pub struct Tilesets<'a> {
    pub sources: Sources<'a>,
    external: BTreeMap<String, Rc<Tileset>>,
    count: usize,
    /// The place in `art` of each tile, by its tileset's number, its id, its tint and whether it is animated.
    places: HashMap<(usize, u32, Option<[u8; 4]>, bool), u32>,
    pub art: Vec<TileArt>,
}

impl<'a> Tilesets<'a> {
    pub fn new(sources: Sources<'a>) -> Self {
        Self { sources, external: BTreeMap::new(), count: 0, places: HashMap::new(), art: Vec::new() }
    }

    /// Opens the tilesets that the file at `path` lists.
    pub fn open(&mut self, path: &str, list: impl IntoIterator<Item = model::Tileset>) -> anyhow::Result<Numbering> {
        let mut numbering = Numbering::default();
        for entry in list {
            let first = entry.firstgid;
            let set = match &entry.source {
                Some(source) => self.open_external(&beside(path, source))?,
                None => self.adopt(path, entry),
            };
            numbering.0.insert(first, set);
        }
        Ok(numbering)
    }

    fn open_external(&mut self, path: &str) -> anyhow::Result<Rc<Tileset>> {
        if let Some(set) = self.external.get(path) {
            return Ok(set.clone());
        }
        let model = self.sources.document(path, "tileset").with_context(|| format!("the tileset {path}"))?;
        let set = self.adopt(path, model);
        self.external.insert(path.into(), set.clone());
        Ok(set)
    }

    fn adopt(&mut self, path: &str, mut model: model::Tileset) -> Rc<Tileset> {
        self.count += 1;
        let tiles = model.tiles.drain(..).map(|tile| (tile.id, tile)).collect();
        Rc::new(Tileset { number: self.count, path: path.into(), model, tiles })
    }

    /// Puts a tile in the scenery, with the frames of its animation.
    pub fn draw(&mut self, tile: &Tile, tint: Option<[u8; 4]>) -> anyhow::Result<TileRef> {
        let frames = tile.details().map_or(&[][..], |details| &details.animation);
        Ok(TileRef::new(self.place(tile, tint, frames)?, tile.flips))
    }

    pub fn art_of(&self, tile: TileRef) -> Option<&TileArt> {
        self.art.get(tile.index()?)
    }

    fn place(&mut self, tile: &Tile, tint: Option<[u8; 4]>, frames: &[model::Frame]) -> anyhow::Result<u32> {
        let key = (tile.set.number, tile.id, tint, !frames.is_empty());
        if let Some(place) = self.places.get(&key) {
            return Ok(*place);
        }
        let mut art = self.cut(tile, tint).with_context(|| tile.name())?;
        ensure!(frames.len() <= MAX_FRAMES, "{} has over {MAX_FRAMES} frames", tile.name());
        for frame in frames {
            art.frames.push((self.place(&Tile { id: frame.tileid, ..tile.clone() }, tint, &[])?, frame.duration));
        }
        let place = self.add(art)?;
        self.places.insert(key, place);
        Ok(place)
    }

    pub fn add(&mut self, art: TileArt) -> anyhow::Result<u32> {
        ensure!(self.art.len() < MAX_TILES, "the map uses over {MAX_TILES} different tiles");
        self.art.push(art);
        Ok(self.art.len() as u32 - 1)
    }

    fn cut(&mut self, tile: &Tile, tint: Option<[u8; 4]>) -> anyhow::Result<TileArt> {
        let set = &tile.set.model;
        refuse_unless("the tile render size", &set.tilerendersize, "tile")?;
        refuse_unless("the fill mode", &set.fillmode, "stretch")?;
        let own = tile.details().filter(|details| details.image.is_some());
        let image = own.map_or(&set.image, |details| &details.image).as_ref().context("there is no such tile")?;
        let transparent = set.transparentcolor.as_deref().map(colour).transpose()?;
        let picture = self.sources.picture(Recipe { path: beside(&tile.set.path, image), transparent, tint })?;
        let source = match own {
            Some(details) => part_of_image(details, picture).context("it is not inside its image")?,
            None => part_of_sheet(set, tile.id, picture).context("its image has no such tile")?,
        };
        let offset = [set.tileoffset.x, set.tileoffset.y];
        super::check_lengths(&offset)?;
        Ok(TileArt { picture: picture.index, source, offset: offset.map(|length| length as i32), frames: Vec::new() })
    }
}

fn part_of_image(tile: &model::Tile, picture: Picture) -> Option<[u32; 4]> {
    let [x, y] = [tile.x, tile.y].map(u32::from);
    let width = tile.width.map_or(picture.width, u32::from);
    let height = tile.height.map_or(picture.height, u32::from);
    let is_inside = width.min(height) > 0 && x + width <= picture.width && y + height <= picture.height;
    is_inside.then_some([x, y, width, height])
}

fn part_of_sheet(set: &model::Tileset, id: u32, picture: Picture) -> Option<[u32; 4]> {
    let [width, height, margin, spacing] = [set.tilewidth, set.tileheight, set.margin, set.spacing].map(u32::from);
    let fitting = |whole: u32, side: u32| (whole + spacing).checked_sub(margin)?.checked_div(side + spacing);
    let columns = fitting(picture.width, width)?;
    let row = id.checked_div(columns)?;
    let is_inside = width.min(height) > 0 && row < fitting(picture.height, height)?;
    is_inside.then(|| [margin + id % columns * (width + spacing), margin + row * (height + spacing), width, height])
}
