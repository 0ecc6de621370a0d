//! `vivarium replay stream`, which the window runs to show a replay of a game that only this program has.

use super::pictures::ArtSource;
use std::io::{self, Write};
use std::path::PathBuf;
use vivarium_replay::{Viewer, serve_viewer};
use vivarium_sim::Games;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .replay file
    file: PathBuf,
    #[command(flatten)]
    art: ArtSource,
}

pub fn run(arguments: Arguments, games: &Games, out: &mut impl Write) -> anyhow::Result<()> {
    let art = arguments.art.read(games)?;
    let viewer = Viewer::open(games, &arguments.file)?;
    Ok(serve_viewer(viewer, |id| art.get(id).map(Vec::from), &mut io::stdin().lock(), out)?)
}
