//! Lines to and from one process, bounded in length and time.

use crate::process::Process;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStderr, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};
use vivarium_bots::{Cause, Failure};

const MAX_LINE_BYTES: usize = 1024;
/// How often the log is emptied while an answer is awaited, so that a full pipe does not hold the bot up.
const DRAIN_EVERY: Duration = Duration::from_millis(2);
/// More than a pipe holds.
const DRAIN_BYTES: u64 = 1 << 20;

/// A check for [`Conversation::ask`] that allows so much real time.
pub fn within(time: Duration) -> impl FnMut() -> Result<(), Failure> {
    let started = Instant::now();
    move || {
        if started.elapsed() < time {
            return Ok(());
        }
        let detail = format!("no answer came in {} s; a program must end its line and flush it", time.as_secs_f32());
        Err(Failure::Bot { cause: Cause::Timeout, detail })
    }
}

pub struct Conversation {
    process: Process,
    /// A thread does the writing and reading, either of which can block. One question at a time is outstanding.
    questions: Sender<String>,
    answers: Receiver<Vec<u8>>,
    /// Read here, without blocking, so that all that was printed before an answer goes with that answer.
    errors: Option<ChildStderr>,
    log: Vec<u8>,
    log_bytes: usize,
    dropped_bytes: u64,
}

impl Conversation {
    pub fn start(command: &mut Command, log_bytes: usize) -> io::Result<Self> {
        let errors = if cfg!(unix) { Stdio::piped() } else { Stdio::inherit() };
        let mut process = Process::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors))?;
        let child = &mut process.child;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let errors = child.stderr.take();
        #[cfg(unix)]
        if let Some(errors) = &errors {
            rustix::io::ioctl_fionbio(errors, true)?;
        }

        let (questions, asked) = mpsc::channel::<String>();
        let (answer, answers) = mpsc::channel();
        thread::Builder::new().name("bot lines".into()).spawn(move || {
            let mut output = BufReader::new(output);
            for question in asked {
                // A program may have answered without reading.
                drop(input.write_all(question.as_bytes()));
                let mut line = Vec::new();
                drop((&mut output).take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line));
                drop(answer.send(line));
            }
        })?;
        Ok(Self { process, questions, answers, errors, log: Vec::new(), log_bytes, dropped_bytes: 0 })
    }

    pub fn process_id(&self) -> u32 {
        self.process.child.id()
    }

    /// The next line, without the space round it. It waits until `check` fails.
    pub fn ask(&mut self, question: String, mut check: impl FnMut() -> Result<(), Failure>) -> Result<String, Failure> {
        let failed = |cause, detail| Err(Failure::Bot { cause, detail });
        drop(self.questions.send(question));
        let mut closed = false;
        loop {
            self.drain();
            match self.answers.recv_timeout(DRAIN_EVERY) {
                Ok(line) if line.is_empty() => closed = true,
                Ok(line) if line.len() > MAX_LINE_BYTES => {
                    return failed(Cause::BadMove, format!("it answered with a line of over {MAX_LINE_BYTES} bytes"));
                }
                Ok(line) => return Ok(String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim().into()),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(Failure::Host("its thread has stopped".into())),
            }
            if closed && let Ok(Some(status)) = self.process.child.try_wait() {
                return failed(Cause::Trap, format!("it ended without an answer ({status})"));
            }
            match check() {
                Err(_) if closed => return failed(Cause::Trap, "it closed its output without an answer".into()),
                outcome => outcome?,
            }
        }
    }

    fn drain(&mut self) {
        let Some(errors) = &mut self.errors else { return };
        let mut fresh = Vec::new();
        // An empty pipe is an error, but what was read before it is kept.
        drop(errors.take(DRAIN_BYTES).read_to_end(&mut fresh));
        let (kept, dropped) = fresh.split_at(fresh.len().min(self.log_bytes - self.log.len()));
        self.log.extend(kept);
        self.dropped_bytes += dropped.len() as u64;
    }

    pub fn take_log(&mut self) -> String {
        self.drain();
        let log = String::from_utf8_lossy(&std::mem::take(&mut self.log)).into_owned();
        match std::mem::take(&mut self.dropped_bytes) {
            0 => log,
            dropped => format!("{log}\n[{dropped} more bytes were dropped]\n"),
        }
    }
}
