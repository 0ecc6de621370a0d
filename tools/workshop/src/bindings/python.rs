//! A schema in Python.

use super::schema::{Command, Getter, Parameter, Plain};
use super::{Dialect, joined, quoted};
use heck::ToUpperCamelCase;

pub struct Python;

impl Python {
    /// The type of a value, and the name of its case.
    fn type_and_case(&self, plain: &Plain) -> (String, &'static str) {
        let (type_, case) = match plain {
            Plain::Choice(names) => return (self.choice(names), "Text"),
            Plain::Number => ("int", "Number"),
            Plain::Flag => ("bool", "Flag"),
            Plain::Text => ("str", "Text"),
            Plain::Point => ("wit.Vector", "Point"),
            Plain::Body => ("int", "Body"),
            Plain::Player => ("int", "Player"),
        };
        (type_.into(), case)
    }
}

impl Dialect for Python {
    fn file_name(&self) -> &'static str {
        "schema.py"
    }

    fn choice(&self, names: &[String]) -> String {
        if names.is_empty() {
            "typing.NoReturn".into()
        } else {
            format!("typing.Literal[{}]", joined(names.iter().map(|name| quoted(name)), ", "))
        }
    }

    fn getter(&self, getter: &Getter) -> String {
        let Getter { name, holder, meaning, .. } = getter;
        let own = holder.name();
        let indices: String = getter.indices().map(|index| format!(", {index}: int")).collect();
        let (type_, _) = self.type_and_case(&getter.holds);
        let path = getter.path_with(|index| format!("{{{index}}}"));
        format!(
            "\ndef {name}({own}: wit.{}{indices}) -> {type_} | None:\n    \"\"\"{meaning}.\"\"\"\n    \
             value: {type_} | None = _read({own}.{}, {}\"{path}\")\n    return value\n",
            own.to_upper_camel_case(),
            holder.fields(),
            if indices.is_empty() { "" } else { "f" },
        )
    }

    fn command(&self, command: &Command) -> String {
        let typed = |Parameter { name, holds, .. }: &Parameter| format!("{name}: {}", self.type_and_case(holds).0);
        let field = |Parameter { name, path, holds }: &Parameter| {
            format!("wit.Field({}, wit.Value_{}({name}))", quoted(path), self.type_and_case(holds).1)
        };
        format!(
            "\ndef {}({}) -> wit.Input:\n    \"\"\"{}.\"\"\"\n    return wit.Input_Command(wit.Command({}, [{}]))\n",
            command.name,
            joined(
                command.parameters.iter().map(typed).chain(command.takes_more.then(|| "*more: wit.Field".into())),
                ", "
            ),
            command.meaning,
            quoted(&command.own_name),
            joined(command.parameters.iter().map(field).chain(command.takes_more.then(|| "*more".into())), ", "),
        )
    }
}
