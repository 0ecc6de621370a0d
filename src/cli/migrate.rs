//! `vivarium migrate`. The replays go first and the database last, in one transaction, so one that fails can be run
//! again.

use anyhow::{Context, ensure};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use vivarium_bus::Nats;
use vivarium_cluster::ClusterReplays;
use vivarium_node::DataLock;
use vivarium_scene::finished_files;
use vivarium_store::Store;

pub const HELP: &str = "\
It copies accounts, sessions, characters, bots, ratings, games, friends, guilds, sanctions, the audit and all replays. \
The folder stays as it is. Rooms that were open begin anew in the cluster.

Example:
  vivarium migrate --data vivarium-data --bus nats://nats.example.org --store postgres://db.example.org/vivarium";

#[derive(clap::Args)]
pub struct Arguments {
    /// The data folder of a server that is stopped, or a backup
    #[arg(long, env = "VIVARIUM_DATA", value_name = "DIR", default_value = super::DEFAULT_DATA)]
    data: PathBuf,
    /// The cluster's NATS. Without it the replays stay in the folder, for one process on PostgreSQL
    #[arg(long, env = "VIVARIUM_BUS", value_name = "URL", hide_env_values = true)]
    bus: Option<String>,
    /// A PostgreSQL database that has no accounts or games yet
    #[arg(long, env = "VIVARIUM_STORE", value_name = "URL", hide_env_values = true)]
    store: String,
    /// Print rows (by table) and files as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { data, bus, store, json }: Arguments) -> anyhow::Result<ExitCode> {
    ensure!(
        data.join(vivarium_store::FILE).is_file(),
        "{} has no {}: name the server's data folder with --data",
        data.display(),
        vivarium_store::FILE
    );
    let _lock = DataLock::take(&data)?;
    let (rows, files) = tokio::runtime::Runtime::new()?.block_on(async {
        let from = Store::open(&data).await?;
        let to = Store::connect(&store).await?;
        to.require_empty().await?;
        let files = match bus {
            Some(url) => copy_replays(&data.join("replays"), &url).await?,
            None => 0,
        };
        let rows = from.copy_into(&to).await.context("cannot copy the database, so the new one is unchanged")?;
        from.close().await;
        anyhow::Ok((rows, files))
    })?;
    let rows = serde_json::Map::from_iter(rows.into_iter().map(|(table, count)| (table.into(), count.into())));
    let [accounts, bots, games] = ["accounts", "bots", "games"].map(|table| &rows[table]);
    super::print(&match json {
        true => format!("{}\n", json!({"rows": rows, "files": files})),
        false => format!("copied {accounts} accounts, {bots} bots, {games} games and {files} files of replays\n"),
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Oldest first, as the cluster's budget deletes them in that order.
async fn copy_replays(folder: &Path, url: &str) -> anyhow::Result<u64> {
    let replays = ClusterReplays::open(&Nats::connect(url, &Default::default()).await?).await?;
    let files = finished_files(folder);
    let progress = indicatif::ProgressBar::new(files.len() as u64);
    let mut count = 0;
    for (path, _) in progress.wrap_iter(files.iter()) {
        let names = Vec::from_iter(path.strip_prefix(folder)?.iter().map(|name| name.to_string_lossy()));
        if let [family, name] = &names[..] {
            let copied = async { replays.store(family, name, &tokio::fs::read(path).await?).await };
            copied.await.with_context(|| format!("cannot copy {}", path.display()))?;
            count += 1;
        }
    }
    progress.finish_and_clear();
    Ok(count)
}
