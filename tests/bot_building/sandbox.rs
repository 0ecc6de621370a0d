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
    let build = |line| finish(author.command(line).env("TEST_SECRET", "1"));
    assert_refused(&build("bot build entry --sandbox"), "reached [false, false, false, false, false]");
    assert_refused(&build("bot build entry"), "reached [true, true, true, true, true]");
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
