//! The client's copy of what it can see.

mod extras;

use crate::codec::{self, SMALL};
use crate::sector::{Sector, Site, merged_bodies};
use crate::update::{self, Start};
use crate::{Body, Malformed, Manifest, Notice, NoticeKey, PlayerId, Run, Score, Seat, SectorGrid, Tick, View, varint};
use crate::{Fields, Finish, Panel, Perception};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The most that a server can make a mirror hold in bodies, and again in notices.
const MAX_MIRROR_BYTES: usize = 256 << 20;

#[derive(Debug, Clone)]
struct Slot {
    /// The tick that `sector` is right for, or, while that is `None`, the last tick before it came into view.
    stamp: Tick,
    sector: Option<Sector>,
    /// What the client's team, and its player, see there beyond that.
    secrets: Option<Box<[Sector; 2]>>,
}

impl Slot {
    fn weight_bytes(&self) -> usize {
        self.sector.iter().chain(self.secrets.iter().flat_map(|layers| layers.iter())).map(Sector::weight_bytes).sum()
    }
}

/// A client's view of a room. Each sector in it equals that sector on the server at the tick stamped on it.
#[derive(Debug, Clone)]
pub struct Mirror {
    start: Start,
    grid: SectorGrid,
    tick: Tick,
    view: View,
    slots: Vec<Slot>,
    body_bytes: usize,
    seat: Seat,
    applied: u64,
    /// Each notice, with the length it had on the wire.
    notices: BTreeMap<NoticeKey, (Notice, usize)>,
    notice_bytes: usize,
    notice_changes: u64,
    are_fields_behind: bool,
    oldest_stamp: Tick,
    whole_ticks: u64,
}

/// One sector of a [`Mirror`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MirrorSector {
    /// Column and row.
    pub place: (u16, u16),
    pub stamp: Tick,
    /// In order of id.
    pub bodies: Vec<Body>,
}

impl Mirror {
    /// Reads a stream's first update.
    #[doc(hidden)]
    pub fn start(update: &[u8]) -> Result<Self, Malformed> {
        const NEEDED: u8 = update::START | update::VIEW;
        let (&flags, mut bytes) = (update.split_first())
            .filter(|(flags, _)| *flags & NEEDED == NEEDED)
            .ok_or(Malformed("a stream does not begin with its start"))?;
        // Later versions may add to the end of each part that has a length.
        let start: Start = codec::take::<_, SMALL>(&mut varint::take_slice(&mut bytes)?)?;
        start.manifest.check().map_err(|_| Malformed("a manifest makes no sense"))?;
        let mut mirror = Self {
            grid: start.manifest.grid().map_err(Malformed)?,
            start,
            tick: 0,
            view: View::default(),
            slots: Vec::new(),
            body_bytes: 0,
            seat: Seat::default(),
            applied: 0,
            notices: BTreeMap::new(),
            notice_bytes: 0,
            notice_changes: 0,
            are_fields_behind: false,
            oldest_stamp: 0,
            whole_ticks: 0,
        };
        mirror.read(flags, bytes)?;
        Ok(mirror)
    }

    /// Reads the next update. After an error the mirror must be dropped.
    #[doc(hidden)]
    pub fn apply(&mut self, update: &[u8]) -> Result<(), Malformed> {
        match update.split_first() {
            Some((&flags, bytes)) if flags & update::START == 0 => self.read(flags, bytes),
            _ => Err(Malformed("an update is empty, or starts its stream again")),
        }
    }

    fn read(&mut self, flags: u8, mut bytes: &[u8]) -> Result<(), Malformed> {
        let has = |flag: u8| flags & flag != 0;
        let in_step = (!has(update::JUMP)).then_some(self.tick);
        let ticks = if has(update::JUMP) { varint::take(&mut bytes)? } else { 1 };
        self.tick = self.tick.checked_add(ticks).ok_or(Malformed("a tick is too large"))?;
        if has(update::VIEW) {
            self.read_view(&mut bytes)?;
        }
        if has(update::SEAT) {
            self.seat = codec::take::<_, SMALL>(&mut varint::take_slice(&mut bytes)?)?;
        }
        if has(update::APPLIED) {
            self.applied = self.applied.saturating_add(varint::take(&mut bytes)?);
        }
        if has(update::FORGET) {
            self.notices.clear();
            self.notice_bytes = 0;
            self.notice_changes += 1;
        }
        if has(update::NOTICES) {
            self.read_notices(&mut bytes)?;
        }
        let extras = if has(update::EXTRAS) { varint::take_slice(&mut bytes)? } else { &[] };
        self.read_sectors(in_step, bytes)?;
        self.read_extras(extras)?;

        let oldest = self.slots.iter().map(|slot| slot.stamp).min().unwrap_or(0);
        if oldest > self.oldest_stamp && self.is_whole() {
            self.whole_ticks += 1;
        }
        self.oldest_stamp = oldest;
        Ok(())
    }

