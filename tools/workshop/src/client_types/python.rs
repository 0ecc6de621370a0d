//! Typed dictionaries for the fields, and a client with a method for each command.

use super::{PREFACE, actions, class_name, holders, kinds};
use crate::bindings::schema::Names;
use crate::bindings::{joined, quoted};
use heck::ToUpperCamelCase;
use vivarium_sync::{Command, Manifest, Type};

fn choice(names: &[String]) -> String {
    match names {
        [] => "typing.Never".into(),
        _ => format!("typing.Literal[{}]", joined(names.iter().map(|name| quoted(name)), ", ")),
    }
}

/// Gathers the definitions of records, each after those that it uses.
#[derive(Default)]
struct Records {
    names: Names,
    text: String,
}

impl Records {
    /// A key need not be an identifier, so this is not written as a class.
    fn define(&mut self, name: &str, parts: Vec<(&str, String)>, is_total: bool) {
        let parts = String::from_iter(parts.iter().map(|(key, type_)| format!("        {}: {type_},\n", quoted(key))));
        let total = if is_total { "" } else { "    total=False,\n" };
        self.text += &format!("{name} = typing.TypedDict(\n    \"{name}\",\n    {{\n{parts}    }},\n{total})\n");
    }

    /// `path` is what a record there is named after.
    fn type_of(&mut self, path: &str, type_: &Type) -> String {
        match type_ {
            Type::Marker | Type::Flag => "bool".into(),
            Type::Choice(names) => choice(names),
            Type::Text { .. } => "str".into(),
            Type::Point => "vivarium_games.Point".into(),
            Type::Optional(inner) => format!("{} | None", self.type_of(path, inner)),
            Type::List { item, .. } => format!("list[{}]", self.type_of(path, item)),
            Type::Record(parts) => {
                let name = self.names.make(&format!("{path} record")).to_upper_camel_case();
                let parts =
                    parts.iter().map(|(key, part)| (&**key, self.type_of(&format!("{path} {key}"), part))).collect();
                self.define(&name, parts, true);
                name
            }
            _ => "int".into(),
        }
    }

    fn method(&mut self, name: &str, command: &Command) -> String {
        let mut names = Names::default();
        let mut declared = String::new();
        let mut passed = Vec::new();
        for (key, type_) in command.parameters() {
            let parameter = names.make(key);
            declared += &format!(", {parameter}: {}", self.type_of(&format!("{name} {key}"), type_));
            passed.push((quoted(key), parameter));
        }
        let arguments = match (&command.arguments, &passed[..]) {
            (Type::Record(_), _) => {
                format!("{{{}}}", joined(passed.iter().map(|(key, value)| format!("{key}: {value}")), ", "))
            }
            (_, [(_, only)]) => only.clone(),
            _ => "None".into(),
        };
        format!(
            "\n    def {name}(self{declared}) -> None:\n        self.command({}, {arguments})\n",
            quoted(&command.name)
        )
    }
}

pub fn write(manifest: &Manifest) -> String {
    let mut records = Records::default();
    for (name, fields) in holders(manifest) {
        let parts = fields.iter().map(|field| (&*field.name, records.type_of(&field.name, &field.type_))).collect();
        records.define(name, parts, false);
    }
    let mut names = Names::default();
    let commands = manifest.controls.commands.iter();
    let methods = String::from_iter(
        commands.map(|command| records.method(&names.make(&format!("command {}", command.name)), command)),
    );
    format!(
        "# {PREFACE}\n\nimport typing\n\nimport vivarium_games\n\nKind = {}\nAction = {}\n{}\n\n\
         class {}(vivarium_games.Client[BodyFields, SeatFields, RoomFields]):\n    \"\"\"A client whose fields and commands have this game's types.\"\"\"\n{methods}",
        choice(&kinds(manifest)),
        choice(&actions(manifest)),
        records.text,
        class_name(manifest),
    )
}
