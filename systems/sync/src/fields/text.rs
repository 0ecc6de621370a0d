//! Types and values as people read and type them. Here a point is `[x, y]` in units.

use super::{Type, Value, as_point, json};
use crate::Vec2;
use crate::message::Printable;
use crate::words::{NameOf, player_text};
use serde::Deserialize;
use std::fmt;

/// It follows "must be" in a sentence.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Marker => write!(f, "nothing"),
            Self::Int { least, most } => write!(f, "a whole number from {least} to {most}"),
            Self::Flag => write!(f, "true or false"),
            Self::Choice(names) => write!(f, "one of {}", names.join(", ")),
            Self::Text { least: 0, most } => write!(f, "text of up to {most} bytes"),
            Self::Text { least, most } => write!(f, "text of {least} to {most} bytes"),
            Self::Point => write!(f, "a point"),
            Self::Body => write!(f, "a body's id"),
            Self::Player => write!(f, "a player's number"),
            Self::Optional(inner) => write!(f, "{inner}, or none"),
            Self::List { least: 0, most, .. } => write!(f, "a list of up to {most} items"),
            Self::List { least, most, .. } => write!(f, "a list of {least} to {most} items"),
            Self::Record(parts) => {
                write!(f, "a record of {}", Vec::from_iter(parts.iter().map(|(name, _)| &**name)).join(", "))
            }
        }
    }
}

impl Type {
    fn map_points(&self, value: &Value, change: &impl Fn(&Value) -> Option<Value>) -> Value {
        match (self.required(), value) {
            (Self::Point, _) => change(value).unwrap_or_else(|| value.clone()),
            (Self::List { item, .. }, Value::Array(items)) => {
                items.iter().map(|value| item.map_points(value, change)).collect()
            }
            (Self::Record(_), Value::Object(given)) => {
                let part = |(name, value): (&String, &Value)| {
                    (name.clone(), self.part(name).map_or_else(|| value.clone(), |part| part.map_points(value, change)))
                };
                Value::Object(given.iter().map(part).collect())
            }
            _ => value.clone(),
        }
    }

    /// The value with each point as `[x, y]` in units, for JSON that people and scripts read.
    pub fn in_units(&self, value: &Value) -> Value {
        self.map_points(value, &|point| Some(json!(as_point(point)?.to_units())))
    }

    /// The opposite. A point that is `{"x", "y"}` already stays as it is.
    pub fn from_units(&self, value: &Value) -> Value {
        self.map_points(value, &|point| <[f64; 2]>::deserialize(point).ok().map(|[x, y]| json!(Vec2::from_units(x, y))))
    }

    /// The value on one line, which is safe to print.
    pub fn text(&self, value: &Value, name_of: NameOf) -> String {
        match (self.required(), value) {
            (_, Value::Null) => "none".into(),
            (_, Value::Bool(flag)) => if *flag { "yes" } else { "no" }.into(),
            (_, Value::String(text)) => Printable(text).to_string(),
            (Self::Point, _) if let Some([x, y]) = as_point(value).map(Vec2::to_units) => format!("({x:.1}, {y:.1})"),
            (Self::Player, _) if let Ok(player) = Deserialize::deserialize(value) => player_text(player, name_of),
            (Self::Body, _) => format!("#{value}"),
            (Self::List { item, .. }, Value::Array(items)) => {
                format!("[{}]", Vec::from_iter(items.iter().map(|value| item.text(value, name_of))).join(", "))
            }
            (Self::Record(parts), _) => {
                let parts = parts.iter().map(|(name, part)| format!("{name} {}", part.text(&value[name], name_of)));
                format!("{{{}}}", Vec::from_iter(parts).join(", "))
            }
            _ => value.to_string(),
        }
    }

    /// Takes one argument of a command from the front of the `words` that someone typed. What fits no reading is given back
    /// as text, for [`encode`](Self::encode) to refuse.
    pub(super) fn take_words(&self, words: &mut &[String]) -> Value {
        let Some(word) = words.split_off_first() else { return Value::Null };
        let lower = word.to_lowercase();
        let read = match self {
            Self::Optional(_) if lower == "none" => Some(Value::Null),
            Self::Optional(inner) => {
                let all = [std::slice::from_ref(word), words].concat();
                let mut rest = &all[..];
                let value = inner.take_words(&mut rest);
                *words = &words[words.len() - rest.len()..];
                Some(value)
            }
            Self::Text { .. } => None,
            Self::Flag => match &*lower {
                "true" | "yes" | "on" => Some(true.into()),
                "false" | "no" | "off" => Some(false.into()),
                _ => None,
            },
            Self::Choice(names) if names.contains(word) => None,
            Self::Choice(names) => names.iter().find(|name| name.to_lowercase() == lower).map(|name| json!(name)),
            Self::Point => {
                let (x, y) = match word.split_once(',') {
                    Some((x, y)) if !y.is_empty() => (x, y),
                    _ => (word.trim_end_matches(','), words.split_off_first().map_or("", String::as_str)),
                };
                let coordinate = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
                coordinate(x).zip(coordinate(y)).map(|(x, y)| json!(Vec2::from_units(x, y)))
            }
            Self::Int { .. } | Self::Body | Self::Player => {
                word.trim_start_matches('#').parse::<i64>().ok().map(Value::from)
            }
            _ => serde_json::from_str(word).ok().map(|value| self.from_units(&value)),
        };
        read.unwrap_or_else(|| word.as_str().into())
    }
}
