//! A schema in Rust.

use super::schema::{Command, Getter, Parameter, Plain};
use super::{Dialect, joined, quoted};
use heck::ToUpperCamelCase;

pub struct Rust;

/// The type of a value, and the name of its case.
fn type_and_case(plain: &Plain) -> (&'static str, &'static str) {
    match plain {
        Plain::Number => ("i64", "Number"),
        Plain::Flag => ("bool", "Flag"),
        Plain::Text | Plain::Choice(_) => ("&str", "Text"),
        Plain::Point => ("wit::Vector", "Point"),
        Plain::Body => ("u64", "Body"),
        Plain::Player => ("u32", "Player"),
    }
}

impl Dialect for Rust {
    fn file_name(&self) -> &'static str {
        "src/schema.rs"
    }

    /// It goes in a comment.
    fn choice(&self, names: &[String]) -> String {
        if names.is_empty() { "none".into() } else { joined(names.iter().map(|name| quoted(name)), ", ") }
    }

    fn getter(&self, getter: &Getter) -> String {
        let Getter { name, holder, meaning, .. } = getter;
        let own = holder.name();
        let indices: String = getter.indices().map(|index| format!(", {index}: usize")).collect();
        let (type_, case) = type_and_case(&getter.holds);
        let path = quoted(&getter.path_with(|index| format!("{{{index}}}")));
        let path = if indices.is_empty() { path } else { format!("&format!({path})") };
        format!(
            "/// {meaning}.\npub fn {name}({own}: &wit::{}{indices}) -> Option<{type_}> {{\n    \
             let wit::Value::{case}(value) = read(&{own}.{}, {path})? else {{ return None }};\n    Some({}value)\n}}\n",
            own.to_upper_camel_case(),
            holder.fields(),
            if case == "Text" { "" } else { "*" },
        )
    }

    fn command(&self, command: &Command) -> String {
        let typed = |Parameter { name, holds, .. }: &Parameter| format!("{name}: {}", type_and_case(holds).0);
        let field = |Parameter { name, path, holds }: &Parameter| {
            let (_, case) = type_and_case(holds);
            format!("({}, wit::Value::{case}({name}{}))", quoted(path), if case == "Text" { ".into()" } else { "" })
        };
        format!(
            "/// {}.\npub fn {}({}) -> wit::Input {{\n    send({}, vec![{}], {})\n}}\n",
            command.meaning,
            command.name,
            joined(
                command.parameters.iter().map(typed).chain(command.takes_more.then(|| "more: Vec<wit::Field>".into())),
                ", "
            ),
            quoted(&command.own_name),
            joined(command.parameters.iter().map(field), ", "),
            if command.takes_more { "more" } else { "Vec::new()" },
        )
    }
}
