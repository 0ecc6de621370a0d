//! The bits of one body: as an edit to what the reader has, or as a new entry.
//!
//! ```text
//! edit     1    velocity: s(2) s(2), added to the old one
//!          01   the body goes
//!          00   six flags, each followed by its field if set:
//!               velocity as above | s(2) s(2) added to the position after it has moved | s(3) added to the size |
//!               kind and owner | link | data
//! entry    id: the first is u(14); the others u(9), less one more than the id before
//!          flag: kind, owner and size as in the entry before; if not: kind and owner, s(8) size
//!          flag: the centre is near the corner: two offsets of `offset_bits`; if not: s(12) s(12) from the corner
//!          flag: it moves: s(6) s(6)
//!          flag: it has a link or data: link, data
//! kind and owner   u(1) kind; flag: owned; if so u(8) owner
//! link             flag: linked; if so 64-bit wrapping (link - id), zigzag, as u(2)
//! data             flag: present; if so u(6) length, then until the length is used up:
//!                  u(2) bytes that are as before, u(2) bytes that differ, and those XOR the old ones
//! ```
//!
//! Differences wrap round. Old data is cut, or padded with zeros, to the new length.

use super::Site;
use super::bits::{BitReader, BitWriter};
use crate::{Body, BodyId, MAX_BODY_DATA_BYTES, Malformed, PlayerId, Vec2};

fn write_offset(bits: &mut BitWriter, from: Vec2, to: Vec2, k: u32) {
    bits.signed(to.x.wrapping_sub(from.x), k);
    bits.signed(to.y.wrapping_sub(from.y), k);
}

fn read_offset(bits: &mut BitReader, from: Vec2, k: u32) -> Result<Vec2, Malformed> {
    Ok(Vec2::new(from.x.wrapping_add(bits.signed(k)?), from.y.wrapping_add(bits.signed(k)?)))
}

pub fn write_edit(bits: &mut BitWriter, old: &Body, new: Option<&Body>) {
    let Some(new) = new else {
        return bits.bits(0b10, 2);
    };
    let moved = old.position + new.velocity;
    let (displaced, resized) = (new.position != moved, new.size != old.size);
    let recast = (new.kind, new.owner) != (old.kind, old.owner);
    let (relinked, rewritten) = (new.link != old.link, new.data != old.data);
    if bits.flag(!(displaced || resized || recast || relinked || rewritten)) {
        return write_offset(bits, old.velocity, new.velocity, 2);
    }
    bits.flag(false);
    if bits.flag(new.velocity != old.velocity) {
        write_offset(bits, old.velocity, new.velocity, 2);
    }
    if bits.flag(displaced) {
        write_offset(bits, moved, new.position, 2);
    }
    if bits.flag(resized) {
        bits.signed(new.size.wrapping_sub(old.size), 3);
    }
    if bits.flag(recast) {
        write_kind_and_owner(bits, new);
    }
    if bits.flag(relinked) {
        write_link(bits, new);
    }
    if bits.flag(rewritten) {
        write_data(bits, old.data.as_deref().unwrap_or_default(), new);
    }
}

/// Edits `body` and moves it by its new velocity. False if it goes.
pub fn read_edit(bits: &mut BitReader, body: &mut Body) -> Result<bool, Malformed> {
    let velocity_only = bits.flag()?;
    if !velocity_only && bits.flag()? {
        return Ok(false);
    }
    if velocity_only || bits.flag()? {
        body.velocity = read_offset(bits, body.velocity, 2)?;
    }
    body.position = body.position + body.velocity;
    if velocity_only {
        return Ok(true);
    }
    if bits.flag()? {
        body.position = read_offset(bits, body.position, 2)?;
    }
    if bits.flag()? {
        body.size = body.size.wrapping_add(bits.signed(3)?);
    }
    if bits.flag()? {
        read_kind_and_owner(bits, body)?;
    }
    if bits.flag()? {
        read_link(bits, body)?;
    }
    if bits.flag()? {
        read_data(bits, body)?;
    }
    Ok(true)
}

pub fn write_entries<'a>(bits: &mut BitWriter, site: Site, bodies: impl Iterator<Item = &'a Body> + Clone) {
    bits.unsigned(bodies.clone().count() as u64, 0);
    let mut before: Option<&Body> = None;
    for body in bodies {
        match before {
            None => bits.unsigned(body.id.0, 14),
            Some(before) => bits.unsigned(body.id.0 - before.id.0 - 1, 9),
        }
        if !bits.flag(before.is_some_and(|it| (it.kind, it.owner, it.size) == (body.kind, body.owner, body.size))) {
            write_kind_and_owner(bits, body);
            bits.signed(body.size, 8);
        }
        let offset = [body.position.x.wrapping_sub(site.corner.x), body.position.y.wrapping_sub(site.corner.y)];
        if bits.flag(offset.iter().all(|along| along >> site.offset_bits == 0)) {
            offset.iter().for_each(|&along| bits.bits(along as u64, site.offset_bits));
        } else {
            write_offset(bits, site.corner, body.position, 12);
        }
        if bits.flag(body.velocity != Vec2::ZERO) {
            write_offset(bits, Vec2::ZERO, body.velocity, 6);
        }
        if bits.flag(body.link.is_some() || body.data.is_some()) {
            write_link(bits, body);
            write_data(bits, &[], body);
        }
        before = Some(body);
    }
}

