//! Reads checked blocks from a file, and tells a torn tail from damage.

use crate::format::{FOOT_BYTES, HEAD_BYTES, Head, Kind};
use std::io::{self, Read, Seek, SeekFrom};
use vivarium_sync::Tick;

/// How much is read at once when scanning.
const CHUNK_BYTES: u64 = 4096;

pub(super) enum Block {
    /// Its payload is in [`Blocks::payload`].
    Whole(Kind),
    /// The file ends before or within it.
    End,
    /// The kind is known if the head passed its check.
    Damaged(Option<Kind>, &'static str),
}

pub(super) struct Blocks<R> {
    reader: R,
    /// Where `reader` stands, if that is known. Seeking would empty its buffer.
    position: Option<u64>,
    /// The file's length when it was opened.
    pub length: u64,
    /// The same, less any zeros at the end.
    pub written: u64,
    pub payload: Vec<u8>,
}

impl<R: Read + Seek> Blocks<R> {
    pub fn new(mut reader: R) -> io::Result<Self> {
        let length = reader.seek(SeekFrom::End(0))?;
        let mut blocks = Self { reader, position: None, length, written: length, payload: Vec::new() };
        while blocks.written > 0 {
            let start = blocks.written.saturating_sub(CHUNK_BYTES);
            let last = blocks.read(start, blocks.written - start)?.iter().rposition(|&byte| byte != 0);
            blocks.written = last.map_or(start, |last| start + last as u64 + 1);
            if last.is_some() {
                break;
            }
        }
        Ok(blocks)
    }

    /// Up to `count` bytes from `offset`: fewer only at the end of what is written.
    pub fn read(&mut self, offset: u64, count: u64) -> io::Result<&[u8]> {
        if self.position.take() != Some(offset) {
            self.reader.seek(SeekFrom::Start(offset))?;
        }
        let count = count.min(self.written.saturating_sub(offset));
        self.payload.resize(count as usize, 0);
        self.reader.read_exact(&mut self.payload)?;
        self.position = Some(offset + count);
        Ok(&self.payload)
    }

    /// The block at `offset`, which comes after tick `after`. Moves `offset` past it if it is whole.
    pub fn block(&mut self, offset: &mut u64, after: Tick) -> io::Result<Block> {
        let Some(&head) = self.read(*offset, HEAD_BYTES as u64)?.first_chunk() else { return Ok(Block::End) };
        let Some(head) = Head::parse(head, after) else {
            return Ok(Block::Damaged(None, "a record's head fails its checksum"));
        };
        if head.length > head.kind.limit_bytes() {
            return Ok(Block::Damaged(Some(head.kind), "a record is longer than the format allows"));
        }
        let (start, count) = (*offset + HEAD_BYTES as u64, (head.length + FOOT_BYTES) as u64);
        if start + count > self.written {
            return Ok(Block::End);
        }
        let (payload, foot) = self.read(start, count)?.split_at(head.length);
        if foot != head.foot(payload) {
            return Ok(Block::Damaged(Some(head.kind), "a record fails its checksum"));
        }
        self.payload.truncate(head.length);
        *offset = start + count;
        Ok(Block::Whole(head.kind))
    }

    /// The first offset from `from` up to, but not including, `to` at which `needle` starts.
    pub fn find(&mut self, needle: &[u8], mut from: u64, to: u64) -> io::Result<Option<u64>> {
        while from < to {
            let starts = (to - from).min(CHUNK_BYTES);
            if let Some(at) = memchr::memmem::find(self.read(from, starts + needle.len() as u64 - 1)?, needle) {
                return Ok(Some(from + at as u64));
            }
            from += starts;
        }
        Ok(None)
    }
}
