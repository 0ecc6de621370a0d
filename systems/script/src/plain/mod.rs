//! A script's value outside its VM: a declaration, content, a timer's arguments, or luggage.

mod tables;

use crate::api::Handle;
use crate::vm::meter;
use mlua::{Function, Lua, Value, Vector};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use std::cmp::Ordering;

const MAX_DEPTH: usize = 24;
/// The most in one value: each part counts as one, and so do 16 bytes of text.
const MAX_PARTS: usize = 200_000;
/// Beyond this, a float no longer holds every whole number.
const MAX_WHOLE: f64 = (1_u64 << 53) as f64;
/// In the store, a point is an object with this one key.
const POINT_KEY: &str = "$point";

#[derive(Debug, Clone, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Plain {
    #[default]
    Nil,
    /// It is finite.
    Number(#[serde(with = "bits")] f64),
    Text(String),
    Flag(bool),
    Point(#[serde(with = "bits")] f64, #[serde(with = "bits")] f64),
    Handle(Handle),
    /// The number of a function that a declaration gave.
    #[serde(skip)]
    Function(usize),
    /// In order of key. No value is nil.
    Table(Vec<(Plain, Plain)>),
}

/// A float is stored as its bits, as JSON's digits need not give it back exactly.
mod bits {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(number.to_bits())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        u64::deserialize(deserializer).map(f64::from_bits)
    }
}

struct Reader<'a> {
    parts: usize,
    functions: Option<&'a mut Vec<Function>>,
}

impl Reader<'_> {
    fn read(&mut self, value: &Value, depth: usize) -> mlua::Result<Plain> {
        self.parts += 1 + value.as_string().map_or(0, |text| text.as_bytes().len() / 16);
        if self.parts > MAX_PARTS {
            fail!("a value has more than {MAX_PARTS} parts");
        }
        Ok(match value {
            Value::Nil => Plain::Nil,
            Value::Boolean(flag) => Plain::Flag(*flag),
            Value::Integer(number) => Plain::Number(*number as f64),
            Value::Number(number) if number.is_finite() => Plain::Number(*number),
            Value::Vector(point) if point.x().is_finite() && point.y().is_finite() => {
                Plain::Point(point.x().into(), point.y().into())
            }
            Value::Number(_) | Value::Vector(_) => {
                fail!("a number is infinite or not a number, as after a division by zero")
            }
            Value::String(text) => Plain::Text(text.to_str().or_else(|_| fail!("a text is not UTF-8"))?.to_owned()),
            Value::Function(function) if let Some(functions) = &mut self.functions => {
                functions.push(function.clone());
                Plain::Function(functions.len() - 1)
            }
            Value::Table(_) if depth == MAX_DEPTH => {
                fail!("a table holds itself, or is nested more than {MAX_DEPTH} deep")
            }
            Value::Table(table) => {
                // Keys are sorted first, so that neither an error nor a function's number depends on the table's own order.
                let mut pairs = Vec::new();
                let mut has_bad_key = false;
                table.for_each(|key: Value, value: Value| {
                    match self.read(if key.is_table() || key.is_function() { &Value::Nil } else { &key }, depth) {
                        Err(error) if self.parts > MAX_PARTS => return Err(error),
                        Ok(Plain::Nil) | Err(_) => has_bad_key = true,
                        Ok(key) => pairs.push((key, value)),
                    }
                    Ok(())
                })?;
                if has_bad_key {
                    fail!("a table has a key that is not a number, a text, a flag, a point, a body or a player");
                }
                pairs.sort_by(|(one, _), (other, _)| one.partial_cmp(other).unwrap_or(Ordering::Equal));
                let pairs = pairs.into_iter().map(|(key, value)| Ok((key, self.read(&value, depth + 1)?)));
                Plain::Table(pairs.collect::<mlua::Result<_>>()?)
            }
            other => match Handle::of(other) {
                Some(handle) => Plain::Handle(handle),
                None => fail!(
                    "a {} cannot be kept: only numbers, texts, flags, points, bodies, players and tables can",
                    other.type_name()
                ),
            },
        })
    }
}

pub fn vector(x: f64, y: f64) -> Value {
    Value::Vector(Vector::new(x as f32, y as f32, 0.0))
}

impl Plain {
    pub fn of(value: &Value) -> mlua::Result<Self> {
        Self::with_functions(value, None)
    }

    /// Each function in the value is added to `functions`, or with none is refused.
    pub fn with_functions(value: &Value, functions: Option<&mut Vec<Function>>) -> mlua::Result<Self> {
        let mut reader = Reader { parts: 0, functions };
        let plain = reader.read(value, 0);
        meter::charge(4 * reader.parts)?;
        plain
    }

    pub fn to_lua(&self, lua: &Lua) -> mlua::Result<Value> {
        Ok(match self {
            Self::Nil | Self::Function(_) => Value::Nil,
            Self::Flag(flag) => Value::Boolean(*flag),
            Self::Number(number) => Value::Number(*number),
            Self::Text(text) => Value::String(lua.create_string(text)?),
            Self::Point(x, y) => vector(*x, *y),
            Self::Handle(handle) => handle.to_lua(),
            Self::Table(_) => tables::build(lua, self)?,
        })
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        let pairs = (1..).zip(items).map(|(index, item)| (Self::Number(index.into()), item));
        Self::Table(pairs.filter(|(_, item)| *item != Self::Nil).collect())
    }

