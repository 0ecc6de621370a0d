//! The true cause of a failed call, in words for the bot's author.

use crate::limits::{MAX_HANDLES, MAX_TABLE_ELEMENTS, STACK_BYTES};
use crate::sandbox::{Refusal, is_the_machines};
use crate::{Cause, Failure, Limits};
use vivarium_sync::message::Printable;
use wasmtime::{Error, Trap, WasmBacktrace};
use wasmtime_wasi::{I32Exit, ResourceTableError};

const SHOWN_FRAMES: usize = 6;
const NAME_BYTES: usize = 100;

pub(crate) fn at_start(error: &Error, refused: Option<Refusal>, limits: &Limits) -> Failure {
    let failure = blame(error, refused, limits.startup_fuel, limits).unwrap_or_else(|| {
        let text = error.root_cause().to_string();
        // wasmtime has no type for having too many instances, memories or tables.
        Failure::bot(if text.starts_with("resource limit exceeded") { Cause::Memory } else { Cause::Trap }, text)
    });
    match failure {
        Failure::Bot { cause, detail } => Failure::bot(cause, format!("at start-up, {detail}")),
        Failure::Host(_) => failure,
    }
}

pub(crate) fn in_move(error: &Error, refused: Option<Refusal>, limits: &Limits) -> Failure {
    blame(error, refused, limits.fuel_per_move, limits).unwrap_or_else(|| {
        let text = error.root_cause().to_string();
        if text.starts_with("realloc") {
            Failure::bot(Cause::Trap, format!("it gave no room for the question: {text}"))
        } else {
            Failure::bot(Cause::BadMove, format!("its answer cannot be read: {text}"))
        }
    })
}

/// `None` if the error came from outside the bot's code, but not from the machine.
fn blame(error: &Error, refused: Option<Refusal>, fuel: u64, limits: &Limits) -> Option<Failure> {
    if let Some(failure) = error.downcast_ref::<Failure>() {
        return Some(failure.clone());
    } else if is_the_machines(error) {
        return Some(Failure::Host(error.root_cause().to_string()));
    }
    let backtrace = error.downcast_ref::<WasmBacktrace>();
    let (cause, what) = match (error.downcast_ref::<Trap>(), refused) {
        (Some(Trap::OutOfFuel), _) => (Cause::Fuel, format!("it used all of its {fuel} fuel")),
        (Some(Trap::StackOverflow), _) => {
            (Cause::Trap, format!("stack overflow: its calls went deeper than {} MB allows", STACK_BYTES >> 20))
        }
        (_, Some(refusal)) => (Cause::Memory, refusal_text(refusal, limits)),
        _ if is_out_of_handles(error) => (Cause::Memory, format!("it held more than {MAX_HANDLES} handles at once")),
        _ if let Some(I32Exit(status)) = error.downcast_ref() => {
            (Cause::Trap, format!("it exited with status {status}"))
        }
        (Some(Trap::UnreachableCodeReached), _) => {
            (Cause::Trap, "it panicked, threw or aborted (`unreachable`); its log may say why".into())
        }
        (Some(Trap::MemoryOutOfBounds), _) => {
            (Cause::Trap, "out of bounds memory access: a wild pointer, or a stack overflow".into())
        }
        _ => (Cause::Trap, backtrace.map(|_| error.root_cause().to_string())?),
    };
    Some(Failure::bot(cause, what + &backtrace.map(place).unwrap_or_default()))
}

fn is_out_of_handles(error: &Error) -> bool {
    matches!(error.downcast_ref(), Some(ResourceTableError::Full))
}

fn refusal_text(refusal: Refusal, limits: &Limits) -> String {
    match refusal {
        Refusal::Memory => format!("it needed more than {} MB of memory", limits.memory_bytes as f64 / 1_048_576.0),
        Refusal::OwnMaximum(bytes) => format!("it needed more memory than the {bytes} bytes that it was built with"),
        Refusal::Table => format!("its tables could not grow; they hold at most {MAX_TABLE_ELEMENTS} elements"),
    }
}

/// The innermost functions, if the component names them.
fn place(backtrace: &WasmBacktrace) -> String {
    let mut names: Vec<&str> = backtrace.frames().iter().filter_map(|frame| frame.func_name()).collect();
    names.dedup();
    let short = |name: &&str| Printable(&name[..name.floor_char_boundary(NAME_BYTES)]).to_string();
    let shown: Vec<String> = names.iter().take(SHOWN_FRAMES).map(short).collect();
    if shown.is_empty() { String::new() } else { format!(" (in {})", shown.join(", from ")) }
}
