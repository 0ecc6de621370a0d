//! Holds a JVM to its limits. It is charged for processor time, and not for waiting to get a processor, so a busy machine forfeits
//! nobody. Between moves it is stopped, so that its threads neither think for free nor hold up the other bot.

use crate::sandbox::descendants;
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};
use std::{fs, io};
use vivarium_bots::{Cause, Failure};

/// A JVM has about a dozen of its own.
const MAX_THREADS: u64 = 64;
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// `/proc` counts in these on every architecture that has a JVM.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// What `/proc` says of a process or a thread.
struct Stat {
    /// True if it runs, or waits for a processor or a disk.
    is_busy: bool,
    processor_time: Duration,
    threads: u64,
}

impl Stat {
    fn read(folder: &std::path::Path) -> Option<Self> {
        let line = fs::read(folder.join("stat")).ok()?;
        // The second field is a name, which can hold anything. The numbers below are those of proc_pid_stat(5).
        let line = String::from_utf8_lossy(&line);
        let fields = Vec::from_iter(line.rsplit_once(')')?.1.split_whitespace());
        let number = |field: usize| fields.get(field - 3)?.parse::<u32>().ok();
        Some(Self {
            is_busy: matches!(*fields.first()?, "R" | "D"),
            processor_time: CLOCK_TICK * number(14)?.saturating_add(number(15)?),
            threads: number(20)?.into(),
        })
    }
}

pub struct Watch {
    folder: std::path::PathBuf,
    /// A signal to this cannot reach another process that has been given the same number.
    process: OwnedFd,
    limit: Duration,
}

impl Watch {
    /// `root` is the JVM, or the sandbox round it. A move can take the `limit` in processor time, and sleep for as long.
    pub fn new(root: u32, limit: Duration) -> io::Result<Self> {
        let id = descendants(root).last().map_or(root, |innermost| innermost.id as u32);
        let pid = Pid::from_raw(id.cast_signed()).ok_or(io::ErrorKind::NotFound)?;
        Ok(Self { folder: format!("/proc/{id}").into(), process: pidfd_open(pid, PidfdFlags::empty())?, limit })
    }

    fn is_busy(&self) -> bool {
        let mut threads = fs::read_dir(self.folder.join("task")).into_iter().flatten().flatten();
        threads.any(|thread| Stat::read(&thread.path()).is_some_and(|stat| stat.is_busy))
    }

    /// A process that has ended is within its limits.
    fn check_usage(&self, time_before: Duration) -> Result<(), Failure> {
        let (cause, detail) = match Stat::read(&self.folder) {
            Some(stat) if stat.threads > MAX_THREADS => (Cause::Memory, format!("it had over {MAX_THREADS} threads")),
            Some(stat) if stat.processor_time.saturating_sub(time_before) > self.limit => {
                (Cause::Timeout, format!("it used over {:?} of processor time in one move", self.limit))
            }
            _ => return Ok(()),
        };
        Err(Failure::Bot { cause, detail })
    }

    /// Lets the JVM run for one move. `work` must call the check that it is given, for as long as it waits.
    pub fn during<T>(
        &mut self,
        work: impl FnOnce(&mut dyn FnMut() -> Result<(), Failure>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let time_before = Stat::read(&self.folder).map(|stat| stat.processor_time).unwrap_or_default();
        let mut looked_at = Instant::now();
        let mut asleep = Duration::ZERO;
        let mut check = || {
            if looked_at.elapsed() < LOOK_EVERY {
                return Ok(());
            }
            looked_at = Instant::now();
            // Only the least time between two looks counts, as this thread may have been kept waiting too.
            asleep += if self.is_busy() { Duration::ZERO } else { LOOK_EVERY };
            if asleep > self.limit {
                let detail = format!("it slept or waited for over {:?} in one move", self.limit);
                return Err(Failure::Bot { cause: Cause::Timeout, detail });
            }
            self.check_usage(time_before)
        };
        // If the process has ended, the conversation finds that.
        pidfd_send_signal(&self.process, Signal::CONT).ok();
        let answer = work(&mut check);
        pidfd_send_signal(&self.process, Signal::STOP).ok();
        self.check_usage(time_before).and(answer)
    }
}
