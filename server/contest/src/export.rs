//! A contest's entries, as a zip file.
//!
//! ```text
//! entries.csv          one row for each bot, best first
//! entries/NAME.wasm    the version that plays: a folder that `vivarium tournament` takes
//! entries/NAME.java    in its place, for a bot in Java
//! sources/NAME.js      or .py or .java, of those that were built on the server
//! ```

use crate::loader::Built;
use std::collections::HashSet;
use std::io::{Seek, Write};
use tokio::runtime::Handle;
use vivarium_api::{Language, Source};
use vivarium_base::csv;
use vivarium_base::error::ErrorKind;
use vivarium_store::{ContestEntry, Store};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// This leaves space for a number within the length that file systems allow.
const MAX_STEM_BYTES: usize = 120;

/// Makes a file name of letters and digits of any script, with hyphens between. It is unique even if case is ignored,
/// as it is by some file systems.
fn stem_of(ContestEntry { bot, owner }: &ContestEntry, taken: &mut HashSet<String>) -> String {
    let words = [owner, &bot.title].into_iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    let mut stem = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    stem.truncate(stem.floor_char_boundary(MAX_STEM_BYTES));
    let names =
        (1..).map(|number| if number == 1 && stem.contains('-') { stem.clone() } else { format!("{stem}_{number}") });
    names.into_iter().find(|name| taken.insert(vivarium_base::names::fold(name))).expect("there is no end of numbers")
}

/// Writes the zip file, blocking. It holds one bot in memory at a time.
pub fn write_entries(store: &Store, runtime: &Handle, game: &str, file: impl Write + Seek) -> anyhow::Result<()> {
    let mut zip = ZipWriter::new(file);
    let mut taken = HashSet::new();
    let mut add = |name: String, bytes: &[u8]| {
        zip.start_file(name, SimpleFileOptions::default())?;
        anyhow::Ok(zip.write_all(bytes)?)
    };
    let mut rows = vec![["file", "owner", "title", "description", "version", "rating", "games"].map(String::from)];
    for entry in runtime.block_on(store.entries(game))? {
        let upload = match runtime.block_on(store.upload(entry.bot.id, None)) {
            // It has been deleted meanwhile.
            Err(refusal) if refusal.kind == ErrorKind::Conflict => continue,
            upload => upload?,
        };
        let stem = stem_of(&entry, &mut taken);
        let ContestEntry { bot, owner } = entry;
        let Built { bytes, source } = Built::from_upload(upload)?;
        let (file, playable) = match &source {
            Some(Source { language: Language::Java, source }) => (format!("{stem}.java"), source.as_bytes()),
            _ => (format!("{stem}.wasm"), &bytes[..]),
        };
        add(format!("entries/{file}"), playable)?;
        if let Some(Source { source, language }) = source {
            add(format!("sources/{stem}.{}", language.extension()), source.as_bytes())?;
        }
        let version = bot.version.unwrap_or_default().to_string();
        let rating = format!("{:.0}", bot.rating);
        rows.push([file, owner, bot.title, bot.description, version, rating, bot.games.to_string()]);
    }
    add("entries.csv".into(), csv::write(rows.into_iter().map(Vec::from)).as_bytes())?;
    Ok(zip.finish().map(drop)?)
}
