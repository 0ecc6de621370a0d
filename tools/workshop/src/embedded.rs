//! The files that this crate carries: `starters/GAME/LANGUAGE/`, and `support/LANGUAGE/` for what builds add.

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// Each file's path within the folder, and its text. `.in` is dropped: it hides a manifest from cargo.
pub fn under(folder: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().filter_map(move |&(path, text)| {
        Some((path.strip_prefix(folder)?.strip_prefix('/')?.trim_end_matches(".in"), text))
    })
}

pub fn support(path: &str) -> &'static str {
    under("support").find(|file| file.0 == path).expect("callers name files of this crate").1
}
