use super::game::games;
use super::recorder::{Recorder, join, open, play, verdict};
use vivarium_replay::{Ends, Record, verify};

#[test]
fn a_sound_log_is_ok_and_reports_each_tick() {
    let (recorder, mut heard) = (Recorder::played(25, 10), Vec::new());
    let verdict = verify(&games(), open(&recorder.bytes()).unwrap(), |tick| heard.push(tick)).unwrap();
    assert_eq!((verdict.ok, verdict.ticks, verdict.hash), (true, 25, Some(recorder.room.hash())));
    assert_eq!((verdict.warnings, heard), (vec![], (1..=25).collect()));
}

/// The first bad tick of a log that was changed before it was written.
fn first_bad_tick(change: impl Fn(&mut Record)) -> Option<u64> {
    let mut recorder = Recorder::played(25, 10);
    recorder.records.iter_mut().for_each(change);
    let verdict = verdict(&recorder.bytes());
    assert_eq!(verdict.ok, verdict.first_bad_tick.is_none());
    verdict.first_bad_tick
}

#[test]
fn a_wrong_hash_or_event_names_its_tick() {
    let wrong_hash = |record: &mut Record| {
        if let Record::Tick { tick: 13, hash, .. } = record {
            *hash ^= 1;
        }
    };
    let lost_event = |record: &mut Record| {
        if let Record::Tick { events, .. } = record {
            events.pop();
        }
    };
    assert_eq!([first_bad_tick(wrong_hash), first_bad_tick(lost_event)], [Some(13), Some(1)]);
}

#[test]
fn a_snapshot_with_a_wrong_state_or_roster_names_its_tick() {
    let other = Recorder::played(19, 10).room.snapshot();
    let wrong_state = |record: &mut Record| {
        if let Record::Snapshot { tick: 20, state, .. } = record {
            *state = other.clone().into();
        }
    };
    let wrong_roster = |record: &mut Record| {
        if let Record::Snapshot { roster, .. } = record {
            roster.pop();
        }
    };
    assert_eq!([first_bad_tick(wrong_state), first_bad_tick(wrong_roster)], [Some(20), Some(10)]);
}

#[test]
fn an_opening_that_the_seed_does_not_give_is_bad() {
    let mut recorder = Recorder::played(5, 10);
    recorder.header.spec.seed += 1;
    assert_eq!(verdict(&recorder.bytes()).first_bad_tick, Some(0));
}

#[test]
fn a_panic_is_repeated_and_leaves_the_room_at_the_tick_before() {
    let recorder = Recorder::of_every_kind();
    let verdict = verdict(&recorder.bytes());
    assert!(verdict.ok);
    assert_eq!(verdict.warnings, ["the game panicked at tick 11, and does so again: asked to"]);
    let mut playback = play(&recorder.bytes());
    while playback.step().unwrap() {}
    assert_eq!((playback.room().tick(), playback.room().hash()), (10, recorder.hash_at(10)));
}

#[test]
fn a_panic_that_does_not_happen_again_is_bad() {
    let mut recorder = Recorder::played(5, 10);
    recorder.records.push(Record::Panic { tick: 6, entries: vec![], message: "once".into() });
    assert_eq!(verdict(&recorder.bytes()).first_bad_tick, Some(6));
}

#[test]
fn unrecorded_ticks_before_a_segment_are_a_warning() {
    let mut recorder = Recorder::played(10, 100);
    recorder.roll(10);
    assert!(verdict(&recorder.bytes()).warnings.is_empty());
    recorder.roll(6);
    let verdict = verdict(&recorder.bytes());
    assert!(verdict.ok);
    assert_eq!(verdict.warnings, ["gap: ticks 7 to 10 went unrecorded before this segment"]);
}

#[test]
fn a_segment_must_open_on_the_state_that_the_one_before_ends_in() {
    let ends = |recorder: &Recorder| Ends::read(open(&recorder.bytes()).unwrap()).unwrap();
    let mut recorder = Recorder::played(10, 4);
    let before = ends(&recorder);
    recorder.roll(10);
    assert_eq!(ends(&recorder).check_after(&before), Ok(()));

    let mut fork = Recorder::played(9, 4);
    fork.tick([join(3, "Cy")]);
    fork.roll(10);
    assert!(ends(&fork).check_after(&before).unwrap_err().ends_with("the two differ at tick 10"));

    recorder.tick([]);
    recorder.roll(10);
    assert!(ends(&recorder).follows_a_gap_after(&before) && ends(&recorder).check_after(&before).is_ok());
}
