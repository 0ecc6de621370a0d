//! Flattens a map's groups into a list of layers, and finds the tiles that the map spans.

use super::cells::Cells;
use super::properties::{colour, switch};
use super::{SOLID, check_lengths, model, refuse_unless, shortened};
use crate::image::times;
use anyhow::{Context, bail, ensure};

const MAX_LAYERS: usize = 256;
const MAX_NESTING: usize = 16;
/// The limit on the cells of all tile layers together.
pub const MAX_CELLS: u64 = 16 << 20;
/// Tiled keeps an infinite map in squares of this many tiles a side, and its size is that of the squares in use.
const CHUNK: i64 = 16;

/// What a layer has from itself and from the groups that it is in.
#[derive(Clone, Copy)]
pub struct Style {
    pub is_visible: bool,
    pub is_solid: bool,
    pub is_over: bool,
    pub has_parallax: bool,
    pub opacity: f64,
    pub offset: [f64; 2],
    pub tint: Option<[u8; 4]>,
}

pub enum Content {
    Tiles(Vec<Block>),
    Objects,
    Image,
}

pub struct Layer<'a> {
    pub model: &'a model::Layer,
    pub style: Style,
    pub content: Content,
}

/// A box of global tile ids: a whole layer, or a chunk of an infinite one.
pub struct Block {
    corner: [i64; 2],
    width: u32,
    gids: Vec<u32>,
}

impl Block {
    /// The column and row of each cell that is not empty, with its global id.
    pub fn cells(&self) -> impl Iterator<Item = ([i64; 2], u32)> {
        let width = i64::from(self.width);
        let filled = (0..).zip(&self.gids).filter(|(_, gid)| **gid != 0);
        filled.map(move |(index, gid)| ([self.corner[0] + index % width, self.corner[1] + index / width], *gid))
    }
}

impl Style {
    const PLAIN: Self = Self {
        is_visible: true,
        is_solid: false,
        is_over: false,
        has_parallax: false,
        opacity: 1.0,
        offset: [0.0; 2],
        tint: None,
    };

    fn of_child(self, layer: &model::Layer) -> anyhow::Result<Self> {
        refuse_unless("the blend mode", &layer.mode, "normal")?;
        let offset = [self.offset[0] + layer.offsetx, self.offset[1] + layer.offsety];
        check_lengths(&offset)?;
        let own_tint = layer.tintcolor.as_deref().map(colour).transpose()?.filter(|tint| *tint != [255; 4]);
        let mix = |one: [u8; 4], other: [u8; 4]| std::array::from_fn(|channel| times(one[channel], other[channel]));
        Ok(Self {
            is_visible: self.is_visible && layer.visible != Some(false),
            is_solid: switch(&layer.properties, &SOLID)?.unwrap_or(self.is_solid),
            is_over: switch(&layer.properties, &["over"])?.unwrap_or(self.is_over),
            has_parallax: self.has_parallax || layer.parallaxx.iter().chain(&layer.parallaxy).any(|by| *by != 1.0),
            opacity: self.opacity * layer.opacity.unwrap_or(1.0).clamp(0.0, 1.0),
            offset,
            tint: self.tint.into_iter().chain(own_tint).reduce(mix),
        })
    }
}

struct Flattener<'a> {
    is_infinite: bool,
    cells: u64,
    layers: Vec<Layer<'a>>,
}

/// The layers from the bottom up.
pub fn flatten(map: &model::Map) -> anyhow::Result<Vec<Layer<'_>>> {
    let mut flattener = Flattener { is_infinite: map.infinite, cells: 0, layers: Vec::new() };
    flattener.add_all(&map.layers, Style::PLAIN, 0)?;
    Ok(flattener.layers)
}

pub fn name_of(layer: &model::Layer) -> String {
    format!("the layer {:?}", shortened(&layer.name))
}

impl<'a> Flattener<'a> {
    fn add_all(&mut self, layers: &'a [model::Layer], group: Style, depth: usize) -> anyhow::Result<()> {
        ensure!(depth <= MAX_NESTING, "groups are nested over {MAX_NESTING} deep");
        layers.iter().try_for_each(|layer| self.add(layer, group, depth).with_context(|| name_of(layer)))
    }

    fn add(&mut self, model: &'a model::Layer, group: Style, depth: usize) -> anyhow::Result<()> {
        let style = group.of_child(model)?;
        let content = match model.kind.as_str() {
            "group" => return self.add_all(&model.layers, style, depth + 1),
            "tilelayer" => Content::Tiles(self.blocks(model)?),
            "objectgroup" => Content::Objects,
            "imagelayer" => Content::Image,
            other => bail!("a layer of the type {:?} is not supported", shortened(other)),
        };
        ensure!(self.layers.len() < MAX_LAYERS, "the map has over {MAX_LAYERS} layers");
        self.layers.push(Layer { model, style, content });
        Ok(())
    }

    fn blocks(&mut self, layer: &model::Layer) -> anyhow::Result<Vec<Block>> {
        let whole = match &layer.data {
            // An empty layer of an infinite map has a size, and no chunks.
            Some(Cells::Text(text)) if self.is_infinite && text.trim().is_empty() => None,
            None if !self.is_infinite && layer.chunks.is_empty() => bail!("it has no tile data"),
            data => data.as_ref().map(|cells| ([0, 0], layer.width, layer.height, cells)),
        };
        let chunks = layer.chunks.iter().map(|chunk| ([chunk.x, chunk.y], chunk.width, chunk.height, &chunk.data));
        let mut blocks = Vec::new();
        for (corner, width, height, cells) in whole.into_iter().chain(chunks) {
            let count = u64::from(width) * u64::from(height);
            self.cells = self.cells.saturating_add(count);
            ensure!(self.cells <= MAX_CELLS, "the map's layers have over {MAX_CELLS} cells in all");
            let gids = cells.decode(layer.encoding.as_deref(), &layer.compression, count as usize)?;
            blocks.push(Block { corner: corner.map(i64::from), width, gids });
        }
        Ok(blocks)
    }
}

/// The column and row of an infinite map's top left tile, and its width and height.
pub fn extent(layers: &[Layer]) -> ([i64; 2], [i64; 2]) {
    let mut low = [i64::MAX; 2];
    let mut high = [i64::MIN; 2];
    for layer in layers {
        let Content::Tiles(blocks) = &layer.content else { continue };
        for (place, _) in blocks.iter().flat_map(Block::cells) {
            for axis in 0..2 {
                let start = place[axis] - place[axis].rem_euclid(CHUNK);
                low[axis] = low[axis].min(start);
                high[axis] = high[axis].max(start + CHUNK);
            }
        }
    }
    if low[0] > high[0] { ([0, 0], [1, 1]) } else { (low, [high[0] - low[0], high[1] - low[1]]) }
}
