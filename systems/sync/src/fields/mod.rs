//! A game's own state and commands: named, typed values that every client, bot and tool can read with no game code.
//!
//! The manifest has the [`Type`] of each. A value is JSON, in the form that serde gives the game's own Rust type, so
//! `serde_json::from_value` turns it back into that. `encoding.rs` has the bytes that travel.

mod command;
mod encoding;
mod random;
mod reflect;
mod text;

pub use command::{Aim, Command};
pub(crate) use encoding::merge_blocks;
pub use encoding::{read_block, write_block};
pub use random::Chance;
pub use serde_json::{Value, json};

use crate::{Body, Manifest, Notice, PlayerId, Shape, Vec2};
use serde::{Deserialize, Deserializer, Serialize};
use std::cell::Cell;

/// The most fields that a game's bodies, its seats or its room can have, the most parts of a record, and the most commands.
pub const MAX_FIELDS: usize = 64;
/// The most options of a choice.
pub const MAX_CHOICES: usize = 1024;
/// How deep lists, records and optional values can lie within each other.
pub const MAX_DEPTH: usize = 8;
pub const MAX_NAME_BYTES: usize = 64;
/// The most that one field of a seat or of the room takes, once encoded.
pub const MAX_FIELD_BYTES: usize = 64 << 10;
/// A text's bytes and a list's items are limited to these unless the game says otherwise. It can say up to 65,535.
pub const USUAL_TEXT_BYTES: u16 = 4096;
pub const USUAL_LIST_ITEMS: u16 = 1024;

/// Values by the names of their fields, in the order in which the game declared those.
pub type Fields = serde_json::Map<String, Value>;

/// What values a field, or a command's argument, can have. Each kind is given here with its form as a [`Value`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Type {
    /// It is either there or not, as a marker component is: `true`. A command with no arguments has this type.
    Marker,
    /// A whole number.
    Int { least: i64, most: i64 },
    /// `true` or `false`.
    Flag,
    /// One of these names, as a string.
    Choice(Vec<String>),
    /// A string of so many bytes.
    Text { least: u16, most: u16 },
    /// `{"x": 1, "y": 2}`, in 1/[`UNIT`](crate::UNIT) units.
    Point,
    /// A body's id.
    Body,
    /// A player's number.
    Player,
    /// `null`, or a value.
    Optional(#[serde(deserialize_with = "nested")] Box<Type>),
    /// An array of so many items.
    List {
        #[serde(deserialize_with = "nested")]
        item: Box<Type>,
        least: u16,
        most: u16,
    },
    /// An object with all of these names.
    Record(#[serde(deserialize_with = "nested")] Vec<(String, Type)>),
}

/// Reads a type within a type. Without a limit on the depth, a manifest could overflow its reader's stack.
fn nested<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    if DEPTH.get() == MAX_DEPTH {
        return Err(serde::de::Error::custom("a type is nested too deeply"));
    }
    DEPTH.set(DEPTH.get() + 1);
    let inner = T::deserialize(deserializer);
    DEPTH.set(DEPTH.get() - 1);
    inner
}

/// Who is sent a field. Nobody else gets any byte of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SeenBy {
    /// Whoever sees the body. A seat's field goes to those who have been sent its player's name.
    All,
    /// The owner, and the team of the body or the seat.
    Team,
    /// The body's owner, or the seat's player.
    Owner,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub type_: Type,
    pub seen_by: SeenBy,
}

/// Refuses names that are doubled, too many, or unfit to be typed as one word.
pub(crate) fn check_names<'a>(names: impl Iterator<Item = &'a String>, most: usize) -> Result<(), String> {
    let mut seen = std::collections::BTreeSet::new();
    for name in names {
        let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '-'));
        if !is_plain || !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            return Err(format!("the name {name:?} must be 1 to {MAX_NAME_BYTES} bytes of letters, digits, _ and -"));
        }
        if !seen.insert(name) {
            return Err(format!("the name `{name}` is used twice"));
        }
    }
    if seen.len() > most {
        Err(format!("there are {} names in one list, and the limit is {most}", seen.len()))
    } else {
        Ok(())
    }
}

