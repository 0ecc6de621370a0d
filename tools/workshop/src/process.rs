//! Child processes that cannot outlive their use, run for ever, or say too much.

use anyhow::{Context, bail};
use std::collections::VecDeque;
use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};
use vivarium_sync::message::Printable;

/// The largest component that a build may give.
pub const MAX_RESULT_BYTES: usize = 64 << 20;
/// A build that prints more than this is stopped.
const MAX_PRINTED_BYTES: usize = 16 << 20;
/// Of what it prints, this much is kept from the start, and as much from the end.
const KEPT_BYTES: usize = 16 << 10;
const WATCH_EVERY: Duration = Duration::from_millis(50);

/// The limits of one build. Outside the sandbox only `time` applies.
#[derive(Debug, Clone)]
pub struct Bounds {
    pub time: Duration,
    /// The kernel refuses any one process more. A build whose processes pass it together is stopped.
    pub memory_bytes: u64,
    pub disk_bytes: u64,
    /// Processes and threads.
    pub tasks: u64,
}

impl Default for Bounds {
    fn default() -> Self {
        Self { time: Duration::from_secs(600), memory_bytes: 4 << 30, disk_bytes: 1 << 30, tasks: 1024 }
    }
}

/// A child and its process group, all killed when this is dropped.
pub struct Process {
    pub child: Child,
    /// Leads the group, and kills it when its input closes. That happens however our own process ends.
    #[cfg(unix)]
    guard: Child,
}

impl Process {
    #[cfg(unix)]
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", "read line; kill -s KILL 0"]).process_group(0);
        let mut guard = guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        match command.process_group(guard.id().cast_signed()).spawn() {
            Ok(child) => Ok(Self { child, guard }),
            Err(error) => guard.wait().and(Err(error)),
        }
    }

    #[cfg(not(unix))]
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Ok(Self { child: command.spawn()? })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            // The guard has not been waited for, so the number is still this group's.
            kill_process_group(Pid::from_child(&self.guard), Signal::KILL).ok();
            drop(self.guard.wait());
        }
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

/// The start and the end of a stream.
#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: usize,
}

#[derive(Clone, Default)]
struct Capture(Arc<Mutex<Kept>>);

impl Capture {
    /// `open` is dropped at the end of the stream.
    fn start(mut stream: impl Read + Send + 'static, head_bytes: usize, open: mpsc::Sender<()>) -> io::Result<Self> {
        let capture = Self::default();
        let shared = capture.clone();
        thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = stream.read(&mut buffer) {
                let mut kept = shared.kept();
                let (head, tail) = buffer[..count].split_at(count.min(head_bytes - kept.head.len()));
                kept.head.extend(head);
                kept.tail.extend(tail);
                let extra = kept.tail.len().saturating_sub(KEPT_BYTES);
                kept.tail.drain(..extra);
                kept.total += count;
            }
            drop(open);
        })?;
        Ok(capture)
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The text is safe for a terminal, and has a line end before each line.
    fn message(&self) -> String {
        let kept = self.kept();
        let mut bytes = kept.head.clone();
        let left_out = kept.total - kept.head.len() - kept.tail.len();
        if left_out > 0 {
            bytes.extend(format!("\n[{left_out} bytes left out]\n").bytes());
        }
        bytes.extend(&kept.tail);
        let text = String::from_utf8_lossy(&bytes).replace('\t', "    ");
        text.trim_end().lines().flat_map(|line| ["\n".into(), Printable(line).to_string()]).collect()
    }
}

/// Runs a tool to its end and gives its standard output. A failure carries its standard error.
pub fn run(command: &mut Command, time: Duration) -> anyhow::Result<Vec<u8>> {
    run_watched(command, time, |_| None)
}

/// `watch` is given the process's id now and then, and may answer with a reason to stop it.
pub fn run_watched(
    command: &mut Command,
    time: Duration,
    watch: impl Fn(u32) -> Option<String>,
) -> anyhow::Result<Vec<u8>> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut process =
        Process::spawn(command).with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let (open, closed) = mpsc::channel();
    let out = Capture::start(process.child.stdout.take().context("no pipe")?, MAX_RESULT_BYTES, open.clone())?;
    let err = Capture::start(process.child.stderr.take().context("no pipe")?, KEPT_BYTES, open)?;
    let too_large =
        || (out.kept().total > MAX_RESULT_BYTES).then(|| format!("its result is over {} MB", MAX_RESULT_BYTES >> 20));

    let started = Instant::now();
    let fault = loop {
        if let Some(status) = process.child.try_wait()? {
            break (!status.success()).then(|| format!("the build failed ({status})"));
        }
        let reason = if started.elapsed() > time {
            Some(format!("it took over {} s", time.as_secs_f32()))
        } else if err.kept().total > MAX_PRINTED_BYTES {
            Some(format!("it printed over {} MB", MAX_PRINTED_BYTES >> 20))
        } else {
            too_large().or_else(|| watch(process.child.id()))
        };
        if let Some(reason) = reason {
            break Some(format!("the build was stopped, as {reason}"));
        }
        thread::sleep((started.elapsed() / 8).clamp(Duration::from_millis(1), WATCH_EVERY));
    };
    drop(process);
    // Only a daemon that has left the group, such as a compiler's cache, keeps the pipes open for long.
    closed.recv_timeout(Duration::from_secs(5)).ok();
    if let Some(fault) = fault.or_else(too_large) {
        bail!("{fault}{}", err.message());
    }
    Ok(std::mem::take(&mut out.kept().head))
}
