//! The bytes of a value, and of a body's fields. Numbers are little-endian, and have a fixed width, so that changing one
//! leaves all other bytes where they were.
//!
//! ```text
//! marker     nothing
//! int        the number, in the fewest bytes that hold every number of its range. If the range goes below zero, it is in
//!            zigzag form: 0, -1, 1, -2 become 0, 1, 2, 3
//! flag       0 or 1
//! choice     the option's index, as an int
//! text       its length in two bytes, and its UTF-8
//! point      x and y, each as a zigzag number of four bytes
//! body       eight bytes
//! player     four bytes
//! optional   a flag, and the value if that is 1
//! list       the number of items in two bytes, and the items
//! record     its parts, in order
//!
//! block      a bit for each of the manifest's body fields, lowest first, padded to a byte; the value of each field whose
//!            bit is set; and then the bytes of the body's `Data`. With no fields declared, that is only those bytes
//! ```

use super::{Field, Type, Value, as_point, json};
use crate::{Malformed, varint};

const WRONG: Malformed = Malformed("a value is outside its type");

#[derive(Clone, Copy)]
struct Range(i64, i64);

const COORDINATE: Range = Range(i32::MIN as i64, i32::MAX as i64);
const FLAG: Range = Range(0, 1);
const BODY: Range = Range(0, i64::MAX);
const PLAYER: Range = Range(0, u32::MAX as i64);

impl Range {
    fn unsigned(self, number: i64) -> u64 {
        if self.0 < 0 { ((number << 1) ^ (number >> 63)) as u64 } else { number as u64 }
    }

    fn width(self) -> usize {
        (self.unsigned(self.0) | self.unsigned(self.1) | 1).ilog2() as usize / 8 + 1
    }

    fn put(self, number: i64, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.unsigned(number).to_le_bytes()[..self.width()]);
    }

    fn put_value(self, value: &Value, out: &mut Vec<u8>) -> Option<()> {
        value.as_i64().filter(|number| (self.0..=self.1).contains(number)).map(|number| self.put(number, out))
    }

    fn take(self, bytes: &mut &[u8]) -> Result<i64, Malformed> {
        let digits = varint::take_bytes(bytes, self.width() as u64)?;
        let unsigned = digits.iter().rfold(0, |sum: u64, digit| sum << 8 | u64::from(*digit));
        let number = if self.0 < 0 { (unsigned >> 1) as i64 ^ -((unsigned & 1) as i64) } else { unsigned as i64 };
        if (self.0..=self.1).contains(&number) { Ok(number) } else { Err(WRONG) }
    }
}

fn put_length(length: usize, least: u16, most: u16, out: &mut Vec<u8>) -> Option<()> {
    let length = u16::try_from(length).ok().filter(|length| (least..=most).contains(length))?;
    out.extend_from_slice(&length.to_le_bytes());
    Some(())
}

fn take_length(bytes: &mut &[u8], least: u16, most: u16) -> Result<u64, Malformed> {
    let length = Range(0, u16::MAX.into()).take(bytes)?;
    if (least.into()..=most.into()).contains(&length) { Ok(length as u64) } else { Err(WRONG) }
}

impl Type {
    /// Appends a value's bytes. The error says which part is wrong, as in "`amount` must be a whole number from 1 to 9".
    pub fn encode(&self, name: &str, value: &Value, out: &mut Vec<u8>) -> Result<(), String> {
        let written = match (self, value) {
            (Self::Marker, _) => Some(()),
            (Self::Int { least, most }, _) => Range(*least, *most).put_value(value, out),
            (Self::Flag, _) => value.as_bool().map(|flag| out.push(flag.into())),
            (Self::Choice(names), _) => {
                let index = names.iter().position(|name| value == name);
                index.map(|index| Range(0, names.len() as i64 - 1).put(index as i64, out))
            }
            (Self::Text { least, most }, Value::String(text)) => {
                put_length(text.len(), *least, *most, out).map(|()| out.extend_from_slice(text.as_bytes()))
            }
            (Self::Point, _) => as_point(value).map(|point| {
                COORDINATE.put(point.x.into(), out);
                COORDINATE.put(point.y.into(), out);
            }),
            (Self::Body, _) => BODY.put_value(value, out),
            (Self::Player, _) => PLAYER.put_value(value, out),
            (Self::Optional(inner), _) => {
                out.push((!value.is_null()).into());
                return if value.is_null() { Ok(()) } else { inner.encode(name, value, out) };
            }
            (Self::List { item, least, most }, Value::Array(items))
                if put_length(items.len(), *least, *most, out).is_some() =>
            {
                return items.iter().try_for_each(|value| item.encode(name, value, out));
            }
            (Self::Record(parts), Value::Object(given)) => {
                if let Some(stray) = given.keys().find(|key| parts.iter().all(|(part, _)| part != *key)) {
                    return Err(format!("`{name}` has no part {stray:?}"));
                }
                return parts.iter().try_for_each(|(part, type_)| type_.encode(part, &value[part], out));
            }
            _ => None,
        };
        written.ok_or_else(|| format!("`{name}` must be {self}"))
    }

