//! What clients see of the board: a bitmap for each tile that has a live cell, or a square for each live cell.
//!
//! Both systems only bring the bodies into line with the board, so running one twice changes nothing.

use super::seats::Palette;
use crate::board::{self, Cell, Colour, Layout};
use bevy_ecs::prelude::*;
use std::collections::BTreeMap;
use vivarium_cells::kernel::{Place, SIDE};
use vivarium_sim::vocabulary::{KindStyle, Shape, UNIT, Vec2};
use vivarium_sim::{Data, Kind, Owner, Position, Size, Spawner};

pub const TILE_SIDE: i32 = SIDE as i32 * UNIT;
const NEUTRAL_GREY: [u8; 3] = [0xc8, 0xd0, 0xdc];

pub fn style(layout: Layout) -> KindStyle {
    let (name, shape) = match layout {
        Layout::Tile => ("tile", Shape::Bitmap),
        Layout::Cell => ("cell", Shape::Square),
    };
    KindStyle::new(name, shape, NEUTRAL_GREY).with_glyph('◼')
}

/// A square body, by the cell at its top left corner.
fn square((x, y): (i64, i64), side: i32) -> impl Bundle {
    let centre = Vec2::new(x as i32 * UNIT, y as i32 * UNIT) + Vec2::splat(side / 2);
    (Kind(0), Position(centre), Size(side / 2))
}

/// A tile's body is an entity apart from the tile, which may sleep while it shows its two phases in turn.
pub fn show_tiles(world: &mut World, bodies: &mut QueryState<(Entity, &Position, &Data)>) {
    let place_of = |centre: Vec2| Place { row: (centre.y / TILE_SIDE).into(), column: (centre.x / TILE_SIDE).into() };
    let mut shown: BTreeMap<_, _> =
        bodies.iter(world).map(|(entity, centre, data)| (place_of(centre.0), (entity, data))).collect();
    let (mut changed, mut new) = (Vec::new(), Vec::new());
    board::for_each_tile(world, |place, layer| match shown.remove(&place) {
        Some((_, data)) if layer.matches(&data.0) => {}
        Some((entity, _)) => changed.push((entity, Data(layer.to_bytes().into()))),
        None => new.push((place, Data(layer.to_bytes().into()))),
    });
    let emptied: Vec<Entity> = shown.into_values().map(|(entity, _)| entity).collect();
    for entity in emptied {
        world.despawn(entity);
    }
    for (entity, data) in changed {
        *world.get_mut(entity).expect("it was just found") = data;
    }
    world.run_system_cached_with(spawn_tiles, new).expect("a room has a spawner");
}

fn spawn_tiles(In(tiles): In<Vec<(Place, Data)>>, mut spawner: Spawner) {
    for (place, data) in tiles {
        spawner.spawn((square(place.corner(), TILE_SIDE), data));
    }
}

/// A cell is its own body, and its owner is whoever holds its colour.
pub fn show_cells(
    cells: Query<(Entity, &Cell, Option<&Colour>, Has<Kind>, Option<&Owner>)>,
    palette: Res<Palette>,
    mut commands: Commands,
) {
    for (entity, cell, colour, is_shown, owner) in &cells {
        let holder = colour.and_then(|colour| palette.0.get(&colour.0)).copied().map(Owner);
        if !is_shown {
            commands.entity(entity).insert(square((cell.x, cell.y), UNIT));
        }
        match holder {
            _ if holder.as_ref() == owner => {}
            Some(holder) => _ = commands.entity(entity).insert(holder),
            None => _ = commands.entity(entity).remove::<Owner>(),
        }
    }
}
