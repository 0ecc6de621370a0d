//! A class of constants and static functions.

use super::{PREFACE, actions, class_name, kinds};
use crate::bindings::schema::{Getter, Holder, Names, Plain, Schema};
use crate::bindings::{joined, quoted};
use vivarium_sync::{Command, Manifest, Type};

fn constants(prefix: &str, values: &[String]) -> String {
    let mut names = Names::default();
    let constant = |value: &String| {
        format!("const {} := {}\n", names.make(&format!("{prefix} {value}")).to_uppercase(), quoted(value))
    };
    values.iter().map(constant).collect()
}

fn getter(getter: &Getter) -> String {
    let (type_, absent) = match getter.holds {
        _ if getter.is_length => ("int", "[]"),
        Plain::Number | Plain::Body | Plain::Player => ("int", "0"),
        Plain::Flag => ("bool", "false"),
        Plain::Text | Plain::Choice(_) => ("String", "\"\""),
        Plain::Point => ("Vector2", "Vector2.ZERO"),
    };
    let (holder, read) = match getter.holder {
        Holder::Body => ("body: VivariumBody", "body.field("),
        Holder::OwnSeat => ("client: VivariumClient", "client.seat_field(client.me, "),
        Holder::OtherSeat => ("client: VivariumClient, player: int", "client.seat_field(player, "),
        Holder::Room => ("client: VivariumClient", "client.room_field("),
    };
    let indices = Vec::from_iter(getter.indices());
    let declared = String::from_iter(indices.iter().map(|index| format!(", {index}: int")));
    let mut path = format!("\"{}\"", getter.path_with(|_| "%d".into()));
    if !indices.is_empty() {
        path += &format!(" % [{}]", indices.join(", "));
    }
    let count = if getter.is_length { ".size()" } else { "" };
    let Getter { name, meaning, .. } = getter;
    format!(
        "\n\n## {meaning}\nstatic func {name}({holder}{declared}) -> {type_}:\n\treturn {read}{path}, {absent}){count}\n"
    )
}

fn type_of(type_: &Type) -> &'static str {
    match type_ {
        Type::Flag => "bool",
        Type::Text { .. } | Type::Choice(_) => "String",
        Type::Point => "Vector2",
        Type::Optional(_) => "Variant",
        Type::List { .. } => "Array",
        Type::Record(_) => "Dictionary",
        _ => "int",
    }
}

fn command(name: &str, command: &Command) -> String {
    let mut names = Names::default();
    names.make("client");
    let parameters = Vec::from_iter(command.parameters().into_iter().map(|(key, type_)| (key, names.make(key), type_)));
    let declared = String::from_iter(parameters.iter().map(|(_, name, type_)| format!(", {name}: {}", type_of(type_))));
    let arguments = match (&command.arguments, &parameters[..]) {
        (Type::Record(_), _) => {
            format!("{{{}}}", joined(parameters.iter().map(|(key, name, _)| format!("{}: {name}", quoted(key))), ", "))
        }
        (_, [(_, only, _)]) => only.clone(),
        _ => "null".into(),
    };
    let meanings = String::from_iter(parameters.iter().map(|(_, name, type_)| format!(" [param {name}] is {type_}.")));
    format!(
        "\n\n## Sends the command `{}`.{meanings}\nstatic func {name}(client: VivariumClient{declared}) -> bool:\n\treturn client.command({}, {arguments})\n",
        command.name,
        quoted(&command.name),
    )
}

pub fn write(manifest: &Manifest) -> String {
    let schema = Schema::of(manifest);
    let commands = schema.commands.iter().zip(&manifest.controls.commands);
    format!(
        "# {PREFACE}\nclass_name {}\nextends RefCounted\n## A field that is absent is read as zero, false or empty.\n\n{}{}{}{}",
        class_name(manifest),
        constants("kind", &kinds(manifest)),
        constants("action", &actions(manifest)),
        String::from_iter(schema.getters.iter().map(getter)),
        String::from_iter(commands.map(|(named, declared)| command(&named.name, declared))),
    )
}
