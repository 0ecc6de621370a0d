//! Uploads that are slow to arrive or to compile, and the processes that the server starts for them.

use super::*;
use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::time::Instant;

/// Far less than the slow work of these tests takes.
const SOON: Duration = Duration::from_secs(8);

/// It takes the compiler about a minute.
fn slow_to_compile() -> Vec<u8> {
    let function = format!("(func (param i32) {})", "loop local.get 0 br_if 0 end ".repeat(2000));
    bot_with(&function.repeat(250), "(i32.const 0)")
}

/// Begins a request about a new bot, announcing `length` bytes. Returns the connection, and the bot.
fn begin(user: &User, route: &str, length: usize, body: &[u8]) -> (TcpStream, u64) {
    let bot = user.create_bot("Slow", "").unwrap().id;
    let address = user.url.trim_start_matches("http://");
    let mut stream = TcpStream::connect(address).unwrap();
    let token = user.token().unwrap();
    let head = format!(
        "POST /api/v1/bots/{bot}/{route} HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {token}\r\n\
         content-length: {length}\r\n\r\n"
    );
    stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
    (stream, bot)
}

/// The processes below this one that have `word` in their command line.
fn descendants(process: u32, word: &str) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children = threads.map(|thread| fs::read_to_string(thread.path().join("children")).unwrap_or_default() + " ");
    let mut found = Vec::new();
    for child in String::from_iter(children).split_whitespace().map(|child| child.parse().unwrap()) {
        found.extend(is_running(child, word).then_some(child));
        found.extend(descendants(child, word));
    }
    found
}

/// A process that has ended has no command line, even before it is waited for.
fn is_running(process: u32, word: &str) -> bool {
    fs::read(format!("/proc/{process}/cmdline")).is_ok_and(|line| String::from_utf8_lossy(&line).contains(word))
}

/// Waits until such a process is well into its work.
fn await_busy(served: &Served, word: &str) -> u32 {
    let has_worked = |process: &u32| {
        let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
        stat.split(' ').nth(13).is_some_and(|user_ticks| user_ticks.parse().is_ok_and(|ticks: u64| ticks >= 30))
    };
    eventually(|| descendants(served.child.id(), word).into_iter().find(has_worked))
}

#[track_caller]
fn assert_ends_soon(process: u32, word: &str) {
    let began = Instant::now();
    wait_for(|| !is_running(process, word) || began.elapsed() > SOON);
    let has_ended = !is_running(process, word);
    if !has_ended {
        Command::new("kill").args(["-KILL", &process.to_string()]).status().unwrap();
    }
    assert!(has_ended, "{word} runs on");
}

/// Sends slow work twice: its process must end when the sender goes, and then when the server is killed.
fn assert_nothing_outlives_its_use(route: &str, body: &[u8], word: &str) {
    let data = Data::new();
    let mut served = program(&data, "");
    let [ada, bob] = ["ada", "bob"].map(|name| sign_up(&served, name));
    let (connection, bot) = begin(&ada, route, body.len(), body);
    let process = await_busy(&served, word);
    drop(connection);
    assert_ends_soon(process, word);
    assert_eq!(ada.upload_component(bot, loser("hello")).unwrap().number, 1);

    let _connection = begin(&bob, route, body.len(), body);
    let process = await_busy(&served, word);
    served.child.kill().unwrap();
    assert_ends_soon(process, word);
}

#[test]
fn the_compiler_outlives_neither_the_sender_nor_the_server() {
    assert_nothing_outlives_its_use("component", &slow_to_compile(), "compile");
}

#[test]
#[ignore = "needs componentize-qjs and bubblewrap"]
fn a_build_outlives_neither_the_sender_nor_the_server() {
    let endless = json!({"source": "for (;;); export const duelPlayer = {};"});
    assert_nothing_outlives_its_use("source", endless.to_string().as_bytes(), "componentize-qjs");
}

#[test]
fn an_upload_that_is_slow_to_compile_holds_up_no_other_upload_or_trial() {
    let data = Data::new();
    let served = program(&data, "");
    let [ada, bob] = ["ada", "bob"].map(|name| sign_up(&served, name));
    // With the padding it is large, and so takes no quick place even on one core.
    let padding = [&[0, 0x82, 0x80, 0x80, 0x02, 1, b'x'][..], &vec![0; 4 << 20]].concat();
    let slow = [slow_to_compile(), padding].concat();
    let _connection = begin(&ada, "component", slow.len(), &slow);
    let compiler = await_busy(&served, "compile");
    assert!(bob.try_bot(bob.push("Quick", loser("hello")), "random").unwrap().log.contains("hello"));
    assert!(is_running(compiler, "compile"));
}

#[test]
fn stalled_uploads_hold_up_no_other() {
    let data = Data::new();
    let served = program(&data, "");
    let users = Vec::from_iter((0..13).map(|number| sign_up(&served, &format!("user {number}"))));
    let stalled = Vec::from_iter(users[1..].iter().map(|user| begin(user, "component", 48 << 20, &[0; 1000])));
    users[0].push("Quick", loser("hello"));
    for (connection, _) in &stalled {
        connection.set_nonblocking(true).unwrap();
        assert!(connection.peek(&mut [0]).is_err(), "it had to wait until a stalled upload was cut off");
    }
}
