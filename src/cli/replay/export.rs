//! `vivarium replay export`

use super::{counted, names, progress_bar, span_text, tick_json};
use crate::cli::render::{event_json, units};
use anyhow::{Context, ensure};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use vivarium_replay::{Log, Playback};
use vivarium_sim::{Games, Room};
use vivarium_sync::message::Printable;
use vivarium_sync::{Body, Tick, Vec2};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .replay file
    file: PathBuf,
    /// The file to write
    #[arg(long, value_name = "F.jsonl")]
    out: PathBuf,
    /// This tick alone
    #[arg(long, value_name = "N", conflicts_with_all = ["from", "to"])]
    tick: Option<Tick>,
    /// The first tick to write [default: the replay's first]
    #[arg(long, value_name = "N")]
    from: Option<Tick>,
    /// The last tick to write [default: the replay's last]
    #[arg(long, value_name = "M")]
    to: Option<Tick>,
    /// Only the bodies in this player's view, and only the ticks at which the player has a seat
    #[arg(long, value_name = "PLAYER")]
    follow: Option<String>,
}

pub fn run(arguments: Arguments, games: &Games) -> anyhow::Result<()> {
    let (file, out) = (arguments.file.display(), arguments.out.display());
    ensure!(
        arguments.out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl")),
        "cannot export to {out}: this version writes JSON lines and no pictures, so give a name that ends in .jsonl"
    );
    let mut log = Log::open(&arguments.file)?;
    ensure!(
        arguments.out.canonicalize().ok() != Some(arguments.file.canonicalize()?),
        "cannot export to {out}: that is the replay itself"
    );
    let (from, to) = (arguments.tick.or(arguments.from), arguments.tick.or(arguments.to));
    let (first, last) = match (log.span(), to) {
        // Damage at the end need not stop an export that ends before it.
        (Err(_), Some(to)) => (log.snapshot_for(0)?.tick(), to),
        (span, _) => span?,
    };
    let (from, to) = (from.unwrap_or(first), to.unwrap_or(last));
    for tick in [from, to] {
        ensure!(
            (first..=last).contains(&tick),
            "{file}: there is no tick {tick}: it holds {}",
            span_text((first, last))
        );
    }
    ensure!(from <= to, "--from {from} is after --to {to}");

    let mut playback = Playback::new(games, log)?;
    // Only making a tick gives its events.
    playback.seek(from.saturating_sub(1).max(first))?;
    let mut draft = Draft::create(&arguments.out).with_context(|| format!("cannot write {out}"))?;
    let written = write_ticks(&mut playback, (from, to), arguments.follow.as_deref(), |line| {
        writeln!(draft.file, "{line}").with_context(|| format!("cannot write {out}"))
    })?;
    if let (0, Some(name)) = (written, &arguments.follow) {
        let span = span_text((from, to));
        anyhow::bail!("{file}: nobody named {} has a seat in {span}; `replay info` lists the names", Printable(name));
    }
    draft.finish(&arguments.out).with_context(|| format!("cannot write {out}"))?;
    Ok(writeln!(io::stderr(), "wrote {} to {out}", counted(written, "tick"))?)
}

/// Returns how many lines were written.
fn write_ticks(
    playback: &mut Playback<BufReader<File>>,
    (from, to): (Tick, Tick),
    follow: Option<&str>,
    mut write: impl FnMut(Value) -> anyhow::Result<()>,
) -> anyhow::Result<u64> {
    let (bar, mut written) = (progress_bar(to - from + 1), 0);
    // Those who leave stay in it, as an event may still name them.
    let mut known = names(playback.room());
    for tick in bar.wrap_iter(from..=to) {
        ensure!(playback.room().tick() == tick || playback.step()?, "the replay ends before tick {tick}");
        let room = playback.room();
        known.extend(names(room));
        let (camera, bodies) = match follow.map(|name| seen_by(room, name)) {
            None => (None, room.bodies()),
            Some(Some((camera, bodies))) => (Some(camera), bodies),
            Some(None) => continue,
        };
        let mut line = tick_json(room, playback.unix_ms(), &bodies);
        line["events"] = playback.events().iter().map(|it| event_json(it, &|id| known.get(&id).cloned())).collect();
        if let Some(camera) = camera {
            line["camera"] = json!({"x": units(camera.x), "y": units(camera.y)});
        }
        write(line)?;
        written += 1;
    }
    Ok(written)
}

/// The player's camera, and the bodies that overlap a sector of the player's view.
fn seen_by(room: &Room, name: &str) -> Option<(Vec2, Vec<Body>)> {
    let name = name.to_lowercase();
    let viewer = room.viewer(room.roster().find(|player| player.name.to_lowercase() == name)?.id)?;
    let (grid, view) = (room.manifest().grid().ok()?, viewer.view);
    let area = grid.bounds((view.left, view.top)).union(grid.bounds((view.right, view.bottom)));
    Some((viewer.camera, room.bodies().into_iter().filter(|body| body.bounds().overlaps(area)).collect()))
}

/// A file that takes its name only once it is whole, and is removed otherwise.
struct Draft {
    path: PathBuf,
    file: BufWriter<File>,
}

impl Draft {
    fn create(beside: &Path) -> io::Result<Self> {
        let path = beside.with_extension(format!("{}.partial", std::process::id()));
        Ok(Self { file: BufWriter::new(File::create_new(&path)?), path })
    }

    fn finish(mut self, name: &Path) -> io::Result<()> {
        self.file.flush()?;
        fs::rename(&self.path, name)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // After a rename there is nothing to remove.
        let _ = fs::remove_file(&self.path);
    }
}
