//! All that one instance can reach: a bounded memory, and WASI with nothing behind it.

use crate::Failure;
use crate::budget::{Holding, INSTANCE_BYTES, TABLE_ELEMENT_BYTES};
use crate::limits::SLICE_FUEL;
use crate::limits::{MAX_HANDLES, MAX_INSTANCES, MAX_MEMORIES, MAX_TABLE_ELEMENTS, MAX_TABLES, MAX_TRANSFER_BYTES};
use crate::meter::Meter;
use crate::program::Linked;
use bytes::Bytes;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::future::poll_fn;
use std::sync::atomic::Ordering::Relaxed;
use std::task::Poll;
use std::{io, sync::Arc, time::Duration};
use vivarium_sync::Manifest;
use wasmtime::{ResourceLimiterAsync, Store};
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};
use wasmtime_wasi::{HostMonotonicClock, HostWallClock, ResourceTable, WasiCtx, WasiCtxView, WasiView, async_trait};

/// The most that a stream takes in one write.
const WRITE_BYTES: usize = 4096;
/// A house bot's memory begins with a stack, of which it never touches this much.
const HOUSE_UNTOUCHED_BYTES: usize = 192 << 10;

pub(crate) struct Sandbox {
    pub meter: Arc<Meter>,
    pub dice: ChaCha8Rng,
    pub handles: ResourceTable,
    pub growth: Growth,
    /// That of the question which is being answered.
    pub manifest: Option<Arc<Manifest>>,
    wasi: WasiCtx,
}

pub(crate) async fn store(
    program: &Linked,
    meter: Arc<Meter>,
    seed: u64,
    holding: Option<Holding>,
) -> wasmtime::Result<Store<Sandbox>> {
    let mut dice = ChaCha8Rng::seed_from_u64(seed);
    let wasi = WasiCtx::builder()
        .stdout(Output(meter.clone()))
        .stderr(Output(meter.clone()))
        .wall_clock(StoppedClock)
        .monotonic_clock(StoppedClock)
        .secure_random(ChaCha8Rng::from_rng(&mut dice))
        .insecure_random(ChaCha8Rng::from_rng(&mut dice))
        .insecure_random_seed(dice.random())
        .allow_tcp(false)
        .allow_udp(false)
        .allow_ip_name_lookup(false)
        .build();
    let mut handles = ResourceTable::new();
    handles.set_max_capacity(MAX_HANDLES);
    let mut growth = Growth {
        bytes_left: program.limits.memory_bytes,
        elements_left: MAX_TABLE_ELEMENTS,
        refused: None,
        holding,
        uncharged_bytes: if program.is_house { INSTANCE_BYTES + HOUSE_UNTOUCHED_BYTES } else { 0 },
        meter: meter.clone(),
    };
    growth.charge(INSTANCE_BYTES).await?;

    let mut store =
        Store::new(program.component.engine(), Sandbox { meter, dice, handles, growth, manifest: None, wasi });
    store.limiter_async(|sandbox| &mut sandbox.growth);
    store.set_hostcall_fuel(MAX_TRANSFER_BYTES);
    store.set_max_component_handles(MAX_HANDLES);
    store.fuel_async_yield_interval(Some(SLICE_FUEL))?;
    Ok(store)
}

impl WasiView for Sandbox {
    /// Each of WASI's functions begins here.
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.meter.charge_call();
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.handles }
    }
}

/// What is left for all of a component's memories and tables.
pub(crate) struct Growth {
    bytes_left: usize,
    elements_left: usize,
    /// A refusal is no fault, but it explains a trap that follows.
    pub refused: Option<Refusal>,
    /// With none, its memory counts against no total.
    holding: Option<Holding>,
    /// This much more is free of charge.
    uncharged_bytes: usize,
    meter: Arc<Meter>,
}

#[derive(Clone, Copy)]
pub(crate) enum Refusal {
    Memory,
    /// The maximum that the component itself declares, in bytes.
    OwnMaximum(usize),
    Table,
}

