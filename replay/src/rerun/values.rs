//! Compares two rooms by the names of things. Their hashes are of no use here, as an edit can number kinds and fields anew.

use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use vivarium_script::{Holder as ScriptHolder, unsent_values};
use vivarium_sim::{Progress, Room, Team};
use vivarium_sync::{Body, BodyId, Field, Fields, Notice, PlayerId, to_units};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    Room,
    Player(PlayerId),
    Body { id: BodyId, kind: String },
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ValueDifference {
    pub holder: Holder,
    /// A field of the game's, or one of the engine's such as `position`. It is `exists` if one room lacks the body.
    pub name: String,
    /// Lengths are in units. A value that a room lacks is null.
    pub values: [Value; 2],
}

/// Values by name, in the order in which they are reported.
type Values = Vec<(String, Value)>;

pub(super) fn differences(rooms: [&Room; 2]) -> Vec<ValueDifference> {
    let mut found = Vec::new();
    let manifests = rooms.map(Room::manifest);
    let notices = rooms.map(Room::fields);
    let fields_of = |side: usize, player| {
        let declared = [side, 1 - side].map(|side| manifests[side].fields_of(player));
        shared(declared, &manifests[side].read_fields(player, &notices[side]))
    };
    compare(&Holder::Room, [0, 1].map(|side| fields_of(side, None)), &mut found);
    let are_fields_alike = notices[0] == notices[1] && manifests[0].seat_fields == manifests[1].seat_fields;
    for player in BTreeSet::from_iter(rooms.iter().flat_map(|room| room.roster().map(|player| player.id))) {
        let mut values = rooms.map(|room| of_player(room, player));
        for side in (0..2).filter(|_| !are_fields_alike) {
            values[side].extend(fields_of(side, Some(player)));
        }
        compare(&Holder::Player(player), values, &mut found);
    }
    compare_bodies(rooms, &mut found);
    compare_unsent(rooms, &mut found);
    found.sort_by(|one, other| one.holder.cmp(&other.holder));
    found
}

/// Compares what a Luau game keeps that no client is sent.
fn compare_unsent(rooms: [&Room; 2], found: &mut Vec<ValueDifference>) {
    let [original, edited] = rooms.map(unsent_values);
    if original == edited {
        return;
    }
    let mut edited = BTreeMap::from_iter(edited.into_iter().map(|(holder, name, value)| ((holder, name), value)));
    let kinds = BTreeMap::from_iter(rooms[0].bodies().into_iter().map(|body| (body.id, body.kind)));
    // The best scores are sent, and so may be there already.
    let known = BTreeSet::from_iter(found.iter().map(|known| (known.holder.clone(), known.name.clone())));
    for (holder, name, value) in original {
        let Some(other) = edited.remove(&(holder, name.clone())).filter(|other| *other != value) else { continue };
        let holder = match holder {
            ScriptHolder::Room => Holder::Room,
            ScriptHolder::Player(player) => Holder::Player(player),
            ScriptHolder::Body(id) => {
                let kind = kinds.get(&id.into()).map(|&kind| rooms[0].manifest().kind_name(kind).to_string());
                Holder::Body { id: id.into(), kind: kind.unwrap_or_default() }
            }
        };
        if !known.contains(&(holder.clone(), name.clone())) {
            found.push(ValueDifference { holder, name, values: [value, other] });
        }
    }
}

fn compare_bodies(rooms: [&Room; 2], found: &mut Vec<ValueDifference>) {
    let manifests = rooms.map(Room::manifest);
    let are_encoded_alike = manifests[0].body_fields == manifests[1].body_fields;
    let mut pairs = BTreeMap::<BodyId, [Option<Body>; 2]>::new();
    for (side, room) in rooms.into_iter().enumerate() {
        for body in room.bodies() {
            let pair = pairs.entry(body.id).or_default();
            pair[side] = Some(body);
        }
    }
    for (id, pair) in pairs {
        let kinds = [0, 1].map(|side| pair[side].as_ref().map(|body| manifests[side].kind_name(body.kind)));
        if are_encoded_alike && pair[0] == pair[1] && kinds[0] == kinds[1] {
            continue;
        }
        let holder =
            Holder::Body { id, kind: kinds.iter().flatten().next().map(ToString::to_string).unwrap_or_default() };
        let values = match &pair {
            [Some(one), Some(other)] => [of_body(one, rooms[0], rooms[1]), of_body(other, rooms[1], rooms[0])],
            _ => pair.map(|body| vec![("exists".into(), body.is_some().into())]),
        };
        compare(&holder, values, found);
    }
}

fn of_player(room: &Room, player: PlayerId) -> Values {
    let scores = room.notices().filter_map(|notice| if let Notice::Scores(rows) = notice { Some(rows) } else { None });
    let score = scores.flatten().find(|score| score.player == player).map(|score| score.points);
    let mut values =
        vec![("score".into(), json!(score)), ("team".into(), json!(room.seat::<Team>(player).map(|team| team.0)))];
    let progress = room.seat::<Progress>(player).into_iter().flat_map(|progress| &progress.values);
    values.extend(progress.map(|(name, value)| (format!("progress.{name}"), json!(value))));
    values
}

fn of_body(body: &Body, room: &Room, other: &Room) -> Values {
    let manifest = room.manifest();
    let engine = [
        ("kind", json!(manifest.kind_name(body.kind))),
        ("owner", json!(body.owner)),
        ("position", json!(body.position.to_units())),
        ("velocity", json!(body.velocity.to_units().map(|step| step * f64::from(manifest.tick_rate)))),
        ("size", json!(to_units(body.size))),
        ("link", json!(body.link)),
        ("data", json!(body.own_bytes(manifest))),
    ];
    let mut values = Vec::from(engine.map(|(name, value)| (name.into(), value)));
    values.extend(shared([&manifest.body_fields, &other.manifest().body_fields], &body.fields(manifest)));
    values
}

/// A field that only one version declares is no difference, or every edit that adds one would differ at once.
fn shared([own, others]: [&[Field]; 2], fields: &Fields) -> Values {
    let in_both = own.iter().filter(|field| others.iter().any(|other| other.name == field.name));
    in_both.filter_map(|field| Some((field.name.clone(), field.type_.in_units(fields.get(&field.name)?)))).collect()
}

fn compare(holder: &Holder, sides: [Values; 2], found: &mut Vec<ValueDifference>) {
    if sides[0] == sides[1] {
        return;
    }
    let mut seen = BTreeSet::new();
    for (name, _) in sides.iter().flatten().filter(|(name, _)| seen.insert(name)) {
        let values = sides
            .each_ref()
            .map(|side| side.iter().find(|(other, _)| other == name).map_or(Value::Null, |(_, value)| value.clone()));
        if values[0] != values[1] {
            found.push(ValueDifference { holder: holder.clone(), name: name.clone(), values });
        }
    }
}
