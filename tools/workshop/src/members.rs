//! The names of a world's records and functions, read from its WIT, for an editor to complete.

use crate::Language;
use heck::{ToLowerCamelCase, ToSnakeCase, ToUpperCamelCase};
use vivarium_bots::World;
use wit_parser::{Docs, Resolve, Type, TypeDefKind};

/// A member of a record or of a module.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    /// The record or the module, in lower case.
    pub owner: String,
    pub name: String,
    /// Its type or its signature.
    pub detail: String,
    /// The record that it is, or is a list of.
    pub holds: Option<String>,
    pub meaning: String,
}

struct Reader {
    resolve: Resolve,
    is_python: bool,
}

impl Reader {
    fn name(&self, wit_name: &str) -> String {
        if self.is_python { wit_name.to_snake_case() } else { wit_name.to_lower_camel_case() }
    }

    fn type_name(&self, type_: Type) -> String {
        let (javascript, python) = match type_ {
            Type::Bool => ("boolean", "bool"),
            Type::String => ("string", "str"),
            Type::U64 | Type::S64 => ("bigint", "int"),
            Type::F32 | Type::F64 => ("number", "float"),
            Type::Id(id) => {
                let definition = &self.resolve.types[id];
                return match (&definition.kind, self.is_python) {
                    (TypeDefKind::List(item), false) => format!("{}[]", self.type_name(*item)),
                    (TypeDefKind::List(item), true) => format!("list[{}]", self.type_name(*item)),
                    (TypeDefKind::Option(inner), false) => format!("{} | null", self.type_name(*inner)),
                    (TypeDefKind::Option(inner), true) => format!("{} | None", self.type_name(*inner)),
                    _ => definition.name.as_deref().unwrap_or_default().to_upper_camel_case(),
                };
            }
            _ => ("number", "int"),
        };
        if self.is_python { python } else { javascript }.into()
    }

    fn record_in(&self, type_: Type) -> Option<String> {
        let Type::Id(id) = type_ else { return None };
        match self.resolve.types[id].kind {
            TypeDefKind::List(inner) | TypeDefKind::Option(inner) => self.record_in(inner),
            TypeDefKind::Record(_) => self.resolve.types[id].name.clone(),
            _ => None,
        }
    }
}

fn meaning(docs: &Docs) -> String {
    docs.contents.as_deref().unwrap_or_default().replace('\n', " ")
}

/// There are none for a language that the page's editor does not complete.
pub fn of_world(world: World, language: Language) -> Vec<Member> {
    if !matches!(language, Language::JavaScript | Language::Python) {
        return Vec::new();
    }
    let mut reader = Reader { resolve: Resolve::default(), is_python: language == Language::Python };
    reader.resolve.push_str("bot.wit", world.wit().text).expect("the WIT that Vivarium carries is valid");
    let mut members = Vec::new();
    for (_, interface) in &reader.resolve.interfaces {
        let is_host = interface.name.as_deref() == Some("host");
        if !is_host && !interface.name.as_ref().is_some_and(|name| world.export().contains(&format!("/{name}@"))) {
            continue;
        }
        for (owner, id) in &interface.types {
            match &reader.resolve.types[*id].kind {
                TypeDefKind::Record(record) => members.extend(record.fields.iter().map(|field| Member {
                    owner: owner.clone(),
                    name: reader.name(&field.name),
                    detail: reader.type_name(field.ty),
                    holds: reader.record_in(field.ty),
                    meaning: meaning(&field.docs),
                })),
                // JavaScript has strings for these.
                TypeDefKind::Enum(cases) if reader.is_python => members.extend(cases.cases.iter().map(|case| Member {
                    owner: owner.clone(),
                    name: case.name.to_uppercase(),
                    detail: owner.to_upper_camel_case(),
                    holds: None,
                    meaning: meaning(&case.docs),
                })),
                _ => {}
            }
        }
        for function in interface.functions.values().filter(|_| is_host) {
            let parameters = function
                .params
                .iter()
                .map(|parameter| format!("{}: {}", reader.name(&parameter.name), reader.type_name(parameter.ty)));
            members.push(Member {
                owner: "host".into(),
                name: reader.name(&function.name),
                detail: format!("({})", Vec::from_iter(parameters).join(", ")),
                holds: function.result.and_then(|result| reader.record_in(result)),
                meaning: meaning(&function.docs),
            });
        }
    }
    let (owner, name) = if reader.is_python { ("fuel", "left") } else { ("host", "fuelLeft") };
    let meaning = "The fuel that is left for this move. One unit is about one instruction.".into();
    members.push(Member { owner: owner.into(), name: name.into(), detail: "()".into(), holds: None, meaning });
    members
}
