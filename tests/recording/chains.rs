//! `replay verify` on the segments of one log together.

use super::tick;
use crate::live::program::{Finished, run};
use crate::live::{Data, Running, until};
use std::fs;
use std::path::Path;
use vivarium_client::Transport;

const ROOM: &str = "[rooms.stage]\ngame = 'balls'\nsleeps = false\nrules = { world = 200, tick_rate = 60 }";

/// Each run of a server adds a segment, in which a new guest plays.
fn add_segment(data: Data) -> Data {
    let server = Running::start_in(data, ROOM);
    let mut client = server.join("stage", Transport::Udp);
    let end = tick(&client) + 10;
    until(&mut [&mut client], |clients| tick(clients[0]) > end);
    server.stop()
}

fn copy_of(data: &Data) -> Data {
    let copy = Data::new();
    for folder in ["open", "replays/stage"] {
        fs::create_dir_all(copy.path(folder)).unwrap();
        for file in fs::read_dir(data.path(folder)).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), Path::new(&copy.path(folder)).join(file.file_name())).unwrap();
        }
    }
    copy
}

#[test]
fn verify_fails_a_log_whose_segments_do_not_make_one_history() {
    let start = add_segment(Data::new());
    let fork = add_segment(add_segment(copy_of(&start)))
        .logs("stage")
        .iter()
        .map(|file| fs::read(file).unwrap())
        .collect::<Vec<_>>();
    let whole = add_segment(add_segment(add_segment(start)));
    let stranger = add_segment(add_segment(Data::new()));
    let verify_after = |mishap: &dyn Fn(&[std::path::PathBuf])| -> Finished {
        let data = copy_of(&whole);
        mishap(&data.logs("stage"));
        run(&["replay", "verify", &data.path("replays")])
    };
    let copy = |from: &Path, to: &Path| _ = fs::copy(from, to).unwrap();
    let cut = |file: &Path, lost: usize| {
        let bytes = fs::read(file).unwrap();
        fs::write(file, &bytes[..bytes.len().saturating_sub(lost)]).unwrap();
    };
    let swap = |files: &[std::path::PathBuf]| {
        let bytes = fs::read(&files[1]).unwrap();
        copy(&files[2], &files[1]);
        fs::write(&files[2], bytes).unwrap();
    };
    let faults = [
        (verify_after(&|files| fs::remove_file(&files[1]).unwrap()), "segment 1 is missing"),
        (verify_after(&|files| cut(&files[1], usize::MAX)), "emptied"),
        (verify_after(&|files| cut(&files[0], usize::MAX)), "emptied"),
        (verify_after(&|files| cut(&files[1], 50)), "should reach tick"),
        (verify_after(&swap), "not the segment that its name says"),
        (verify_after(&|files| copy(&files[2], &files[3])), "not the segment that its name says"),
        (verify_after(&|files| copy(&files[1], &files[1].with_file_name("copy.replay"))), "doubles segment 1"),
        (verify_after(&|files| copy(&stranger.logs("stage")[1], &files[1])), "not the segment that its name says"),
        (verify_after(&|files| fs::write(&files[1], &fork[1]).unwrap()), "another history"),
        (verify_after(&|files| fs::write(&files[2], &fork[2]).unwrap()), "another history"),
    ];
    let missed = Vec::from_iter(faults.iter().filter(|(found, why)| found.status != 1 || !found.out.contains(why)));
    assert!(missed.is_empty(), "{} were missed: {missed:#?}", missed.len());

    let sound = verify_after(&|_| {});
    assert!(sound.status == 0 && !sound.out.contains("warning"), "{sound:?}");
    let keep_one =
        |files: &[std::path::PathBuf]| fs::rename(&files[1], files[1].with_file_name("kept.replay")).unwrap();
    let renamed = verify_after(&keep_one);
    assert!(renamed.status == 0 && !renamed.out.contains("warning"), "{renamed:?}");
    let trimmed = verify_after(&|files| fs::remove_file(&files[0]).unwrap());
    assert!(trimmed.status == 0 && trimmed.out.contains("segment 0 is not here"), "{trimmed:?}");
    let trimmed_round_one = verify_after(&|files| {
        keep_one(files);
        [&files[0], &files[2]].into_iter().for_each(|file| fs::remove_file(file).unwrap());
    });
    assert!(trimmed_round_one.status == 0 && trimmed_round_one.out.contains("segment 2 is not here"));
    let files = whole.logs("stage");
    assert_eq!(run(&["replay", "verify", files[0].to_str().unwrap(), files[2].to_str().unwrap()]).status, 0);
}