    fn read_view(&mut self, bytes: &mut &[u8]) -> Result<(), Malformed> {
        let mut edge = || varint::take(bytes).map(|edge| u16::try_from(edge).unwrap_or(u16::MAX));
        let view = View { left: edge()?, top: edge()?, right: edge()?, bottom: edge()? };
        if !self.grid.holds(view) {
            return Err(Malformed("a view is outside the world"));
        }
        let missing = || Slot { stamp: self.tick.saturating_sub(1), sector: None, secrets: None };
        self.slots = self.view.carry_over(std::mem::take(&mut self.slots), view, missing);
        self.view = view;
        self.body_bytes = self.slots.iter().map(Slot::weight_bytes).sum();
        Ok(())
    }

    fn read_notices(&mut self, bytes: &mut &[u8]) -> Result<(), Malformed> {
        self.notice_changes += 1;
        loop {
            let mut encoded = varint::take_slice(bytes)?;
            if encoded.is_empty() {
                return Ok(());
            }
            let weight = encoded.len() + size_of::<(NoticeKey, Notice)>();
            let old = match codec::take::<Result<Notice, NoticeKey>, SMALL>(&mut encoded) {
                Ok(Ok(notice)) => {
                    self.notice_bytes += weight;
                    self.notices.insert(notice.key(), (notice, weight))
                }
                Ok(Err(key)) => {
                    if let NoticeKey::Name(player) = key {
                        let fields = self.notices.extract_if(NoticeKey::fields_of(Some(player)), |_, _| true);
                        self.notice_bytes -= fields.map(|(_, (_, weight))| weight).sum::<usize>();
                    }
                    self.notices.remove(&key)
                }
                // A kind of notice that a later version added.
                Err(_) => None,
            };
            self.notice_bytes -= old.map_or(0, |(_, weight)| weight);
            if self.notice_bytes > MAX_MIRROR_BYTES {
                return Err(Malformed("the notices are too large"));
            }
        }
    }

    /// `in_step` is the stamp of the sectors that this update covers without naming them.
    fn read_sectors(&mut self, in_step: Option<Tick>, mut bytes: &[u8]) -> Result<(), Malformed> {
        const ASTRAY: Malformed = Malformed("an update changes a sector that the mirror lacks");
        let is_in_step = |slot: &Slot| slot.sector.is_some() && Some(slot.stamp) == in_step;
        let tick = self.tick;
        let pass = |slot: &mut Slot| {
            if is_in_step(slot) {
                slot.stamp = tick;
            }
        };

        let mut next: usize = 0;
        while !bytes.is_empty() {
            let code = varint::take(&mut bytes)?;
            let at = usize::try_from(code / 4).ok().and_then(|skipped| next.checked_add(skipped)).ok_or(ASTRAY)?;
            let (slot, skipped) = self.slots.get_mut(next..=at).and_then(<[_]>::split_last_mut).ok_or(ASTRAY)?;
            skipped.iter_mut().for_each(pass);
            next = at + 1;

            let site = Site::new(&self.grid, self.view.place_of(at));
            let old_bytes = slot.weight_bytes();
            let was_in_step = is_in_step(slot);
            match (code % 4, &mut slot.sector) {
                (update::HOLD, _) => continue,
                (update::FULL, sector) => sector.insert(Sector::default()).apply(site, tick, &mut bytes)?,
                (update::CHANGE, Some(sector)) if was_in_step => sector.apply(site, tick, &mut bytes)?,
                (update::CATCH_UP, Some(sector)) => {
                    while let ticks @ 1.. = varint::take(&mut bytes)? {
                        slot.stamp = slot.stamp.checked_add(ticks).filter(|&stamp| stamp <= tick).ok_or(ASTRAY)?;
                        sector.apply(site, slot.stamp, &mut bytes)?;
                    }
                }
                _ => return Err(ASTRAY),
            }
            if code % 4 != update::CHANGE {
                slot.secrets = None;
            }
            slot.stamp = tick;
            self.body_bytes = self.body_bytes - old_bytes + slot.weight_bytes();
            if self.body_bytes > MAX_MIRROR_BYTES {
                return Err(Malformed("the view is too large"));
            }
        }
        self.slots[next..].iter_mut().for_each(pass);
        Ok(())
    }

    /// The name of the room.
    pub fn room(&self) -> &str {
        &self.start.room
    }

    pub fn run(&self) -> Run {
        self.start.run
    }

    /// Whose mirror this is.
    pub fn player(&self) -> PlayerId {
        self.start.player
    }

