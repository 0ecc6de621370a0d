//! Reads the tables of a declaration. An error names the key, and an unknown key the nearest known one.

use crate::names;
use crate::plain::Plain;
use std::ops::RangeInclusive;
use vivarium_sync::{Vec2, from_units};

static NIL: Plain = Plain::Nil;

/// A value, with what a message calls it.
#[derive(Clone, Copy)]
pub struct Spec<'a> {
    pub name: &'a str,
    pub value: &'a Plain,
}

impl<'a> Spec<'a> {
    pub fn new(name: &'a str, value: Option<&'a Plain>) -> Self {
        Self { name, value: value.unwrap_or(&NIL) }
    }

    pub fn wrong<T>(self, wanted: &str) -> Result<T, String> {
        Err(format!("`{}` must be {wanted}, not {}", self.name, self.value.description()))
    }

    /// It is `None` if the value was left out.
    pub fn given(self) -> Option<Self> {
        (*self.value != Plain::Nil).then_some(self)
    }

    pub fn or<T>(self, usual: T, read: impl FnOnce(Self) -> Result<T, String>) -> Result<T, String> {
        self.given().map_or(Ok(usual), read)
    }

    pub fn optional<T>(self, read: impl FnOnce(Self) -> Result<T, String>) -> Result<Option<T>, String> {
        self.given().map(read).transpose()
    }

    /// A table that has only these keys, or nothing.
    pub fn with_keys(self, keys: &[&str]) -> Result<Self, String> {
        match self.parts()?.into_iter().find(|part| !keys.contains(&part.name)) {
            Some(stray) => {
                Err(format!("in `{}`, {}", self.name, names::unknown("key", stray.name, keys.iter().copied())))
            }
            None => Ok(self),
        }
    }

    pub fn get(self, key: &'a str) -> Self {
        let Plain::Table(pairs) = self.value else { return Self::new(key, None) };
        Self::new(key, pairs.iter().find(|(other, _)| other.text() == Some(key)).map(|(_, value)| value))
    }

    pub fn parts(self) -> Result<Vec<Self>, String> {
        let parts =
            self.or(Vec::new(), |_| self.value.parts().map_or_else(|| self.wrong("a table with names for keys"), Ok))?;
        Ok(parts.into_iter().map(|(name, value)| Self { name, value }).collect())
    }

    pub fn items(self) -> Result<Vec<Self>, String> {
        let items = self.or(Vec::new(), |_| self.value.items().map_or_else(|| self.wrong("a list"), Ok))?;
        Ok(items.into_iter().map(|value| Self { value, ..self }).collect())
    }

    pub fn text(self) -> Result<&'a str, String> {
        self.value.text().map_or_else(|| self.wrong("a text"), Ok)
    }

    pub fn string(self) -> Result<String, String> {
        self.text().map(String::from)
    }

    pub fn flag(self) -> Result<bool, String> {
        if let Plain::Flag(flag) = self.value { Ok(*flag) } else { self.wrong("true or false") }
    }

    pub fn number(self, range: RangeInclusive<f64>) -> Result<f64, String> {
        match self.value {
            Plain::Number(number) if range.contains(number) => Ok(*number),
            _ => self.wrong(&format!("a number from {} to {}", range.start(), range.end())),
        }
    }

    pub fn whole(self, range: RangeInclusive<i64>) -> Result<i64, String> {
        let whole = self.value.whole().filter(|whole| range.contains(whole));
        whole.map_or_else(|| self.wrong(&format!("a whole number from {} to {}", range.start(), range.end())), Ok)
    }

    pub fn small(self) -> Result<u16, String> {
        self.whole(0..=u16::MAX.into()).map(|whole| whole as u16)
    }

    pub fn length(self, most: f64) -> Result<i32, String> {
        self.number(0.0..=most).map(from_units)
    }

    pub fn pair(self, range: RangeInclusive<f64>) -> Result<(f64, f64), String> {
        match self.value {
            Plain::Point(x, y) if range.contains(x) && range.contains(y) => Ok((*x, *y)),
            _ => self.wrong(&format!("a `vector.create(x, y)` with both from {} to {}", range.start(), range.end())),
        }
    }

    pub fn point(self, range: RangeInclusive<f64>) -> Result<Vec2, String> {
        self.pair(range).map(|(x, y)| Vec2::from_units(x, y))
    }

    pub fn function(self) -> Result<usize, String> {
        if let Plain::Function(number) = self.value { Ok(*number) } else { self.wrong("a function") }
    }

    pub fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Result<T, String> {
        let found = choices.iter().find(|(name, _)| self.value.text() == Some(name));
        let list = || Vec::from_iter(choices.iter().map(|(name, _)| format!("{name:?}"))).join(", ");
        found.map_or_else(|| self.wrong(&format!("one of {}", list())), |(_, choice)| Ok(*choice))
    }
}
