//! The room's end: takes what changed, and encodes each sector's change once.

use crate::sector::{Sector, Site};
use crate::{Audience, Body, BodyId, Event, Frame, MAX_BODY_DATA_BYTES, Malformed, Manifest, Notice, NoticeKey};
use crate::{PlayerId, Run, SeatState, SectorGrid, Tick, Vec2, View};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};
use std::hint::black_box;
use std::mem::take;

/// A keyframe repeats the events of this many seconds, up to [`MAX_RECENT_EVENTS`].
const RECENT_EVENT_SECONDS: u64 = 5;
const MAX_RECENT_EVENTS: usize = 16_384;

/// Makes a room's frames. Tell it of each body at most once a tick, then call [`finish`](Self::finish).
///
/// A body that it is not told of is taken to have moved by its velocity *within the same sectors*, so it must be
/// told of every body that moves.
pub struct Publisher {
    manifest: Manifest,
    grid: SectorGrid,
    /// The frame being made.
    frame: Frame,
    /// Each body as it was last told, and when. Those that move are looked up every tick, so they are kept apart,
    /// where they stay in the processor's cache.
    moving: FxHashMap<BodyId, (Tick, Body)>,
    resting: FxHashMap<BodyId, (Tick, Body)>,
    sectors: Vec<Sector>,
    news: Vec<Vec<(BodyId, Option<Body>)>>,
    with_news: Vec<usize>,
    notices: BTreeMap<NoticeKey, Notice>,
    seats: FxHashMap<PlayerId, (SeatState, u64)>,
    recent_events: VecDeque<(Tick, Audience, Event)>,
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
            news: vec![Vec::new(); grid.count()],
            with_news: Vec::new(),
            notices: BTreeMap::new(),
            seats: FxHashMap::default(),
            recent_events: VecDeque::new(),
        })
    }

    fn tell(&mut self, place: (u16, u16), id: BodyId, body: Option<&Body>) {
        let index = self.grid.index(place);
        if self.news[index].is_empty() {
            self.with_news.push(index);
        }
        self.news[index].push((id, body.cloned()));
    }

    /// Brings the moving bodies into the processor's cache. Reading them in the order they lie in is much quicker
    /// than missing the cache for each in [`set_body`](Self::set_body). It changes no result.
    pub fn preload(&self) {
        self.moving.values().for_each(|(tick, body)| _ = black_box((*tick, body.position)));
    }

    /// # Panics
    /// If the body's data is longer than [`MAX_BODY_DATA_BYTES`].
    pub fn set_body(&mut self, body: Body) {
        assert!(
            body.data.as_ref().is_none_or(|data| data.len() <= MAX_BODY_DATA_BYTES),
            "a body's data is over 64 KiB"
        );
        let tick = self.frame.tick;
        let now = self.grid.under(body.bounds());
        // The sectors that listed it a tick ago and will go on doing so unless told otherwise.
        let mut listed = None;
        let (home, other) = if body.velocity == Vec2::ZERO {
            (&mut self.resting, &mut self.moving)
        } else {
            (&mut self.moving, &mut self.resting)
        };
        if let Some((then, old)) = home.insert(body.id, (tick, body.clone())).or_else(|| other.remove(&body.id)) {
            let (before, foretold) = (old.advanced(tick - then - 1), old.advanced(tick - then));
            let was = self.grid.under(before.bounds());
            if foretold == body {
                if was == now {
                    return;
                }
                listed = Some(was);
            } else {
                let would_be = self.grid.under(foretold.bounds());
                for place in was.sectors().filter(|&place| would_be.contains(place) && !now.contains(place)) {
                    self.tell(place, body.id, None);
                }
            }
        }
        for place in now.sectors().filter(|&place| !listed.is_some_and(|view: View| view.contains(place))) {
            self.tell(place, body.id, Some(&body));
        }
    }

    pub fn remove_body(&mut self, id: BodyId) {
        if let Some((then, old)) = self.moving.remove(&id).or_else(|| self.resting.remove(&id)) {
            let before = old.advanced((self.frame.tick - then).saturating_sub(1));
            self.grid.under(before.bounds()).sectors().for_each(|place| self.tell(place, id, None));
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
    pub fn finish(&mut self) -> Frame {
        let next = Frame::empty(self.frame.run, self.frame.tick + 1);
        let mut frame = std::mem::replace(&mut self.frame, next);
        let mut bytes = Vec::new();
        self.with_news.sort_unstable();
        for index in take(&mut self.with_news) {
            let news = &mut self.news[index];
            news.sort_unstable_by_key(|(id, _)| *id);
            let site = Site::new(&self.grid, self.grid.place(index));
            self.sectors[index].write_change(site, frame.tick, news, &mut bytes);
            frame.sectors.push((index as u32, bytes.len() as u32));
            news.clear();
        }
        frame.sector_bytes = bytes.into();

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
