//! While a room is open, `DIR/open/INSTANCE.json` says so, and holds the little that its log does not.

use crate::{Origin, Purpose, RoomPlan};
use anyhow::ensure;
use serde::{Deserialize, Serialize};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use vivarium_api::GameKind;
use vivarium_base::files;
use vivarium_base::platform::Platform;
use vivarium_sync::Tick;

const VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Marker {
    version: u32,
    pub room: String,
    pub family: String,
    pub origin: Option<Origin>,
}

#[derive(Serialize, Deserialize)]
struct MarkerFile {
    #[serde(flatten)]
    marker: Marker,
    /// The last tick that clients were shown while the log could not be written, or else 0. It always has 20 digits, so
    /// that the file can be overwritten in place on a full disk.
    #[serde(default)]
    unrecorded_to: String,
}

pub(crate) fn marker_path(folder: &Path, instance: u64) -> PathBuf {
    folder.join(format!("{instance:016x}.json"))
}

impl Marker {
    pub fn of(plan: &RoomPlan) -> Self {
        Self {
            version: VERSION,
            room: plan.name.to_string(),
            family: plan.family.to_string(),
            origin: plan.origin.clone(),
        }
    }

    /// True if a user's bot plays in it. Such a room cannot be resumed, as the bot's memory is in no log.
    pub fn has_users_bots(&self) -> bool {
        self.origin
            .as_ref()
            .and_then(Origin::pairing)
            .is_some_and(|pairing| pairing.accounts().any(|(_, by_bot)| by_bot))
    }

    /// The instance of its game, if that is rated.
    pub fn rated_instance(&self) -> Option<u64> {
        let pairing = self.origin.as_ref()?.pairing()?;
        (pairing.kind == GameKind::Match).then_some(pairing.instance)
    }

    /// True if a player opened the room, and not the configuration or an admin.
    pub fn is_on_demand(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| !matches!(origin.purpose, Purpose::Line(_) | Purpose::Lasting))
    }

    /// Creates the file, or overwrites it without giving up its space.
    pub(crate) fn place(
        &self,
        folder: &Path,
        instance: u64,
        unrecorded_to: Tick,
        platform: Platform,
    ) -> io::Result<fs::File> {
        let contents = MarkerFile { marker: self.clone(), unrecorded_to: format!("{unrecorded_to:020}") };
        let bytes = serde_json::to_vec(&contents)?;
        files::make_private_folder(folder)?;
        let file = files::private().create(true).write(true).open(marker_path(folder, instance))?;
        platform.writer(&file).write_all(&bytes)?;
        file.set_len(bytes.len() as u64)?;
        Ok(file)
    }

    /// Also gives the last tick that went unrecorded, or 0.
    pub(super) fn read(folder: &Path, instance: u64) -> anyhow::Result<(Self, Tick)> {
        let MarkerFile { marker, unrecorded_to } = serde_json::from_slice(&fs::read(marker_path(folder, instance))?)?;
        ensure!(marker.version == VERSION, "a newer version of the program opened it");
        Ok((marker, unrecorded_to.parse().unwrap_or_default()))
    }

    pub(super) fn remove(folder: &Path, instance: u64) {
        // One that stays is refused at the next start, or its room opens only to close again.
        drop(fs::remove_file(marker_path(folder, instance)));
    }
}
