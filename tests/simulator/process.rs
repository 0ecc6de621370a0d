//! A place for one process, which is started again whenever it has ended.

use super::luck;
use super::machine::{Machine, Torn, machine};
use super::roles::{Program, Routes, Surroundings};
use vivarium_config::Roles;
use vivarium_base::lock;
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

pub const STEP: Duration = Duration::from_millis(20);
const LONGEST_RESTART: Duration = Duration::from_secs(3);

thread_local! {
    /// tokio keeps a task's panic to itself.
    static HAS_PANICKED: Cell<bool> = const { Cell::new(false) };
}

pub fn log_to_the_test() {
    let stamp: fn(&mut Writer) -> std::fmt::Result =
        |to| machine().map_or(Ok(()), |machine| write!(to, "{:.2?} {}", machine.now.get(), machine.name));
    let log = tracing_subscriber::fmt().with_test_writer().with_ansi(false).with_target(false).with_timer(stamp);
    drop(log.with_max_level(tracing::Level::INFO).try_init());
}

pub struct Process {
    pub number: u64,
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
    machine: Rc<Machine>,
    main: JoinHandle<anyhow::Result<()>>,
    routes: Arc<OnceLock<Routes>>,
    pub stopping: CancellationToken,
    around: Surroundings,
}

impl Process {
    /// Its clock leaps, with no timer firing on the way.
    pub fn leap(&self, time: Duration) {
        self.run(tokio::time::advance(time));
    }

    fn run(&self, work: impl Future<Output = ()>) {
        self.machine.run(|| self.runtime.iter().next().unwrap().block_on(work));
    }

    /// As a request to its routes. The answer is lost if the process ends first.
    pub fn ask<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
        &self,
        errand: impl FnOnce(Arc<OnceLock<Routes>>) -> F,
    ) -> Option<oneshot::Receiver<T>> {
        self.routes.get().filter(|_| !self.stopping.is_cancelled())?;
        let (sender, answer) = oneshot::channel();
        self.runtime.as_ref()?.spawn(errand(self.routes.clone()).map(|it| drop(sender.send(it))));
        Some(answer)
    }
}

impl Drop for Process {
    /// Nothing that it does as it is torn down has any effect.
    fn drop(&mut self) {
        self.around.broker.iter().for_each(|server| lock(server).hang_up(self.number));
        self.machine.run(|| drop((self.machine.threads.take(), self.runtime.take())));
        self.machine.has_failed_a_write.set(false);
    }
}

pub struct Place {
    pub roles: Roles,
    pub machine: Rc<Machine>,
    pub process: Option<Process>,
    /// While it is paused, its clock stands still. It makes the time up afterwards.
    pub paused_until: Duration,
    owed: Duration,
    starts_at: Duration,
}

impl Place {
    pub fn new(name: &str, roles: Roles) -> Self {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = panic::take_hook();
            panic::set_hook(Box::new(move |it| (HAS_PANICKED.set(true), report(it)).1));
        });
        HAS_PANICKED.set(false);
        let midnight = Duration::from_secs(1_800_000_000).into();
        let (machine, zero) = (Rc::new(Machine { name: name.into(), midnight, ..Machine::default() }), Duration::ZERO);
        Self { roles, machine, process: None, paused_until: zero, owed: zero, starts_at: zero }
    }

    pub fn kill(&mut self) {
        (self.process, self.paused_until, self.owed) = Default::default();
        self.starts_at = self.machine.now.get() + luck::up_to(LONGEST_RESTART);
    }

    fn start(&self, around: &Surroundings) -> anyhow::Result<Process> {
        let (mut around, number) = (around.clone(), luck::below(usize::MAX) as u64);
        around.config.roles = Some(self.roles);
        let (runtime, (routes, stopping)) =
            (Builder::new_current_thread().enable_time().start_paused(true).build()?, Default::default());
        let main =
            Program { number, around: around.clone(), routes: Arc::clone(&routes), stopping: Clone::clone(&stopping) };
        let (main, machine) = (runtime.spawn(main.run()), self.machine.clone());
        Ok(Process { number, runtime: Some(runtime), machine, main, routes, stopping, around })
    }

    pub fn step(&mut self, now: Duration, around: &Surroundings) -> anyhow::Result<()> {
        self.machine.now.set(now);
        if self.process.is_none() && now >= self.starts_at {
            self.process = Some(self.start(around)?);
        }
        let Some(process) = &mut self.process else { return Ok(()) };
        if now < self.paused_until {
            self.owed += STEP;
            return Ok(());
        }
        let owed = std::mem::take(&mut self.owed);
        let step = async {
            if !owed.is_zero() {
                tokio::time::advance(owed).await;
            }
            self.machine.run_threads();
            tokio::time::sleep(STEP).await;
        };
        let is_torn = catch_unwind(AssertUnwindSafe(|| process.run(step))).is_err_and(|it| it.is::<Torn>());
        if HAS_PANICKED.get() {
            bail!("{} panicked at {now:?}", self.machine.name);
        }
        // A task that ends by unwinding has had a write torn too.
        let ended = process.main.is_finished().then(|| (&mut process.main).now_or_never()?.ok());
        if is_torn || ended.is_some() {
            self.kill();
        }
        ended.flatten().unwrap_or(Ok(())).with_context(|| format!("{} at {now:?}", self.machine.name))
    }
}
