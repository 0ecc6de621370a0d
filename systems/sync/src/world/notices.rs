//! A gate's copy of a room's notices, in the order they last changed, so that a client needs only a cursor.

use crate::{Notice, NoticeKey, codec};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// How many removals are remembered. A client that has missed more starts its notices again.
const MAX_REMOVALS: usize = 4096;

#[derive(Default)]
pub struct Notices {
    version: u64,
    /// Each notice or removal, encoded for a client.
    by_version: BTreeMap<u64, (NoticeKey, Vec<u8>)>,
    versions: FxHashMap<NoticeKey, u64>,
    removals: BTreeSet<u64>,
    /// The newest removal that has been forgotten.
    forgotten: u64,
}

/// How far a client has come.
#[derive(Default, Clone, Copy)]
pub struct Cursor {
    sent: u64,
    /// Removals up to this version happened before the client started, and so do not concern it.
    started: u64,
}

impl Notices {
    pub fn set(&mut self, key: NoticeKey, notice: Option<&Notice>) {
        self.version += 1;
        if let Some(old) = self.versions.insert(key, self.version) {
            self.by_version.remove(&old);
            self.removals.remove(&old);
        }
        self.by_version.insert(self.version, (key, codec::encode(&notice.ok_or(key))));
        if notice.is_none() {
            self.removals.insert(self.version);
        }
        if self.removals.len() > MAX_REMOVALS
            && let Some(oldest) = self.removals.pop_first()
            && let Some((key, _)) = self.by_version.remove(&oldest)
        {
            self.versions.remove(&key);
            self.forgotten = oldest;
        }
    }

    /// Makes the notices those of a keyframe, leaving alone the ones that are already right.
    pub fn replace(&mut self, all: &[(NoticeKey, Option<Notice>)]) {
        let mut gone: BTreeSet<NoticeKey> =
            self.versions.iter().filter(|(_, version)| !self.removals.contains(version)).map(|(key, _)| *key).collect();
        for (key, notice) in all {
            gone.remove(key);
            let held = self.versions.get(key).and_then(|version| self.by_version.get(version));
            if held.is_none_or(|(_, bytes)| *bytes != codec::encode(&notice.as_ref().ok_or(key))) {
                self.set(*key, notice.as_ref());
            }
        }
        gone.into_iter().for_each(|key| self.set(key, None));
    }

    pub fn start(&self) -> Cursor {
        Cursor { sent: 0, started: self.version }
    }

    pub fn has_outrun(&self, cursor: Cursor) -> bool {
        self.forgotten > cursor.sent.max(cursor.started)
    }

    /// What the client lacks, oldest first, each with the cursor that follows it.
    pub fn after(&self, cursor: Cursor) -> impl Iterator<Item = (Cursor, &[u8])> {
        (cursor.sent < self.version)
            .then(|| self.by_version.range(cursor.sent + 1..))
            .into_iter()
            .flatten()
            .filter(move |(version, _)| **version > cursor.started || !self.removals.contains(version))
            .map(move |(&sent, (_, bytes))| (Cursor { sent, ..cursor }, &bytes[..]))
    }
}
