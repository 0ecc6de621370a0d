//! Loading bots through the library. What needs the command line is in the root's tests/bot_building.rs.

#[cfg(target_os = "linux")]
mod commands;
mod java;
#[cfg(target_os = "linux")]
mod limits;
mod sources;

use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use vivarium_bots::{Answer, Cause, Failure, Limits};
use vivarium_snake::Position;
use vivarium_snake_tools::in_process_host;
use vivarium_sync::{Input, Perception};
use vivarium_workshop::{Loaded, Workshop};

/// The cache outlives a run, as the Rust kit in it takes a minute to make.
fn workshop(limits: Limits) -> Workshop {
    Workshop::new(in_process_host(limits).unwrap(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("bot-cache"))
}

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}

/// The third step on an empty board.
fn question() -> String {
    let row = format!("1{}1", "0".repeat(12));
    format!("{edge}{}{edge}#11#1#(01)#1#12#(23)", row.repeat(11), edge = "1".repeat(14))
}

fn perception() -> Perception {
    let (position, side) = Position::from_text(&question()).unwrap();
    position.perception(side)
}

fn first_answer(bot: &Loaded) -> Answer {
    bot.factory.start(7).ask(&perception())
}

fn outcome(answer: &Answer) -> Result<u16, Cause> {
    match answer.inputs.as_deref() {
        Ok(&[Input::Act { action, step: Some(3) }]) => Ok(action),
        Err(&Failure::Bot { cause, .. }) => Err(cause),
        _ => panic!("{answer:?}"),
    }
}

#[track_caller]
fn assert_refused<T>(result: anyhow::Result<T>, reason: &str) {
    let said = format!("{:#}", result.err().expect("it was accepted"));
    assert!(said.contains(reason), "{said}");
}

/// Waits until no process has `marker` in its command line. The kernel ends them a moment after it is asked to.
#[cfg(target_os = "linux")]
fn assert_all_end(marker: &str) {
    let started = std::time::Instant::now();
    let has_marker = |entry: fs::DirEntry| {
        fs::read(entry.path().join("cmdline")).is_ok_and(|line| String::from_utf8_lossy(&line).contains(marker))
    };
    while fs::read_dir("/proc").unwrap().flatten().any(has_marker) {
        assert!(started.elapsed().as_secs() < 60, "a process with {marker} lives on");
        std::thread::yield_now();
    }
}
