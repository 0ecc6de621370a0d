//! The one place that calls bincode: little-endian, variable-length integers, and always a limit on what a
//! decode may allocate.

use crate::Malformed;
use bincode::config::standard;
use serde::{Serialize, de::DeserializeOwned};

/// The limit for whatever fits in a packet, or is put together from a few.
pub const SMALL: usize = 1 << 20;
/// The limit for frames, log records and snapshots.
pub const LARGE: usize = 1 << 30;

pub fn encode<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    let mut out = Vec::new();
    encode_into(value, &mut out);
    out
}

/// Appends `value` to `out`.
///
/// # Panics
/// If `T` is a type that bincode cannot write, such as one with `#[serde(flatten)]`. No data can cause that.
pub fn encode_into<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) {
    bincode::serde::encode_into_std_write(value, out, standard()).expect("bincode can write this type");
}

/// Reads a value that takes up all of `bytes`.
pub fn decode<T: DeserializeOwned, const LIMIT: usize>(mut bytes: &[u8]) -> Result<T, Malformed> {
    let value = take::<T, LIMIT>(&mut bytes)?;
    if bytes.is_empty() { Ok(value) } else { Err(Malformed("bytes after the end")) }
}

/// Reads a value from the front of `bytes`, and moves past it.
pub fn take<T: DeserializeOwned, const LIMIT: usize>(bytes: &mut &[u8]) -> Result<T, Malformed> {
    // The borrowing decoder checks a string's length against the input before it allocates.
    let (value, used) = bincode::serde::borrow_decode_from_slice(bytes, standard().with_limit::<LIMIT>())
        .map_err(|_| Malformed("a value is cut short, too large or of an unknown kind"))?;
    *bytes = &bytes[used..];
    Ok(value)
}
