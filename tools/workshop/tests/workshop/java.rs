//! King of Bots files.

use super::*;
use std::time::Duration;
use vivarium_workshop::Trust;

const USUAL: &str = "package com.kob.botrunningsystem.utils;
    public class Bot implements com.kob.botrunningsystem.utils.BotInterface";

fn load(source: &str, limits: Limits) -> anyhow::Result<Loaded> {
    workshop(limits).load_path(&Folder::with(&[("my entry.java", source)]).path("my entry.java"), Trust::Stranger)
}

fn with_body(body: &str) -> String {
    format!("{USUAL} {{ @Override public Integer nextMove(String input) {{ {body} }} }}")
}

#[test]
#[ignore = "needs Java and bubblewrap"]
fn a_file_plays_whatever_its_package_and_class_are_called() {
    for head in [
        USUAL,
        "\u{feff}// class Decoy { nextMove 蛇\r\npackage a.b;\r\npublic final class Snake implements BotInterface",
        "package x; import com.kob.utils.BotInterface; class Cell { char c = '}'; } class B implements BotInterface",
        "interface BotInterface { Integer nextMove(String input); } public class Own implements BotInterface",
        "/* public class No */ public class Bare",
    ] {
        let source = format!("{head} {{ static class Inner {{}} public Integer nextMove(String s) {{ return 3; }} }}");
        assert_eq!(outcome(&first_answer(&load(&source, Limits::default()).unwrap())), Ok(3), "{head}");
    }
}

#[test]
#[ignore = "needs Java and bubblewrap"]
fn prints_are_the_log_and_fields_start_afresh_in_one_jvm() {
    let source = format!(
        r#"{USUAL} {{
            static int calls;
            public Integer nextMove(String input) {{
                System.out.println(input);
                System.err.print(System.setProperty("seen", "before"));
                return ++calls;
            }}
        }}"#
    );
    let loaded = load(&source, Limits::default()).unwrap();
    for _ in 0..2 {
        let mut bot = loaded.factory.start(0);
        for seen in ["null", "before"] {
            let answer = bot.ask(&perception());
            assert_eq!((outcome(&answer), answer.log), (Ok(1), format!("{}\n{seen}", question())));
        }
    }
}

#[test]
#[ignore = "needs Java and bubblewrap"]
fn java_that_fails_loses_with_the_true_cause() {
    let source = with_body(
        r#"switch (System.getenv("VIVARIUM_SEED")) {
            case "0": return null;
            case "1": return 4;
            case "2": return nextMove(input);
            case "3": System.exit(0);
            case "4": for (var all = new java.util.ArrayList<long[]>(); ; ) all.add(new long[100_000]);
            case "5": for (;;) {}
            default: throw new IllegalStateException("no\nway");
        }"#,
    );
    let loaded = load(&source, Limits::default()).unwrap();
    for (seed, cause) in (0..).zip([Cause::BadMove, Cause::BadMove, Cause::Trap, Cause::Trap, Cause::Memory]) {
        assert_eq!(outcome(&loaded.factory.start(seed).ask(&perception())), Err(cause), "{seed}");
    }
    let thrown = first_answer(&loaded);
    assert_eq!(thrown.inputs.unwrap_err().to_string(), "trap: it threw java.lang.IllegalStateException: no way");
    assert!(thrown.log.contains("Bot.nextMove(Bot.java:9)"), "{}", thrown.log);

    let hurried = load(&source, Limits { deadline: Duration::from_millis(100), ..Limits::default() }).unwrap();
    assert_eq!(outcome(&hurried.factory.start(5).ask(&perception())), Err(Cause::Timeout));
}

#[test]
#[ignore = "needs Java and bubblewrap"]
fn a_compilers_error_names_the_line() {
    assert_refused(load(&with_body("return missing;"), Limits::default()), "Bot.java:2: error");
}

#[test]
#[ignore = "needs Java and bubblewrap"]
fn java_reaches_no_file_or_socket_and_starts_no_process() {
    let folder = Folder::with(&[("secret", "hidden")]);
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let attempts = [
        format!("java.nio.file.Files.readString(java.nio.file.Path.of({:?}))", folder.path("secret")),
        format!("new java.io.FileOutputStream({:?})", folder.path("planted")),
        format!("new java.net.Socket(\"127.0.0.1\", {})", listener.local_addr().unwrap().port()),
        "new java.net.ServerSocket(0)".into(),
        "new ProcessBuilder(\"/bin/true\").start()".into(),
        "java.nio.file.Files.write(java.nio.file.Path.of(\"/tmp/large\"), new byte[8 << 20]); \
         for (int at = 0; at < 2; at++) new java.io.FileOutputStream(\"/tmp/\" + at).write(new byte[8 << 20])"
            .into(),
    ];
    let tried = attempts
        .each_ref()
        .map(|attempt| format!("try {{ {attempt}; }} catch (java.io.IOException error) {{ System.out.print('x'); }}"));
    let answer = first_answer(&load(&with_body(&(tried.concat() + "return 1;")), Limits::default()).unwrap());
    assert_eq!((outcome(&answer), answer.log), (Ok(1), "x".repeat(attempts.len())));
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err() && !folder.path("planted").exists());
}

#[test]
#[ignore = "needs Java and bubblewrap"]
fn java_is_held_to_its_threads_its_memory_and_its_processor_time() {
    let source = with_body(
        r#"Runnable nap = () -> java.util.concurrent.locks.LockSupport.parkNanos(Long.MAX_VALUE);
        var all = new java.util.ArrayList<Object>();
        switch (System.getenv("VIVARIUM_SEED")) {
            case "0": for (;;) new Thread(nap).start();
            case "1": for (;;) all.add(java.nio.ByteBuffer.allocateDirect(1 << 20));
            case "2": for (;;) nap.run();
            case "3": for (;;) System.out.println("chatter");
            default:
                for (int at = 0; at < 150; at++) all.add(new byte[1 << 20]);
                for (int at = 0; at < 8; at++) new Thread(nap).start();
                return 2;
        }"#,
    );
    let loaded = load(&source, Limits { deadline: Duration::from_secs(1), ..Limits::default() }).unwrap();
    let causes = [Err(Cause::Memory), Err(Cause::Memory), Err(Cause::Timeout), Err(Cause::Timeout), Ok(2)];
    for (seed, cause) in (0..).zip(causes) {
        let answer = loaded.factory.start(seed).ask(&perception());
        assert!(outcome(&answer) == cause && answer.log.len() < 5000, "{seed}: {:?}", answer.inputs);
    }
}

#[test]
#[ignore = "needs Java and bubblewrap"]
fn a_busy_machine_forfeits_no_java_bot() {
    let source = with_body(
        "var clock = java.lang.management.ManagementFactory.getThreadMXBean();
        while (clock.getCurrentThreadCpuTime() < 400_000_000) {}
        return 1;",
    );
    let loaded = load(&source, Limits { deadline: Duration::from_secs(1), ..Limits::default() }).unwrap();
    // Each has a sixth of a core, so its move takes twice the limit in real time.
    let count = 6 * std::thread::available_parallelism().unwrap().get().min(4);
    std::thread::scope(|scope| {
        for _ in 0..count {
            scope.spawn(|| assert_eq!(outcome(&first_answer(&loaded)), Ok(1)));
        }
    });
}
