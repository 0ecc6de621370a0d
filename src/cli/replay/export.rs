//! `vivarium replay export`

use super::pictures::{ArtSource, Renderer};
use super::{counted, names, progress_bar, span_text, tick_json};
use crate::cli::render::{command_text, event_json, units};
use anyhow::{Context, ensure};
use serde_json::{Value, json};
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::PathBuf;
use vivarium_base::draft::Draft;
use vivarium_picture::Size;
use vivarium_replay::{Log, Playback};
use vivarium_sim::{Games, Inputs, PlayerInput, Room};
use vivarium_sync::message::Printable;
use vivarium_sync::{PlayerId, Tick};

pub const HELP: &str = "\
Examples:
  vivarium replay export game.replay --out end.png
  vivarium replay export game.replay --out ada.gif --from 300 --to 600 --follow ada
  vivarium replay export game.replay --out ticks.jsonl";

#[derive(clap::Args)]
pub struct Arguments {
    /// A .replay file
    file: PathBuf,
    /// The file to write
    #[arg(long, value_name = "F.png|F.gif|F.jsonl")]
    out: PathBuf,
    /// This tick alone [default for a PNG: the last]
    #[arg(long, value_name = "N", conflicts_with_all = ["from", "to"])]
    tick: Option<Tick>,
    /// The first tick to write [default: the replay's first]
    #[arg(long, value_name = "N")]
    from: Option<Tick>,
    /// The last tick to write [default: the replay's last]
    #[arg(long, value_name = "M")]
    to: Option<Tick>,
    /// Only what this player could see, and only the ticks at which the player has a seat
    #[arg(long, value_name = "PLAYER")]
    follow: Option<String>,
    /// Of a picture, in pixels [default: 960x720 for a PNG, 640x480 for a GIF]
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    #[command(flatten)]
    pub art: ArtSource,
}

pub fn run(arguments: Arguments, games: &Games) -> anyhow::Result<()> {
    let file = arguments.file.display();
    let out = arguments.out.display();
    let extension = arguments.out.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    ensure!(
        ["png", "gif", "jsonl"].contains(&&*extension),
        "cannot export to {out}: give a name that ends in .png, .gif or .jsonl"
    );
    ensure!(
        extension != "png" || arguments.from.or(arguments.to).is_none(),
        "a PNG shows one tick: give --tick, or write a .gif"
    );
    let mut log = Log::open(&arguments.file)?;
    ensure!(
        arguments.out.canonicalize().ok() != Some(arguments.file.canonicalize()?),
        "cannot export to {out}: that is the replay itself"
    );
    let from = arguments.tick.or(arguments.from);
    let to = arguments.tick.or(arguments.to);
    let (first, last) = match (log.span(), to) {
        // Damage at the end need not stop an export that ends before it.
        (Err(_), Some(to)) => (log.snapshot_for(0)?.tick(), to),
        (span, _) => span?,
    };
    let from = from.unwrap_or(first);
    let to = to.unwrap_or(last);
    for tick in [from, to] {
        ensure!(
            (first..=last).contains(&tick),
            "{file}: there is no tick {tick}: it holds {}",
            span_text((first, last))
        );
    }
    ensure!(from <= to, "--from {from} is after --to {to}");

    let mut playback = Playback::new(games, log)?;
    let draft = Draft::beside(&arguments.out).with_context(|| format!("cannot write {out}"))?;
    let mut writer = draft.writer();
    let follow = arguments.follow.as_deref();

    let renderer = |width, height| {
        let size = arguments.size.unwrap_or(Size { width, height });
        Renderer::new(games, &arguments.file, size, follow, (from, to), arguments.art.read(games)?)
    };
    let written = match &*extension {
        "png" => renderer(960, 720)?.png(&mut playback, &mut writer)?,
        "gif" => renderer(640, 480)?.gif(&mut playback, &mut writer)?,
        _ => {
            // Only making a tick gives its events.
            playback.seek(from.saturating_sub(1).max(first))?;
            write_ticks(&mut playback, (from, to), follow, |line| {
                writeln!(writer, "{line}").with_context(|| format!("cannot write {out}"))
            })?
        }
    };
    if let (0, Some(name)) = (written, &arguments.follow) {
        let span = span_text((from, to));
        anyhow::bail!("{file}: nobody named {} has a seat in {span}; `replay info` lists the names", Printable(name));
    }
    writer.flush().with_context(|| format!("cannot write {out}"))?;
    drop(writer);
    draft.finish().with_context(|| format!("cannot write {out}"))?;
    Ok(writeln!(io::stderr(), "wrote {} to {out}", counted(written, "tick"))?)
}

/// Returns how many lines were written.
fn write_ticks(
    playback: &mut Playback<BufReader<File>>,
    (from, to): (Tick, Tick),
    follow: Option<&str>,
    mut write: impl FnMut(Value) -> anyhow::Result<()>,
) -> anyhow::Result<u64> {
    let bar = progress_bar(to - from + 1);
    let mut written = 0;
    // Those who leave stay in it, as an event may still name them.
    let mut known = names(playback.room());
    for tick in bar.wrap_iter(from..=to) {
        ensure!(playback.room().tick() == tick || playback.step()?, "the replay ends before tick {tick}");
        let room = playback.room();
        known.extend(names(room));
        let scene = match follow.map(|name| player_named(room, name)) {
            Some(None) => continue,
            player => room.scene(player.flatten(), true),
        };
        let mut line = tick_json(room, playback.unix_ms(), &scene);
        if !room.manifest().controls.commands.is_empty() {
            line["commands"] = commands_json(room, scene.player());
        }
        line["events"] =
            playback.events().iter().map(|event| event_json(event, &|id| known.get(&id).cloned())).collect();
        if let Some(camera) = scene.camera {
            line["camera"] = json!({"x": units(camera.x), "y": units(camera.y)});
        }
        write(line)?;
        written += 1;
    }
    Ok(written)
}

/// The commands that the room passed on to the game in its last tick: everyone's, or only those of `sender`.
fn commands_json(room: &Room, sender: Option<PlayerId>) -> Value {
    let inputs = room.world().resource::<Inputs>().iter();
    let wanted = inputs.filter(|input| sender.is_none_or(|sender| sender == input.player));
    let command = |input: &PlayerInput| {
        Some(json!({"player": input.player, "command": command_text(&input.input, room.manifest())?}))
    };
    wanted.filter_map(command).collect()
}

pub fn player_named(room: &Room, name: &str) -> Option<PlayerId> {
    let name = name.to_lowercase();
    room.roster().find(|player| player.name.to_lowercase() == name).map(|player| player.id)
}
