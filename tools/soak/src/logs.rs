//! Gets the room's log, from disk or from the server, and plays it to the oracle.

use crate::books::Bags;
use crate::{Oracle, progress};
use anyhow::{Context, bail};
use serde::Deserialize;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use vivarium_client::internal::Api;
use vivarium_replay::{Log, Playback};
use vivarium_sim::Games;
use vivarium_sync::message::Printable;

/// A room on demand has so many hexadecimal digits after the name of its template.
const SUFFIX_DIGITS: usize = 10;

#[derive(Deserialize)]
pub struct Listing {
    name: String,
    game: String,
}

pub fn rooms(api: &Api) -> anyhow::Result<Vec<Listing>> {
    api.get("/api/v1/rooms")?.read_json().context("the server's list of rooms cannot be read")
}

pub fn game_of<'a>(rooms: &'a [Listing], room: &str) -> anyhow::Result<&'a str> {
    let Some(listing) = rooms.iter().find(|listing| listing.name == room) else {
        let names = Vec::from_iter(rooms.iter().map(|listing| listing.name.as_str()));
        bail!("the server has no room {room:?}; it has {}", Printable(&names.join(", ")));
    };
    Ok(&listing.game)
}

/// The room of the configuration that this one is, or is a line of, or was made from. Their logs are kept together.
pub fn family_of(room: &str) -> &str {
    let is_suffix = |suffix: &str| suffix.len() == SUFFIX_DIGITS && u64::from_str_radix(suffix, 16).is_ok();
    let made_from = room.rsplit_once('-').filter(|(_, suffix)| is_suffix(suffix));
    made_from.or(room.split_once('.')).map_or(room, |(family, _)| family)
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

/// With `bags`, each log is played to its end, where the characters have left.
pub fn replay(
    games: &Games,
    files: &[PathBuf],
    oracle: &mut Oracle,
    mut bags: Option<&mut Bags>,
) -> anyhow::Result<()> {
    for file in files {
        let mut playback = match Log::open(file).and_then(|log| Playback::new(games, log)) {
            Err(error) if error.fault.is_unwritten() => continue,
            other => other?,
        };
        let instance = playback.header().run.instance;
        let span = oracle.wanted_span(instance);
        // The room may have run for hours before the soak came.
        if let Some((first, _)) = span.filter(|_| bags.is_none())
            && first > playback.room().tick()
            && playback.seek(first).is_err()
        {
            playback.seek_to_end()?;
        }
        let first = playback.room().tick();
        let last = span.map_or(first, |(_, last)| last);
        let bar = progress("checking", last.saturating_sub(first), "ticks");
        loop {
            oracle.look(instance, playback.room());
            bags.iter_mut().for_each(|bags| bags.look(playback.room()));
            bar.set_position(playback.room().tick() - first);
            if bags.is_none() && playback.room().tick() >= last || !playback.step()? {
                break;
            }
        }
    }
    Ok(())
}
