//! What the window and a game's own program send each other, to show a replay.

use crate::files::logs;
use crate::rooms::GAMES;
use std::sync::LazyLock;
use tempfile::NamedTempFile;
use vivarium_replay::{Outline, Viewer, serve_viewer};
use vivarium_sync::codec::{self, LARGE};
use vivarium_sync::{PlayerId, Scene, Tick};

fn open() -> (Viewer, NamedTempFile) {
    static LOG: LazyLock<Vec<u8>> = LazyLock::new(|| logs().swap_remove(0));
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, &*LOG).unwrap();
    (Viewer::open(&GAMES, file.path()).unwrap(), file)
}

fn answers_to(mut requests: &[u8]) -> Vec<u8> {
    let (viewer, _file) = open();
    let mut answers = Vec::new();
    drop(serve_viewer(viewer, |_| None, &mut requests, &mut answers));
    answers
}

/// Bytes that begin as a message does are the window's requests. Others are the contents of the program's answers.
pub fn take(bytes: &[u8]) {
    if bytes.starts_with(b"\x1e") {
        answers_to(bytes);
    } else {
        drop(codec::decode::<Outline, LARGE>(bytes));
        drop(codec::decode::<Result<Scene, String>, LARGE>(bytes));
    }
}

pub fn examples() -> Vec<Vec<u8>> {
    let (mut viewer, _file) = open();
    let tick: Tick = viewer.outline().last;
    let scene = viewer.scene(tick, None, false).map_err(|error| error.to_string());

    // A request for a scene. See `replay/src/remote.rs`.
    let message = codec::encode(&(0_u32, tick, Some(PlayerId(1)), true));
    let head = format!("\x1evivarium {} {}\n", env!("CARGO_PKG_VERSION"), message.len());
    let request = [head.as_bytes(), &message].concat();
    assert!(answers_to(&request).len() > answers_to(&[]).len(), "the format has changed");

    vec![request, codec::encode(viewer.outline()), codec::encode(&scene)]
}
