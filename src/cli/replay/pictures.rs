//! `vivarium replay export` to a PNG or a GIF.

use super::export::player_named;
use super::progress_bar;
use anyhow::ensure;
use std::fs::File;
use std::io::{BufReader, Write};
use vivarium_draw::{Hud, Shape, Stage};
use vivarium_picture::{Gif, Size};
use vivarium_replay::Playback;
use vivarium_sim::Room;
use vivarium_sync::Tick;

const FRAMES_A_SECOND: u64 = 15;
/// A longer span is sped up to fit.
const MAX_FRAMES: u64 = 450;
const NAMES_IN_CAPTION: usize = 3;

type Replay = Playback<BufReader<File>>;

/// Each of its ways to write returns how many ticks it drew.
pub struct Shot<'a> {
    size: Size,
    follow: Option<&'a str>,
    stage: Stage,
}

impl<'a> Shot<'a> {
    pub fn new(size: Size, follow: Option<&'a str>) -> Self {
        Self { size, follow, stage: Stage::default() }
    }

    /// `None` if the player to follow has no seat.
    fn shapes(&mut self, room: &Room, seconds: f64) -> Option<Vec<Shape>> {
        let player = self.follow.map_or(Some(None), |name| player_named(room, name).map(Some))?;
        let scene = room.scene(player, true);
        let Hud { rows, verdict, .. } = Hud::of(&scene);
        let names = rows.iter().take(NAMES_IN_CAPTION).map(|row| match row.points {
            Some(points) => format!("{}: {points}", row.name),
            None => row.name.clone(),
        });
        let caption = match verdict {
            Some(verdict) => format!("{}: {}", verdict.headline, verdict.reason),
            None => Vec::from_iter([format!("tick {}", scene.tick)].into_iter().chain(names)).join("  ·  "),
        };
        Some(self.size.caption(self.stage.frame(&scene, self.size.screen(), seconds), caption))
    }

    /// Of the last tick in the span at which the followed player has a seat.
    pub fn png(mut self, replay: &mut Replay, (from, to): (Tick, Tick), out: &mut impl Write) -> anyhow::Result<u64> {
        replay.seek(to)?;
        let mut shapes = self.shapes(replay.room(), 0.0);
        if let (None, Some(name)) = (&shapes, self.follow) {
            replay.seek(from)?;
            let mut last_seated = None;
            for tick in progress_bar(to - from).wrap_iter(from..to) {
                last_seated = player_named(replay.room(), name).map(|_| tick).or(last_seated);
                replay.step()?;
            }
            let Some(tick) = last_seated else { return Ok(0) };
            replay.seek(tick)?;
            shapes = self.shapes(replay.room(), 0.0);
        }
        out.write_all(&vivarium_picture::png(&shapes.unwrap_or_default(), self.size)?)?;
        Ok(1)
    }

    pub fn gif(mut self, replay: &mut Replay, (from, to): (Tick, Tick), out: &mut impl Write) -> anyhow::Result<u64> {
        replay.seek(from)?;
        let rate = u64::from(replay.room().manifest().tick_rate);
        let natural = rate.div_ceil(FRAMES_A_SECOND);
        let stride = natural.max((to - from).div_ceil(MAX_FRAMES - 1));
        let seconds = natural as f64 / rate as f64;
        let (mut gif, mut drawn) = (Gif::new(out, self.size)?, 0);
        for tick in progress_bar(to - from + 1).wrap_iter(from..=to) {
            ensure!(replay.room().tick() == tick || replay.step()?, "the replay ends before tick {tick}");
            if ((tick - from).is_multiple_of(stride) || tick == to)
                && let Some(shapes) = self.shapes(replay.room(), seconds)
            {
                gif.add(shapes, seconds)?;
                drawn += 1;
            }
        }
        gif.finish().map(|()| drawn)
    }
}
