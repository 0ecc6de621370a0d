//! A schema in C. A getter returns a pointer, which is null if the value is not there. A command is sent at once.

use super::schema::{Command, Getter, Parameter, Plain};
use super::{Dialect, joined, quoted};
use heck::ToUpperCamelCase;

pub struct C;

/// The type of a value, and its member of a `Value`. Its tag is that in upper case.
fn type_and_member(plain: &Plain) -> (&'static str, &'static str) {
    match plain {
        Plain::Number => ("int64_t", "number"),
        Plain::Flag => ("bool", "flag"),
        Plain::Text | Plain::Choice(_) => ("Text", "text"),
        Plain::Point => ("Vector", "point"),
        Plain::Body => ("uint64_t", "body"),
        Plain::Player => ("uint32_t", "player"),
    }
}

impl Dialect for C {
    fn file_name(&self) -> &'static str {
        "schema.h"
    }

    /// It goes in a comment.
    fn choice(&self, names: &[String]) -> String {
        super::rust::Rust.choice(names)
    }

    fn getter(&self, getter: &Getter) -> String {
        let Getter { name, holder, meaning, path, .. } = getter;
        let own = holder.name();
        let typed: String = getter.indices().map(|index| format!(", int {index}")).collect();
        let indices =
            if typed.is_empty() { "NULL".into() } else { format!("(int[]){{{}}}", joined(getter.indices(), ", ")) };
        let (type_, member) = type_and_member(&getter.holds);
        format!(
            "// {meaning}.\nstatic inline const {type_} *{name}(const {} *{own}{typed}) {{\n    \
             const Value *value = schema_read({own}->{}, \"{path}\", {indices});\n    return value ? &value->{member} : NULL;\n}}\n",
            own.to_upper_camel_case(),
            holder.fields(),
        )
    }

    fn command(&self, command: &Command) -> String {
        let typed = |Parameter { name, holds, .. }: &Parameter| format!("{} {name}", type_and_member(holds).0);
        let typed =
            joined(command.parameters.iter().map(typed).chain(command.takes_more.then(|| "Fields more".into())), ", ");
        let field = |Parameter { name, path, holds }: &Parameter| {
            let (_, member) = type_and_member(holds);
            format!("{{text_of({}), {{{}, .{member} = {name}}}}}", quoted(path), member.to_uppercase())
        };
        let fields = match command.parameters.len() {
            0 => "(Fields){0}".into(),
            count => {
                format!("(Fields){{(Field[]){{{}}}, {count}}}", joined(command.parameters.iter().map(field), ", "))
            }
        };
        format!(
            "// {}.\nstatic inline void {}({}) {{\n    schema_send({}, {fields}, {});\n}}\n",
            command.meaning,
            command.name,
            if typed.is_empty() { "void" } else { &typed },
            quoted(&command.own_name),
            if command.takes_more { "more" } else { "(Fields){0}" },
        )
    }
}
