//! `vivarium dev`, which serves one game's folder and reloads it on each save.

use super::games::read_package;
use super::{admin, serve};
use anyhow::anyhow;
use axum::Router;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use tokio::time::sleep;
use vivarium_node::Server;
use vivarium_script::Package;
use vivarium_sim::Games;
use vivarium_sync::message::Printable;

pub const HELP: &str = "\
Players stay connected and keep their state. A version that does not load, or fails its trial on a copy of each room, \
changes nothing. The rooms are kept in the data folder, so they go on at the next start too.

Examples:
  vivarium dev my-game
  vivarium dev my-game --fresh --http 127.0.0.1:8000";

/// The folder is looked at this often. It is read once two looks agree, since an editor may save in several steps.
const POLL: Duration = Duration::from_millis(40);

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The game's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Let each reload drop the state that the new version has no place for
    #[arg(long)]
    drop: bool,
    /// Begin the rooms anew, instead of going on with the stored ones
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    pub serve: serve::Arguments,
}

pub fn run(arguments: Arguments, games: &Games, routes: Router) -> anyhow::Result<ExitCode> {
    let Arguments { folder, drop: may_drop, fresh, serve: mut flags } = arguments;
    // A save that comes while the server starts must not be missed.
    let stamp = Package::stamp(&folder);
    flags.games.folders.insert(0, folder.clone());
    let mut setup = serve::set_up(flags, games)
        .map_err(|error| anyhow!("{error:#}\nNothing is served. Mend that, and run this command again."))?;
    let config = &mut setup.config;
    config.folders.retain(|folder| folder.path.is_some());
    config.rooms.retain(|_, room| config.folders.iter().any(|folder| room.is_of(folder.package.name())));
    config.scene.resume &= !fresh;
    config.folders[0].is_forced = true;
    config.folders[0].may_drop = may_drop;
    let first = config.folders[0].package.clone();
    serve::serve(setup, routes, async |server| {
        let watcher = Watcher { server, folder: &folder, game: first.name(), may_drop };
        watcher.check_stored_rooms(&first).await;
        watcher.reload_on_saves(stamp).await;
    })
}

struct Watcher<'a> {
    server: &'a Server,
    folder: &'a Path,
    game: &'a str,
    may_drop: bool,
}

impl Watcher<'_> {
    async fn check_stored_rooms(&self, first: &Package) {
        if let Err(refusal) = self.server.reload(self.game, &first.to_bytes(), self.may_drop).await {
            show(&format!(
                "error: {refusal}\nRooms that were stored keep their old version until this is mended. If their state no \
                 longer fits the game, write a `migrate`, or start again with --drop to drop what does not fit, or with \
                 --fresh to begin anew."
            ));
        }
        show(&format!("watching {}: save a file, and the rooms take the change", self.folder.display()));
    }

    async fn reload_on_saves(&self, mut loaded: u64) {
        let mut seen = loaded;
        loop {
            sleep(POLL).await;
            let stamp = Package::stamp(self.folder);
            let has_settled = std::mem::replace(&mut seen, stamp) == stamp;
            if has_settled && stamp != loaded {
                loaded = stamp;
                show(
                    &self
                        .reload()
                        .await
                        .unwrap_or_else(|error| format!("error: {error:#}\nThe rooms play on as they were.")),
                );
            }
        }
    }

    async fn reload(&self) -> anyhow::Result<String> {
        let package = read_package(self.folder)?;
        Ok(admin::describe_reload(&self.server.reload(self.game, &package.to_bytes(), self.may_drop).await?))
    }
}

/// The server runs on even if standard output is closed.
fn show(text: &str) {
    drop(super::print(
        &text.lines().map(|line| format!("{}\n", Printable(&line.replace('\t', "  ")))).collect::<String>(),
    ));
}
