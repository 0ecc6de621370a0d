//! A gate's copy of one room, kept up by its frames. Joins and repairs are served from it.

pub mod notices;

use crate::sector::{Sector, Site};
use crate::{Frame, Malformed, Manifest, PlayerId, Run, SeatState, SectorGrid, Tick, UserId, varint};
use bytes::Bytes;
use notices::Notices;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// How many frames are kept. A sector that is further behind is sent in full.
const RECENT_FRAMES: usize = 64;

/// What a frame did to a [`World`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Advance {
    /// The world is at the frame's tick.
    Moved,
    /// The frame was old.
    Ignored,
    /// Frames are missing before this one, or it is of another run. Only a keyframe can help.
    NeedsKeyframe,
}

#[derive(Default, Clone)]
struct Slot {
    sector: Sector,
    /// The full encoding, and the tick that it was made at.
    full: Option<(Tick, Bytes)>,
}

/// A sector's latest change. Kept apart from [`Slot`] so that scanning a view touches little memory.
#[derive(Default, Clone, Copy)]
struct Latest {
    tick: Tick,
    start: u32,
    end: u32,
}

pub struct World {
    run: Run,
    tick: Tick,
    manifest: Manifest,
    grid: SectorGrid,
    slots: Vec<Slot>,
    latest: Vec<Latest>,
    latest_bytes: Bytes,
    /// The sectors of the frames that led to `tick`, without a gap.
    recent: VecDeque<Frame>,
    pub(crate) notices: Notices,
    seats: FxHashMap<PlayerId, (SeatState, u64)>,
    players: FxHashMap<UserId, PlayerId>,
}

impl World {
    pub fn from_keyframe(frame: &Frame) -> Result<Self, Malformed> {
        let manifest = frame.manifest.clone().ok_or(Malformed("a world must start from a keyframe"))?;
        let grid = manifest.grid().map_err(Malformed)?;
        let mut world = Self {
            run: frame.run,
            tick: frame.tick,
            manifest,
            grid,
            slots: vec![Slot::default(); grid.count()],
            latest: vec![Latest::default(); grid.count()],
            latest_bytes: Bytes::new(),
            recent: VecDeque::new(),
            notices: Notices::default(),
            seats: FxHashMap::default(),
            players: FxHashMap::default(),
        };
        world.take_sectors_and_seats(frame)?;
        // For all that is known, every sector changed in this tick.
        world.latest.fill(Latest { tick: frame.tick, start: 0, end: 0 });
        world.notices.replace(&frame.notices);
        Ok(world)
    }

    /// After an error the world must be dropped.
    pub fn apply(&mut self, frame: &Frame) -> Result<Advance, Malformed> {
        if frame.run.instance == self.run.instance && (frame.run.epoch, frame.tick) <= (self.run.epoch, self.tick) {
            return Ok(Advance::Ignored);
        }
        if frame.manifest.is_some() {
            let mut fresh = Self::from_keyframe(frame)?;
            if fresh.run == self.run {
                // The clients' cursors go on.
                std::mem::swap(&mut fresh.notices, &mut self.notices);
                fresh.notices.replace(&frame.notices);
            }
            *self = fresh;
            return Ok(Advance::Moved);
        }
        if frame.run != self.run || frame.tick - 1 != self.tick {
            return Ok(Advance::NeedsKeyframe);
        }
        self.tick = frame.tick;
        self.take_sectors_and_seats(frame)?;
        frame.notices.iter().for_each(|(key, notice)| self.notices.set(*key, notice.as_ref()));
        if self.recent.len() == RECENT_FRAMES {
            self.recent.pop_front();
        }
        self.recent.push_back(frame.sectors_alone());
        Ok(Advance::Moved)
    }

    fn take_sectors_and_seats(&mut self, frame: &Frame) -> Result<(), Malformed> {
        const ASTRAY: Malformed = Malformed("a frame names a sector that the world lacks");
        let mut start = 0;
        for (at, &(index, end)) in frame.sectors.iter().enumerate() {
            let index = index as usize;
            let (slot, mut change) = self.slots.get_mut(index).zip(frame.change_at(at)).ok_or(ASTRAY)?;
            slot.sector.apply(Site::new(&self.grid, self.grid.place(index)), frame.tick, &mut change)?;
            slot.full = None;
            self.latest[index] = Latest { tick: frame.tick, start, end };
            start = end;
        }
        self.latest_bytes = frame.sector_bytes.clone();

        for (player, state) in &frame.seats {
            let old = self.seats.remove(player);
            if let Some((old, _)) = &old
                && self.players.get(&old.user) == Some(player)
            {
                self.players.remove(&old.user);
            }
            if let Some(state) = state {
                if !self.grid.holds(state.view) {
                    return Err(ASTRAY);
                }
                self.players.insert(state.user, *player);
                self.seats.insert(*player, (state.clone(), old.map_or(0, |(_, applied)| applied)));
            }
        }
        for (player, applied) in &frame.applied {
            self.seats.entry(*player).and_modify(|seat| seat.1 = *applied);
        }
        Ok(())
    }

    pub fn run(&self) -> Run {
        self.run
    }

    pub fn tick(&self) -> Tick {
        self.tick
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn player_of(&self, user: UserId) -> Option<PlayerId> {
        self.players.get(&user).copied()
    }

    /// A player's seat, and the number of their last applied input.
    pub fn seat(&self, player: PlayerId) -> Option<(&SeatState, u64)> {
        self.seats.get(&player).map(|(state, applied)| (state, *applied))
    }

    /// Whether the changes of every tick after `tick` are at hand.
    pub(crate) fn remembers(&self, tick: Tick) -> bool {
        self.tick - tick <= self.recent.len() as u64
    }

    /// The sector's change in this tick, if it had one.
    pub(crate) fn change(&self, place: (u16, u16)) -> Option<&[u8]> {
        let Latest { tick, start, end } = self.latest[self.grid.index(place)];
        (tick == self.tick && end > start).then(|| &self.latest_bytes[start as usize..end as usize])
    }

    /// Made once for all who need it.
    pub(crate) fn full(&mut self, place: (u16, u16)) -> Bytes {
        let slot = &mut self.slots[self.grid.index(place)];
        if let Some((_, bytes)) = slot.full.as_ref().filter(|(tick, _)| *tick == self.tick || slot.sector.is_still()) {
            return bytes.clone();
        }
        let mut bytes = Vec::new();
        slot.sector.write_full(Site::new(&self.grid, place), self.tick, &mut bytes);
        slot.full.insert((self.tick, bytes.into())).1.clone()
    }

    /// The sector's changes after `stamp`, laid out as an update's "catch up", if they are at hand.
    pub(crate) fn catch_up(&self, place: (u16, u16), mut stamp: Tick) -> Option<Vec<u8>> {
        let index = self.grid.index(place);
        let mut out = Vec::new();
        if self.latest[index].tick > stamp {
            if !self.remembers(stamp) {
                return None;
            }
            for frame in self.recent.range(self.recent.len() - (self.tick - stamp) as usize..) {
                if let Some(change) = frame.change_of(index) {
                    varint::put(&mut out, frame.tick - stamp);
                    out.extend_from_slice(change);
                    stamp = frame.tick;
                }
            }
        }
        out.push(0);
        Some(out)
    }
}
