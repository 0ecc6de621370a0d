//! Reads the objects of a layer: for the rules, and if they are tiles, for the scenery too.

use super::layers::Layer;
use super::tilesets::{Numbering, Tile};
use super::{Builder, check_lengths, model, properties, shortened};
use crate::MapObject;
use crate::files::beside;
use crate::map::{MAX_LAYOUT_BYTES, MAX_OBJECTS};
use crate::placed::{Placed, turned};
use anyhow::{Context, bail, ensure};
use std::rc::Rc;
use vivarium_sync::{Rect, TileRef, Vec2, codec};

pub const MAX_POINTS: usize = 4096;
pub const TOO_MANY_POINTS: &str = "a polygon or a line has over 4096 points";

/// An object that others are made from. Its tile is numbered by its own file's tileset.
pub struct Template {
    object: model::Object,
    numbering: Numbering,
}

/// Where an object is: it turns round its origin.
struct Placement {
    origin: [f64; 2],
    degrees: f64,
}

impl Placement {
    fn apply(&self, point: [f64; 2]) -> [f64; 2] {
        let [x, y] = turned(point, self.degrees);
        [self.origin[0] + x, self.origin[1] + y]
    }
}

impl Builder<'_> {
    /// Returns the tiles to draw, in order.
    pub(super) fn add_objects(&mut self, layer: &Layer) -> anyhow::Result<Vec<Placed>> {
        let mut drawn = Vec::new();
        for object in &layer.model.objects {
            ensure!(self.objects.len() < MAX_OBJECTS, "the map has over {MAX_OBJECTS} objects");
            let placed = self.add_object(layer, object).with_context(|| format!("the object {}", object.id))?;
            drawn.extend(placed.map(|placed| (object.y, placed)));
        }
        if layer.model.draworder.as_deref() != Some("index") {
            drawn.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        }
        Ok(drawn.into_iter().map(|(_, placed)| placed).collect())
    }

    fn add_object(&mut self, layer: &Layer, object: &model::Object) -> anyhow::Result<Option<Placed>> {
        let (object, tile) = self.complete(object)?;
        let origin = [object.x - self.corner_pixels(0), object.y - self.corner_pixels(1)];
        let placement = Placement { origin, degrees: object.rotation.unwrap_or_default() % 360.0 };
        let mut size = [object.width.unwrap_or_default(), object.height.unwrap_or_default()];
        check_lengths(&[origin[0], origin[1], size[0], size[1]])?;
        let mut corner = [0.0; 2];
        let mut placed = None;
        if let Some(tile) = &tile {
            let drawn = self.tilesets.draw(tile, layer.style.tint)?;
            let art = self.tilesets.art_of(drawn).context("its tile is missing")?;
            let anchor = anchor(tile.set.model.objectalignment.as_deref())?;
            let mut middle = [0.0; 2];
            for axis in 0..2 {
                let natural = f64::from(art.source[axis + 2]);
                if size[axis] == 0.0 {
                    size[axis] = natural;
                }
                corner[axis] = size[axis] * (f64::from(art.offset[axis]) / natural - anchor[axis]);
                middle[axis] = corner[axis] + size[axis] / 2.0;
            }
            if layer.style.is_visible && object.visible != Some(false) {
                ensure!(object.opacity.is_none_or(|opacity| opacity == 1.0), "an object's opacity is not supported");
                ensure!(
                    drawn.flips() & TileRef::DIAGONAL == 0,
                    "an object that is flipped diagonally is not supported"
                );
                placed =
                    Some(Placed { tile: drawn, centre: placement.apply(middle), size, degrees: placement.degrees });
            }
        }
        let outline = object.polygon.as_deref().unwrap_or_default();
        ensure!(outline.len() <= MAX_POINTS, TOO_MANY_POINTS);
        let in_world = |point| self.to_world(placement.apply(point), layer.style.offset);
        let points = Vec::from_iter(outline.iter().map(|point| in_world([point.x, point.y])));
        let corners = [[0.0, 0.0], [size[0], 0.0], [0.0, size[1]], size];
        let corners = corners.map(|[x, y]| in_world([corner[0] + x, corner[1] + y]));
        let area = bounds(if points.is_empty() { &corners } else { &points });

        let details = tile.as_ref().and_then(Tile::details);
        let class = object.class.as_deref().filter(|class| !class.is_empty());
        let class = class.or(details.map(|details| details.class.as_str())).unwrap_or_default();
        let inherited = details.iter().flat_map(|details| &details.properties);
        let made = MapObject {
            id: object.id,
            name: object.name.clone().unwrap_or_default(),
            layer: layer.model.name.clone(),
            points,
            properties: properties::convert(inherited.chain(&object.properties))?,
            ..MapObject::new(class, area)
        };
        // A template's text is copied into each object, so a small file could stand for a great deal.
        self.object_bytes += codec::encode(&made).len();
        ensure!(self.object_bytes <= MAX_LAYOUT_BYTES, "the map's objects are over the limit of 4 MiB");
        self.objects.push(made);
        Ok(placed)
    }

    /// The object with all that it has from its template, and its tile.
    fn complete(&mut self, object: &model::Object) -> anyhow::Result<(model::Object, Option<Tile>)> {
        let own = object.clone();
        let own_tile = self.numbering.tile(object.gid.unwrap_or_default())?;
        let Some(name) = &object.template else { return Ok((own, own_tile)) };
        let path = beside(self.path, name);
        let template = self.template(&path).with_context(|| format!("the template {path}"))?;
        let base = template.object.clone();
        let tile = own_tile.or(template.numbering.tile(base.gid.unwrap_or_default())?);
        let whole = model::Object {
            name: own.name.or(base.name),
            class: own.class.filter(|class| !class.is_empty()).or(base.class),
            width: own.width.or(base.width),
            height: own.height.or(base.height),
            rotation: own.rotation.or(base.rotation),
            opacity: own.opacity.or(base.opacity),
            visible: own.visible.or(base.visible),
            polygon: own.polygon.or(base.polygon),
            properties: [base.properties, own.properties].concat(),
            ..own
        };
        Ok((whole, tile))
    }

    fn template(&mut self, path: &str) -> anyhow::Result<Rc<Template>> {
        if let Some(template) = self.templates.get(path) {
            return Ok(template.clone());
        }
        let model::Template { tileset, object } = self.tilesets.sources.document(path, "template")?;
        let template = Rc::new(Template { object, numbering: self.tilesets.open(path, tileset)? });
        self.templates.insert(path.into(), template.clone());
        Ok(template)
    }

    fn to_world(&self, point: [f64; 2], offset: [f64; 2]) -> Vec2 {
        let scale = |axis: usize, tile: i32| {
            ((point[axis] + offset[axis]) * f64::from(tile) / self.tile_pixels(axis)).round() as i32
        };
        Vec2::new(scale(0, self.tile.x), scale(1, self.tile.y))
    }
}

/// The box round some points. Its far edges are left out, so that it holds no part of the tiles beyond them.
fn bounds(points: &[Vec2]) -> Rect {
    let min = points.iter().copied().reduce(Vec2::min).unwrap_or_default();
    let max = points.iter().copied().reduce(Vec2::max).unwrap_or_default();
    Rect { min, max: (max - Vec2::splat(1)).max(min) }
}

/// The point of a tile object that its position names, as fractions of its width and height.
fn anchor(alignment: Option<&str>) -> anyhow::Result<[f64; 2]> {
    Ok(match alignment.unwrap_or("unspecified") {
        "topleft" => [0.0, 0.0],
        "top" => [0.5, 0.0],
        "topright" => [1.0, 0.0],
        "left" => [0.0, 0.5],
        "center" => [0.5, 0.5],
        "right" => [1.0, 0.5],
        "bottomleft" | "unspecified" => [0.0, 1.0],
        "bottom" => [0.5, 1.0],
        "bottomright" => [1.0, 1.0],
        other => bail!("the object alignment {:?} is not supported", shortened(other)),
    })
}
