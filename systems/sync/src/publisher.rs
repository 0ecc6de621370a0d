//! The room's end: takes what changed, and encodes each sector's change once.

use crate::sector::{Part, Sector, Site};
use crate::{Audience, Body, BodyId, Event, Frame, MAX_BODY_DATA_BYTES, Malformed, Manifest, Notice, NoticeKey};
use crate::{PlayerId, Run, SeatState, SectorGrid, Tick, View};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};

/// A keyframe repeats the events of this many seconds, up to [`MAX_RECENT_EVENTS`].
const RECENT_EVENT_SECONDS: u64 = 5;
const MAX_RECENT_EVENTS: usize = 16_384;

/// A body as it was last told: when, and the sectors that list it.
struct Known {
    tick: Tick,
    sectors: View,
    body: Body,
}

/// What one sector is to hear of one body.
struct Word {
    sector: u16,
    part: Part,
    id: BodyId,
    /// Its place among the bodies that were told, or past their end if it is to go.
    told: u32,
}

/// Makes a room's frames. Tell it of each body at most once a tick, then call [`finish`](Self::finish).
///
/// A body that it is not told of is taken to have moved by its velocity *within the same sectors*, so it must be
/// told of every body that moves.
pub struct Publisher {
    manifest: Manifest,
    grid: SectorGrid,
    /// The frame being made.
    frame: Frame,
    /// Those that move are looked up every tick, so they are kept apart, where they stay in the processor's cache.
    moving: FxHashMap<BodyId, Known>,
    resting: FxHashMap<BodyId, Known>,
    sectors: Vec<Sector>,
    told: Vec<Body>,
    words: Vec<Word>,
    notices: BTreeMap<NoticeKey, Notice>,
    seats: FxHashMap<PlayerId, (SeatState, u64)>,
    recent_events: VecDeque<(Tick, Audience, Event)>,
}

fn part_of(listed: &Body) -> Part {
    if listed.moves() { Part::Moving } else { Part::Resting }
}

impl Publisher {
    /// An empty world whose first frame will be that of `tick`.
    pub fn new(run: Run, manifest: Manifest, tick: Tick) -> Result<Self, Malformed> {
        let grid = manifest.grid().map_err(Malformed)?;
        Ok(Self {
            manifest,
            grid,
            frame: Frame::empty(run, tick),
            moving: FxHashMap::default(),
            resting: FxHashMap::default(),
            sectors: vec![Sector::default(); grid.count()],
            told: Vec::new(),
            words: Vec::new(),
            notices: BTreeMap::new(),
            seats: FxHashMap::default(),
            recent_events: VecDeque::new(),
        })
    }

    #[inline]
    fn tell(&mut self, place: (u16, u16), part: Part, id: BodyId, stays: bool) {
        let told = if stays { self.told.len() as u32 } else { u32::MAX };
        self.words.push(Word { sector: self.grid.index(place) as u16, part, id, told });
    }

    /// Reads what [`set_body`](Self::set_body) will look up for these, so that the waits for memory overlap.
    pub fn warm(&self, ids: impl Iterator<Item = BodyId>) {
        let known = ids.filter_map(|id| self.moving.get(&id));
        std::hint::black_box(known.fold(0, |sum, it| sum ^ it.tick ^ it.body.id.0 ^ u64::from(it.body.data.is_some())));
    }

    /// # Panics
    /// If the body's data is longer than [`MAX_BODY_DATA_BYTES`].
    pub fn set_body(&mut self, body: Body) {
        assert!(
            body.data.as_ref().is_none_or(|data| data.len() <= MAX_BODY_DATA_BYTES),
            "a body's data is over 64 KiB"
        );
        let (tick, id, now) = (self.frame.tick, body.id, self.grid.under(body.bounds()));
        let (home, other, arrival) = match body.moves() {
            true => (&mut self.moving, &mut self.resting, Part::NewMover),
            false => (&mut self.resting, &mut self.moving, Part::NewRester),
        };
        let known = Known { tick, sectors: now, body: body.clone() };
        let Some(old) = home.insert(id, known).or_else(|| other.remove(&id)) else {
            now.sectors().for_each(|place| self.tell(place, arrival, id, true));
            return self.told.push(body);
        };
        let (was, part, mut foretold) = (old.sectors, part_of(&old.body), old.body);
        foretold.position = foretold.position.advanced(foretold.velocity, tick - old.tick);
        let is_as_foretold = foretold == body;
        if was == now {
            if is_as_foretold {
                return;
            }
            now.sectors().for_each(|place| self.tell(place, part, id, true));
            return self.told.push(body);
        }
        // A sector drops by itself a body whose straight line leaves it.
        let would_be = self.grid.under(foretold.bounds());
        for place in was.sectors().filter(|&place| would_be.contains(place) && !now.contains(place)) {
            self.tell(place, part, id, false);
        }
        for place in now.sectors().filter(|&place| !(is_as_foretold && was.contains(place))) {
            self.tell(place, if was.contains(place) { part } else { arrival }, id, true);
        }
        self.told.push(body);
    }

