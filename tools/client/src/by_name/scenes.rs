//! Manifests, scenes and maps as JSON.

use crate::{Error, Health};
use vivarium_sync::fields::json;
use vivarium_sync::refusal::RefusalCode;
use vivarium_sync::{
    Aim, Bitmap, Body, Field, Fields, KindStyle, Manifest, Mirror, Notice, Panel, PlayerId, Scene, Scenery, Sheet,
    Value, Walls, to_units,
};

/// The fields that are there, with each point as `[x, y]`.
pub fn fields(declared: &[Field], values: &Fields) -> Value {
    let in_units = |field: &Field| Some((field.name.clone(), field.type_.in_units(values.get(&field.name)?)));
    Value::Object(declared.iter().filter_map(in_units).collect())
}

fn sheet(sheet: &Sheet, manifest: &Manifest) -> Value {
    let picture = manifest.picture_of(sheet).map(|id| id.to_string());
    json!({"picture": picture, "frame_width": sheet.frame_width, "frame_height": sheet.frame_height})
}

fn kind(style: &KindStyle, manifest: &Manifest) -> Value {
    let sprite = style.sprite.as_ref().map(|sprite| {
        let mut json = sheet(&sprite.sheet, manifest);
        json["size"] = json!(sprite.size.to_units());
        json["offset"] = json!(sprite.offset.to_units());
        json
    });
    json!({"name": style.name, "shape": style.shape, "colour": style.colour, "sprite": sprite})
}

fn walls(walls: &Walls) -> Value {
    let [columns, rows] = [walls.columns(), walls.rows()].map(i32::from);
    let row = |row| String::from_iter((0..columns).map(|column| if walls.is_solid(column, row) { '#' } else { '.' }));
    let [tile_width, tile_height] = walls.tile().to_units();
    json!({"tile_width": tile_width, "tile_height": tile_height, "rows": Vec::from_iter((0..rows).map(row))})
}

/// What stays the same for as long as a client has a seat, until a reload.
pub fn game(manifest: &Manifest) -> Value {
    let controls = &manifest.controls;
    let commands = controls.commands.iter().map(|command| {
        let aim = command.aim().map(|aim| if aim == Aim::Point { "point" } else { "body" });
        json!({"name": command.name, "usage": command.usage(), "aim": aim, "is_for_panels": command.is_for_panels})
    });
    let [width, height] = manifest.world.to_units();
    json!({
        "name": manifest.game,
        "width": width,
        "height": height,
        "view": to_units(manifest.view),
        "cell": manifest.cell.map(to_units),
        "tick_rate": manifest.tick_rate,
        "kinds": Vec::from_iter(manifest.kinds.iter().map(|style| kind(style, manifest))),
        "actions": controls.actions,
        "commands": Vec::from_iter(commands),
        "walls": manifest.walls.as_ref().map(walls),
        "scenery": manifest.scenery.map(|id| id.to_string()),
        "icons": manifest.icons.as_ref().map(|icons| sheet(icons, manifest)),
    })
}

/// Its velocity is in units a second. A bitmap has its lit `cells`, each as column, row and colour number.
pub fn body(body: &Body, manifest: &Manifest) -> Value {
    let [x, y] = body.position.to_units();
    let [vx, vy] = body.velocity.to_units().map(|step| step * f64::from(manifest.tick_rate));
    let cells = Bitmap::of(body, manifest).map(|bitmap| {
        let (left, top) = bitmap.corner;
        Vec::from_iter(
            bitmap.lit().map(|(column, row, colour)| [left + column as i32, top + row as i32, colour.into()]),
        )
    });
    json!({
        "id": body.id,
        "kind": manifest.kind_name(body.kind),
        "owner": body.owner,
        "x": x,
        "y": y,
        "vx": vx,
        "vy": vy,
        "size": to_units(body.size),
        "link": body.link,
        "fields": fields(&manifest.body_fields, &body.fields(manifest)),
        "data": if cells.is_some() { &[] } else { body.own_bytes(manifest) },
        "cells": cells,
    })
}

fn player(id: PlayerId, name: &str, scene: &Scene) -> Value {
    let score = (1..).zip(&scene.scores).find(|(_, score)| score.player == id);
    let mut own = scene.seat_fields(id);
    own.remove(Panel::FIELD);
    json!({
        "id": id,
        "name": name,
        "rank": score.map(|(rank, _)| rank),
        "points": score.map(|(_, score)| score.points),
        "fields": fields(&scene.manifest.seat_fields, &own),
    })
}

/// All of a scene but its bodies. `mirror` is the one that it was made from.
pub fn scene(scene: &Scene, mirror: &Mirror) -> Value {
    let seat = mirror.seat();
    let own = scene.manifest.seat_values.iter().zip(&seat.values);
    let values = own.chain(scene.status.iter().map(|(name, value)| (name, value)));
    let notices = mirror.notices().filter_map(|notice| match notice {
        Notice::Game { key, data } => Some((key.to_string(), json!(data))),
        _ => None,
    });
    let mut names = scene.names.clone();
    names.entry(mirror.player()).or_insert_with(|| mirror.name_of(mirror.player()).unwrap_or_default().into());
    json!({
        "room": mirror.room(),
        "tick": scene.tick,
        "me": mirror.player(),
        "team": seat.team,
        "turn": seat.turn,
        "top_speed": to_units(seat.top_speed),
        "players": Vec::from_iter(names.iter().map(|(id, name)| player(*id, name, scene))),
        "values": Fields::from_iter(values.map(|(name, value)| (name.clone(), json!(value)))),
        "fields": fields(&scene.manifest.room_fields, &scene.room_fields()),
        "notices": Fields::from_iter(notices),
        "panel": scene.panel(),
        "result": scene.result,
    })
}

pub fn scene_with_bodies(shown: &Scene, mirror: &Mirror) -> Value {
    let mut json = scene(shown, mirror);
    json["bodies"] = shown.bodies.iter().map(|each| body(each, &shown.manifest)).collect();
    json
}

/// Its times are in seconds.
pub fn health(health: Health) -> Value {
    json!({"round_trip": health.round_trip.as_secs_f64(), "loss": health.loss, "delay": health.delay.as_secs_f64()})
}

/// A map's layers, from the file of art that a game's `scenery` names.
pub fn scenery(file: &[u8]) -> Result<Value, Error> {
    let mut scenery = Scenery::from_bytes(file)
        .map_err(|_| Error::refused(RefusalCode::Invalid, "that file of art is not a map's scenery"))?;
    let pictures = Vec::from_iter(scenery.pictures.drain(..).map(|id| id.to_string()));
    let mut json = json!(scenery);
    json["pictures"] = json!(pictures);
    Ok(json)
}
