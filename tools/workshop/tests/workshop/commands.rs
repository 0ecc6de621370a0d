//! `exec:` bots.

use super::*;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;
use vivarium_workshop::Trust;

fn shell(script: &str, limits: Limits) -> Loaded {
    workshop(limits).load(&format!("exec:sh -c {}", shlex::try_quote(script).unwrap()), Trust::Own).unwrap()
}

#[test]
fn a_command_gets_the_text_and_keeps_its_memory_for_one_game() {
    let script = r#"n=0; while read text; do echo "$VIVARIUM_SEED $text" >&2; printf ' %s\r\n' $n; n=$((n+1)); done"#;
    let loaded = shell(script, Limits::default());
    for seed in [5, 6] {
        let mut bot = loaded.factory.start(seed);
        for expected in [Ok(0), Ok(1), Ok(2), Ok(3), Err(Cause::BadMove)] {
            let answer = bot.ask(&perception());
            assert_eq!((outcome(&answer), answer.log), (expected, format!("{seed} {}\n", question())));
        }
        assert_eq!(outcome(&bot.ask(&perception())), Err(Cause::BadMove));
    }
}

#[test]
fn a_command_that_fails_loses_with_the_true_cause() {
    for (script, cause) in [
        ("exit 3", Cause::Trap),
        ("kill -s KILL $$", Cause::Trap),
        ("echo up", Cause::BadMove),
        ("echo", Cause::BadMove),
        ("echo -1", Cause::BadMove),
        ("echo memory", Cause::BadMove),
        (r"printf '\377\n'", Cause::BadMove),
        ("while :; do printf 0000000000; done", Cause::BadMove),
    ] {
        assert_eq!(outcome(&first_answer(&shell(script, Limits::default()))), Err(cause), "{script}");
    }
    let impatient = Limits { deadline: Duration::from_millis(50), ..Limits::default() };
    for script in ["read a; read b", "printf 1; read a; read b", "yes >&2"] {
        let answer = first_answer(&shell(script, impatient.clone()));
        assert_eq!(outcome(&answer), Err(Cause::Timeout), "{script}");
    }
}

#[test]
fn a_long_log_is_cut_and_does_not_hold_the_bot_up() {
    let answer = first_answer(&shell("yes | head -c 1004096 >&2; echo 2", Limits::default()));
    assert_eq!(outcome(&answer), Ok(2));
    assert_eq!(answer.log, "y\n".repeat(2048) + "\n[1000000 more bytes were dropped]\n");
}

#[test]
fn nothing_in_a_command_is_expanded() {
    let bot = r#"exec:sh -c 'echo "$@" >&2; echo 0' bot $HOME * ";" "a  b""#;
    assert_eq!(first_answer(&workshop(Limits::default()).load(bot, Trust::Own).unwrap()).log, "$HOME * ; a  b\n");
}

#[test]
fn a_command_and_its_children_end_with_the_game() {
    let folder = Folder::with(&[("marker", "")]);
    let marker = folder.path("marker").display().to_string();
    let loaded = shell(&format!("trap '' TERM HUP; tail -f {marker} & echo 1; wait"), Limits::default());
    assert_eq!(outcome(&first_answer(&loaded)), Ok(1));
    assert_all_end(&marker);
}

#[test]
fn a_command_that_cannot_start_is_refused_when_it_is_loaded() {
    let folder = Folder::with(&[("plain", "echo 0"), ("orphan", "#!/no/such/interpreter\n")]);
    fs::set_permissions(folder.path("orphan"), fs::Permissions::from_mode(0o755)).unwrap();
    let workshop = workshop(Limits::default());
    let load = |line: &str| workshop.load(&format!("exec:{line}"), Trust::Own);
    assert_refused(load(" "), "name a command");
    assert_refused(load("sh 'open"), "quote");
    assert_refused(load("no-such-program"), "not a program");
    assert_refused(load(&folder.path("plain").to_string_lossy()), "permission to execute");
    assert_refused(load(&folder.path("orphan").to_string_lossy()), "#! line");
    assert_refused(workshop.load("exec:sh", Trust::Stranger), "not sandboxed");
}
