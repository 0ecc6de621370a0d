use super::game::{TICKS_MADE, games};
use super::recorder::{Memory, Recorder, play};
use std::cell::Cell;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use vivarium_replay::{Fault, Log, Playback};

struct Counting<'a>(Memory, &'a Cell<usize>);

impl Read for Counting<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|count| self.1.set(self.1.get() + count))
    }
}

impl Seek for Counting<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[test]
fn a_seek_in_a_long_torn_log_makes_one_interval_of_ticks_and_reads_little() {
    let recorder = Recorder::played(60_000, 100);
    let mut bytes = recorder.bytes();
    bytes.truncate(bytes.len() - 10);
    for tick in [0, 99, 100, 31_234, 59_900, 60_000] {
        let (read, made) = (Cell::new(0), TICKS_MADE.get());
        let log = Log::new(Counting(Cursor::new(bytes.clone()), &read)).unwrap();
        let mut playback = Playback::new(&games(), log).unwrap();
        playback.seek(tick).unwrap();
        assert_eq!(playback.room().hash(), recorder.hash_at(tick));
        // The snapshot of the last tick is the torn one.
        assert_eq!(TICKS_MADE.get() - made, if tick == 60_000 { 100 } else { tick % 100 });
        assert!(read.get() < bytes.len() / 12, "{} of {} bytes for tick {tick}", read.get(), bytes.len());
    }
}

#[test]
fn every_tick_can_be_reached_in_any_order_and_played_on_from() {
    let recorder = Recorder::played(41, 7);
    let mut playback = play(&recorder.bytes());
    for tick in (0..41).map(|count| count * 17 % 41) {
        playback.seek(tick).unwrap();
        assert_eq!(playback.room().hash(), recorder.hash_at(tick));
        assert!(playback.step().unwrap());
        assert_eq!(playback.room().tick(), tick + 1);
    }
}

#[test]
fn a_tick_outside_the_log_is_refused_with_the_range() {
    let mut recorder = Recorder::played(10, 4);
    recorder.roll(10);
    recorder.tick([]);
    let mut playback = play(&recorder.bytes());
    for tick in [12, u64::MAX, 9] {
        let fault = playback.seek(tick).unwrap_err().fault;
        assert!(matches!(fault, Fault::NoSuchTick { first: 10, last: 11, .. }), "{fault}");
    }
    assert_eq!([playback.step().unwrap(), playback.step().unwrap()], [true, false]);
}

#[test]
fn damage_spoils_only_the_ticks_up_to_the_next_snapshot() {
    let recorder = Recorder::played(30, 10);
    let (mut bytes, ends) = recorder.bytes_and_ends();
    bytes[ends[5] + 9] ^= 1;
    let mut playback = play(&bytes);
    assert_eq!(playback.seek(7).unwrap_err().fault.bad_tick(), Some(5));
    assert_eq!(playback.step().unwrap_err().fault.bad_tick(), Some(5));
    playback.seek(12).unwrap();
    assert_eq!(playback.room().hash(), recorder.hash_at(12));
}
