//! A schema in JavaScript, with its types in JSDoc.

use super::schema::{Command, Getter, Parameter, Plain};
use super::{Dialect, joined, quoted};
use heck::{ToLowerCamelCase, ToUpperCamelCase};

pub struct JavaScript;

impl JavaScript {
    /// The type of a value, and its tag.
    fn type_and_tag(&self, plain: &Plain) -> (String, &'static str) {
        let (type_, tag) = match plain {
            Plain::Choice(names) => return (self.choice(names), "text"),
            Plain::Number => ("number", "number"),
            Plain::Flag => ("boolean", "flag"),
            Plain::Text => ("string", "text"),
            Plain::Point => ("Vector", "point"),
            Plain::Body => ("bigint", "body"),
            Plain::Player => ("number", "player"),
        };
        (type_.into(), tag)
    }
}

impl Dialect for JavaScript {
    fn file_name(&self) -> &'static str {
        "schema.js"
    }

    fn name(&self, name: &str) -> String {
        name.to_lower_camel_case()
    }

    fn choice(&self, names: &[String]) -> String {
        if names.is_empty() { "never".into() } else { joined(names.iter().map(|name| quoted(name)), " | ") }
    }

    fn getter(&self, getter: &Getter) -> String {
        let Getter { holder, meaning, .. } = getter;
        let own = holder.name();
        let typed: String = getter.indices().map(|index| format!(", {index}: number")).collect();
        let indices: String = getter.indices().map(|index| format!(", {index}")).collect();
        let (type_, _) = self.type_and_tag(&getter.holds);
        let path = getter.path_with(|index| format!("${{{index}}}"));
        format!(
            "/**\n * {meaning}.\n * @type {{({own}: Room{}{typed}) => {type_} | undefined}}\n */\n\
             export const {} = ({own}{indices}) => read({own}.{}, `{path}`);\n",
            own.to_upper_camel_case(),
            self.name(&getter.name),
            self.name(holder.fields()),
        )
    }

    fn command(&self, command: &Command) -> String {
        let typed =
            |Parameter { name, holds, .. }: &Parameter| format!("{}: {}", self.name(name), self.type_and_tag(holds).0);
        let typed = command.parameters.iter().map(typed).chain(command.takes_more.then(|| "more?: Field[]".into()));
        let names = command.parameters.iter().map(|parameter| self.name(&parameter.name));
        let field = |Parameter { name, path, holds }: &Parameter| {
            let value = if *holds == Plain::Number {
                format!("BigInt(Math.round({}))", self.name(name))
            } else {
                self.name(name)
            };
            format!("{{ name: {}, value: {{ tag: \"{}\", val: {value} }} }}", quoted(path), self.type_and_tag(holds).1)
        };
        format!(
            "/**\n * {}.\n * @type {{({}) => RoomInput}}\n */\nexport const {} = ({}) =>\n  send({}, [{}]);\n",
            command.meaning,
            joined(typed, ", "),
            self.name(&command.name),
            joined(names.chain(command.takes_more.then(|| "more = []".into())), ", "),
            quoted(&command.own_name),
            joined(command.parameters.iter().map(field).chain(command.takes_more.then(|| "...more".into())), ", "),
        )
    }
}
