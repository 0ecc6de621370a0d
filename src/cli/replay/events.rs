//! `vivarium replay events`

use super::{counted, find_replays, time_text};
use crate::cli::render::{event_json, event_text, stack_text};
use serde_json::json;
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use vivarium_replay::{Error, Header, Log, Summary, Timeline};
use vivarium_sim::Games;
use vivarium_sync::Event;
use vivarium_sync::message::Printable;

#[derive(clap::Args)]
pub struct Arguments {
    /// .replay files, or directories to search for them
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
    /// Only what this player did or suffered; case does not matter
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// Only what happened within this time before now, such as 90s or 2h
    #[arg(long, value_name = "D", value_parser = humantime::parse_duration)]
    since: Option<Duration>,
    /// Print one JSON object for each event, one to a line
    #[arg(long)]
    json: bool,
}

/// The lines found so far.
struct Listing {
    player: Option<String>,
    from_unix_ms: u128,
    json: bool,
    /// Each line has the time to sort it by.
    lines: Vec<(u64, String)>,
    /// The latest such time of each room's instance. A clock that was set back must not reorder a room's events.
    latest: HashMap<u64, u64>,
}

pub fn run(arguments: Arguments, games: &Games, out: &mut impl Write) -> anyhow::Result<()> {
    let files = find_replays(&arguments.paths)?;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let mut listing = Listing {
        player: arguments.player.map(|name| name.to_lowercase()),
        from_unix_ms: arguments.since.map_or(0, |since| now.saturating_sub(since).as_millis()),
        json: arguments.json,
        lines: Vec::new(),
        latest: HashMap::new(),
    };
    let mut errors = Vec::new();
    for file in &files {
        match listing.read(games, file) {
            Ok(warnings) => {
                let file = file.to_string_lossy();
                warnings
                    .iter()
                    .try_for_each(|warning| writeln!(io::stderr(), "warning: {}: {warning}", Printable(&file)))?;
            }
            Err(error) if error.fault.is_unwritten() && !arguments.paths.contains(file) => {}
            Err(error) => errors.push(error),
        }
    }
    // What comes before the damage in a file, and all that is in the other files, is still worth having.
    listing.lines.sort_by_key(|(unix_ms, _)| *unix_ms);
    listing.lines.iter().try_for_each(|(_, line)| writeln!(out, "{line}"))?;
    match &errors[..] {
        [] if listing.lines.is_empty() => {
            Ok(writeln!(io::stderr(), "no such events in {}", counted(files.len() as u64, "replay"))?)
        }
        [] => Ok(()),
        _ => anyhow::bail!("{}", errors.iter().map(Error::to_string).collect::<Vec<_>>().join("\n")),
    }
}

impl Listing {
    /// Returns the file's warnings.
    fn read(&mut self, games: &Games, file: &Path) -> Result<Vec<String>, Error> {
        let mut timeline = Timeline::new(games, Log::open(file)?)?;
        while let Some(events) = timeline.next_events()? {
            let header = timeline.header();
            let so_far = timeline.summary();
            let latest = self.latest.entry(header.run.instance).or_default();
            *latest = so_far.last_unix_ms.max(*latest);
            let order = *latest;
            for event in &events {
                if self.wants(event, so_far) {
                    self.lines.push((order, self.line(event, header, so_far, file)));
                }
            }
        }
        Ok(timeline.summary().warnings.clone())
    }

    fn wants(&self, event: &Event, so_far: &Summary) -> bool {
        let players = match *event {
            Event::Joined { player, .. } | Event::Left { player } | Event::BotFailed { player, .. } => vec![player],
            Event::Death { victim, killer, .. } => [victim].into_iter().chain(killer).collect(),
            Event::Game { player, .. } => player.into_iter().collect(),
            Event::Result(ref finish) => finish.winners.clone(),
            _ => Vec::new(),
        };
        let mut names = players.iter().filter_map(|player| so_far.names.get(player));
        u128::from(so_far.last_unix_ms) >= self.from_unix_ms
            && self.player.as_ref().is_none_or(|wanted| names.any(|name| name.to_lowercase() == *wanted))
    }

    fn line(&self, event: &Event, header: &Header, so_far: &Summary, file: &Path) -> String {
        let name_of = |player| so_far.names.get(&player).cloned();
        let tick = so_far.last_tick;
        let time = time_text(so_far.last_unix_ms);
        if !self.json {
            let stack = if let Event::ScriptError { stack, .. } = event { stack_text(stack) } else { String::new() };
            return format!(
                "{time}  {}  tick {tick:<7} {}{stack}",
                Printable(&header.room),
                event_text(event, &name_of)
            );
        }
        let mut json = event_json(event, &name_of);
        json["tick"] = json!(tick);
        json["time"] = json!(time);
        json["unix_ms"] = json!(so_far.last_unix_ms);
        json["room"] = json!(header.room);
        json["file"] = json!(file.to_string_lossy());
        json.to_string()
    }
}