    pub fn remove_body(&mut self, id: BodyId) {
        if let Some(old) = self.moving.remove(&id).or_else(|| self.resting.remove(&id)) {
            old.sectors.sectors().for_each(|place| self.tell(place, part_of(&old.body), id, false));
        }
    }

    pub fn set_notice(&mut self, key: NoticeKey, notice: Option<Notice>) {
        let old = match &notice {
            Some(notice) => self.notices.insert(key, notice.clone()),
            None => self.notices.remove(&key),
        };
        if old != notice {
            self.frame.notices.push((key, notice));
        }
    }

    pub fn set_seat(&mut self, player: PlayerId, state: SeatState, applied: u64) {
        let old = self.seats.get(&player);
        if old.is_none_or(|(_, old)| *old != applied) {
            self.frame.applied.push((player, applied));
        }
        if old.is_none_or(|(old, _)| *old != state) {
            self.frame.seats.push((player, Some(state.clone())));
        }
        self.seats.insert(player, (state, applied));
    }

    pub fn remove_seat(&mut self, player: PlayerId) {
        if self.seats.remove(&player).is_some() {
            self.frame.seats.push((player, None));
        }
    }

    pub fn event(&mut self, audience: Audience, event: Event) {
        if audience != Audience::Nobody {
            self.frame.events.push((self.frame.tick, audience, event));
        }
    }

    /// Ends the tick.
    ///
    /// # Panics
    /// If a body was told of twice, or the bodies in one sector take more than 64 MiB.
    pub fn finish(&mut self) -> Frame {
        let next = Frame::empty(self.frame.run, self.frame.tick + 1);
        let mut frame = std::mem::replace(&mut self.frame, next);
        let (mut bytes, mut news) = (Vec::with_capacity(4 * self.words.len()), Vec::new());
        frame.sectors.reserve(self.words.len().min(self.sectors.len()));
        self.words
            .sort_unstable_by_key(|it| u128::from(it.sector) << 72 | (it.part as u128) << 64 | u128::from(it.id.0));
        for words in self.words.chunk_by(|a, b| a.sector == b.sector) {
            let index = usize::from(words[0].sector);
            news.clear();
            news.extend(words.iter().map(|word| (word.part, word.id, self.told.get(word.told as usize))));
            let site = Site::new(&self.grid, self.grid.place(index));
            self.sectors[index].write_change(site, frame.tick, &news, &mut bytes).expect("a sector can be encoded");
            frame.sectors.push((index as u32, bytes.len() as u32));
        }
        frame.sector_bytes = bytes.into();
        self.words.clear();
        self.told.clear();

        self.recent_events.extend(frame.events.iter().cloned());
        let oldest = frame.tick.saturating_sub(RECENT_EVENT_SECONDS * u64::from(self.manifest.tick_rate));
        let expired = self.recent_events.partition_point(|(tick, ..)| *tick < oldest);
        self.recent_events.drain(..expired.max(self.recent_events.len().saturating_sub(MAX_RECENT_EVENTS)));
        frame
    }

    /// Each body that a client with this view has, once, as of the last finished tick.
    pub fn bodies_in(&self, view: View) -> Vec<Body> {
        let (tick, mut bodies) = (self.frame.tick.saturating_sub(1), Vec::new());
        for place in view.sectors() {
            let site = Site::new(&self.grid, place);
            let corner = self.grid.corner(place);
            let is_first_here = |body: &Body| {
                let start = body.bounds().min;
                (place.0 == view.left || start.x >= corner.x) && (place.1 == view.top || start.y >= corner.y)
            };
            bodies.extend(self.sectors[self.grid.index(place)].bodies_at(site, tick).filter(is_first_here));
        }
        bodies
    }

    /// Everything, as of the last finished tick.
    pub fn keyframe(&self) -> Frame {
        let mut frame = Frame::empty(self.frame.run, self.frame.tick.saturating_sub(1));
        let mut bytes = Vec::new();
        for (index, sector) in self.sectors.iter().enumerate().filter(|(_, sector)| !sector.is_empty()) {
            sector.write_full(Site::new(&self.grid, self.grid.place(index)), frame.tick, &mut bytes);
            frame.sectors.push((index as u32, bytes.len() as u32));
        }
        frame.sector_bytes = bytes.into();
        frame.manifest = Some(self.manifest.clone());
        frame.notices = self.notices.iter().map(|(key, notice)| (*key, Some(notice.clone()))).collect();
        frame.seats = self.seats.iter().map(|(player, (state, _))| (*player, Some(state.clone()))).collect();
        frame.applied = self.seats.iter().map(|(player, (_, applied))| (*player, *applied)).collect();
        frame.events = self.recent_events.iter().cloned().collect();
        frame
    }
}
