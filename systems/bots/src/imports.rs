//! What a bot can call: our `host` interface, and WASI.
//!
//! Some of wasmtime's WASI is replaced: the clocks, what would wait, and what does as much work as the caller likes.

use crate::limits::MAX_TRANSFER_BYTES;
use crate::sandbox::Sandbox;
use crate::worlds::{Wit, room};
use crate::{Cause, Failure};
use rand::{Rng, RngExt};
use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;
use wasmtime::component::{Linker, LinkerInstance, Resource, WasmStr};
use wasmtime::{Engine, Result, StoreContextMut, bail, ensure};
use wasmtime_wasi::async_trait;
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::sockets::{ip_name_lookup::ResolveAddressStream, network::ErrorCode};
use wasmtime_wasi::p2::{DynPollable, Network, Pollable, subscribe};

/// The version that wasmtime-wasi defines. A component may import any 0.2.
const WASI: &str = "0.2.12";
/// After handling more than this in one call, a bot can be put aside.
const LIGHT_BYTES: usize = 256;
const MAX_DETAIL_BYTES: usize = 500;

type Context<'a> = StoreContextMut<'a, Sandbox>;

pub(crate) fn linker(engine: &Engine) -> Result<Linker<Sandbox>> {
    let mut linker = Linker::new(engine);
    add_host(&mut linker.instance(Wit::V1.host)?)?;
    let mut host = linker.instance(Wit::V2.host)?;
    add_host(&mut host)?;
    add_get_game(&mut host)?;
    linker.instance(Wit::FUEL)?.func_wrap("left", |store: Context, (): ()| {
        let meter = &store.data().meter;
        meter.charge_call();
        Ok((store.get_fuel()?.saturating_sub(meter.charged()),))
    })?;
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    linker.allow_shadowing(true);
    replace_clocks(&mut linker)?;
    replace_waiting(&mut linker)?;
    replace_random_bytes(&mut linker)?;
    // This never reads the name.
    linker.instance(&format!("wasi:sockets/ip-name-lookup@{WASI}"))?.func_wrap(
        "resolve-addresses",
        |store: Context, _: (Resource<Network>, WasmStr)| {
            store.data().meter.charge_call();
            Ok((Err::<Resource<ResolveAddressStream>, _>(ErrorCode::AccessDenied),))
        },
    )?;
    Ok(linker)
}

fn add_get_game(host: &mut LinkerInstance<Sandbox>) -> Result<()> {
    host.func_wrap_async("get-game", |store: Context, (): ()| {
        Box::new(async move {
            let Some(manifest) = &store.data().manifest else { bail!("it called `get-game` before its first move") };
            let (game, bytes) = room::describe(manifest);
            store.data().meter.charge_call();
            store.data().meter.charge_bytes(bytes);
            rest_after(bytes).await;
            Ok((game,))
        })
    })
}

/// A line of the log that is NUL, `trap` or `bad_move`, a space and some words ends the move with that failure. Builds of JavaScript
/// and Python use it, as their runtimes would only panic.
fn reported_failure(line: &str) -> Option<Failure> {
    let (name, detail) = line.strip_prefix('\0')?.split_once(' ')?;
    let cause = [Cause::Trap, Cause::BadMove].into_iter().find(|cause| cause.name() == name)?;
    Some(Failure::bot(cause, &detail[..detail.floor_char_boundary(MAX_DETAIL_BYTES)]))
}

fn add_host(host: &mut LinkerInstance<Sandbox>) -> Result<()> {
    host.func_wrap_async("log", |store: Context, (line,): (WasmStr,)| {
        Box::new(async move {
            let bytes = {
                let meter = &store.data().meter;
                let line = line.to_str(&store)?;
                if let Some(failure) = reported_failure(&line) {
                    return Err(failure.into());
                }
                meter.charge_call();
                meter.print(line.as_bytes());
                meter.print(b"\n");
                line.len()
            };
            rest_after(bytes).await;
            Ok(())
        })
    })?;
    host.func_wrap("random", |mut store: Context, (below,): (u32,)| {
        let Sandbox { meter, dice, .. } = store.data_mut();
        meter.charge_call();
        // By hand, as a library's way of making a range may change and old seeds must give the old games.
        let scaled = (u128::from(dice.next_u64()) * if below == 0 { 1 << 32 } else { u128::from(below) }) >> 64;
        Ok((scaled as u32,))
    })
}

