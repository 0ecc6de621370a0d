//! One move, run a slice at a time.
//!
//! The call is a future that is pending between slices, and while the bot waits for memory. Both only need it to be
//! polled again, so it needs no executor.

use crate::budget::Holding;
use crate::meter::Meter;
use crate::program::State;
use crate::sandbox::{self, Sandbox};
use crate::thread::Stopwatch;
use crate::worlds::{Function, Question};
use crate::{Answer, Cause, Failure, Instance, Program, blame};
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};
use vivarium_sync::{Input, Perception};
use wasmtime::{Store, Trap};

/// A bot that waits for memory asks for it again this often.
pub(crate) const MEMORY_RETRY: Duration = Duration::from_millis(25);

/// A component that has been instantiated.
pub(crate) struct Session {
    store: Store<Sandbox>,
    function: Function,
}

struct Outcome {
    /// The session is dropped when it fails.
    played: Result<(Box<Session>, Vec<Input>), Failure>,
    fuel: u64,
}

impl Outcome {
    fn failed(failure: Failure) -> Self {
        Self { played: Err(failure), fuel: 0 }
    }
}

#[derive(Default)]
pub(crate) struct Decision {
    call: Option<Pin<Box<dyn Future<Output = Outcome> + Send>>>,
    meter: Option<Arc<Meter>>,
    /// Processor time so far.
    spent: Duration,
}

impl Decision {
    /// Runs for about `quantum` at most. Until there is an answer, call it again with the same arguments.
    pub fn run(&mut self, instance: &mut Instance, perception: &Perception, quantum: Duration) -> Option<Answer> {
        let answer = catch_unwind(AssertUnwindSafe(|| self.advance(instance, perception, quantum)));
        answer.unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            let failure = Failure::Host(format!("it panicked: {}", text.unwrap_or("no message")));
            Some(self.finish(instance, Outcome::failed(failure)))
        })
    }

    /// If so, running it again is of no use before [`MEMORY_RETRY`] has passed.
    pub fn is_waiting(&self) -> bool {
        self.meter.as_ref().is_some_and(|meter| meter.is_waiting.load(Relaxed))
    }

    /// Ends it with no answer, through no fault of the bot's.
    pub fn abandon(&mut self, instance: &mut Instance) -> Answer {
        self.finish(instance, Outcome::failed(Failure::Host("nobody waits for its move any more".into())))
    }

    fn advance(&mut self, instance: &mut Instance, perception: &Perception, quantum: Duration) -> Option<Answer> {
        let began = Instant::now();
        let stopwatch = Stopwatch::start();
        let was_waiting = self.is_waiting();
        let mut call = match self.call.take() {
            Some(call) => call,
            None => match Question::new(instance.program.world(), instance.program.0.duel, perception) {
                Ok(Some(question)) => self.begin(instance, question),
                Ok(None) => return Some(idle(instance)),
                Err(failure) => return Some(self.finish(instance, Outcome::failed(failure))),
            },
        };
        loop {
            match call.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(outcome) => return Some(self.finish(instance, outcome)),
                Poll::Pending if began.elapsed() < quantum && !self.is_waiting() => {}
                Poll::Pending => break,
            }
        }
        self.call = Some(call);
        if was_waiting && self.is_waiting() {
            return None;
        }
        self.spent += stopwatch.elapsed();
        let deadline = instance.program.0.limits.deadline;
        (self.spent > deadline).then(|| {
            let failure = Failure::bot(Cause::Timeout, format!("it ran for more than {deadline:?} in one move"));
            self.finish(instance, Outcome::failed(failure))
        })
    }

    fn begin(&mut self, instance: &mut Instance, question: Question) -> Pin<Box<dyn Future<Output = Outcome> + Send>> {
        let program = instance.program.clone();
        let state = instance.take_state();
        let meter = match &state {
            State::Playing(session) => session.store.data().meter.clone(),
            _ => Arc::new(Meter::new(program.0.limits.log_bytes_per_move)),
        };
        self.meter = Some(meter.clone());
        Box::pin(async move {
            let session = match state {
                State::Fresh { seed, holding } => start(&program, meter, seed, holding).await,
                State::Playing(session) => Ok(session),
                State::Failed(failure) => Err(failure),
            };
            match session {
                Ok(session) => play(&program, session, question).await,
                Err(failure) => Outcome::failed(failure),
            }
        })
    }

    fn finish(&mut self, instance: &mut Instance, outcome: Outcome) -> Answer {
        self.call = None;
        let inputs;
        (instance.state, inputs) = match outcome.played {
            Ok((session, inputs)) => (State::Playing(session), Ok(inputs)),
            Err(failure) => (State::Failed(failure.clone()), Err(failure)),
        };
        Answer { inputs, fuel: outcome.fuel, log: self.meter.take().map(|meter| meter.take_log()).unwrap_or_default() }
    }
}

