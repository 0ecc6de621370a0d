//! Makes a command's input from the flat arguments that a bot gives.

use super::wit;
use crate::limits::{MAX_ARGUMENTS, MAX_PATH_BYTES};
use std::collections::BTreeMap;
use vivarium_sync::fields::{MAX_NAME_BYTES, json};
use vivarium_sync::message::Printable;
use vivarium_sync::{Input, Manifest, Type, Value, Vec2};

pub(super) fn read(manifest: &Manifest, given: wit::Command) -> Result<Input, String> {
    let commands = &manifest.controls.commands;
    let Some(command) = commands.iter().find(|command| command.name.eq_ignore_ascii_case(&given.name)) else {
        // The manifest's refusal lists the commands that there are.
        return manifest.command(&given.name[..given.name.floor_char_boundary(2 * MAX_NAME_BYTES)], ());
    };
    let command = commands.iter().find(|exact| exact.name == given.name).unwrap_or(command);
    let input = Arguments::new(given.arguments).and_then(|mut arguments| {
        let values = command.parameters().into_iter().map(|(name, type_)| arguments.take(name, type_));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        match arguments.unread.keys().next() {
            Some(stray) => Err(format!("it takes no argument \"{}\"", Printable(stray))),
            None => manifest.command(&command.name, command.arguments_from(values)),
        }
    });
    input.map_err(|why| format!("in `{}`, {why}", command.name))
}

struct Arguments {
    unread: BTreeMap<String, wit::Value>,
    /// The items of all lists so far. A list of optional items can be long with few arguments.
    items: usize,
}

impl Arguments {
    fn new(given: Vec<wit::Field>) -> Result<Self, String> {
        if given.len() > MAX_ARGUMENTS {
            return Err(format!("there are {} arguments, and the limit is {MAX_ARGUMENTS}", given.len()));
        }
        let mut unread = BTreeMap::new();
        for wit::Field { name, value } in given {
            if name.len() > MAX_PATH_BYTES {
                return Err(format!("an argument's name has {} bytes, and the limit is {MAX_PATH_BYTES}", name.len()));
            }
            if unread.contains_key(&name) {
                return Err(format!("the argument \"{}\" is given twice", Printable(&name)));
            }
            unread.insert(name, value);
        }
        Ok(Self { unread, items: 0 })
    }

    /// True if there is an argument at this path or below it.
    fn has(&self, path: &str) -> bool {
        let below = format!("{path}.");
        let next = self.unread.range(below.clone()..).next();
        self.unread.contains_key(path) || next.is_some_and(|(name, _)| name.starts_with(&below))
    }

    fn take(&mut self, path: &str, type_: &Type) -> Result<Value, String> {
        match type_ {
            Type::Optional(_) if !self.has(path) => Ok(Value::Null),
            Type::Optional(inner) => self.take(path, inner),
            Type::Record(parts) => {
                let take_part =
                    |(name, part): &(String, Type)| Ok((name.clone(), self.take(&format!("{path}.{name}"), part)?));
                parts.iter().map(take_part).collect::<Result<_, _>>().map(Value::Object)
            }
            Type::List { item, least, most } => {
                let length = match self.unread.remove(path) {
                    Some(wit::Value::Number(length)) => u16::try_from(length).ok(),
                    Some(_) => None,
                    None => (0..=*most).find(|index| !self.has(&format!("{path}.{index}"))),
                };
                let length = length.filter(|length| (least..=most).contains(&length));
                let length = length.ok_or_else(|| format!("`{path}` must be {type_}"))?;
                self.items += usize::from(length);
                if self.items > MAX_ARGUMENTS {
                    return Err(format!("the lists have more than {MAX_ARGUMENTS} items"));
                }
                (0..length).map(|index| self.take(&format!("{path}.{index}"), item)).collect()
            }
            _ => {
                let given = self.unread.remove(path).ok_or_else(|| format!("`{path}` is missing: give {type_}"))?;
                let value =
                    plain_value(type_, given).map_err(|case| format!("`{path}` must be {type_}, not a `{case}`"))?;
                // This checks the range here, where the error can name the whole path.
                type_.encode(path, &value, &mut Vec::new())?;
                Ok(value)
            }
        }
    }
}

/// If the value is of another type, the error is the name of its case.
fn plain_value(type_: &Type, given: wit::Value) -> Result<Value, &'static str> {
    let (value, fits, case) = match given {
        wit::Value::Number(number) => (number.into(), matches!(type_, Type::Int { .. }), "number"),
        wit::Value::Flag(flag) => (flag.into(), *type_ == Type::Flag, "flag"),
        wit::Value::Text(text) => (text.into(), matches!(type_, Type::Text { .. } | Type::Choice(_)), "text"),
        wit::Value::Point(point) => (json!(Vec2::from_units(point.x, point.y)), *type_ == Type::Point, "point"),
        wit::Value::Body(id) => (id.into(), *type_ == Type::Body, "body"),
        wit::Value::Player(player) => (player.into(), *type_ == Type::Player, "player"),
    };
    if fits { Ok(value) } else { Err(case) }
}