pub fn read_entry(bits: &mut BitReader, site: Site, before: Option<&Body>) -> Result<Body, Malformed> {
    let id = match before {
        None => bits.unsigned(14)?,
        Some(before) => before.id.0.saturating_add(bits.unsigned(9)?).saturating_add(1),
    };
    let mut body = Body { id: BodyId(id), ..Body::default() };
    if bits.flag()? {
        let before = before.ok_or(Malformed("the first entry of a sector repeats nothing"))?;
        (body.kind, body.owner, body.size) = (before.kind, before.owner, before.size);
    } else {
        read_kind_and_owner(bits, &mut body)?;
        body.size = bits.signed(8)?;
    }
    body.position = if bits.flag()? {
        let mut along = |corner: i32| Ok(corner.wrapping_add(bits.bits(site.offset_bits)? as i32));
        Vec2::new(along(site.corner.x)?, along(site.corner.y)?)
    } else {
        read_offset(bits, site.corner, 12)?
    };
    if bits.flag()? {
        body.velocity = read_offset(bits, Vec2::ZERO, 6)?;
    }
    if bits.flag()? {
        read_link(bits, &mut body)?;
        read_data(bits, &mut body)?;
    }
    Ok(body)
}

fn write_kind_and_owner(bits: &mut BitWriter, body: &Body) {
    bits.unsigned(body.kind.into(), 1);
    bits.flag(body.owner.is_some());
    if let Some(owner) = body.owner {
        bits.unsigned(owner.0.into(), 8);
    }
}

fn read_kind_and_owner(bits: &mut BitReader, body: &mut Body) -> Result<(), Malformed> {
    body.kind = bits.unsigned(1)?;
    body.owner = if bits.flag()? { Some(PlayerId(bits.unsigned(8)?)) } else { None };
    Ok(())
}

fn write_link(bits: &mut BitWriter, body: &Body) {
    bits.flag(body.link.is_some());
    if let Some(link) = body.link {
        let offset = link.0.wrapping_sub(body.id.0) as i64;
        bits.unsigned(((offset << 1) ^ (offset >> 63)) as u64, 2);
    }
}

fn read_link(bits: &mut BitReader, body: &mut Body) -> Result<(), Malformed> {
    body.link = None;
    if bits.flag()? {
        let zigzag: u64 = bits.unsigned(2)?;
        body.link = Some(BodyId(body.id.0.wrapping_add((zigzag >> 1) ^ (zigzag & 1).wrapping_neg())));
    }
    Ok(())
}

fn write_data(bits: &mut BitWriter, old: &[u8], body: &Body) {
    bits.flag(body.data.is_some());
    let Some(new) = &body.data else { return };
    bits.unsigned(new.len() as u64, 6);
    let flipped = |at: usize| new[at] ^ old.get(at).unwrap_or(&0);
    let mut at = 0;
    while at < new.len() {
        let same = (at..new.len()).take_while(|&at| flipped(at) == 0).count();
        at += same;
        let different = (at..new.len()).take_while(|&at| flipped(at) != 0).count();
        bits.unsigned(same as u64, 2);
        bits.unsigned(different as u64, 2);
        (at..at + different).for_each(|at| bits.bits(flipped(at).into(), 8));
        at += different;
    }
}

fn read_data(bits: &mut BitReader, body: &mut Body) -> Result<(), Malformed> {
    const TOO_LONG: Malformed = Malformed("a body's data is too long");
    let old = body.data.take();
    if !bits.flag()? {
        return Ok(());
    }
    let length: usize = bits.unsigned(6)?;
    if length > MAX_BODY_DATA_BYTES {
        return Err(TOO_LONG);
    }
    let mut data = old.as_deref().unwrap_or_default().to_vec();
    data.resize(length, 0);
    let mut rest = &mut data[..];
    while !rest.is_empty() {
        rest.split_off_mut(..bits.unsigned(2)?).ok_or(TOO_LONG)?;
        for byte in rest.split_off_mut(..bits.unsigned(2)?).ok_or(TOO_LONG)? {
            *byte ^= bits.bits(8)? as u8;
        }
    }
    body.data = Some(data.into());
    Ok(())
}
