//! The processes, each of which is started again whenever it has ended.

use super::roles::{Environment, Program, Routes};
use crate::simulated::machine::{self, DiskState, Machine};
use crate::simulated::random;
use anyhow::{Context, bail};
use futures_util::FutureExt;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::{Arc, Once, OnceLock};
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::fmt::format::Writer;
use vivarium_base::lock;
use vivarium_config::Roles;

pub const STEP: Duration = Duration::from_millis(20);
const LONGEST_RESTART: Duration = Duration::from_secs(3);

thread_local! {
    /// tokio keeps a task's panic to itself, so a hook sets this.
    static HAS_PANICKED: Cell<bool> = const { Cell::new(false) };
}

/// Prints each process's log, and all that rooms and the store say to each other.
pub fn log_to_the_test() {
    use tracing_subscriber::prelude::*;
    let stamp: fn(&mut Writer) -> std::fmt::Result =
        |to| machine::current().map_or(Ok(()), |machine| write!(to, "{:.2?} {}", machine.now.get(), machine.name));
    let log = tracing_subscriber::fmt::layer().with_test_writer().with_ansi(false).with_target(false).with_timer(stamp);
    let levels = tracing_subscriber::filter::Targets::new()
        .with_default(tracing::Level::INFO)
        .with_target(env!("CARGO_CRATE_NAME"), tracing::Level::DEBUG);
    drop(tracing_subscriber::registry().with(log).with(levels).try_init());
}

pub fn watch_for_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            HAS_PANICKED.set(true);
            report(panic);
        }));
    });
    HAS_PANICKED.set(false);
}

pub struct Process {
    pub number: u64,
    /// It is `None` only while the process is dropped.
    runtime: Option<Runtime>,
    machine: Rc<Machine>,
    main: JoinHandle<anyhow::Result<()>>,
    routes: Arc<OnceLock<Arc<Routes>>>,
    pub stopping: CancellationToken,
    /// This has the rules as they were when the process started.
    pub environment: Environment,
}

impl Process {
    /// Makes its clock leap, with no timer firing on the way.
    pub fn leap(&self, time: Duration) {
        self.run(tokio::time::advance(time));
    }

    fn run(&self, work: impl Future<Output = ()>) {
        self.machine.run(|| self.runtime.as_ref().unwrap().block_on(work));
    }

    /// Handles a request as the HTTP routes would. The answer is lost if the process ends first.
    pub fn ask<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
        &self,
        handler: impl FnOnce(Arc<Routes>) -> F,
    ) -> Option<oneshot::Receiver<T>> {
        let routes = self.routes.get().filter(|_| !self.stopping.is_cancelled())?;
        let (sender, receiver) = oneshot::channel();
        self.runtime.as_ref()?.spawn(handler(routes.clone()).map(|answer| drop(sender.send(answer))));
        Some(receiver)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(server) = &self.environment.broker {
            lock(server).hang_up(self.number);
        }
        self.machine.tear_down((self.runtime.take(), std::mem::take(&mut self.routes)));
    }
}

/// Keeps one process running on a machine.
pub struct Supervisor {
    pub roles: Roles,
    pub machine: Rc<Machine>,
    pub process: Option<Process>,
    /// While the process is paused, its clock stands still. It makes the time up afterwards.
    pub paused_until: Duration,
    owed: Duration,
    starts_at: Duration,
}

impl Supervisor {
    pub fn new(machine: Rc<Machine>, roles: Roles) -> Self {
        let zero = Duration::ZERO;
        Self { roles, machine, process: None, paused_until: zero, owed: zero, starts_at: zero }
    }

    pub fn kill(&mut self) {
        self.process = None;
        self.paused_until = Duration::ZERO;
        self.owed = Duration::ZERO;
        self.starts_at = self.machine.now.get() + random::up_to(LONGEST_RESTART);
    }

    fn start(&self, environment: &Environment) -> anyhow::Result<Process> {
        let number = 1 + random::below(usize::MAX) as u64;
        let runtime = Builder::new_current_thread().enable_time().start_paused(true).build()?;
        let routes = Arc::<OnceLock<_>>::default();
        let stopping = CancellationToken::new();
        let program = Program {
            number,
            roles: self.roles,
            environment: environment.clone(),
            routes: routes.clone(),
            stopping: stopping.clone(),
        };
        Ok(Process {
            number,
            main: runtime.spawn(program.run()),
            runtime: Some(runtime),
            machine: self.machine.clone(),
            routes,
            stopping,
            environment: environment.clone(),
        })
    }

    pub fn step(&mut self, now: Duration, environment: &Environment) -> anyhow::Result<()> {
        let machine = self.machine.clone();
        machine.now.set(now);
        if self.process.is_none() && now >= self.starts_at {
            self.process = Some(self.start(environment)?);
        }
        let Some(process) = &mut self.process else { return Ok(()) };
        if self.roles.scene {
            lock(&environment.record).note_host(now, process.environment.rules);
        }
        if now < self.paused_until {
            self.owed += STEP;
            return Ok(());
        }
        let may_sync = machine.disk_state.get() != DiskState::Slow;
        if may_sync && !process.stopping.is_cancelled() {
            machine.syncing_time.set(machine.syncing_time.get() + STEP);
        }
        let owed = std::mem::take(&mut self.owed);
        let step = async {
            if !owed.is_zero() {
                tokio::time::advance(owed).await;
            }
            machine.run_threads(may_sync);
            tokio::time::sleep(STEP).await;
        };
        if catch_unwind(AssertUnwindSafe(|| process.run(step))).is_err() || HAS_PANICKED.get() {
            bail!("{} panicked at {now:?}", machine.name);
        }
        if machine.has_died.get() {
            self.kill();
        } else if process.main.is_finished() {
            let outcome = (&mut process.main).now_or_never().context("it has finished")??;
            self.kill();
            outcome.with_context(|| format!("{} at {now:?}", machine.name))?;
        }
        Ok(())
    }
}