/// The answer when there is nothing to ask.
fn idle(instance: &Instance) -> Answer {
    let inputs = if let State::Failed(failure) = &instance.state { Err(failure.clone()) } else { Ok(Vec::new()) };
    Answer { inputs, fuel: 0, log: String::new() }
}

async fn start(
    program: &Program,
    meter: Arc<Meter>,
    seed: u64,
    holding: Option<Holding>,
) -> Result<Box<Session>, Failure> {
    let linked = &program.0;
    let limits = &program.0.limits;
    let host = |error: wasmtime::Error| error.downcast().unwrap_or_else(|error| Failure::Host(format!("{error:#}")));
    let mut store = sandbox::store(linked, meter, seed, holding).await.map_err(host)?;
    let allowance = Allowance::grant(&mut store, limits.startup_fuel).map_err(host)?;
    let started = allowance.watch(linked.component.instantiate_async(&mut store)).await;
    let (started, _) = allowance.settle(&store, started);
    let instance = started.map_err(|error| blame::at_start(&error, store.data().growth.refused, limits))?;
    let function = Function::of(linked.world, instance, &linked.function, &mut store).map_err(host)?;
    Ok(Box::new(Session { store, function }))
}

async fn play(program: &Program, mut session: Box<Session>, question: Question) -> Outcome {
    let Session { store, function } = &mut *session;
    let limits = &program.0.limits;
    let allowance = match Allowance::grant(store, limits.fuel_per_move) {
        Ok(allowance) => allowance,
        Err(error) => return Outcome::failed(Failure::Host(format!("{error:#}"))),
    };
    let answered = allowance.watch(function.call(store, question)).await;
    let (answered, fuel) = allowance.settle(store, answered);
    let answered = answered.map_err(|error| blame::in_move(&error, store.data().growth.refused, limits));
    Outcome { played: answered.map(|inputs| (session, inputs)), fuel }
}

/// The fuel for one call. The store counts instructions and the meter counts the host's work: either stops the bot
/// when it alone is over, and their sum is judged at the end.
struct Allowance {
    fuel: u64,
    meter: Arc<Meter>,
}

impl Allowance {
    fn grant(store: &mut Store<Sandbox>, fuel: u64) -> wasmtime::Result<Self> {
        store.set_fuel(fuel)?;
        let sandbox = store.data_mut();
        sandbox.meter.begin_call(fuel);
        sandbox.growth.refused = None;
        Ok(Self { fuel, meter: sandbox.meter.clone() })
    }

    async fn watch<T>(&self, call: impl Future<Output = wasmtime::Result<T>>) -> wasmtime::Result<T> {
        let mut call = pin!(call);
        poll_fn(|context| match call.as_mut().poll(context) {
            Poll::Pending if self.meter.charged() > self.fuel => Poll::Ready(Err(Trap::OutOfFuel.into())),
            progress => progress,
        })
        .await
    }

    /// The result, unless the bot was over its allowance by then, and the fuel used.
    fn settle<T>(&self, store: &Store<Sandbox>, result: wasmtime::Result<T>) -> (wasmtime::Result<T>, u64) {
        let used = (self.fuel - store.get_fuel().unwrap_or(0)).saturating_add(self.meter.charged());
        self.meter.advance_clock(used);
        match result {
            Err(error) if error.downcast_ref() == Some(&Trap::OutOfFuel) => (Err(error), self.fuel),
            _ if used > self.fuel => (Err(Trap::OutOfFuel.into()), self.fuel),
            result => (result, used),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Bot, Host, Limits};
    use vivarium_sync::{Manifest, PlayerId, Rect, Seat, Vec2};

    #[test]
    fn a_panic_is_the_hosts_failure_and_ends_that_instance() {
        let mut instance = Host::in_process(Limits::default()).unwrap().house("random").unwrap().unwrap().instance(0);
        let perception = Perception {
            manifest: Arc::new(Manifest::new("snake", Vec2::splat(1), 1)),
            tick: 0,
            player: PlayerId(1),
            seat: Seat::default(),
            area: Rect::around(Vec2::ZERO, 1),
            bodies: Vec::new(),
            notices: Vec::new(),
        };
        let mut decision = Decision { call: Some(Box::pin(async { panic!("on purpose") })), ..Decision::default() };
        let failed = Err(Failure::Host("it panicked: on purpose".into()));
        assert_eq!(decision.run(&mut instance, &perception, Duration::ZERO).unwrap().inputs, failed);
        assert_eq!(instance.ask(&perception).inputs, failed);
    }
}
