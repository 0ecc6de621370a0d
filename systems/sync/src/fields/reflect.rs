//! Finds the [`Type`] of a Rust type, by watching what its `Deserialize` asks for.

use super::{MAX_DEPTH, Type, USUAL_LIST_ITEMS, USUAL_TEXT_BYTES};
use serde::de::value::{Error, U32Deserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error as _, SeqAccess, Visitor};
use std::cell::Cell;

impl Type {
    /// The error says what kind of thing in `T` cannot be a field or an argument.
    pub fn of<T: DeserializeOwned>() -> Result<Self, String> {
        // One pass can take only one variant of each enum, and any variant may turn out to hold data.
        let variants = Cell::new(1);
        let mut type_ = Self::Marker;
        let mut pass = 0;
        while pass < variants.get() {
            let context = Context { pass, variants: &variants, depth: 0 };
            T::deserialize(Tracer(&mut type_, context)).map_err(|error| match error.to_string() {
                why if why.contains("unit variant") => {
                    "an enum's variants cannot hold data: use a struct of options".into()
                }
                why => why,
            })?;
            pass += 1;
        }
        Ok(type_)
    }
}

#[derive(Clone, Copy)]
struct Context<'a> {
    pass: usize,
    /// The most variants that any enum has had so far.
    variants: &'a Cell<usize>,
    depth: usize,
}

/// Gives a blank value of whatever is asked for, and notes its type.
struct Tracer<'a>(&'a mut Type, Context<'a>);

/// The same for each of so many values in a row.
struct Parts<'a>(std::slice::IterMut<'a, Type>, Context<'a>);

impl<'de> SeqAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Error> {
        self.0.next().map(|part| seed.deserialize(Tracer(part, self.1))).transpose()
    }
}

impl<'a> Tracer<'a> {
    fn deeper(&self) -> Result<Context<'a>, Error> {
        // A point is a struct, and so one level deeper in Rust than as a type.
        if self.1.depth > MAX_DEPTH {
            return Err(Error::custom(format!("it holds itself, or is nested more than {MAX_DEPTH} deep")));
        }
        Ok(Context { depth: self.1.depth + 1, ..self.1 })
    }

    fn parts<'de, V: Visitor<'de>>(&self, count: usize, visitor: V) -> Result<(Vec<Type>, V::Value), Error> {
        let mut parts = vec![Type::Marker; count];
        let value = visitor.visit_seq(Parts(parts.iter_mut(), self.deeper()?))?;
        Ok((parts, value))
    }
}

macro_rules! integers {
    ($($method:ident $type:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            *self.0 = Type::Int { least: <$type>::MIN as i64, most: i64::try_from(<$type>::MAX).unwrap_or(i64::MAX) };
            visitor.visit_u8(1)
        }
    )*};
}

macro_rules! refusals {
    ($($why:literal: $($method:ident)*;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
            Err(Error::custom($why))
        }
    )*)*};
}

impl<'de> Deserializer<'de> for Tracer<'_> {
    type Error = Error;

    integers!(
        deserialize_i8 i8, deserialize_i16 i16, deserialize_i32 i32, deserialize_i64 i64,
        deserialize_u8 u8, deserialize_u16 u16, deserialize_u32 u32, deserialize_u64 u64
    );

    refusals! {
        "it has a floating-point number: use a whole one": deserialize_f32 deserialize_f64;
        "it has a map: use a list of structs": deserialize_map;
        "it has a `char`: use a `String`": deserialize_char;
        "it has raw bytes: use a `Vec<u8>`": deserialize_bytes deserialize_byte_buf;
        "it is untagged or flattened": deserialize_any deserialize_identifier deserialize_ignored_any;
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.0 = Type::Flag;
        visitor.visit_bool(false)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.0 = Type::Text { least: 0, most: USUAL_TEXT_BYTES };
        visitor.visit_str("")
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.0 = Type::Marker;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let mut inner = Type::Marker;
        let value = visitor.visit_some(Tracer(&mut inner, self.deeper()?))?;
        *self.0 = Type::Optional(inner.into());
        Ok(value)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Error> {
        let value = visitor.visit_newtype_struct(Tracer(self.0, self.1))?;
        match name {
            "Id" | "BodyId" => *self.0 = Type::Body,
            "PlayerId" => *self.0 = Type::Player,
            _ => {}
        }
        Ok(value)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let (mut parts, value) = self.parts(1, visitor)?;
        *self.0 = Type::List { item: parts.remove(0).into(), least: 0, most: USUAL_LIST_ITEMS };
        Ok(value)
    }

    /// An array is a tuple to serde.
    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        let (mut parts, value) = self.parts(length, visitor)?;
        parts.dedup();
        let Ok([item]) = <[Type; 1]>::try_from(parts) else {
            return Err(Error::custom("it has a tuple of different types: use a struct with named fields"));
        };
        *self.0 = Type::List { item: item.into(), least: length as u16, most: length as u16 };
        Ok(value)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, length: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, name: &str, names: &[&str], visitor: V) -> Result<V::Value, Error> {
        let (parts, value) = self.parts(names.len(), visitor)?;
        *self.0 = match (name, names) {
            ("Vec2", ["x", "y"]) => Type::Point,
            _ => Type::Record(names.iter().map(|name| name.to_string()).zip(parts).collect()),
        };
        Ok(value)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, names: &[&str], visitor: V) -> Result<V::Value, Error> {
        let Context { pass, variants, .. } = self.1;
        variants.set(variants.get().max(names.len()));
        *self.0 = Type::Choice(names.iter().map(|name| name.to_string()).collect());
        visitor.visit_enum(U32Deserializer::new((pass % names.len().max(1)) as u32))
    }
}
