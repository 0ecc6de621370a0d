use super::recorder::{Recorder, open, play, read_all, verdict};
use vivarium_replay::{Fault, Record};
use vivarium_sim::Dice;

#[test]
fn a_log_cut_or_zeroed_from_any_byte_gives_every_whole_record_before_it() {
    let recorder = Recorder::of_every_kind();
    let (bytes, ends) = recorder.bytes_and_ends();
    for cut in 0..bytes.len() {
        for length in [cut, bytes.len(), bytes.len() + 10_000] {
            let mut torn = bytes[..cut].to_vec();
            torn.resize(length, 0);
            let Some(whole) = ends.iter().rposition(|&end| end <= cut) else {
                assert!(read_all(&torn).unwrap_err().fault.is_unwritten(), "cut at {cut}");
                continue;
            };
            let expected = (recorder.records[..whole].to_vec(), (length - ends[whole]) as u64);
            assert_eq!(read_all(&torn).unwrap(), expected, "cut at {cut} of {length}");
        }
    }
}

#[test]
fn a_log_cut_at_any_byte_verifies_and_seeks_to_its_last_whole_tick() {
    let recorder = Recorder::played(9, 4);
    let (bytes, ends) = recorder.bytes_and_ends();
    for cut in ends[0]..bytes.len() {
        let last = recorder.records[..ends.iter().rposition(|&end| end <= cut).unwrap()].last().map(Record::tick);
        let verdict = verdict(&bytes[..cut]);
        assert_eq!((verdict.ok, verdict.ticks), (true, last.unwrap_or(0)), "cut at {cut}");
        assert_eq!(verdict.warnings.is_empty(), ends[1..].contains(&cut), "cut at {cut}");
        if let Some(last) = last {
            let mut playback = play(&bytes[..cut]);
            playback.seek_to_end().unwrap();
            assert_eq!(playback.room().hash(), recorder.hash_at(last), "cut at {cut}");
        }
    }
}

#[test]
fn any_flipped_bit_is_an_error_that_names_its_tick() {
    let mut recorder = Recorder::of_every_kind();
    // So that a record of each kind is the last one in turn.
    while recorder.records.len() > 6 {
        let (bytes, ends) = recorder.bytes_and_ends();
        for bit in 0..bytes.len() * 8 {
            let mut damaged = bytes.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            let fault = read_all(&damaged).expect_err(&format!("bit {bit}")).fault;
            let Some(index) = ends.iter().rposition(|&end| end <= bit / 8) else {
                assert!(matches!(fault, Fault::Foreign | Fault::TooNew(_) | Fault::DamagedHeader), "bit {bit}");
                continue;
            };
            // A record whose first head is unreadable is taken for the next tick.
            let record = &recorder.records[index];
            let mistaken = matches!(record, Record::Snapshot { .. } | Record::Clock { .. })
                && index > 0
                && bit / 8 < ends[index] + 8;
            assert_eq!(fault.bad_tick(), Some(record.tick() + u64::from(mistaken)), "bit {bit}");
        }
        recorder.records.pop();
    }
}

#[test]
fn a_tick_that_is_lost_repeated_or_zeroed_is_damage() {
    let (bytes, ends) = Recorder::played(9, 100).bytes_and_ends();
    let (before, fifth, after) = (&bytes[..ends[5]], &bytes[ends[5]..ends[6]], &bytes[ends[6]..]);
    for (middle, bad_tick) in [(vec![], 5), (fifth.repeat(2), 6), (vec![0; fifth.len()], 5)] {
        let verdict = verdict(&[before, &middle, after].concat());
        assert_eq!((verdict.ok, verdict.first_bad_tick, verdict.ticks), (false, Some(bad_tick), bad_tick - 1));
    }
}

/// A block that passes its checks, made from the description of the format.
fn block(kind: u32, after: u64, length: u32, payload: &[u8]) -> Vec<u8> {
    let word = ((kind << 29) | length).to_le_bytes();
    let check = |payload: &[u8]| crc32fast::hash(&[&after.to_le_bytes()[..], &word, payload].concat()).to_le_bytes();
    [&word[..], &check(&[]), payload, &check(payload), &[0xA5]].concat()
}

#[test]
fn sizes_beyond_the_limits_are_refused() {
    const MARK_BYTES: usize = 37;
    let (bytes, ends) = Recorder::new(1).bytes_and_ends();
    let problem = |before: &[u8], block: Vec<u8>| read_all(&[before, &block].concat()).unwrap_err().to_string();
    assert!(problem(&bytes, block(3, 0, 500 << 20, &[])).contains("longer than the format allows"));

    let bomb = zstd::bulk::compress(&vec![0; 8 << 20], 1).unwrap();
    for (stated, expected) in [(100, "its stated length"), (u64::MAX, "larger than the format allows")] {
        let payload = [vec![0; 8], vivarium_sync::codec::encode(&(0u64, 0u64, stated)), bomb.clone()].concat();
        let snapshot = block(2, 0, payload.len() as u32, &payload);
        assert!(problem(&bytes[..ends[0] + MARK_BYTES], snapshot).contains(expected));
    }
}

#[test]
fn nonsense_with_good_checksums_never_verifies() {
    let (bytes, mut dice) = (Recorder::played(3, 100).bytes(), Dice::new(3));
    for _ in 0..300 {
        let payload: Vec<u8> = (0..10 + dice.below(30)).map(|_| [0, 1, 2, 253][dice.below(4) as usize]).collect();
        let forged = [&bytes[..], &block(dice.below(8) as u32, 3, payload.len() as u32, &payload)].concat();
        assert!(!verdict(&forged).ok, "{payload:?}");
        assert!(open(&forged).unwrap().span().ok().is_none_or(|(first, _)| first == 0));
    }
}
