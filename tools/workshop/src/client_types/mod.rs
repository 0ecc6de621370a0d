//! A game's kinds, fields and commands as types for a client, which `vivarium types` prints.

mod csharp;
mod gdscript;
mod python;
mod typescript;

use crate::bindings::schema::Names;
use heck::ToUpperCamelCase;
use vivarium_sync::{Field, Manifest, Panel};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClientLanguage {
    TypeScript,
    CSharp,
    GdScript,
    Python,
}

const PREFACE: &str = "Made by `vivarium types`. Make it again when the game's kinds, fields or commands change.";

/// The text of one file.
pub fn client_types(language: ClientLanguage, manifest: &Manifest) -> String {
    match language {
        ClientLanguage::TypeScript => typescript::write(manifest),
        ClientLanguage::CSharp => csharp::write(manifest),
        ClientLanguage::GdScript => gdscript::write(manifest),
        ClientLanguage::Python => python::write(manifest),
    }
}

/// Gives `CoinsGame` for the game `coins`, and `MyGame` for `my-game`.
fn class_name(manifest: &Manifest) -> String {
    let name = Names::default().make(&format!("{} game", manifest.game)).to_upper_camel_case();
    name.strip_suffix("GameGame").map(|start| format!("{start}Game")).unwrap_or(name)
}

fn kinds(manifest: &Manifest) -> Vec<String> {
    manifest.kinds.iter().map(|kind| kind.name.clone()).collect()
}

fn actions(manifest: &Manifest) -> Vec<String> {
    manifest.controls.all_actions().cloned().collect()
}

/// The fields of bodies, of seats and of the room, each with the name of its type. A seat's panel has a type in each client.
fn holders(manifest: &Manifest) -> [(&'static str, Vec<&Field>); 3] {
    [
        ("BodyFields", manifest.body_fields.iter().collect()),
        ("SeatFields", manifest.seat_fields.iter().filter(|field| field.name != Panel::FIELD).collect()),
        ("RoomFields", manifest.room_fields.iter().collect()),
    ]
}