impl Type {
    /// Refuses a type that is past a limit, or has no values. Every type but a marker takes at least one byte, so the work
    /// of reading a value is bounded by its length.
    pub(crate) fn check(&self, depth: usize) -> Result<(), String> {
        match self {
            _ if depth > MAX_DEPTH => Err(format!("it is nested more than {MAX_DEPTH} deep")),
            Self::Marker if depth > 0 => Err("a struct with no fields cannot be a part of another type".into()),
            Self::Int { least, most } if least > most => Err("its range is empty".into()),
            Self::Text { least, most } | Self::List { least, most, .. } if least > most => {
                Err("its range is empty".into())
            }
            Self::Choice(names) if names.is_empty() => Err("a choice has no options".into()),
            Self::Record(parts) if parts.is_empty() => Err("a record has no parts".into()),
            Self::Choice(names) => check_names(names.iter(), MAX_CHOICES),
            Self::Optional(inner) if matches!(**inner, Self::Optional(_)) => {
                Err("an option cannot hold an option".into())
            }
            Self::Optional(inner) | Self::List { item: inner, .. } => inner.check(depth + 1),
            Self::Record(parts) => {
                check_names(parts.iter().map(|(name, _)| name), MAX_FIELDS)?;
                parts.iter().try_for_each(|(_, part)| part.check(depth + 1))
            }
            _ => Ok(()),
        }
    }

    /// The type of a part, such as `stats.speed`. The empty path names the whole.
    pub fn part(&self, path: &str) -> Option<&Self> {
        path.split('.').filter(|name| !name.is_empty()).try_fold(self, |whole, name| match whole.required() {
            Self::Record(parts) => parts.iter().find(|(other, _)| other == name).map(|(_, part)| part),
            _ => None,
        })
    }

    /// This type, or what it holds if it is optional.
    pub fn required(&self) -> &Self {
        if let Self::Optional(inner) = self { inner } else { self }
    }

    /// Narrows the number at `path`, or sets the length of the text or the list there. A path goes through lists and options.
    pub fn set_range(&mut self, path: &str, low: i64, high: i64) -> Result<(), String> {
        let (name, rest) = path.split_once('.').unwrap_or((path, ""));
        match self {
            Self::Optional(inner) => inner.set_range(path, low, high),
            Self::List { item, .. } if !path.is_empty() => item.set_range(path, low, high),
            Self::Record(parts) if !path.is_empty() => match parts.iter_mut().find(|(other, _)| other == name) {
                Some((_, part)) => part.set_range(rest, low, high),
                None => Err(format!("it has no part `{name}`")),
            },
            _ if !path.is_empty() => Err(format!("it has no part `{name}`")),
            Self::Int { least, most } if low < *least || high > *most => {
                Err(format!("its type holds only {least} to {most}, not {low} to {high}"))
            }
            Self::Int { .. } => {
                *self = Self::Int { least: low, most: high };
                Ok(())
            }
            Self::Text { least, most } | Self::List { least, most, .. } => {
                let length = |length| u16::try_from(length).map_err(|_| "a length must be from 0 to 65,535");
                *least = length(low)?;
                *most = length(high)?;
                Ok(())
            }
            _ => Err("only a number, a text or a list has a range".into()),
        }
    }

    /// True if some value of this type has a part of the `wanted` type.
    pub fn has(&self, wanted: &Self) -> bool {
        match self {
            Self::Optional(inner) | Self::List { item: inner, .. } => inner.has(wanted),
            Self::Record(parts) => parts.iter().any(|(_, part)| part.has(wanted)),
            _ => self == wanted,
        }
    }

    /// Visits each number, text, point and so on within a value.
    pub fn visit<'a>(&'a self, value: &'a Value, visitor: &mut impl FnMut(&'a Self, &'a Value)) {
        match (self, value) {
            (_, Value::Null) => {}
            (Self::Optional(inner), _) => inner.visit(value, visitor),
            (Self::List { item, .. }, Value::Array(items)) => items.iter().for_each(|value| item.visit(value, visitor)),
            (Self::Record(parts), _) => parts.iter().for_each(|(name, part)| part.visit(&value[name], visitor)),
            _ => visitor(self, value),
        }
    }

    /// Adds the players whom a value names.
    pub fn find_players(&self, value: &Value, found: &mut Vec<PlayerId>) {
        self.visit(value, &mut |type_, value| {
            found.extend(PlayerId::deserialize(value).ok().filter(|_| *type_ == Self::Player))
        });
    }
}