    /// Reads a value that takes up all of `bytes`.
    pub fn decode(&self, mut bytes: &[u8]) -> Result<Value, Malformed> {
        let value = self.take(&mut bytes)?;
        if bytes.is_empty() { Ok(value) } else { Err(Malformed("bytes after the end of a value")) }
    }

    fn take(&self, bytes: &mut &[u8]) -> Result<Value, Malformed> {
        Ok(match self {
            Self::Marker => true.into(),
            Self::Int { least, most } => Range(*least, *most).take(bytes)?.into(),
            Self::Flag => (FLAG.take(bytes)? == 1).into(),
            Self::Choice(names) => {
                let index = Range(0, names.len() as i64 - 1).take(bytes)?;
                names[index as usize].as_str().into()
            }
            Self::Text { least, most } => {
                let length = take_length(bytes, *least, *most)?;
                str::from_utf8(varint::take_bytes(bytes, length)?).map_err(|_| WRONG)?.into()
            }
            Self::Point => json!({"x": COORDINATE.take(bytes)?, "y": COORDINATE.take(bytes)?}),
            Self::Body => BODY.take(bytes)?.into(),
            Self::Player => PLAYER.take(bytes)?.into(),
            Self::Optional(_) if FLAG.take(bytes)? == 0 => Value::Null,
            Self::Optional(inner) => inner.take(bytes)?,
            Self::List { item, least, most } => {
                (0..take_length(bytes, *least, *most)?).map(|_| item.take(bytes)).collect::<Result<_, _>>()?
            }
            Self::Record(parts) => {
                let parts = parts.iter().map(|(name, part)| Ok((name.clone(), part.take(bytes)?)));
                Value::Object(parts.collect::<Result<_, _>>()?)
            }
        })
    }

    /// Moves past a value without making it.
    fn skip(&self, bytes: &mut &[u8]) -> Result<(), Malformed> {
        let length = match self {
            Self::Marker => 0,
            Self::Int { least, most } => Range(*least, *most).width() as u64,
            Self::Flag => 1,
            Self::Choice(names) => Range(0, names.len() as i64 - 1).width() as u64,
            Self::Text { least, most } => take_length(bytes, *least, *most)?,
            Self::Point | Self::Body => 8,
            Self::Player => 4,
            Self::Optional(_) if FLAG.take(bytes)? == 0 => 0,
            Self::Optional(inner) => return inner.skip(bytes),
            Self::List { item, least, most } => {
                return (0..take_length(bytes, *least, *most)?).try_for_each(|_| item.skip(bytes));
            }
            Self::Record(parts) => return parts.iter().try_for_each(|(_, part)| part.skip(bytes)),
        };
        varint::take_bytes(bytes, length).map(drop)
    }
}

/// Splits a body's data into the bytes of each field that it has, and the rest.
pub fn read_block<'a>(fields: &[Field], mut data: &'a [u8]) -> Result<(Vec<Option<&'a [u8]>>, &'a [u8]), Malformed> {
    if data.is_empty() {
        return Ok((vec![None; fields.len()], data));
    }
    let mask = varint::take_bytes(&mut data, fields.len().div_ceil(8) as u64)?;
    let mut values = Vec::with_capacity(fields.len());
    for (index, field) in fields.iter().enumerate() {
        let start = data;
        let is_present = mask[index / 8] >> (index % 8) & 1 == 1;
        if is_present {
            field.type_.skip(&mut data)?;
        }
        values.push(is_present.then(|| &start[..start.len() - data.len()]));
    }
    Ok((values, data))
}

/// Makes a body's data from the bytes of each declared field. It is `None` if there is nothing to say.
pub fn write_block<'a>(
    values: impl ExactSizeIterator<Item = Option<&'a [u8]>>,
    rest: Option<&[u8]>,
) -> Option<std::sync::Arc<[u8]>> {
    let mut data = vec![0; values.len().div_ceil(8)];
    let mut is_needed = rest.is_some();
    for (index, value) in values.enumerate() {
        if let Some(value) = value {
            data[index / 8] |= 1 << (index % 8);
            data.extend_from_slice(value);
            is_needed = true;
        }
    }
    data.extend_from_slice(rest.unwrap_or_default());
    is_needed.then(|| data.into())
}

/// The data of a body of which two layers each have some fields.
pub fn merge_blocks(fields: &[Field], one: &[u8], other: &[u8]) -> Option<std::sync::Arc<[u8]>> {
    let (ones, rest) = read_block(fields, one).ok()?;
    let (others, other_rest) = read_block(fields, other).ok()?;
    let rest = [rest, other_rest].into_iter().find(|rest| !rest.is_empty());
    write_block(ones.into_iter().zip(others).map(|(one, other)| one.or(other)), rest)
}
