//! The server's own log, on standard error, at a bounded rate.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::prelude::*;
use vivarium_base::lock;
use vivarium_base::rate::TokenBucket;

/// Lines at once, and the time in which they are earned back.
const LINES: TokenBucket = TokenBucket::new(1000, Duration::from_secs(20));

pub fn start(level: LevelFilter) {
    // The libraries log each bad packet, which would let a stranger fill the disk.
    let levels = tracing_subscriber::filter::Targets::new().with_target("vivarium", level);
    let format = tracing_subscriber::fmt::layer()
        .with_writer(Arc::new(Stderr(Instant::now(), Mutex::new(LineLimiter { lines: LINES, dropped: 0 }))))
        .with_ansi(io::stderr().is_terminal())
        .with_target(false);
    drop(tracing_subscriber::registry().with(format).with(levels).try_init());
}

struct LineLimiter {
    lines: TokenBucket,
    dropped: u64,
}

impl LineLimiter {
    fn pass(&mut self, now: Duration, line: &[u8], to: &mut impl Write) -> io::Result<()> {
        if !self.lines.spend(now, 1) {
            self.dropped += 1;
            return Ok(());
        }
        match std::mem::take(&mut self.dropped) {
            0 => {}
            dropped => writeln!(to, "({dropped} lines came too fast to be logged)")?,
        }
        to.write_all(line)
    }
}

struct Stderr(Instant, Mutex<LineLimiter>);

/// Each write is one event.
impl Write for &Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        // A log that cannot be written, as on a full disk, is no reason to stop.
        drop(lock(&self.1).pass(self.0.elapsed(), line, &mut io::stderr()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_lines_is_cut_short_and_counted() {
        let mut limiter = LineLimiter { lines: LINES, dropped: 0 };
        let mut log = Vec::new();
        (0..5000).for_each(|_| limiter.pass(Duration::ZERO, b"again\n", &mut log).unwrap());
        limiter.pass(Duration::from_secs(1), b"later\n", &mut log).unwrap();
        let expected = "again\n".repeat(1000) + "(4000 lines came too fast to be logged)\nlater\n";
        assert_eq!(String::from_utf8(log).unwrap(), expected);
    }
}
