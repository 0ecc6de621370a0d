//! An interface to give the class `Client`.

use super::{PREFACE, actions, class_name, holders, kinds};
use crate::bindings::{joined, quoted};
use vivarium_sync::{Manifest, Type};

fn choice(names: &[String]) -> String {
    if names.is_empty() { "never".into() } else { joined(names.iter().map(|name| quoted(name)), " | ") }
}

fn type_of(type_: &Type) -> String {
    match type_ {
        Type::Marker => "true".into(),
        Type::Flag => "boolean".into(),
        Type::Choice(names) => choice(names),
        Type::Text { .. } => "string".into(),
        Type::Point => "[x: number, y: number]".into(),
        Type::Optional(inner) => format!("{} | null", type_of(inner)),
        Type::List { item, .. } => format!("Array<{}>", type_of(item)),
        Type::Record(parts) => {
            let parts = parts.iter().map(|(name, part)| format!("{}: {}", quoted(name), type_of(part)));
            format!("{{ {} }}", joined(parts, "; "))
        }
        _ => "number".into(),
    }
}

fn object(name: &str, members: String) -> String {
    match &*members {
        "" => format!("export type {name} = Record<never, never>;\n\n"),
        _ => format!("export type {name} = {{\n{members}}};\n\n"),
    }
}

pub fn write(manifest: &Manifest) -> String {
    let mut text = format!("// {PREFACE}\n\n");
    text += &format!("export type Kind = {};\n", choice(&kinds(manifest)));
    text += &format!("export type Action = {};\n\n", choice(&actions(manifest)));
    for (name, fields) in holders(manifest) {
        let members = fields.iter().map(|field| format!("  {}?: {};\n", quoted(&field.name), type_of(&field.type_)));
        text += &object(name, members.collect());
    }
    let commands = manifest.controls.commands.iter().map(|command| {
        let arguments =
            if command.arguments == Type::Marker { "undefined".into() } else { type_of(&command.arguments) };
        format!("  {}: {arguments};\n", quoted(&command.name))
    });
    text += &object("Commands", commands.collect());
    let class = class_name(manifest);
    text + &format!(
        "/** Use it as `Client.connect<{class}>(url)`. */\nexport interface {class} {{\n  kind: Kind;\n  action: Action;\n  \
         body: BodyFields;\n  seat: SeatFields;\n  room: RoomFields;\n  commands: Commands;\n}}\n"
    )
}
