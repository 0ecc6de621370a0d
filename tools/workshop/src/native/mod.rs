//! Bots that are processes on this machine. Each step is one line of King of Bots text to the
//! process's standard input, and one line back with the move. Standard error is the log.

mod conversation;
pub mod java;
#[cfg(target_os = "linux")]
mod watch;
#[cfg(not(target_os = "linux"))]
#[path = "watch_by_clock.rs"]
mod watch;

use crate::sandbox::Sandbox;
use crate::tools::Job;
use anyhow::Context;
use conversation::{Conversation, within};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;
use tempfile::TempDir;
use vivarium_bots::duel::DuelGame;
use vivarium_bots::{Answer, Bot, BotFactory, Cause, Failure, Host, Limits};
use vivarium_sync::{Input, Perception};
use watch::Watch;

const JVM_START: Duration = Duration::from_secs(60);
/// What a JVM can take beside its heap, for its classes, its code, its threads' stacks and itself.
const JVM_OVERHEAD_BYTES: u64 = 256 << 20;

struct Jvm {
    /// It says what the sandbox must show.
    job: Job,
    sandbox: Option<Sandbox>,
    /// It has the bot's jar and the sandbox's filter, and lasts as long as the bot.
    folder: TempDir,
}

#[derive(Clone)]
pub struct Native {
    program: PathBuf,
    arguments: Vec<OsString>,
    jvm: Option<Arc<Jvm>>,
    limits: Limits,
    duel: Option<DuelGame>,
}

impl Native {
    /// `line` is split as a shell would split it, but nothing in it is expanded.
    pub fn exec(line: &str, host: &Host) -> anyhow::Result<Self> {
        let words = shlex::split(line).context("a quote is not closed")?;
        let (program, arguments) = words.split_first().context("name a command, as in \"exec:python3 bot.py\"")?;
        let program = which::which(program).ok().with_context(|| {
            format!("{program:?} is not a program that can be run: check its path and its permission to execute")
        })?;
        let arguments = arguments.iter().map(OsString::from).collect();
        let native = Self { program, arguments, jvm: None, limits: host.limits().clone(), duel: host.duel() };
        // A script whose interpreter is missing shows it only now.
        Conversation::start(&mut native.command()?, 0)
            .context("it cannot start: if it is a script, check its #! line")?;
        Ok(native)
    }

    fn command(&self) -> anyhow::Result<Command> {
        let mut command = match self.jvm.as_deref() {
            Some(Jvm { job, sandbox: Some(sandbox), folder }) => {
                sandbox.bot(job, self.limits.memory_bytes as u64 + JVM_OVERHEAD_BYTES, folder.path())?
            }
            _ => Command::new(&self.program),
        };
        command.args(&self.arguments).env_remove("VIVARIUM_ADMIN_TOKEN");
        Ok(command)
    }
}

impl BotFactory for Native {
    fn start(&self, seed: u64) -> Box<dyn Bot> {
        Box::new(Player { native: self.clone(), seed, conversation: None, watch: None, failure: None })
    }
}

struct Player {
    conversation: Option<Conversation>,
    /// Only Java has one.
    watch: Option<Watch>,
    native: Native,
    seed: u64,
    failure: Option<Failure>,
}

impl Player {
    fn inputs(&mut self, perception: &Perception) -> Result<Vec<Input>, Failure> {
        let question = self.native.duel.and_then(|game| (game.text)(perception));
        let question = question.ok_or_else(|| Failure::Host("Java and exec: bots play only the duel".into()))?;
        let Some(step) = perception.seat.turn else { return Ok(Vec::new()) };
        let is_java = self.native.jvm.is_some();
        let mut time = self.native.limits.deadline;
        let conversation = match &mut self.conversation {
            Some(conversation) => conversation,
            None => {
                let mut command = self.native.command().map_err(|why| Failure::Host(format!("{why:#}")))?;
                command.env("VIVARIUM_SEED", self.seed.to_string());
                let started =
                    Conversation::start(&mut command, self.native.limits.log_bytes_per_move).map_err(|error| {
                        Failure::Host(format!("cannot start {}: {error}", self.native.program.display()))
                    })?;
                let conversation = self.conversation.insert(started);
                if !is_java {
                    // Its start-up cannot be told from its first move.
                    time = time.saturating_mul(2);
                } else if conversation.ask(String::new(), within(JVM_START)).as_deref() != Ok("ready") {
                    return Err(Failure::Host(format!("Java did not start: {}", conversation.take_log())));
                } else {
                    let watch = Watch::new(conversation.process_id(), time);
                    self.watch = Some(watch.map_err(|error| Failure::Host(format!("cannot watch Java: {error}")))?);
                }
                conversation
            }
        };
        let line = match &mut self.watch {
            Some(watch) => watch.during(|check| conversation.ask(question + "\n", check))?,
            None => conversation.ask(question + "\n", within(time))?,
        };
        let (cause, detail) = match (line.parse(), line.strip_prefix("trap ")) {
            (Ok(action @ 0..=3), _) => return Ok(vec![Input::Act { action, step: Some(step) }]),
            (_, Some(thrown)) if is_java => (Cause::Trap, format!("it threw {thrown}")),
            _ if is_java && line == "memory" => {
                (Cause::Memory, format!("it wanted more than {} MB", self.native.limits.memory_bytes >> 20))
            }
            _ => {
                let start = &line[..line.floor_char_boundary(60)];
                (Cause::BadMove, format!("it answered {start:?}, and a move is 0, 1, 2 or 3"))
            }
        };
        Err(Failure::Bot { cause, detail })
    }
}

impl Bot for Player {
    fn ask(&mut self, perception: &Perception) -> Answer {
        let inputs = self.failure.clone().map_or_else(|| self.inputs(perception), Err);
        let log = self.conversation.as_mut().map(Conversation::take_log).unwrap_or_default();
        if let Err(failure) = &inputs {
            self.failure = Some(failure.clone());
            self.conversation = None;
        }
        Answer { inputs, fuel: 0, log }
    }
}