/// The value at a path such as `health.now`.
pub fn at_path<'a>(fields: &'a Fields, path: &str) -> Option<&'a Value> {
    let mut names = path.split('.');
    let whole = fields.get(names.next()?)?;
    names.try_fold(whole, |value, name| value.get(name))
}

/// The type at such a path.
pub fn type_at<'a>(declared: &'a [Field], path: &str) -> Option<&'a Type> {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    declared.iter().find(|field| field.name == name)?.type_.part(rest)
}

pub fn as_point(value: &Value) -> Option<Vec2> {
    Vec2::deserialize(value).ok()
}

impl Manifest {
    /// The fields that a body of this kind can have. A bitmap has none, as its data is its picture.
    pub fn fields_of_kind(&self, kind: u8) -> &[Field] {
        let is_bitmap = self.kinds.get(usize::from(kind)).is_some_and(|style| style.shape == Shape::Bitmap);
        if is_bitmap { &[] } else { &self.body_fields }
    }

    /// The fields of a player's seat, or with `None` those of the room.
    pub fn fields_of(&self, holder: Option<PlayerId>) -> &[Field] {
        if holder.is_some() { &self.seat_fields } else { &self.room_fields }
    }

    /// Reads a [`Notice::Field`].
    pub fn read_field(&self, notice: &Notice) -> Option<(&Field, Value)> {
        let Notice::Field { key, value } = notice else { return None };
        let field = self.fields_of(key.player).get(usize::from(key.field))?;
        Some((field, field.type_.decode(value).ok()?))
    }

    /// Picks the fields of a player's seat out of `notices`, or with `None` those of the room.
    pub fn read_fields<'a>(&self, holder: Option<PlayerId>, notices: impl IntoIterator<Item = &'a Notice>) -> Fields {
        let own =
            notices.into_iter().filter(|notice| matches!(notice, Notice::Field { key, .. } if key.player == holder));
        own.filter_map(|notice| self.read_field(notice)).map(|(field, value)| (field.name.clone(), value)).collect()
    }
}

impl Body {
    fn block(&self, manifest: &Manifest) -> (Vec<Option<&[u8]>>, &[u8]) {
        read_block(manifest.fields_of_kind(self.kind), self.data.as_deref().unwrap_or_default()).unwrap_or_default()
    }

    /// The fields that this body has, and that its viewer may see.
    pub fn fields(&self, manifest: &Manifest) -> Fields {
        let present = manifest.body_fields.iter().zip(self.block(manifest).0);
        present.filter_map(|(field, bytes)| Some((field.name.clone(), field.type_.decode(bytes?).ok()?))).collect()
    }

    /// The part of `data` that comes after the fields: the bytes of the game's `Data` component.
    pub fn own_bytes(&self, manifest: &Manifest) -> &[u8] {
        self.block(manifest).1
    }

    /// Its owner, and the players whom its fields name.
    #[inline]
    pub fn players(&self, manifest: &Manifest) -> impl Iterator<Item = PlayerId> + use<> {
        let has_names = self.data.is_some() && manifest.body_fields.iter().any(|field| field.type_.has(&Type::Player));
        self.owner.into_iter().chain(if has_names { self.named_players(manifest) } else { Vec::new() })
    }

    fn named_players(&self, manifest: &Manifest) -> Vec<PlayerId> {
        let mut found = Vec::new();
        for (field, bytes) in manifest.body_fields.iter().zip(self.block(manifest).0) {
            if let Some(Ok(value)) =
                bytes.filter(|_| field.type_.has(&Type::Player)).map(|bytes| field.type_.decode(bytes))
            {
                field.type_.find_players(&value, &mut found);
            }
        }
        found
    }
}
