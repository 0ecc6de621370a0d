//! Working out what a path holds, and C's small library.

use super::*;
use vivarium_bots::World;
use vivarium_workshop::Trust;

#[test]
fn a_component_loads_from_a_file_or_a_folder_whoever_wrote_it() {
    let folder = Folder::with(&[("entry/README", "")]);
    let flood = concat!(env!("CARGO_MANIFEST_DIR"), "/../../systems/bots/built/flood.wasm");
    let workshop = workshop(Limits::default());
    let expected = outcome(&first_answer(&workshop.load("flood", Trust::Stranger).unwrap()));
    for (file, bot, name) in [("a.WASM", "a.WASM", "a"), ("bare", "bare", "bare"), ("entry/x.wasm", "entry/", "entry")]
    {
        fs::copy(flood, folder.path(file)).unwrap();
        let loaded = workshop.load_path(&folder.path(bot), Trust::Stranger).unwrap();
        assert_eq!((loaded.name.as_str(), outcome(&first_answer(&loaded))), (name, expected));
    }
    assert_refused(workshop.load_path("flood".as_ref(), Trust::Own), "cannot load flood");
    assert_refused(workshop.load("flod", Trust::Own), "first-free, flood");
}

#[test]
fn source_that_is_no_bot_is_told_what_it_lacks() {
    let workshop = workshop(Limits::default());
    let two = "class DuelPlayer: ...\r\nclass ScenePlayer (Base): ...";
    for (files, reason) in [
        (&[("notes.txt", "")][..], "no source"),
        (&[("a.py", ""), ("b.js", "")], "both a.py and b.js"),
        (&[("bot.py", "# class DuelPlayer:"), ("tool.js", "")], "a class `DuelPlayer`"),
        (&[("bot.py", two)], "two players"),
        (&[("bot.js", "// duelPlayer\nlet s = 'duelPlayer';")], "exports `duelPlayer`"),
        (&[("bot.c", "int main() {}")], "vivarium/duel.h"),
        (&[("Cargo.toml", "[package]\nname = ")], "Cargo.toml, line 2"),
        (&[("Cargo.toml", "[workspace]")], "no [package]"),
        (&[("Bot.java", "public class Bot {}")], "nextMove"),
        (&[("a.wasm", ""), ("b.wasm", "")], "several .wasm"),
        (&[("a.wasm", "text")], "not a WebAssembly component"),
    ] {
        assert_refused(workshop.load_path(&Folder::with(files).path(""), Trust::Own), reason);
    }
    let folder = Folder::with(&[]);
    fs::write(folder.path("bot.py"), b"\xff\xfec\0").unwrap();
    assert_refused(workshop.build(&folder.path("bot.py"), Trust::Own), "UTF-16");
}

#[test]
fn source_is_bounded_in_size_and_in_files() {
    let workshop = workshop(Limits::default());
    let folder = Folder::with(&[("bot.py", "")]);
    for name in ["a", "b"] {
        fs::File::create(folder.path(name)).unwrap().set_len(9 << 20).unwrap();
    }
    assert_refused(workshop.build(&folder.path(""), Trust::Stranger), "over 16 MB");
    let folder = Folder::with(&[("bot.py", "")]);
    (0..1000).for_each(|number| fs::write(folder.path(&number.to_string()), "").unwrap());
    assert_refused(workshop.build(&folder.path(""), Trust::Stranger), "over 1000 files");
}

#[test]
#[cfg(unix)]
fn a_strangers_links_are_not_followed_out_of_the_entry() {
    let workshop = workshop(Limits::default());
    for (link, to, entry) in [
        ("entry/data", "../private/secret.py", "entry"),
        ("entry/folder", "../private", "entry"),
        ("entry/loop", "loop", "entry"),
        ("entry/bot.wasm", "../private/secret.py", "entry"),
        ("bot.py", "private/secret.py", "bot.py"),
        ("linked", "private", "linked/"),
    ] {
        let folder = Folder::with(&[("private/secret.py", ""), ("entry/README", "")]);
        std::os::unix::fs::symlink(to, folder.path(link)).unwrap();
        assert_refused(workshop.load_path(&folder.path(entry), Trust::Stranger), "is a link");
    }
}

#[test]
#[ignore = "needs clang"]
fn the_c_library_prints_and_reuses_memory() {
    let source = r#"
        #include <stdio.h>
        #include <stdlib.h>
        #include "vivarium/duel-text.h"
        int next_move(const char *input) {
            for (int i = 0; i < 100; i++) free(realloc(memset(malloc(1 << 20), 1, 9), 3 << 20));
            char *text = realloc(memcpy(calloc(4, 1), "abc", 3), 5000);
            printf("%s %zu %05d|%-3c|%3u %llx %.2f %.0f 100%% é\xff\n", text, strlen(input), -42, 'x', 7u, 1ULL << 40,
                   -2.999, 0.6);
            return malloc(1 << 29) ? 0 : atoi(strchr(input, '#') + 1) - 9;
        }"#;
    let folder = Folder::with(&[("-a b.C", source)]);
    let loaded = workshop(Limits::default()).load_path(&folder.path("-a b.C"), Trust::Own).unwrap();
    let answer = first_answer(&loaded);
    assert_eq!(answer.log, format!("abc {} -0042|x  |  7 10000000000 -3.00 1 100% é?\n", question().len()));
    assert_eq!((loaded.world, outcome(&answer)), (World::DuelText, Ok(2)));
}

#[test]
#[ignore = "needs componentize-qjs"]
fn javascripts_random_numbers_fill_zero_to_one() {
    let bot = "const tenths = () => new Set(Array.from({ length: 300 }, () => Math.floor(10 * Math.random())));
        export const textPlayer = { nextMove() { console.log([...tenths()].sort().join('')); return 0; } };";
    let folder = Folder::with(&[("main.js", bot)]);
    let answer = first_answer(&workshop(Limits::default()).load_path(&folder.path(""), Trust::Own).unwrap());
    assert_eq!(answer.log.trim(), "0123456789");
}

#[test]
#[ignore = "needs componentize-qjs"]
fn javascript_logs_what_it_throws() {
    let bot = "import { fail } from './lib/fail.js';
        console.log('while building', Math.random());
        export const textPlayer = { nextMove(input) { console.log({ big: 1n }, Math.random() < 1); fail(); } };";
    let folder =
        Folder::with(&[("main.js", bot), ("lib/fail.js", "export function fail() { throw Error('no way'); }")]);
    let answer = first_answer(&workshop(Limits::default()).load_path(&folder.path(""), Trust::Own).unwrap());
    assert_eq!(outcome(&answer), Err(Cause::Trap));
    assert!(
        answer.log.starts_with("{ big: 1n } true\nError: no way") && answer.log.contains("fail.js:1"),
        "{answer:?}"
    );
}
