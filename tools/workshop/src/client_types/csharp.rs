//! A static class of extension methods: on `Scene` for the fields, and on `Client` for the commands.

use super::{PREFACE, actions, class_name, kinds};
use crate::bindings::schema::{Getter, Holder, Names, Plain, Schema};
use crate::bindings::{joined, quoted};
use heck::{ToLowerCamelCase, ToUpperCamelCase};
use vivarium_sync::{Command, Manifest, Type};

/// Each text with a name that C# can have for it.
fn named<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<(&'a str, String)> {
    let mut names = Names::default();
    texts.into_iter().map(|text| (text, names.make(text).to_upper_camel_case())).collect()
}

fn constants(class: &str, values: &[String]) -> String {
    let constant = |(value, name): (&str, String)| {
        // A member cannot have the name of its class.
        let suffix = if name == class { "_" } else { "" };
        format!("        public const string {name}{suffix} = {};\n", quoted(value))
    };
    let constants = String::from_iter(named(values.iter().map(String::as_str)).into_iter().map(constant));
    format!("    public static class {class}\n    {{\n{constants}    }}\n")
}

/// Gathers the enums and classes that the methods use.
#[derive(Default)]
struct Definitions {
    names: Names,
    enums: Vec<(Vec<String>, String)>,
    text: String,
}

impl Definitions {
    /// Choices with the same options share one.
    fn enum_of(&mut self, path: &str, options: &[String]) -> String {
        if let Some((_, name)) = self.enums.iter().find(|(known, _)| known == options) {
            return name.clone();
        }
        let name = self.names.make(&format!("{path} choice")).to_upper_camel_case();
        let members = joined(named(options.iter().map(String::as_str)).into_iter().map(|(_, name)| name), ", ");
        self.text += &format!("\n    public enum {name} {{ {members} }}\n");
        self.enums.push((options.into(), name.clone()));
        name
    }

    fn type_of(&mut self, path: &str, type_: &Type) -> String {
        match type_ {
            Type::Flag => "bool".into(),
            Type::Text { .. } => "string".into(),
            Type::Choice(options) => self.enum_of(path, options),
            Type::Point => "global::Vivarium.Point".into(),
            Type::Body => "ulong".into(),
            Type::Player => "uint".into(),
            Type::Optional(inner) => format!("{}?", self.type_of(path, inner)),
            Type::List { item, .. } => format!("IEnumerable<{}>", self.type_of(path, item)),
            Type::Record(parts) => {
                let name = self.names.make(&format!("{path} record")).to_upper_camel_case();
                let members = named(parts.iter().map(|(key, _)| &**key)).into_iter().zip(parts);
                let members = String::from_iter(members.map(|((key, member), (_, part))| {
                    format!("        public {} {member} = default!;\n", self.type_of(&format!("{path} {key}"), part))
                }));
                self.text += &format!("\n    public sealed class {name}\n    {{\n{members}    }}\n");
                name
            }
            _ => "long".into(),
        }
    }

    fn getter(&mut self, getter: &Getter) -> String {
        let (type_, read) = match &getter.holds {
            Plain::Number => ("long".into(), "Number"),
            Plain::Body => ("ulong".into(), "Number"),
            Plain::Player => ("uint".into(), "Number"),
            Plain::Choice(options) => (self.enum_of(&getter.path, options), "Number"),
            Plain::Flag => ("bool".into(), "Flag"),
            Plain::Text => ("string".into(), "Text"),
            Plain::Point => ("global::Vivarium.Point".into(), "Point"),
        };
        let (holder, fields) = match getter.holder {
            Holder::Body => (", ulong body", "BodyFields(body)"),
            Holder::OwnSeat => ("", "SeatFields(scene.Me)"),
            Holder::OtherSeat => (", uint player", "SeatFields(player)"),
            Holder::Room => ("", "RoomFields"),
        };
        let declared = String::from_iter(getter.indices().map(|index| format!(", int {index}")));
        let passed = joined(getter.indices(), ", ");
        let indices = if passed.is_empty() { passed } else { format!(", stackalloc int[] {{ {passed} }}") };
        format!(
            "\n    /// <summary>{}</summary>\n    public static {type_}? {}(this global::Vivarium.Scene scene{holder}{declared}) =>\n        \
             ({type_}?)scene.{fields}.{read}(\"{}\"{indices});\n",
            getter.meaning,
            getter.name.to_upper_camel_case(),
            getter.path,
        )
    }

    fn command(&mut self, name: &str, command: &Command) -> String {
        let mut names = Names::default();
        names.make("client");
        let mut declared = String::new();
        let mut passed = Vec::new();
        for (key, type_) in command.parameters() {
            // The `@` lets a keyword be a name.
            let parameter = format!("@{}", names.make(key).to_lower_camel_case());
            declared += &format!(", {} {parameter}", self.type_of(&format!("{} {key}", command.name), type_));
            passed.push((key, value_of(&parameter, type_, &mut 0)));
        }
        let arguments = match (&command.arguments, &passed[..]) {
            (Type::Record(_), _) => dictionary(passed),
            (_, [(_, only)]) => only.clone(),
            _ => "null".into(),
        };
        format!(
            "\n    /// <summary>Sends the command `{}`</summary>\n    public static void {}(this global::Vivarium.Client client{declared}) =>\n        \
             client.Command({}, {arguments});\n",
            command.name,
            name.to_upper_camel_case(),
            quoted(&command.name),
        )
    }
}

fn dictionary(parts: Vec<(&str, String)>) -> String {
    let parts = parts.iter().map(|(key, value)| format!("[{}] = {value}", quoted(key)));
    format!("new Dictionary<string, object?> {{ {} }}", joined(parts, ", "))
}

/// An expression that makes `given` into what `Client.Command` takes. `variables` counts those that have been named.
fn value_of(given: &str, type_: &Type, variables: &mut usize) -> String {
    *variables += 1;
    let variable = format!("{}_{variables}", given.split(['.', '_']).next().unwrap_or(given));
    match type_ {
        Type::Choice(options) => {
            format!("new[] {{ {} }}[(int){given}]", joined(options.iter().map(|name| quoted(name)), ", "))
        }
        Type::Optional(inner) => {
            format!("({given} is {{ }} {variable} ? (object?){} : null)", value_of(&variable, inner, variables))
        }
        Type::List { item, .. } => {
            format!("{given}.Select({variable} => (object?){})", value_of(&variable, item, variables))
        }
        Type::Record(parts) => {
            let members = named(parts.iter().map(|(key, _)| &**key)).into_iter().zip(parts);
            dictionary(
                members
                    .map(|((key, member), (_, part))| (key, value_of(&format!("{given}.{member}"), part, variables)))
                    .collect(),
            )
        }
        _ => given.into(),
    }
}

pub fn write(manifest: &Manifest) -> String {
    let schema = Schema::of(manifest);
    let mut definitions = Definitions::default();
    let mut methods = String::from_iter(schema.getters.iter().map(|getter| definitions.getter(getter)));
    let commands = schema.commands.iter().zip(&manifest.controls.commands);
    methods.extend(commands.map(|(named, declared)| definitions.command(&named.name, declared)));
    format!(
        "// <auto-generated>{PREFACE}</auto-generated>\n#nullable enable\n\nusing System.Collections.Generic;\nusing System.Linq;\n\n\
         /// <summary>A field that is absent is read as null.</summary>\npublic static class {}\n{{\n{}\n{}{}{methods}}}\n",
        class_name(manifest),
        constants("Kinds", &kinds(manifest)),
        constants("Actions", &actions(manifest)),
        definitions.text,
    )
}
