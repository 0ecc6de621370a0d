//! Compares mirrors with a brute-force scan of the replayed world. It shares no geometry with the code it checks, and
//! works out for itself who may see what.

mod secrets;

use secrets::Viewer;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use vivarium_sim::Room;
use vivarium_sync::{Body, Manifest, Mirror, MirrorSector, Notice, PlayerId, Seat, Tick, Vec2, View, to_units};

/// How many mismatches are described.
const MAX_PROBLEMS: usize = 5;

/// What a client had at one moment.
#[derive(Debug, Clone)]
pub struct Sample {
    instance: u64,
    player: PlayerId,
    tick: Tick,
    view: View,
    seat: Seat,
    /// The fields of the room and of seats, and whether the mirror knew them to be out of date.
    fields: Vec<Notice>,
    are_fields_behind: bool,
    bodies: usize,
    /// Place, stamp, and the digest of the bodies.
    sectors: Vec<((u16, u16), Tick, Digest)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Digest {
    bodies: usize,
    hash: u64,
}

impl Digest {
    fn of<'a>(bodies: impl Iterator<Item = &'a Body>) -> Self {
        let mut hasher = DefaultHasher::new();
        let bodies = bodies.inspect(|body| body.hash(&mut hasher)).count();
        Self { bodies, hash: hasher.finish() }
    }
}

impl Sample {
    pub fn of(mirror: &Mirror) -> Self {
        Self::with_sectors(mirror, &mirror.sectors().collect::<Vec<_>>())
    }

    /// As if the mirror held these sectors.
    pub fn with_sectors(mirror: &Mirror, sectors: &[MirrorSector]) -> Self {
        Self {
            instance: mirror.run().instance,
            player: mirror.player(),
            tick: mirror.tick(),
            view: mirror.view(),
            seat: mirror.seat().clone(),
            fields: mirror.notices().filter(|notice| matches!(notice, Notice::Field { .. })).cloned().collect(),
            are_fields_behind: mirror.are_fields_behind(),
            bodies: sectors.iter().flat_map(|sector| &sector.bodies).map(|body| body.id).collect::<BTreeSet<_>>().len(),
            sectors: sectors
                .iter()
                .map(|sector| (sector.place, sector.stamp, Digest::of(sector.bodies.iter())))
                .collect(),
        }
    }

