//! One sector's bodies, and the change that takes them from one tick to the next.
//!
//! ```text
//! change   u(0) edits    each: u(1) bodies skipped in the old list, then an edit
//!          u(0) entries  each: an entry, in rising order of id
//!          zeros up to a whole byte
//! ```
//!
//! Applying a change: make the edits; move every body by its velocity; drop those that no longer overlap the
//! sector; add the entries. So a body on a straight line costs nothing, even when it leaves. A sector's full
//! encoding is the change that fills an empty one. `fields.rs` has the layout of an edit and an entry.

mod bits;
mod fields;

use crate::{Body, BodyId, Malformed, Rect, SectorGrid, Tick, Vec2};
use bits::{BitReader, BitWriter};

/// The most that one sector may take in a reader's memory.
const MAX_SECTOR_BYTES: usize = 64 << 20;

/// Where a sector lies.
#[derive(Clone, Copy)]
pub struct Site {
    bounds: Rect,
    corner: Vec2,
    /// Enough bits for any offset from the corner.
    offset_bits: u32,
}

impl Site {
    pub fn new(grid: &SectorGrid, place: (u16, u16)) -> Self {
        let offset_bits = (grid.side() as u32).next_power_of_two().ilog2();
        Self { bounds: grid.bounds(place), corner: grid.corner(place), offset_bits }
    }
}

/// The bodies that overlap one sector, in order of id. They are only moved when they are changed or read.
#[derive(Debug, Clone, Default)]
pub struct Sector {
    /// The tick at which `bodies` are exact.
    tick: Tick,
    bodies: Vec<Body>,
    weight_bytes: usize,
}

fn weight_bytes(body: &Body) -> usize {
    size_of::<Body>() + body.data.as_ref().map_or(0, |data| data.len())
}

impl Sector {
    /// The bodies at `tick`, if nothing changes before then.
    pub fn bodies_at(&self, site: Site, tick: Tick) -> impl Iterator<Item = Body> {
        let ticks = tick.saturating_sub(self.tick);
        self.bodies.iter().map(move |body| body.advanced(ticks)).filter(move |body| body.bounds().overlaps(site.bounds))
    }

    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    pub fn is_still(&self) -> bool {
        self.bodies.iter().all(|body| body.velocity == Vec2::ZERO)
    }

    /// Roughly the memory held, as of the last change.
    pub fn weight_bytes(&self) -> usize {
        self.weight_bytes
    }

    /// A line that has left a box never comes back to it, so many ticks can be taken in one step.
    fn advance_to(&mut self, site: Site, tick: Tick) {
        let ticks = tick.saturating_sub(self.tick);
        self.tick = tick;
        if ticks > 0 {
            self.bodies.retain_mut(|body| {
                if body.velocity == Vec2::ZERO {
                    return true;
                }
                body.position = body.position.advanced(body.velocity, ticks);
                body.bounds().overlaps(site.bounds)
            });
        }
    }

    pub fn write_full(&self, site: Site, tick: Tick, out: &mut Vec<u8>) {
        let bodies: Vec<Body> = self.bodies_at(site, tick).collect();
        let mut bits = BitWriter::new(out);
        bits.unsigned(0, 0);
        fields::write_entries(&mut bits, site, bodies.iter());
        bits.finish();
    }

    /// Writes and makes the change that leads to `tick`. `news` is in order of id, and holds each body that is not
    /// as its straight line foretold: `None` if it is to go.
    pub fn write_change(&mut self, site: Site, tick: Tick, news: &[(BodyId, Option<Body>)], out: &mut Vec<u8>) {
        self.advance_to(site, tick.saturating_sub(1));
        let start = out.len();
        let find = |id: &BodyId| self.bodies.binary_search_by_key(id, |body| body.id).ok();
        let edits = news.iter().filter_map(|(id, body)| Some((find(id)?, body)));
        let entries = news.iter().filter(|(id, _)| find(id).is_none()).filter_map(|(_, body)| body.as_ref());

        let mut bits = BitWriter::new(out);
        bits.unsigned(edits.clone().count() as u64, 0);
        let mut next = 0;
        for (index, body) in edits {
            bits.unsigned((index - next) as u64, 1);
            fields::write_edit(&mut bits, &self.bodies[index], body.as_ref());
            next = index + 1;
        }
        fields::write_entries(&mut bits, site, entries);
        bits.finish();
        // Reading it back keeps the writer's copy the same as every reader's.
        self.apply(site, tick, &mut &out[start..]).expect("the bodies in one sector must take less than 64 MiB");
    }

    /// Makes the change at the front of `bytes`, which leads to `tick`, and moves past it. After an error the
    /// sector's contents mean nothing.
    pub fn apply(&mut self, site: Site, tick: Tick, bytes: &mut &[u8]) -> Result<(), Malformed> {
        self.advance_to(site, tick.saturating_sub(1));
        self.tick = tick;
        let mut bits = BitReader::new(bytes);
        let mut weight = 0;
        let mut weigh = |body: &Body| {
            weight += weight_bytes(body);
            if weight > MAX_SECTOR_BYTES { Err(Malformed("a sector is too large")) } else { Ok(()) }
        };

        let mut edits_left: usize = bits.unsigned(0)?;
        let mut skip: usize = if edits_left > 0 { bits.unsigned(1)? } else { 0 };
        let mut kept = 0;
        for index in 0..self.bodies.len() {
            let body = &mut self.bodies[index];
            let stays = if edits_left > 0 && skip == 0 {
                let stays = fields::read_edit(&mut bits, body)?;
                edits_left -= 1;
                skip = if edits_left > 0 { bits.unsigned(1)? } else { 0 };
                stays
            } else {
                skip = skip.saturating_sub(1);
                body.position = body.position + body.velocity;
                true
            };
            if stays && body.bounds().overlaps(site.bounds) {
                weigh(body)?;
                if kept != index {
                    self.bodies.swap(kept, index);
                }
                kept += 1;
            }
        }
        if edits_left > 0 {
            return Err(Malformed("an edit names a body that the sector lacks"));
        }
        self.bodies.truncate(kept);

        for _ in 0..bits.unsigned::<u32>(0)? {
            let body = fields::read_entry(&mut bits, site, self.bodies[kept..].last())?;
            weigh(&body)?;
            self.bodies.push(body);
        }
        if self.bodies.len() > kept {
            self.bodies.sort_by_key(|body| body.id);
        }
        self.weight_bytes = weight;
        *bytes = bits.finish();
        Ok(())
    }
}