    pub fn record<'a>(parts: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let mut parts = Vec::from_iter(parts.into_iter().filter(|(_, part)| *part != Self::Nil));
        parts.sort_by_key(|(name, _)| *name);
        Self::Table(parts.into_iter().map(|(name, part)| (name.into(), part)).collect())
    }

    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::Nil,
            Json::Bool(flag) => Self::Flag(*flag),
            Json::Number(number) => Self::Number(number.as_f64().unwrap_or_default()),
            Json::String(text) => Self::Text(text.clone()),
            Json::Array(items) => Self::list(items.iter().map(Self::from_json)),
            Json::Object(parts) => {
                Self::record(parts.iter().map(|(name, part)| (name.as_str(), Self::from_json(part))))
            }
        }
    }

    /// An empty table is an empty array.
    pub fn to_json(&self) -> Result<Json, String> {
        Ok(match self {
            Self::Nil => Json::Null,
            Self::Flag(flag) => (*flag).into(),
            Self::Number(number) => self.whole().map_or_else(|| (*number).into(), Json::from),
            Self::Text(text) => text.as_str().into(),
            _ if let Some(items) = self.items() => items.into_iter().map(Self::to_json).collect::<Result<_, _>>()?,
            _ if let Some(parts) = self.parts() => Json::Object(
                parts
                    .into_iter()
                    .map(|(name, part)| Ok((name.into(), part.to_json()?)))
                    .collect::<Result<_, String>>()?,
            ),
            _ => {
                return Err(format!(
                    "{} is neither a number, a text, a flag, a list nor a table of names",
                    self.description()
                ));
            }
        })
    }

    /// The JSON in which the store has a record or an item's properties. It needs no type to be read.
    pub fn to_saved(&self) -> Result<Json, String> {
        self.with_points_as_tables().to_json()
    }

    fn with_points_as_tables(&self) -> Self {
        match self {
            Self::Point(x, y) => Self::record([(POINT_KEY, Self::list([Self::Number(*x), Self::Number(*y)]))]),
            Self::Table(pairs) => {
                Self::Table(pairs.iter().map(|(key, value)| (key.clone(), value.with_points_as_tables())).collect())
            }
            other => other.clone(),
        }
    }

    pub fn from_saved(json: &str) -> Result<Self, String> {
        Ok(Self::from_json(&serde_json::from_str(json).map_err(|error| error.to_string())?).with_points())
    }

    fn with_points(self) -> Self {
        if let Some([(POINT_KEY, pair)]) = self.parts().as_deref()
            && let Some([Self::Number(x), Self::Number(y)]) = pair.items().as_deref()
        {
            return Self::Point(*x, *y);
        }
        match self {
            Self::Table(pairs) => {
                Self::Table(pairs.into_iter().map(|(key, value)| (key, value.with_points())).collect())
            }
            other => other,
        }
    }

    pub fn whole(&self) -> Option<i64> {
        match *self {
            Self::Number(number) if number.fract() == 0.0 && number.abs() <= MAX_WHOLE => Some(number as i64),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The items of a table whose keys are 1, 2, 3 and so on.
    pub fn items(&self) -> Option<Vec<&Self>> {
        let Self::Table(pairs) = self else { return None };
        (1..).zip(pairs).map(|(index, (key, item))| (key.whole() == Some(index)).then_some(item)).collect()
    }

    /// The parts of a table whose keys are all texts.
    pub fn parts(&self) -> Option<Vec<(&str, &Self)>> {
        let Self::Table(pairs) = self else { return None };
        pairs.iter().map(|(key, part)| Some((key.text()?, part))).collect()
    }

    /// True if it holds a room, a body or a player, which mean nothing in another room.
    pub fn has_handle(&self) -> bool {
        match self {
            Self::Table(pairs) => pairs.iter().any(|(key, value)| key.has_handle() || value.has_handle()),
            other => matches!(other, Self::Handle(_)),
        }
    }

    /// What it is, for a message.
    pub fn description(&self) -> String {
        match self {
            Self::Nil => "nil".into(),
            Self::Flag(flag) => flag.to_string(),
            Self::Number(number) if number.abs() < 1e18 => number.to_string(),
            Self::Number(number) => format!("{number:e}"),
            Self::Text(text) => format!("{:?}", crate::names::shortened(text)),
            Self::Point(..) => "a point".into(),
            Self::Handle(handle) => format!("a {}", handle.type_name()),
            Self::Function(_) => "a function".into(),
            Self::Table(_) => "a table".into(),
        }
    }

    /// The form in which a snapshot or luggage has it. JSON's reader limits its own depth.
    pub fn to_stored(&self) -> String {
        serde_json::to_string(self).expect("it holds no function")
    }

    pub fn from_stored(stored: &str) -> Self {
        serde_json::from_str(stored).unwrap_or_default()
    }
}

impl From<&str> for Plain {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<bool> for Plain {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<i64> for Plain {
    fn from(whole: i64) -> Self {
        Self::Number(whole as f64)
    }
}

impl From<u64> for Plain {
    fn from(whole: u64) -> Self {
        Self::Number(whole as f64)
    }
}

impl<T: Into<Plain>> From<Option<T>> for Plain {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nil, Into::into)
    }
}
