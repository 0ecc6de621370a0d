use super::recorder::{Recorder, open};
use vivarium_replay::{Fault, Log, verify};
use vivarium_sim::Games;

#[test]
fn what_is_not_a_log_is_refused_with_its_name_and_the_cause() {
    let directory = tempfile::tempdir().unwrap();
    let mut newer = Recorder::new(1).bytes();
    newer[8] = 9;
    for (name, bytes) in [("a", &b""[..]), ("b", b"{\"map\": 1}"), ("c", &newer), ("d", &newer[..5])] {
        std::fs::write(directory.path().join(name), bytes).unwrap();
    }
    let causes = [
        ("a", "is empty"),
        ("b", "not a Vivarium replay"),
        ("c", "format version 9"),
        ("d", "cut short"),
        ("absent", "cannot be read"),
        ("", "is a directory"),
    ];
    for (name, cause) in causes {
        let path = directory.path().join(name);
        let message = Log::open(&path).err().unwrap().to_string();
        assert!(message.starts_with(path.to_str().unwrap()) && message.contains(cause), "{message}");
    }
}

#[test]
fn a_log_of_an_unknown_game_gets_no_verdict() {
    let error = verify(&Games::new(), open(&Recorder::new(1).bytes()).unwrap(), |_| {}).unwrap_err();
    assert!(matches!(&error.fault, Fault::Game(message) if message.contains("dots")), "{error}");
}

#[test]
fn a_file_that_grows_is_read_as_it_was_when_opened() {
    let (bytes, ends) = Recorder::played(9, 100).bytes_and_ends();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), &bytes[..ends[5] + 3]).unwrap();
    let mut early = Log::open(file.path()).unwrap();
    std::fs::write(file.path(), &bytes).unwrap();
    assert_eq!(early.span().unwrap(), (0, 4));
    assert_eq!(Log::open(file.path()).unwrap().span().unwrap(), (0, 9));
}
