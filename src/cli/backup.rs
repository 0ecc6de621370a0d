//! `vivarium backup`.
//!
//! The order makes a copy that is taken while serving look like the folder of a server that crashed. The markers come
//! first and the logs last, so each marked room has its log, and so has each game in the database. A game that ends
//! after the database is copied is still marked, so its room resumes and reports the result again.

use anyhow::{Context, ensure};
use serde_json::json;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use vivarium_base::files;
use vivarium_login::ADMIN_TOKEN_FILE;
use walkdir::WalkDir;

pub const HELP: &str = "\
The server may be running. The copy has the accounts, bots, results, open rooms, logs and the admin secret, so only \
you can read it. It gets its name only once it is whole. To restore it, serve from it, or from a copy of it.

Example:
  vivarium backup backups/monday --data vivarium-data
  vivarium serve --data backups/monday";

const MARKERS: &str = "open";
const LOGS: &str = "replays";

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder that does not exist yet
    out: PathBuf,
    /// The server's data folder
    #[arg(long, env = "VIVARIUM_DATA", value_name = "DIR", default_value = super::DEFAULT_DATA)]
    data: PathBuf,
    /// Print folder, files and bytes as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { out, data, json }: Arguments) -> anyhow::Result<ExitCode> {
    let is_data =
        data.join(vivarium_store::FILE).try_exists().with_context(|| format!("cannot read {}", data.display()))?;
    ensure!(is_data, "{} has no {}: name the server's data folder with --data", data.display(), vivarium_store::FILE);
    let (files, bytes) = back_up(&data, &out).with_context(|| format!("cannot back up to {}", out.display()))?;
    super::print(&match json {
        true => format!("{}\n", json!({"folder": out.to_string_lossy(), "files": files, "bytes": bytes})),
        false => format!("wrote {}: {files} files, {}\n", out.display(), indicatif::DecimalBytes(bytes)),
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Returns how many files and bytes the copy has.
fn back_up(data: &Path, out: &Path) -> anyhow::Result<(u64, u64)> {
    let out = std::path::absolute(out)?;
    ensure!(fs::symlink_metadata(&out).is_err(), "it exists already; name a new folder");
    let (parent, name) = out.parent().zip(out.file_name()).context("it does not end in a name")?;
    let existing = parent.ancestors().find_map(|folder| folder.canonicalize().ok()).unwrap_or_default();
    let is_copied = |folder| data.join(folder).canonicalize().is_ok_and(|folder| existing.starts_with(folder));
    ensure!(!is_copied(MARKERS) && !is_copied(LOGS), "it is inside what is to be copied");
    fs::create_dir_all(parent)?;

    let mut builder = tempfile::Builder::new();
    let prefix = format!("{}.partial-", name.display());
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let mut draft = builder.prefix(&prefix).tempdir_in(parent)?;
    copy_tree(data, MARKERS, draft.path())?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime
        .block_on(vivarium_store::copy(&data.join(vivarium_store::FILE), &draft.path().join(vivarium_store::FILE)))?;
    copy_tree(data, LOGS, draft.path())?;
    copy_tree(data, ADMIN_TOKEN_FILE, draft.path())?;

    let size = sync_tree(draft.path())?;
    fs::rename(draft.path(), &out)?;
    draft.disable_cleanup(true);
    sync_folder(parent)?;
    Ok(size)
}

/// Copies a file or a folder of `data`, but for what vanishes meanwhile. A folder is listed before any of it is read,
/// so each segment but a room's last is whole.
fn copy_tree(data: &Path, name: &str, to: &Path) -> anyhow::Result<()> {
    for entry in WalkDir::new(data.join(name)).follow_links(true).sort_by_file_name() {
        let entry = match entry {
            Err(error) if error.io_error().is_some_and(|cause| cause.kind() == io::ErrorKind::NotFound) => continue,
            entry => entry?,
        };
        let target = to.join(entry.path().strip_prefix(data)?);
        if entry.file_type().is_dir() {
            fs::create_dir(&target)?;
        } else if entry.file_type().is_file() {
            copy_file(entry.path(), &target).with_context(|| format!("cannot copy {}", entry.path().display()))?;
        }
    }
    Ok(())
}

/// Copies as many bytes as the file had when it was opened. The copy keeps the file's time, by which the disk budget
/// deletes the oldest.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let source = match File::open(from) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        opened => opened?,
    };
    let facts = source.metadata()?;
    let mut copy = files::private().create_new(true).write(true).open(to)?;
    io::copy(&mut source.take(facts.len()), &mut copy)?;
    copy.set_modified(facts.modified()?)
}

/// Syncs every file, and counts the files and their bytes. This comes after all the copying, so that the disk can take
/// many small files at once.
fn sync_tree(folder: &Path) -> io::Result<(u64, u64)> {
    let mut files = 0;
    let mut bytes = 0;
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            sync_folder(entry.path())?;
        } else {
            File::options().write(true).open(entry.path())?.sync_all()?;
            files += 1;
            bytes += entry.metadata()?.len();
        }
    }
    Ok((files, bytes))
}

/// Only Unix can sync a folder.
fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
