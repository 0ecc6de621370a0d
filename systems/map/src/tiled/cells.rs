//! The tiles of a layer, in each of Tiled's encodings.

use anyhow::{Context, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::{GzDecoder, ZlibDecoder};
use serde::de::{Deserialize, Deserializer, SeqAccess, Visitor};
use std::fmt;
use std::io::Read;

/// A global tile id for each cell, row by row.
pub enum Cells {
    Numbers(Vec<u32>),
    /// CSV or Base64.
    Text(String),
}

impl Cells {
    /// Exactly `count` ids. No more than that is ever decompressed.
    pub fn decode(&self, encoding: Option<&str>, compression: &str, count: usize) -> anyhow::Result<Vec<u32>> {
        let ids = match (self, encoding) {
            (Self::Numbers(ids), _) => ids.clone(),
            (Self::Text(text), None | Some("csv")) => from_csv(text)?,
            (Self::Text(text), Some("base64")) => from_base64(text, compression, count)?,
            (_, Some(other)) => bail!("the encoding {:?} is not supported", super::shortened(other)),
        };
        ensure!(ids.len() <= count, "it has more tiles than the {count} that its size calls for");
        ensure!(ids.len() == count, "it has {} tiles, and its size calls for {count}", ids.len());
        Ok(ids)
    }
}

fn from_csv(text: &str) -> anyhow::Result<Vec<u32>> {
    let parse =
        |id: &str| id.parse().ok().with_context(|| format!("{:?} is not a tile's number", super::shortened(id)));
    text.trim().split_terminator(',').map(str::trim).map(parse).collect()
}

fn from_base64(text: &str, compression: &str, count: usize) -> anyhow::Result<Vec<u32>> {
    let packed = BASE64_STANDARD.decode(String::from_iter(text.split_whitespace())).context("its Base64 is damaged")?;
    let reader: Box<dyn Read> = match compression {
        "" => Box::new(&packed[..]),
        "zlib" => Box::new(ZlibDecoder::new(&packed[..])),
        "gzip" => Box::new(GzDecoder::new(&packed[..])),
        "zstd" => Box::new(zstd::Decoder::with_buffer(&packed[..])?),
        other => bail!("the compression {:?} is not supported", super::shortened(other)),
    };
    let mut bytes = Vec::new();
    let read = reader.take(4 * (count as u64 + 1)).read_to_end(&mut bytes);
    read.with_context(|| format!("its {compression} data is damaged"))?;
    let (ids, rest) = bytes.as_chunks();
    ensure!(rest.is_empty(), "its data ends in the middle of a tile");
    Ok(ids.iter().copied().map(u32::from_le_bytes).collect())
}

impl<'de> Deserialize<'de> for Cells {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(CellsVisitor)
    }
}

struct CellsVisitor;

impl<'de> Visitor<'de> for CellsVisitor {
    type Value = Cells;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a layer's tiles, as numbers or as Base64")
    }

    fn visit_str<E>(self, text: &str) -> Result<Cells, E> {
        Ok(Cells::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Cells, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Cells::Numbers)
    }
}