fn read_clock(store: &Context) -> Result<u64> {
    store.data().meter.charge_call();
    Ok(store.data().meter.now(store.get_fuel()?))
}

/// Both clocks begin at 0 in each game.
fn replace_clocks(linker: &mut Linker<Sandbox>) -> Result<()> {
    let mut monotonic = linker.instance(&format!("wasi:clocks/monotonic-clock@{WASI}"))?;
    monotonic.func_wrap("now", |store: Context, (): ()| Ok((read_clock(&store)?,)))?;
    linker.instance(&format!("wasi:clocks/wall-clock@{WASI}"))?.func_wrap("now", |store: Context, (): ()| {
        let now = Duration::from_nanos(read_clock(&store)?);
        Ok((Datetime { seconds: now.as_secs(), nanoseconds: now.subsec_nanos() },))
    })
}

struct Elapsed;

#[async_trait]
impl Pollable for Elapsed {
    async fn ready(&mut self) {}
}

/// Every sleep is over at once, and moves the clocks on. Streams never wait either, so whatever is polled is ready.
fn replace_waiting(linker: &mut Linker<Sandbox>) -> Result<()> {
    let mut clock = linker.instance(&format!("wasi:clocks/monotonic-clock@{WASI}"))?;
    for (name, is_instant) in [("subscribe-instant", true), ("subscribe-duration", false)] {
        clock.func_wrap(name, move |mut store: Context, (nanoseconds,): (u64,)| {
            let now = read_clock(&store)?;
            let Sandbox { meter, handles, .. } = store.data_mut();
            meter.advance_clock(if is_instant { nanoseconds.saturating_sub(now) } else { nanoseconds });
            let elapsed = handles.push(Elapsed)?;
            Ok((subscribe(handles, elapsed)?,))
        })?;
    }
    let mut poll = linker.instance(&format!("wasi:io/poll@{WASI}"))?;
    poll.func_wrap_async("poll", |store: Context, (list,): (Vec<Resource<DynPollable>>,)| {
        Box::new(async move {
            ensure!(!list.is_empty(), "it polled an empty list");
            let bytes = size_of_val(&list[..]);
            store.data().meter.charge_call();
            store.data().meter.charge_bytes(bytes);
            rest_after(bytes).await;
            Ok(((0..list.len() as u32).collect::<Vec<_>>(),))
        })
    })
}

fn replace_random_bytes(linker: &mut Linker<Sandbox>) -> Result<()> {
    for (interface, name) in [("random", "get-random-bytes"), ("insecure", "get-insecure-random-bytes")] {
        let mut random = linker.instance(&format!("wasi:random/{interface}@{WASI}"))?;
        random.func_wrap_async(name, |mut store: Context, (count,): (u64,)| {
            Box::new(async move {
                ensure!(count <= MAX_TRANSFER_BYTES as u64, "it asked for {count} random bytes at once");
                let mut bytes = vec![0_u8; count as usize];
                let Sandbox { meter, dice, .. } = store.data_mut();
                dice.fill(&mut bytes[..]);
                meter.charge_call();
                meter.charge_bytes(bytes.len());
                rest_after(bytes.len()).await;
                Ok((bytes,))
            })
        })?;
    }
    Ok(())
}

/// Ends the slice after heavy work, which the store's fuel does not see.
async fn rest_after(bytes: usize) {
    let mut due = bytes > LIGHT_BYTES;
    poll_fn(|_| if std::mem::take(&mut due) { Poll::Pending } else { Poll::Ready(()) }).await;
}
