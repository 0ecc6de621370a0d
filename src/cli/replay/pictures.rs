//! `vivarium replay export` to a PNG or a GIF.

use super::export::player_named;
use super::progress_bar;
use crate::cli::games::GameFolders;
use anyhow::ensure;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use vivarium_draw::{Art, Hud, Shape, Stage};
use vivarium_picture::{Gif, Size};
use vivarium_replay::{Log, Playback, Summary, Timeline};
use vivarium_sim::{Games, Room, script_version};
use vivarium_sync::{Event, PlayerId, Tick};

const FRAMES_A_SECOND: u64 = 15;
/// A longer span is sped up to fit.
const MAX_FRAMES: u64 = 450;
const NAMES_IN_CAPTION: usize = 3;

type Replay = Playback<BufReader<File>>;

/// A replay has no art in it, only the hashes.
#[derive(clap::Args)]
pub struct ArtSource {
    /// The server's configuration, if it names a map whose art the replay needs
    #[arg(long, env = "VIVARIUM_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    pub games: GameFolders,
}

impl ArtSource {
    pub fn read(&self, games: &Games) -> anyhow::Result<vivarium_map::Art> {
        if let Some(file) = &self.config {
            return Ok(self.games.configure_from(Some(file), games)?.1.art);
        }
        let (games, packages) = self.games.add_to(games)?;
        let mut art = vivarium_map::Art::of_games(&games);
        for package in &packages {
            art.extend(package.art());
        }
        Ok(art)
    }
}

/// Draws ticks of a replay. `png` and `gif` return how many they drew.
pub struct Renderer<'a> {
    size: Size,
    follow: Option<&'a str>,
    /// `None` if the player to follow is never there.
    span: Option<(Tick, Tick)>,
    /// This includes the names of players who have left.
    names: BTreeMap<PlayerId, String>,
    stage: Stage,
    art: Art,
    files: vivarium_map::Art,
    /// What has been said about the art, so that it is said once.
    warned: BTreeSet<String>,
}

impl<'a> Renderer<'a> {
    /// It draws a `span` of ticks, or the part of it from the followed player's first join to their last leave.
    pub fn new(
        games: &Games,
        file: &Path,
        size: Size,
        follow: Option<&'a str>,
        span: (Tick, Tick),
        files: vivarium_map::Art,
    ) -> anyhow::Result<Self> {
        let mut timeline = Timeline::new(games, Log::open(file)?)?;
        let is_followed = |name: &String| follow.is_some_and(|wanted| wanted.to_lowercase() == name.to_lowercase());
        let Summary { names, first_tick, .. } = timeline.summary();
        let there = names.iter().filter(|(_, name)| is_followed(name));
        let mut stays = BTreeMap::from_iter(there.map(|(player, _)| (*player, (*first_tick, Tick::MAX))));
        // Damage is reported when playing reaches it.
        while let Ok(Some(events)) = timeline.next_events() {
            let tick = timeline.summary().last_tick;
            for event in events {
                match event {
                    Event::Joined { player, name, .. } if is_followed(&name) => {
                        stays.insert(player, (tick, Tick::MAX));
                    }
                    Event::Left { player } => {
                        stays.entry(player).and_modify(|stay| stay.1 = tick.saturating_sub(1));
                    }
                    _ => {}
                }
            }
        }
        let within =
            stays.into_values().map(|(from, to)| (from.max(span.0), to.min(span.1))).filter(|(from, to)| from <= to);
        let span = if follow.is_some() { within.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) } else { Some(span) };
        Ok(Self {
            size,
            follow,
            span,
            names: timeline.summary().names.clone(),
            stage: Stage::default(),
            art: Art::default(),
            files,
            warned: BTreeSet::new(),
        })
    }

    /// Takes the art that the room needs now, which a reload can change, and warns of what is not there.
    fn load_art(&mut self, room: &Room) {
        let mut warnings = self.art.load(room.manifest(), |id| self.files.get(id));
        if !self.art.missing(room.manifest()).is_empty() {
            let advice = match script_version(room.rules()) {
                Some(_) => "give --game the game's folder, with the art that it had then",
                None => "if a configuration names the map, give --config",
            };
            warnings.push(format!("shapes stand in for art that this program lacks; {advice}"));
        }
        for warning in warnings.into_iter().filter(|warning| self.warned.insert(warning.clone())) {
            drop(writeln!(io::stderr(), "warning: {warning}"));
        }
    }

    /// `None` if the player to follow has no seat.
    fn shapes(&mut self, room: &Room, seconds: f64) -> Option<Vec<Shape>> {
        let player = self.follow.map_or(Some(None), |name| player_named(room, name).map(Some))?;
        self.load_art(room);
        let mut scene = room.scene(player, true);
        scene.recall_names(|player| self.names.get(&player).map(String::as_str));
        let Hud { rows, verdict, .. } = Hud::of(&scene);
        let names = rows.iter().take(NAMES_IN_CAPTION).map(|row| match row.points {
            Some(points) => format!("{}: {points}", row.name),
            None => row.name.clone(),
        });
        let caption = match verdict {
            Some(verdict) => format!("{}: {}", verdict.headline, verdict.reason),
            None => Vec::from_iter([format!("tick {}", scene.tick)].into_iter().chain(names)).join("  ·  "),
        };
        Some(self.size.caption(self.stage.frame(&scene, &self.art, self.size.screen(), seconds), caption))
    }

    /// Draws the last tick.
    pub fn png(mut self, replay: &mut Replay, out: &mut impl Write) -> anyhow::Result<u64> {
        let Some((_, last)) = self.span else { return Ok(0) };
        replay.seek(last)?;
        let Some(shapes) = self.shapes(replay.room(), 0.0) else { return Ok(0) };
        out.write_all(&vivarium_picture::png(&shapes, self.size)?)?;
        Ok(1)
    }

    pub fn gif(mut self, replay: &mut Replay, out: &mut impl Write) -> anyhow::Result<u64> {
        let Some((from, to)) = self.span else { return Ok(0) };
        replay.seek(from)?;
        let rate = u64::from(replay.room().manifest().tick_rate);
        let natural = rate.div_ceil(FRAMES_A_SECOND);
        let stride = natural.max((to - from).div_ceil(MAX_FRAMES - 1));
        let seconds = natural as f64 / rate as f64;
        let mut gif = Gif::new(out, self.size)?;
        let mut drawn = 0;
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
