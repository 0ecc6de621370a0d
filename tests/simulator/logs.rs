//! Reads the rooms' logs for the checks, from the files or from JetStream.

use super::broker::Connection;
use super::roles::Environment;
use anyhow::Context;
use futures_util::FutureExt;
use std::collections::BTreeMap;
use std::io::Cursor;
use vivarium_base::lock;
use vivarium_cluster::ClusterReplays;
use vivarium_replay::Log;
use vivarium_scene::{name_of, segments_of};
use vivarium_sync::Tick;

fn at_once<T>(request: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    request.now_or_never().context("a direct line answers at once")?
}

#[derive(Clone, Copy)]
pub struct LogEnd {
    pub epoch: u32,
    pub tick: Tick,
}

/// Gives `None` for a segment whose opening is not whole.
fn end_of(segment: Vec<u8>) -> anyhow::Result<Option<LogEnd>> {
    let read = |mut log: Log<_>| Ok(LogEnd { epoch: log.header().run.epoch, tick: log.span()?.1 });
    match Log::new(Cursor::new(segment)).and_then(read) {
        Err(error) if error.fault.is_unwritten() => Ok(None),
        end => Ok(Some(end?)),
    }
}

impl Environment {
    fn cluster_replays(&self) -> anyhow::Result<Option<ClusterReplays>> {
        self.broker.as_ref().map(|server| at_once(ClusterReplays::open(&Connection::direct(server)))).transpose()
    }

    /// The last tick of an instance that is synced in a file, or that JetStream has acknowledged.
    pub fn durable_end(&self, room: &str, instance: u64) -> anyhow::Result<Option<LogEnd>> {
        let family = vivarium_soak::family_of(room);
        let prefix = format!("{instance:016x}-");
        let is_wanted = |name: &str| name.starts_with(&prefix) && name.ends_with(".replay");
        if let Some(replays) = self.cluster_replays()? {
            let mut segments = at_once(replays.segments(family))?;
            segments.retain(|(name, _)| is_wanted(name));
            segments.sort();
            for (name, _) in segments.iter().rev() {
                if let Some(end) = end_of(at_once(replays.file(family, name, true))?.unwrap_or_default())? {
                    return Ok(Some(end));
                }
            }
            return Ok(None);
        }
        let disk = lock(&self.disk);
        let folder = disk.root().join("replays").join(family);
        for (_, inode) in disk.synced_files(&folder).rev().filter(|(path, _)| is_wanted(name_of(path))) {
            if let Some(end) = end_of(disk.synced_bytes(inode)?)? {
                return Ok(Some(end));
            }
        }
        Ok(None)
    }

    /// Every segment by its name, as a user would be given it.
    pub fn segments(&self) -> anyhow::Result<BTreeMap<String, Vec<u8>>> {
        let config = self.config()?;
        let mut segments = BTreeMap::new();
        if let Some(replays) = self.cluster_replays()? {
            for family in config.rooms.keys() {
                for (name, _) in at_once(replays.segments(family))? {
                    let bytes = at_once(replays.file(family, &name, true))?.context("a listed file is gone")?;
                    segments.insert(name, bytes);
                }
            }
        }
        for (path, _) in segments_of(&config.replay_folder()) {
            segments.insert(name_of(&path).into(), std::fs::read(&path)?);
        }
        Ok(segments)
    }
}
