//! What a room's bots print, in a bounded file for each beside the room's log. Only the server's own user can read
//! these files, and a route gives one to its bot's owner alone.

use crate::bots::Printed;
use crate::budget::on_disk;
use crate::naming::bot_log_name;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use vivarium_base::files;

const MAX_FILE_BYTES: usize = 1 << 20;
const FULL: &str = "\n(this file is full: nothing more is kept)\n";

/// Each bot's file and the bytes written to it, by the bot's place in the plan. No file is held open, as there may be thousands.
#[derive(Default)]
pub struct BotLogs(BTreeMap<usize, (PathBuf, usize)>);

impl BotLogs {
    pub fn write(&mut self, folder: &Path, instance: u64, Printed { place, text }: Printed) {
        let name = || {
            // A room that was resumed may have one already.
            let path = folder.join(bot_log_name(instance, place as u32 + 1));
            let bytes = path.metadata().map_or(0, |metadata| metadata.len() as usize);
            (path, bytes)
        };
        let (path, bytes) = self.0.entry(place).or_insert_with(name);
        let Some(text) = cut_to_fit(text, *bytes) else { return };
        *bytes += text.len();
        if let Err(error) = append(path, &text) {
            tracing::debug!(?path, %error, "cannot keep what a bot printed");
        }
    }

    /// What they take on the disk.
    pub fn bytes(&self) -> u64 {
        self.0.values().map(|(_, bytes)| on_disk(*bytes as u64)).sum()
    }

    pub fn into_files(self) -> impl Iterator<Item = PathBuf> {
        self.0.into_values().map(|(path, _)| path)
    }
}

/// What can be added to a file that has `bytes` already.
pub fn cut_to_fit(mut text: String, bytes: usize) -> Option<String> {
    let space = (MAX_FILE_BYTES - FULL.len()).checked_sub(bytes)?;
    if text.len() > space {
        text.truncate(text.floor_char_boundary(space));
        text += FULL;
    }
    Some(text)
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    files::private().create(true).append(true).open(path)?.write_all(text.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_cut_once_at_its_limit() {
        let folder = tempfile::tempdir().unwrap();
        let mut logs = BotLogs::default();
        (0..300).for_each(|_| logs.write(folder.path(), 1, Printed { place: 0, text: "€".repeat(1400) }));
        let text = std::fs::read_to_string(folder.path().join(bot_log_name(1, 1))).unwrap();
        assert!(((1 << 20) - 3..=1 << 20).contains(&text.len()) && text.matches(FULL).count() == 1);
    }
}
