//! `vivarium replay view`

use super::pictures::ArtSource;
use crate::cli::serve::address;
use crate::server::reachable;
use anyhow::Context;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::routing::get;
use std::io::{self, IsTerminal, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use vivarium_replay::{Log, Playback};
use vivarium_sim::Games;

const OPENER: &str = if cfg!(target_os = "macos") {
    "open"
} else if cfg!(windows) {
    "explorer"
} else {
    "xdg-open"
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A .replay file
    file: PathBuf,
    /// Where to serve the viewer. Whoever can reach it sees the whole replay, and what its bots printed
    #[arg(long, value_name = "ADDR", value_parser = address, default_value = "127.0.0.1:0")]
    http: SocketAddr,
    /// Only print the link, and open no browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    pub art: ArtSource,
}

pub fn run(arguments: Arguments, games: &Games, out: &mut impl Write) -> anyhow::Result<()> {
    // A file that cannot be watched is refused here, and not in the browser.
    Playback::new(games, Log::open(&arguments.file)?)?;
    let art = arguments.art.read(games)?;
    let art_file = move |Path(hash): Path<String>| {
        std::future::ready(hash.parse().ok().and_then(|id| art.get(id)).ok_or(StatusCode::NOT_FOUND))
    };
    let router =
        vivarium_http::router_for_file(games.clone(), arguments.file).route("/api/v1/art/{hash}", get(art_file));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = tokio::net::TcpListener::bind(arguments.http).await;
        let listener = listener.with_context(|| format!("cannot listen on {}", arguments.http))?;
        let link = format!("http://{}", reachable(listener.local_addr()?));
        writeln!(out, "listening on {link}\nopen it in a browser; Ctrl-C stops the viewer")?;
        out.flush()?;
        if !arguments.no_open && io::stderr().is_terminal() {
            // Where there is no desktop, the link is enough.
            std::thread::spawn(move || {
                Command::new(OPENER).arg(link).stdout(Stdio::null()).stderr(Stdio::null()).status()
            });
        }
        Ok(axum::serve(listener, router).await?)
    })
}
