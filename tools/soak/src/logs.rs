//! Gets the room's log, from disk or from the server, and plays it to the oracle.

use crate::{Oracle, progress};
use anyhow::{Context, bail};
use serde::Deserialize;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use vivarium_client::internal::Api;
use vivarium_replay::{Log, Playback};
use vivarium_sim::Games;
use vivarium_sync::message::Printable;

pub fn check_room(api: &Api, room: &str) -> anyhow::Result<()> {
    #[derive(Deserialize)]
    struct Room {
        name: String,
    }
    let rooms: Vec<Room> =
        api.get("/api/v1/rooms")?.read_json().context("the server's list of rooms cannot be read")?;
    let names: Vec<_> = rooms.iter().map(|room| room.name.as_str()).collect();
    if !names.contains(&room) {
        bail!("the server has no room {room:?}; it has {}", Printable(&names.join(", ")));
    }
    Ok(())
}

/// Whether a segment, by its name, belongs to a room instance that clients were in.
fn is_wanted(name: &str, oracle: &Oracle) -> bool {
    let parts = name.strip_suffix(".replay").and_then(|stem| stem.split_once('-'));
    let instance = parts
        .filter(|(_, segment)| segment.parse::<u32>().is_ok())
        .and_then(|(it, _)| u64::from_str_radix(it, 16).ok());
    instance.is_some_and(|instance| oracle.wanted_span(instance).is_some())
}

/// The wanted segments in a server's data folder, in order.
pub fn find(data: &Path, room: &str, oracle: &Oracle) -> anyhow::Result<Vec<PathBuf>> {
    let folder = data.join("replays").join(room);
    let entries = fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))?.flatten();
    let wanted = entries.filter(|entry| is_wanted(&entry.file_name().to_string_lossy(), oracle));
    let mut files: Vec<_> = wanted.map(|entry| entry.path()).collect();
    files.sort();
    Ok(files)
}

/// Downloads the wanted segments, laid out as in a data folder.
pub fn fetch(api: &Api, data: &Path, room: &str, oracle: &Oracle) -> anyhow::Result<Vec<PathBuf>> {
    #[derive(Deserialize)]
    struct Segment {
        file: String,
    }
    let (route, folder) = (format!("/api/v1/rooms/{room}/replays"), data.join("replays").join(room));
    let segments: Vec<Segment> = api.get(&route)?.read_json()?;
    fs::create_dir_all(&folder)?;
    for Segment { file, .. } in segments.iter().filter(|segment| is_wanted(&segment.file, oracle)) {
        let mut body = api.get(&format!("{route}/{file}"))?;
        let path = folder.join(file);
        (File::create(&path).and_then(|mut copy| std::io::copy(&mut body.as_reader(), &mut copy)))
            .with_context(|| format!("cannot download {}", path.display()))?;
    }
    find(data, room, oracle)
}

pub fn replay(games: &Games, files: &[PathBuf], oracle: &mut Oracle) -> anyhow::Result<()> {
    for file in files {
        let mut playback = match Log::open(file).and_then(|log| Playback::new(games, log)) {
            Err(error) if error.fault.is_unwritten() => continue,
            other => other?,
        };
        let instance = playback.header().run.instance;
        let Some((first, last)) = oracle.wanted_span(instance) else { continue };
        // The room may have run for hours before the soak came.
        if first > playback.room().tick() && playback.seek(first).is_err() {
            playback.seek_to_end()?;
        }
        let bar = progress("checking", last - first, "ticks");
        oracle.look(instance, playback.room());
        while playback.room().tick() < last && playback.step()? {
            oracle.look(instance, playback.room());
            bar.set_position(playback.room().tick().saturating_sub(first));
        }
    }
    Ok(())
}