/// Whether this is the machine's refusal, and not one of ours or the bot's mistake.
pub(crate) fn is_the_machines(error: &wasmtime::Error) -> bool {
    #[cfg(unix)]
    if error.is::<rustix::io::Errno>() {
        return true;
    }
    error.is::<io::Error>() || error.is::<wasmtime::OutOfMemory>()
}

impl Growth {
    /// Returns once the budget has granted these bytes.
    async fn charge(&mut self, bytes: usize) -> wasmtime::Result<()> {
        let charged = bytes.saturating_sub(self.uncharged_bytes);
        self.uncharged_bytes = self.uncharged_bytes.saturating_sub(bytes);
        let Some(holding) = self.holding.as_mut().filter(|_| charged > 0) else { return Ok(()) };
        poll_fn(|context| {
            let is_granted = holding.try_grow(charged);
            if !is_granted && !holding.claim.has_turns() {
                return Poll::Ready(Err(Failure::Host("bots have all of `bots.total_memory_mb`".into()).into()));
            }
            self.meter.is_waiting.store(!is_granted, Relaxed);
            if is_granted {
                return Poll::Ready(Ok(()));
            }
            // Whoever runs the move reads the meter, and rests before polling again.
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await
    }

    fn refuse(&mut self, refusal: Refusal) -> wasmtime::Result<bool> {
        self.refused = Some(refusal);
        Ok(false)
    }
}

#[async_trait]
impl ResourceLimiterAsync for Growth {
    async fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let Some(left) = self.bytes_left.checked_sub(desired.saturating_sub(current)) else {
            return self.refuse(Refusal::Memory);
        };
        if let Some(maximum) = maximum.filter(|&maximum| desired > maximum) {
            return self.refuse(Refusal::OwnMaximum(maximum));
        }
        self.charge(self.bytes_left - left).await?;
        self.bytes_left = left;
        Ok(true)
    }

    /// A bot must not be told "no" on a full machine and "yes" on another.
    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        if is_the_machines(&error) { Err(error) } else { self.refuse(Refusal::Memory).map(drop) }
    }

    async fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        match self.elements_left.checked_sub(desired.saturating_sub(current)) {
            Some(left) if maximum.is_none_or(|maximum| desired <= maximum) => {
                self.charge((self.elements_left - left) * TABLE_ELEMENT_BYTES).await?;
                self.elements_left = left;
                Ok(true)
            }
            _ => self.refuse(Refusal::Table),
        }
    }

    fn instances(&self) -> usize {
        MAX_INSTANCES
    }

    fn tables(&self) -> usize {
        MAX_TABLES
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES
    }
}

/// It keeps the real clocks out of reach. A bot reads those of `imports`, which take the place of these.
struct StoppedClock;

impl HostWallClock for StoppedClock {
    fn resolution(&self) -> Duration {
        Duration::from_nanos(1)
    }

    fn now(&self) -> Duration {
        Duration::ZERO
    }
}

impl HostMonotonicClock for StoppedClock {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        0
    }
}

/// Standard output or error. It is always ready.
struct Output(Arc<Meter>);

impl IsTerminal for Output {
    /// So that a language's runtime flushes each line, and the line is logged with the move that printed it.
    fn is_terminal(&self) -> bool {
        true
    }
}

impl StdoutStream for Output {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(Self(self.0.clone()))
    }

    /// Only WASI 0.3 uses this, and it is not linked.
    fn async_stream(&self) -> Box<dyn tokio::io::AsyncWrite + Send + Sync> {
        Box::new(Vec::new())
    }
}

impl OutputStream for Output {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        if bytes.len() > WRITE_BYTES {
            return Err(StreamError::trap("it wrote more than `check-write` allows"));
        }
        self.0.print(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(WRITE_BYTES)
    }
}

#[async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {}
}
