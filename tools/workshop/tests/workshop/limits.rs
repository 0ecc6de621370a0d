//! A stranger's build that passes a limit of the sandbox.

use super::*;
use std::time::Duration;
use vivarium_workshop::{Bounds, Built, Language, Starter, Trust};

/// Builds the Rust starter with this as the body of its build script.
fn build_with(script: &str, bounds: Bounds) -> anyhow::Result<Built> {
    let folder = Folder::with(&[]);
    Starter::new(Language::Rust, "duel").unwrap().write(&folder.path("")).unwrap();
    fs::write(folder.path("build.rs"), format!("fn main() {{ {script} }}")).unwrap();
    workshop(Limits::default()).with_bounds(bounds).build(&folder.path(""), Trust::Stranger)
}

#[test]
#[ignore = "needs bubblewrap and componentize-qjs"]
fn an_endless_build_is_stopped() {
    let folder = Folder::with(&[("bot.js", "for (;;); export const duelPlayer = {};")]);
    let workshop =
        workshop(Limits::default()).with_bounds(Bounds { time: Duration::from_secs(1), ..Bounds::default() });
    assert_refused(workshop.build(&folder.path(""), Trust::Stranger), "it took over 1 s");
}

#[test]
#[ignore = "needs bubblewrap and Rust's wasm target"]
fn a_build_cannot_fill_the_disk() {
    let script = r#"for n in 0..600 { std::fs::write(format!("/tmp/{n}"), vec![1; 1 << 20]).unwrap() }"#;
    assert_refused(build_with(script, Bounds { disk_bytes: 500 << 20, ..Bounds::default() }), "StorageFull");
}

#[test]
#[ignore = "needs bubblewrap and Rust's wasm target"]
fn memory_is_bounded_for_one_process_and_for_all_together() {
    let bounds = Bounds { memory_bytes: 700 << 20, time: Duration::from_secs(120), ..Bounds::default() };
    assert_refused(build_with("std::hint::black_box(vec![1u8; 800 << 20]);", bounds.clone()), "memory allocation of");
    let script = r#"
        if std::env::args().count() == 1 {
            for _ in 0..3 { std::process::Command::new("/proc/self/exe").arg("child").spawn().unwrap(); }
        }
        let _held = std::hint::black_box(vec![1u8; 200 << 20]);
        loop { std::thread::park() }"#;
    assert_refused(build_with(script, bounds), "it used over 700 MB");
}

#[test]
#[ignore = "needs bubblewrap and Rust's wasm target"]
fn every_process_of_a_stopped_build_dies() {
    let marker = format!("stray-of-{}", std::process::id());
    let script = format!(
        r#"use std::os::unix::process::CommandExt;
        if std::env::args().count() == 1 {{
            for _ in 0..400 {{
                std::process::Command::new("/proc/self/exe").arg("{marker}").process_group(0).spawn().unwrap();
            }}
        }}
        loop {{ std::thread::park() }}"#
    );
    let bounds = Bounds { tasks: 300, time: Duration::from_secs(120), ..Bounds::default() };
    assert_refused(build_with(&script, bounds), "over 300 processes");
    assert_all_end(&marker);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_strangers_other_crates_are_named() {
    let manifest =
        "[package]\nname = 'b'\n[dependencies]\nrand = '0.9'\n[target.'cfg(unix)'.build-dependencies]\ncc = '1'";
    let folder = Folder::with(&[("Cargo.toml", manifest), ("src/lib.rs", "")]);
    assert_refused(workshop(Limits::default()).build(&folder.path(""), Trust::Stranger), "other crates (cc, rand)");
}
