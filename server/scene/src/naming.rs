//! What the files of logs are called, and finding them in a folder.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub fn file_name(instance: u64, segment: u32) -> String {
    format!("{instance:016x}-{segment:06}.replay")
}

/// What the bot at this place in its room's plan prints.
pub fn bot_log_name(instance: u64, bot: u32) -> String {
    format!("{instance:016x}-bot{bot}.log")
}

/// The instance, and the number of the segment or the bot.
pub fn numbers_in(name: &str) -> Option<(u64, u32)> {
    let (instance, rest) = name.split_once('-')?;
    u64::from_str_radix(instance, 16).ok().zip(rest.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok())
}

/// The instance and the segment, if the server gave a file this name. Only such files are served or deleted, so a log
/// that someone has renamed is theirs to keep.
pub fn segment_named(name: &str) -> Option<(u64, u32)> {
    numbers_in(name).filter(|&(instance, segment)| file_name(instance, segment) == name)
}

pub fn is_bot_log(name: &str) -> bool {
    numbers_in(name).is_some_and(|(instance, bot)| bot_log_name(instance, bot) == name)
}

/// The last part of a path. It is empty if that is not Unicode, as no name of ours is.
pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The segments below `folder` with their sizes, oldest first.
pub fn segments_of(folder: &Path) -> Vec<(PathBuf, u64)> {
    files_of(folder, |name| segment_named(name).is_some())
}

/// Those, and what bots printed.
pub fn finished_files(folder: &Path) -> Vec<(PathBuf, u64)> {
    files_of(folder, |name| segment_named(name).is_some() || is_bot_log(name))
}

fn files_of(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<(PathBuf, u64)> {
    let entries = WalkDir::new(folder).into_iter().flatten().filter(|entry| is_wanted(name_of(entry.path())));
    let mut found: Vec<_> = entries
        .filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((metadata.modified().ok(), entry.into_path(), metadata.len()))
        })
        .collect();
    found.sort();
    let mut files = Vec::from_iter(found.into_iter().map(|(_, path, bytes)| (path, bytes)));
    order_segments(&mut files);
    files
}

/// Puts the segments of each log in their own order, in the places that they have in the list. Copying files changes
/// their times, and a log must lose its segments from the front, or it would have a hole.
pub fn order_segments<F: AsRef<Path> + Clone>(files: &mut [(F, u64)]) {
    let mut logs = HashMap::<u64, Vec<(u32, usize)>>::new();
    for (place, (file, _)) in files.iter().enumerate() {
        if let Some((instance, segment)) = segment_named(name_of(file.as_ref())) {
            logs.entry(instance).or_default().push((segment, place));
        }
    }
    for mut segments in logs.into_values().filter(|segments| !segments.is_sorted()) {
        let places = Vec::from_iter(segments.iter().map(|&(_, place)| place));
        segments.sort_unstable();
        let ordered = Vec::from_iter(segments.iter().map(|&(_, place)| files[place].clone()));
        places.into_iter().zip(ordered).for_each(|(place, file)| files[place] = file);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_whose_times_are_out_of_order_still_loses_its_first_segment_first() {
        let mut files = [file_name(1, 2), file_name(2, 0), file_name(1, 0), bot_log_name(1, 1)].map(|name| (name, 0));
        order_segments(&mut files);
        assert_eq!(
            files.map(|(name, _)| name),
            [file_name(1, 0), file_name(2, 0), file_name(1, 2), bot_log_name(1, 1)]
        );
    }
}
