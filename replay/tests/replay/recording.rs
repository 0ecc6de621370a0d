use super::game::{TICKS_MADE, games};
use super::recorder::{Recorder, START_MS, join, open, play, read_all, verdict};
use vivarium_replay::{Encoder, MAX_RECORD_BYTES, OutOfOrder, Record, Timeline};
use vivarium_sim::{Entry, Games, Luggage};
use vivarium_sync::{PlayerId, UserId};

#[test]
fn every_kind_of_record_reads_back_as_written() {
    let recorder = Recorder::of_every_kind();
    assert_eq!(open(&recorder.bytes()).unwrap().header(), &recorder.header);
    assert_eq!(read_all(&recorder.bytes()).unwrap(), (recorder.records, 0));
}

/// The file was made from [`Recorder::of_every_kind`]. A later format adds a file of its own, and keeps this one.
#[test]
fn a_log_of_format_version_1_still_opens_and_plays() {
    let stored = include_bytes!("../fixtures/version-1.replay");
    let verdict = verdict(stored);
    assert_eq!((verdict.problem, verdict.ticks, verdict.warnings.len()), (None, 10, 1));
    // This starts from the snapshot of tick 8, so it finds the marker too.
    let (mut playback, made) = (play(stored), TICKS_MADE.get());
    playback.seek(9).unwrap();
    assert_eq!(TICKS_MADE.get() - made, 1);
}

/// The entries that format version 2 added, each in a tick of its own.
fn entries_of_version_2() -> Vec<Vec<Entry>> {
    let (user, player) = (UserId(1), PlayerId(1));
    let progress = Some([("gold".into(), 100)].into());
    let luggage = Luggage { from: "hall".into(), seat: (6, player), bytes: vec![1, 2].into() };
    vec![
        vec![join(1, "Ada"), Entry::Character { user, character: Some(9), progress }],
        vec![join(2, "Bob"), Entry::Returned { user: UserId(2), luggage }],
        vec![Entry::Connection { player, is_connected: false }],
        vec![Entry::Reconfigured],
        vec![Entry::Leave { player }],
        vec![Entry::Saved { tick: 5 }],
    ]
}

/// The file has those ticks, and a snapshot after each.
#[test]
fn a_log_of_format_version_2_still_opens_and_plays() {
    let stored = include_bytes!("../fixtures/version-2.replay");
    let verdict = verdict(stored);
    assert_eq!((verdict.problem, verdict.ticks), (None, 6));
    let entries = |record| if let Record::Tick { entries, .. } = record { Some(entries) } else { None };
    assert_eq!(Vec::from_iter(read_all(stored).unwrap().0.into_iter().filter_map(entries)), entries_of_version_2());
    let mut playback = play(stored);
    playback.seek(5).unwrap();
    assert_eq!(playback.room().handed_back()[0].progress.get("gold"), 100);
}

#[test]
fn an_idle_tick_costs_21_bytes() {
    let mut recorder = Recorder::new(1);
    let before = recorder.bytes().len();
    recorder.tick([]);
    assert_eq!(recorder.bytes().len() - before, 21);
}

#[test]
fn a_record_that_does_not_fit_is_refused_and_leaves_no_bytes() {
    let (recorder, mut out) = (Recorder::new(1), Vec::new());
    let mut encoder = Encoder::new(&recorder.header, &mut out);
    let mut append = |record: Record| {
        let before = out.len();
        encoder.append(&record, &mut out).inspect_err(|_| assert_eq!(out.len(), before))
    };
    let tick = |tick| Record::Tick { tick, entries: vec![], events: vec![], hash: 0 };
    let panic = |message| Record::Panic { tick: 2, entries: vec![], message };
    assert_eq!(append(tick(1)), Err(OutOfOrder::NoSnapshot));
    assert_eq!(append(recorder.records[0].clone()), Ok(()));
    assert_eq!(append(tick(2)), Err(OutOfOrder::WrongTick { expected: 1, found: 2 }));
    assert_eq!(append(tick(1)), Ok(()));
    assert_eq!(append(recorder.records[0].clone()), Err(OutOfOrder::WrongTick { expected: 1, found: 0 }));
    assert_eq!(append(panic("x".repeat(MAX_RECORD_BYTES))), Err(OutOfOrder::TooLarge { tick: 2 }));
    assert_eq!(append(panic("x".into())), Ok(()));
    assert_eq!(append(tick(2)), Err(OutOfOrder::AfterPanic));
}

#[test]
fn times_follow_the_tick_rate_from_the_last_clock() {
    let mut timeline = Timeline::new(&games(), open(&Recorder::of_every_kind().bytes()).unwrap()).unwrap();
    let mut times = Vec::new();
    while timeline.next_events().unwrap().is_some() {
        times.push((timeline.summary().last_tick, timeline.summary().last_unix_ms - START_MS));
    }
    assert_eq!(times, [(1, 100), (7, 60_100), (8, 60_200)]);
}

#[test]
fn a_summary_needs_no_game_and_names_those_who_left() {
    let recorder = Recorder::of_every_kind();
    let summary = Timeline::new(&Games::new(), open(&recorder.bytes()).unwrap()).unwrap().finish().unwrap();
    assert_eq!((summary.last_tick, summary.hash, summary.tick_rate), (10, recorder.hash_at(10), None));
    assert_eq!(summary.names[&PlayerId(2)], "Bob");
}
