//! Toolchains that are missing, and a stand-in for clang that shows what a build does with any tool.

use super::*;
use std::os::unix::fs::PermissionsExt;

/// A duel bot that always goes up.
const MODULE: &str = r#"(module
    (memory (export "memory") 1)
    (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) i32.const 8)
    (func (export "vivarium:bot/duel-player@1.0.0#next-move")
        (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32) i32.const 0))"#;

impl Author {
    /// Has a C bot in `entry`, whose `module` is what a compiler could make of it.
    pub(super) fn with_c_bot() -> Self {
        let author = Self::new();
        author.succeed("bot new entry --lang c");
        author.write("entry/module", wat::parse_str(MODULE).unwrap());
        author
    }

    /// Builds with a clang that runs `script`.
    pub(super) fn build_with(&self, version: &str, script: &str, flags: &str) -> Finished {
        let clang =
            format!("#!/bin/sh\ncase \"$*\" in --version) echo {version};; *-print-*) echo $0;; *) {script};; esac");
        self.write("new-clang", clang);
        fs::create_dir_all(self.path("bin")).unwrap();
        fs::set_permissions(self.path("new-clang"), fs::Permissions::from_mode(0o755)).unwrap();
        // A file that this process wrote could still be open in a child that another test is starting, and not run.
        assert!(Command::new("cp").args([self.path("new-clang"), self.path("bin/clang")]).status().unwrap().success());
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        finish(self.command(&format!("bot build entry{flags}")).env("PATH", path))
    }
}

#[test]
fn a_missing_toolchain_gets_the_command_that_installs_it() {
    let author = Author::new();
    let build = |line: &str| finish(author.command(line).env("PATH", author.path("bin")).env_remove("VIVARIUM_CARGO"));
    for (language, install) in [
        ("rust", "rustup target add wasm32-unknown-unknown"),
        ("c", "apt install clang lld"),
        ("js", "npm install --global componentize-qjs"),
        ("py", "pipx install componentize-py"),
    ] {
        author.succeed(&format!("bot new {language} --lang {language}"));
        assert_refused(&build(&format!("bot build {language}")), install);
    }
    assert_refused(&build("bot build c --sandbox"), "apt install bubblewrap");
    author.write("Bot.java", "class Bot { Integer nextMove(String input) { return 0; } }");
    assert_refused(&build("match Bot.java flood"), "install a JDK");
}

#[test]
fn a_build_is_repeated_only_when_its_source_or_its_tool_changes() {
    let author = Author::with_c_bot();
    let script = format!("echo >> {}; cp module bot.wasm", author.path("runs").display());
    let runs_after = |version| {
        let built = author.build_with(version, &script, " --json --trust");
        assert_eq!(built.json()[0]["world"], "duel", "{built:?}");
        fs::read(author.path("runs")).unwrap().len()
    };
    assert_eq!([runs_after("1"), runs_after("1"), runs_after("2"), runs_after("1")], [1, 1, 2, 2]);
    for ignored in ["entry/old.wasm", "entry/.git/HEAD", "entry/target/x", "entry/games/1.replay"] {
        author.write(ignored, "");
    }
    std::os::unix::fs::symlink("nowhere", author.path("entry/.#bot.c")).unwrap();
    assert_eq!(runs_after("1"), 2);
    author.write("entry/weights.h", "");
    assert_eq!(runs_after("1"), 3);
    for stored in fs::read_dir(author.path("cache/builds")).unwrap() {
        fs::write(stored.unwrap().path(), [0; 100]).unwrap();
    }
    assert_eq!(runs_after("1"), 4);
}

#[test]
fn the_cache_drops_its_oldest_builds() {
    let author = Author::with_c_bot();
    (0..600).for_each(|number| author.write(&format!("cache/builds/{number}"), ""));
    assert_eq!(author.build_with("1", "cp module bot.wasm", "").status, 0);
    assert_eq!(fs::read_dir(author.path("cache/builds")).unwrap().count(), 500);
    assert_eq!(author.build_with("1", "exit 1", "").status, 0);
}

#[test]
fn a_compilers_errors_are_bounded_and_safe_to_print() {
    let author = Author::with_c_bot();
    let failed = author.build_with("1", r"{ printf 'first\033[2J\n'; seq 100000; echo last; } >&2; exit 1", "");
    assert_refused(&failed, "first\\u{1b}[2J\n1\n2\n");
    assert!(
        failed.err.ends_with("100000\nlast\n") && failed.err.contains("bytes left out") && failed.err.len() < 34_000
    );
    assert_refused(&author.build_with("1", "yes >&2", ""), "it printed over 16 MB");
    assert_refused(&author.build_with("1", "echo junk > bot.wasm", ""), "makes no component");
    assert!(!author.path("entry.wasm").exists());
}
