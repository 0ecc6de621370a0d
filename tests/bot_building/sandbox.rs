//! What a stranger's build can reach. Everything that it tries for is the test's own.

use super::*;
use std::net::TcpListener;

#[test]
#[ignore = "needs bubblewrap and Rust's wasm target"]
fn a_build_script_reaches_nothing_that_it_could_without_the_sandbox() {
    let author = Author::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    author.succeed("bot new entry --lang rust");
    let beside_cache = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::write(beside_cache.path().join("secret"), "").unwrap();
    let script = format!(
        r#"fn main() {{
            let reached = [
                std::env::var("TEST_SECRET").is_ok(),
                std::fs::read({secret:?}).is_ok(),
                std::fs::write({source:?}, "").is_ok(),
                std::fs::write({beside_cache:?}, "").is_ok(),
                std::net::TcpStream::connect("{address}").is_ok(),
            ];
            panic!("reached {{reached:?}}");
        }}"#,
        secret = beside_cache.path().join("secret"),
        source = author.path("entry/.planted"),
        beside_cache = beside_cache.path().join("planted"),
        address = listener.local_addr().unwrap(),
    );
    author.write("entry/build.rs", script);
    // Cargo would fail on this, were it ever read.
    author.write("entry/.cargo/config.toml", "not toml");

    let server = crate::live::Running::start("ladder.plays = false");
    let token =
        vivarium_client::service::Service::new(&server.url).unwrap().sign_up("ada", "correct horse", None).unwrap();
    let board = format!("{0}{1}{0}#11#1#()#1#12#()", "1".repeat(14), "10000000000001".repeat(11));
    let build = |line: &str| {
        finish(author.command(line).envs([
            ("TEST_SECRET", "1"),
            ("VIVARIUM_URL", &server.url),
            ("VIVARIUM_TOKEN", &token),
        ]))
    };
    let nothing = "reached [false, false, false, false, false]";
    for line in [
        "bot build entry --sandbox",
        "bot build entry",
        "match entry flood",
        "tournament . --trust",
        "bot run entry --room duel",
        "bot push entry",
        &format!("bot ask entry --input {board}"),
    ] {
        assert_refused(&build(line), nothing);
    }
    assert_refused(&build("bot build entry --trust"), "reached [true, true, true, true, true]");

    // Asking for another crate is no way out. This one is in the starter's lock file.
    let manifest = fs::read_to_string(author.path("entry/Cargo.toml")).unwrap();
    let with = |dependency: &str| manifest.replace("[dependencies]", &format!("[dependencies]\n{dependency}"));
    author.write("entry/Cargo.toml", with("unicode-ident = '1'"));
    assert_refused(&build("match entry flood"), nothing);
    for dependency in ["far.path = '../far'", "far.git = 'file:///nowhere'"] {
        author.write("entry/Cargo.toml", with(dependency));
        assert_refused(&build("match entry flood"), "neither on crates.io nor in the bot's folder");
    }
}

#[test]
#[ignore = "needs bubblewrap and Java"]
fn java_plays_in_the_sandbox() {
    let author = Author::new();
    author.write("secret", "");
    let source = format!(
        "class Bot {{ public Integer nextMove(String input) {{
            return (new java.io.File({:?}).exists() ? 1 : 0) + (System.getenv(\"TEST_SECRET\") == null ? 0 : 2);
        }} }}",
        author.path("secret")
    );
    author.write("Bot.java", source);
    let board = format!("{0}{1}{0}#11#1#()#1#12#()", "1".repeat(14), "10000000000001".repeat(11));
    let ask = |flags| {
        finish(author.command(&format!("bot ask Bot.java --input {board} --json{flags}")).env("TEST_SECRET", "1"))
    };
    assert_eq!(ask("").json()[0]["move"], 0);
    assert_eq!(ask(" --trust").json()[0]["move"], 3);
}

#[test]
fn a_link_carries_no_file_of_the_users_into_a_build() {
    let author = Author::with_c_bot();
    author.write("secret", "");
    std::os::unix::fs::symlink("../secret", author.path("entry/table.h")).unwrap();
    assert_refused(&author.build_with("1", "cp module bot.wasm", ""), "table.h is a link");
    assert_eq!(author.build_with("1", "cp module bot.wasm", " --trust").status, 0);
}

#[test]
fn where_the_sandbox_does_not_start_a_build_says_so_and_goes_on() {
    let author = Author::with_c_bot();
    fs::create_dir(author.path("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/false", author.path("bin/bwrap")).unwrap();
    assert_refused(&author.build_with("1", "cp module bot.wasm", " --sandbox"), "the sandbox does not start");
    let built = author.build_with("1", "cp module bot.wasm", "");
    assert!(built.status == 0 && built.err.contains("with all of your rights"), "{built:?}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_toolchain_is_read_only_and_the_result_is_a_plain_file_of_bounded_size() {
    let author = Author::with_c_bot();
    let build = |script: &str| author.build_with("1", script, " --sandbox");
    assert_refused(&build("touch $0.planted"), "Read-only file system");
    assert_refused(&build("touch /source/planted"), "Read-only file system");
    let link = format!("ln -s {} bot.wasm", author.path("entry/module").display());
    for script in [&link, "mkfifo bot.wasm"] {
        assert_refused(&build(script), "bot.wasm is not a plain file");
    }
    assert_refused(&build("truncate -s 65M bot.wasm"), "over 64 MB");
    assert_eq!(build("cp module bot.wasm").status, 0);
}
