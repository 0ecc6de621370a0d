//! `bot new` and `bot build`, as an author runs them. tools/workshop/tests has Java, `exec:` and the sandbox's limits.

mod ordinary_code;
#[cfg(target_os = "linux")]
mod sandbox;
mod starters;
#[cfg(unix)]
mod toolchains;
mod typed;

use crate::live::program::{Finished, command};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// An author's folder and cache.
struct Author(TempDir);

impl Author {
    fn new() -> Self {
        let author = Self(TempDir::new().unwrap());
        // The Rust kit takes a minute to make, so all tests share it, and it outlives a run.
        let kits = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bot-cache/rust");
        [&kits, &author.path("cache")].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        #[cfg(unix)]
        std::os::unix::fs::symlink(kits, author.path("cache/rust")).unwrap();
        author
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = command(&line.split(' ').collect::<Vec<_>>());
        command.current_dir(self.0.path()).env("VIVARIUM_CACHE", "cache");
        command
    }

    fn run(&self, line: &str) -> Finished {
        finish(&mut self.command(line))
    }

    #[track_caller]
    fn succeed(&self, line: &str) -> Finished {
        let finished = self.run(line);
        assert_eq!(finished.status, 0, "{line}: {}", finished.err);
        finished
    }
}

fn finish(command: &mut Command) -> Finished {
    Finished::of(command.spawn().unwrap())
}

#[track_caller]
fn assert_refused(finished: &Finished, reason: &str) {
    assert!(finished.status == 2 && finished.out.is_empty() && finished.err.contains(reason), "{finished:?}");
}

#[test]
fn a_language_has_its_usual_spellings() {
    let author = Author::new();
    for (spelling, file) in [("RS", "src/lib.rs"), ("C", "bot.c"), ("JavaScript", "bot.js"), ("python3", "bot.py")] {
        let made = author.succeed(&format!("bot new {spelling} --lang {spelling} --game Balls"));
        assert!(made.out.contains(&format!("vivarium bot run {spelling} --room balls")), "{made:?}");
        assert!(author.path(spelling).join(file).is_file());
    }
    assert_refused(&author.run("bot new x --lang java --game balls"), "only the duel");
    assert_refused(&author.run("bot new x --lang cobol"), "exec:COMMAND");
    assert_refused(&author.run("bot new x --lang c --game chess"), "duel");
    assert!(!author.path("x").exists());
}

#[test]
fn nothing_of_an_authors_is_overwritten() {
    let author = Author::new();
    author.write("old/bot.py", "mine");
    author.write("cloned/.gitignore", "mine");
    assert_refused(&author.run("bot new old --lang python"), "not empty");
    assert_refused(&author.run("bot new old/bot.py --lang python"), "is a file");
    assert_refused(&author.run("bot build old --out old/bot.py"), "must end in .wasm");
    author.succeed("bot new cloned --lang rust");
    for name in ["old/bot.py", "cloned/.gitignore"] {
        assert_eq!(fs::read_to_string(author.path(name)).unwrap(), "mine");
    }
}

#[test]
fn the_next_commands_name_the_new_bot_whatever_it_is_called() {
    let author = Author::new();
    assert!(author.succeed("bot new search --lang c").out.contains("vivarium match ./search flood"));
    assert!(author.succeed("bot new a;b --lang c").out.contains("vivarium match 'a;b' flood"));
}
