//! Reads the values that a script gives to the API. An error says which is wrong, and what it should be.

use super::{Context, Handle, MAX_COORDINATE};
use crate::plain::Plain;
use mlua::{BorrowedStr, Value};
use std::ops::RangeInclusive;
use vivarium_sync::{PlayerId, Vec2, from_units};

/// News and reasons must fit one packet.
const MAX_NEWS_BYTES: usize = 200;

pub struct Arguments<'a> {
    pub method: &'static str,
    /// The first is the handle that the method was called on.
    pub values: &'a [Value],
}

/// One value, with what a message calls it.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub value: &'a Value,
    name: &'a str,
    method: Option<&'static str>,
}

impl Arguments<'_> {
    /// They are counted from 1, after the handle.
    pub fn get<'a>(&'a self, place: usize, name: &'a str) -> Given<'a> {
        Given { value: self.values.get(place).unwrap_or(&Value::Nil), name, method: Some(self.method) }
    }
}

impl<'a> Given<'a> {
    /// A value that is being set.
    pub fn property(name: &'a str, value: &'a Value) -> Self {
        Self { value, name, method: None }
    }

    #[cold]
    pub fn wrong<T>(self, wanted: &str) -> mlua::Result<T> {
        let found = match self.value {
            Value::Table(_) | Value::Function(_) => format!("a {}", self.value.type_name()),
            Value::Vector(point) if point.x().is_finite() && point.y().is_finite() => {
                format!("({}, {})", point.x(), point.y())
            }
            other => {
                Plain::of(other).map_or_else(|_| "something infinite or unreadable".into(), |plain| plain.description())
            }
        };
        let of = self.method.map(|method| format!(" of `{method}`")).unwrap_or_default();
        fail!("`{}`{of} must be {wanted}, not {found}", self.name)
    }

    pub fn optional<T>(self, read: impl FnOnce(Self) -> mlua::Result<T>) -> mlua::Result<Option<T>> {
        if self.value.is_nil() { Ok(None) } else { read(self).map(Some) }
    }

    fn as_number(self) -> Option<f64> {
        self.value.as_number().or(self.value.as_integer().map(|whole| whole as f64))
    }

    pub fn number(self, range: RangeInclusive<f64>) -> mlua::Result<f64> {
        match self.as_number() {
            Some(number) if range.contains(&number) => Ok(number),
            _ => self.wrong(&format!("a number from {} to {}", range.start(), range.end())),
        }
    }

    pub fn length(self, most: f64) -> mlua::Result<i32> {
        self.number(0.0..=most).map(from_units)
    }

    pub fn whole(self, range: RangeInclusive<i64>) -> mlua::Result<i64> {
        match self.as_number().and_then(|number| Plain::Number(number).whole()) {
            Some(whole) if range.contains(&whole) => Ok(whole),
            Some(_) => self.wrong(&format!("from {} to {}", range.start(), range.end())),
            None => self.wrong("a whole number"),
        }
    }

    pub fn team(self) -> mlua::Result<u16> {
        self.whole(0..=u16::MAX.into()).map(|team| team as u16)
    }

    pub fn text(self) -> mlua::Result<BorrowedStr> {
        self.value.as_string().and_then(|text| text.to_str().ok()).map_or_else(|| self.wrong("a text"), Ok)
    }

    pub fn news(self) -> mlua::Result<String> {
        let text = self.text()?;
        if text.len() > MAX_NEWS_BYTES {
            fail!("`{}` has {} bytes, and news can have {MAX_NEWS_BYTES}: show a panel", self.name, text.len());
        }
        Ok(text.to_owned())
    }

    pub fn vector(self, most: f64) -> mlua::Result<Vec2> {
        match self.value.as_vector().map(|point| [point.x(), point.y()].map(f64::from)) {
            Some([x, y]) if x.abs() <= most && y.abs() <= most => Ok(Vec2::from_units(x, y)),
            Some(_) => self.wrong(&format!("a vector within {most} of zero")),
            None => self.wrong("a vector"),
        }
    }

    /// A point, or where a body is.
    pub fn place(self, context: &Context) -> mlua::Result<Vec2> {
        match Handle::of(self.value) {
            Some(Handle::Body(id)) => Ok(context.living_place(id)?.position),
            _ if self.value.as_vector().is_some() => self.vector(MAX_COORDINATE),
            _ => self.wrong("a vector or a body"),
        }
    }

    /// One who may have left.
    pub fn player(self) -> mlua::Result<PlayerId> {
        if let Some(Handle::Player(player)) = Handle::of(self.value) { Ok(player) } else { self.wrong("a player") }
    }

    pub fn kind(self, context: &Context) -> mlua::Result<u8> {
        context.blueprint.kind_named(&self.text()?).map_err(mlua::Error::runtime)
    }

    pub fn items(self, most: usize) -> mlua::Result<Vec<Value>> {
        match self.value.as_table() {
            Some(list) if list.raw_len() <= most => {
                crate::vm::meter::charge(list.raw_len())?;
                list.sequence_values().take(most).collect()
            }
            _ => self.wrong(&format!("a list of at most {most}")),
        }
    }
}
