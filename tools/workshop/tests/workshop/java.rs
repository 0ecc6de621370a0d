//! King of Bots files.

use super::*;
use std::time::Duration;
use vivarium_workshop::Trust;

const USUAL: &str = "package com.kob.botrunningsystem.utils;
    public class Bot implements com.kob.botrunningsystem.utils.BotInterface";

fn load(source: &str, limits: Limits) -> anyhow::Result<Loaded> {
    workshop(limits).load_path(&Folder::with(&[("my entry.java", source)]).path("my entry.java"), Trust::Own)
}

fn with_body(body: &str) -> String {
    format!("{USUAL} {{ @Override public Integer nextMove(String input) {{ {body} }} }}")
}

#[test]
fn a_strangers_java_is_refused() {
    let folder = Folder::with(&[("Bot.java", &with_body("return 0;"))]);
    for path in [folder.path("Bot.java"), folder.path("")] {
        assert_refused(workshop(Limits::default()).load_path(&path, Trust::Stranger), "--trust");
    }
}

#[test]
#[ignore = "needs Java"]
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
#[ignore = "needs Java"]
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
#[ignore = "needs Java"]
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
#[ignore = "needs Java"]
fn a_compilers_error_names_the_line() {
    assert_refused(load(&with_body("return missing;"), Limits::default()), "Bot.java:2: error");
}