    pub fn manifest(&self) -> &Manifest {
        &self.start.manifest
    }

    /// The newest tick heard of.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    pub fn view(&self) -> View {
        self.view
    }

    /// The part of the world that is in view.
    pub fn area(&self) -> crate::Rect {
        Perception::area_of(self.manifest(), &self.grid, self.view)
    }

    pub fn seat(&self) -> &Seat {
        &self.seat
    }

    /// The number of this player's last input that the room has applied.
    pub fn applied(&self) -> u64 {
        self.applied
    }

    /// Whether every sector of the view has arrived.
    pub fn is_whole(&self) -> bool {
        self.slots.iter().all(|slot| slot.sector.is_some())
    }

    /// How far the oldest sector lags [`tick`](Self::tick). Zero unless the client is over its byte budget.
    pub fn stale_ticks(&self) -> u64 {
        self.tick - self.oldest_stamp
    }

    /// How many times the whole view has reached a new tick.
    pub fn whole_ticks(&self) -> u64 {
        self.whole_ticks
    }

    /// The sectors that have arrived, row by row.
    pub fn sectors(&self) -> impl Iterator<Item = MirrorSector> {
        self.view.sectors().zip(&self.slots).filter_map(|(place, slot)| {
            let secrets = slot.secrets.as_deref().map_or([None; 2], |layers| layers.each_ref().map(Some));
            let bodies = merged_bodies(
                self.manifest(),
                Site::new(&self.grid, place),
                slot.stamp,
                slot.sector.as_ref()?,
                secrets,
            );
            Some(MirrorSector { place, stamp: slot.stamp, bodies })
        })
    }

    /// The newest copy of each body in view, in order of id.
    pub fn bodies(&self) -> Vec<Body> {
        let mut copies: Vec<(Tick, Body)> = Vec::new();
        self.sectors().for_each(|sector| copies.extend(sector.bodies.into_iter().map(|body| (sector.stamp, body))));
        copies.sort_unstable_by_key(|(stamp, body)| (body.id, Reverse(*stamp)));
        copies.dedup_by_key(|(_, body)| body.id);
        copies.into_iter().map(|(_, body)| body).collect()
    }

    pub fn notices(&self) -> impl Iterator<Item = &Notice> {
        self.notices.values().map(|(notice, _)| notice)
    }

    /// Rises whenever a notice may have changed.
    pub fn notice_changes(&self) -> u64 {
        self.notice_changes
    }

    /// The name of a player who is in the room, once this client has seen a body of theirs or been told of them.
    pub fn name_of(&self, player: PlayerId) -> Option<&str> {
        match self.notices.get(&NoticeKey::Name(player))? {
            (Notice::Name { name, .. }, _) => Some(name),
            _ => None,
        }
    }

    fn fields_of(&self, holder: Option<PlayerId>) -> Fields {
        self.manifest()
            .read_fields(holder, self.notices.range(NoticeKey::fields_of(holder)).map(|(_, (notice, _))| notice))
    }

    pub fn room_fields(&self) -> Fields {
        self.fields_of(None)
    }

    /// The fields of a player's seat that this client may see. Its own seat is that of [`player`](Self::player).
    pub fn seat_fields(&self, player: PlayerId) -> Fields {
        self.fields_of(Some(player))
    }

    /// True while some fields of the room or of seats are older than [`tick`](Self::tick), for lack of bytes.
    pub fn are_fields_behind(&self) -> bool {
        self.are_fields_behind
    }

    /// The panel that the game shows this player, if any.
    pub fn panel(&self) -> Option<Panel> {
        Panel::of(&self.seat_fields(self.player()))
    }

    /// Where the game stands, as named numbers.
    pub fn status(&self) -> &[(String, i64)] {
        match self.notices.get(&NoticeKey::Status) {
            Some((Notice::Status(values), _)) => values,
            _ => &[],
        }
    }

    /// How the game ended, once it has.
    pub fn result(&self) -> Option<&Finish> {
        match self.notices.get(&NoticeKey::Result)? {
            (Notice::Result(finish), _) => Some(finish),
            _ => None,
        }
    }

    #[doc(hidden)]
    pub fn perception(&self) -> Perception {
        Perception {
            manifest: self.manifest().clone().into(),
            tick: self.tick,
            player: self.player(),
            seat: self.seat.clone(),
            area: self.area(),
            bodies: self.bodies(),
            notices: self.notices().filter(|notice| !matches!(notice, Notice::Name { .. })).cloned().collect(),
        }
    }

    /// The score table, best first.
    pub fn scores(&self) -> &[Score] {
        match self.notices.get(&NoticeKey::Scores) {
            Some((Notice::Scores(scores), _)) => scores,
            _ => &[],
        }
    }
}