    fn ticks(&self) -> BTreeSet<Tick> {
        self.sectors.iter().map(|(_, stamp, _)| *stamp).chain([self.tick]).collect()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Findings {
    pub checks: u64,
    pub mismatches: u64,
    /// Summed over the checked mirrors.
    pub bodies: u64,
    /// The first few mismatches, in words.
    pub problems: Vec<String>,
}

pub struct Oracle {
    samples: Vec<Sample>,
    required_view: Option<i32>,
    /// By instance and tick: the samples that have yet to be compared there.
    wanted: BTreeMap<(u64, Tick), Vec<usize>>,
    problems: BTreeMap<usize, String>,
}

impl Oracle {
    /// Without a `required_view`, clients must see what the manifest promises.
    pub fn new(samples: Vec<Sample>, required_view: Option<i32>) -> Self {
        let mut wanted = BTreeMap::<_, Vec<_>>::new();
        for (index, sample) in samples.iter().enumerate() {
            sample.ticks().into_iter().for_each(|tick| wanted.entry((sample.instance, tick)).or_default().push(index));
        }
        Self { samples, required_view, wanted, problems: BTreeMap::new() }
    }

    /// The first and last ticks of this room instance that are still to be looked at.
    pub fn wanted_span(&self, instance: u64) -> Option<(Tick, Tick)> {
        let mut ticks = self.wanted.range((instance, 0)..=(instance, Tick::MAX)).map(|((_, tick), _)| *tick);
        let first = ticks.next()?;
        Some((first, ticks.next_back().unwrap_or(first)))
    }

    /// Compares whatever was seen at the tick that `room` stands at.
    pub fn look(&mut self, instance: u64, room: &Room) {
        let Some(indices) = self.wanted.remove(&(instance, room.tick())) else { return };
        let bodies = room.bodies();
        let secrecy = secrets::of_bodies(room);
        for index in indices {
            let sample = &self.samples[index];
            let viewer = Viewer::of(room, sample.player, &secrecy);
            let mut verdict = check_sectors(sample, room, &bodies, &viewer);
            if sample.tick == room.tick() {
                verdict = verdict.and_then(|()| check_seat(sample, room, &bodies, self.required_view));
                verdict = verdict.and_then(|()| viewer.check_fields(&sample.fields, sample.are_fields_behind));
            }
            if let Err(problem) = verdict {
                self.problems.entry(index).or_insert(format!(
                    "player {} at tick {}: {problem}",
                    sample.player,
                    room.tick()
                ));
            }
        }
    }

    /// A tick that a client saw and the log lacks is a mismatch too.
    pub fn finish(mut self) -> Findings {
        for ((instance, tick), indices) in &self.wanted {
            for &index in indices {
                let player = self.samples[index].player;
                let problem = format!("player {player} saw tick {tick} of {instance:016x}, which the log lacks");
                self.problems.entry(index).or_insert(problem);
            }
        }
        Findings {
            checks: self.samples.len() as u64,
            mismatches: self.problems.len() as u64,
            bodies: self.samples.iter().map(|sample| sample.bodies as u64).sum(),
            problems: self.problems.into_values().take(MAX_PROBLEMS).collect(),
        }
    }
}

/// Whether the points from `low` to `high` reach into the columns, or rows, from `first` to `last`.
fn reaches(low: i64, high: i64, (first, last): (u16, u16), side: i32, world: i32) -> bool {
    let (first, end) = (i64::from(first) * i64::from(side), (i64::from(last) + 1) * i64::from(side));
    (first == 0 || high >= first) && (end >= world.into() || low < end)
}

fn is_in(body: &Body, view: View, manifest: &Manifest) -> bool {
    let along = |centre: i32, span, world| {
        let (centre, size) = (i64::from(centre), i64::from(body.size));
        reaches(centre - size.max(0), centre + size.max(1) - 1, span, manifest.sector, world)
    };
    along(body.position.x, (view.left, view.right), manifest.world.x)
        && along(body.position.y, (view.top, view.bottom), manifest.world.y)
}

fn check_sectors(sample: &Sample, room: &Room, bodies: &[Body], viewer: &Viewer) -> Result<(), String> {
    let in_view = bodies.iter().filter(|body| is_in(body, sample.view, room.manifest()));
    let in_view = Vec::from_iter(in_view.filter_map(|body| viewer.share_of(body)));
    for &((column, row), _, seen) in sample.sectors.iter().filter(|(_, stamp, _)| *stamp == room.tick()) {
        let sector = View { left: column, right: column, top: row, bottom: row };
        let truth = Digest::of(in_view.iter().filter(|body| is_in(body, sector, room.manifest())));
        if seen != truth {
            return Err(format!(
                "sector ({column}, {row}) differs in a body, a field or a secret: the mirror has {} bodies, the room {}",
                seen.bodies, truth.bodies
            ));
        }
    }
    Ok(())
}

fn check_seat(sample: &Sample, room: &Room, bodies: &[Body], required_view: Option<i32>) -> Result<(), String> {
    let viewer = room.viewer(sample.player).ok_or("the room has no such seat")?;
    if viewer.view != sample.view {
        return Err(format!("the mirror shows {:?}, but the room allows {:?}", sample.view, viewer.view));
    }
    if viewer.seat != sample.seat {
        return Err(format!("the mirror has {:?}, but the room {:?}", sample.seat, viewer.seat));
    }
    let manifest = room.manifest();
    let own =
        || bodies.iter().filter(|body| manifest.follow && body.owner == Some(sample.player)).map(|body| body.position);
    let middle = |axis: fn(Vec2) -> i32| match (own().map(axis).min(), own().map(axis).max()) {
        (Some(low), Some(high)) => (i64::from(low) + i64::from(high)) / 2,
        _ => axis(viewer.camera).into(),
    };
    let side = required_view.unwrap_or(manifest.view);
    let sees_both_ends = |middle: i64, span, world| {
        [middle - i64::from(side / 2), middle + i64::from(side / 2)]
            .iter()
            .all(|&end| reaches(end, end, span, manifest.sector, world))
    };
    let View { left, top, right, bottom } = sample.view;
    if sees_both_ends(middle(|it| it.x), (left, right), manifest.world.x)
        && sees_both_ends(middle(|it| it.y), (top, bottom), manifest.world.y)
    {
        Ok(())
    } else {
        Err(format!("the view is too small: it lacks part of the {0} by {0} box round the player", to_units(side)))
    }
}
