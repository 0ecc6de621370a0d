//! Turns what Luau says of an error into a message that begins with the script's file and line, and a stack of the script's own frames.

use super::meter::{Allowance, Limit};
use crate::source::{File, is_content};
use mlua::Error;
use std::collections::BTreeMap;
use std::sync::Arc;
use vivarium_sim::dynamic::Failure;

pub const NO_MEMORY: &str = "not enough memory";
pub const FROZEN: &str = "attempt to modify a readonly table";
const TRACEBACK: &str = "\nstack traceback:";
const MAX_MESSAGE_BYTES: usize = 1024;
const MAX_FRAMES: usize = 12;
const MAX_QUOTED_BYTES: usize = 120;

/// The text of an error, without the wrappings that it got on its way out.
pub fn cause(error: &Error) -> String {
    match error {
        Error::CallbackError { cause: inner, .. } | Error::WithContext { cause: inner, .. } => cause(inner),
        Error::RuntimeError(text) => text.rsplit_once(TRACEBACK).map_or(&**text, |(text, _)| text).into(),
        Error::MemoryError(_) => NO_MEMORY.into(),
        other => other.to_string(),
    }
}

fn traceback(error: &Error) -> &str {
    match error {
        Error::CallbackError { traceback, .. } => traceback,
        Error::RuntimeError(text) => text.rsplit_once(TRACEBACK).map_or("", |(_, traceback)| traceback),
        _ => "",
    }
}

/// Splits `game.luau:12: text`.
pub fn split_place(text: &str) -> Option<(&str, usize, &str)> {
    let (file, rest) = text.split_once(':')?;
    let (line, rest) = rest.split_once(':')?;
    Some((file, line.parse().ok()?, rest.trim_start()))
}

/// A file that did not parse is not among those that were loaded.
fn is_file_name(name: &str) -> bool {
    !name.contains(' ') && (name.ends_with(".luau") || is_content(name))
}

fn limit_text(limit: Limit, allowance: Allowance) -> String {
    match limit {
        Limit::Steps => format!(
            "it took more than {} steps, which is all that it may in this tick: is there an endless loop?",
            allowance.steps
        ),
        Limit::Memory => format!("it took more than {} MB of memory", allowance.bytes >> 20),
        Limit::Time => format!("scripts took more than {} s of processor time", allowance.time.as_secs()),
    }
}

/// Says more where Luau's own words would not tell an author what to do. `line` is the line of source that failed.
fn explained(what: &str, line: &str) -> String {
    let line = &line[..line.floor_char_boundary(MAX_QUOTED_BYTES)];
    let uses = |library: &&str| {
        line.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == *library)
    };
    if what.ends_with(FROZEN) {
        format!("`{line}` changes a table that is frozen, as all are once the game has loaded: keep state in a field")
    } else if what.starts_with("attempt to index nil")
        && let Some(library) = ["os", "io", "coroutine", "debug", "buffer"].into_iter().find(uses)
    {
        format!(
            "a script has no `{library}`, so that its rooms replay exactly: for time, use `room.time` and `room:after`"
        )
    } else if matches!(what.strip_prefix("attempt to index vector with "), Some("'x'" | "'y'" | "'z'")) {
        "a vector cannot be changed: make a new one, as in `body.position += vector.create(1, 0)`".into()
    } else {
        // A table that was thrown is shown with its address, which differs between runs.
        what.split_once(": 0x")
            .filter(|(type_, _)| ["table", "function"].contains(type_))
            .map_or(what, |(type_, _)| type_)
            .into()
    }
}

/// `place` is that of the handler, for an error that has no frame.
pub fn describe(
    error: &Error,
    overrun: Option<(Limit, Allowance)>,
    files: &BTreeMap<String, Arc<File>>,
    place: &str,
) -> Failure {
    let in_script = |text| split_place(text).filter(|(file, ..)| files.contains_key(*file) || is_file_name(file));
    let frames = traceback(error).lines().filter_map(|frame| in_script(frame.trim()));
    let frames = Vec::from_iter(frames.take(MAX_FRAMES));
    let text = overrun.map_or_else(|| cause(error), |(limit, allowance)| limit_text(limit, allowance));
    let (place, what) = match (in_script(&text), frames.first()) {
        (Some((file, line, what)), _) => (format!("{file}:{line}"), what),
        (None, frame) => {
            let what = split_place(&text).filter(|(file, ..)| *file == "prelude").map_or(&*text, |(.., what)| what);
            (frame.map_or(place.into(), |(file, line, _)| format!("{file}:{line}")), what)
        }
    };
    let line = place
        .rsplit_once(':')
        .and_then(|(file, line)| files.get(file)?.text.lines().nth(line.parse::<usize>().ok()?.checked_sub(1)?));
    let what = explained(what, line.unwrap_or_default().trim());
    let frame_text = |(file, line, what): &(&str, usize, &str)| match what.split('\'').nth(1) {
        Some(function) => format!("{file}:{line} in {}", crate::names::shortened(function)),
        None => format!("{file}:{line}"),
    };
    let message = format!("{place}: {}", &what[..what.floor_char_boundary(MAX_MESSAGE_BYTES)]);
    Failure { message, stack: Vec::from_iter(frames.iter().map(frame_text)).join("\n") }
}
