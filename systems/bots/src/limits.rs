//! Every bound on one bot. docs/bot-host.md lists them for authors.

use std::time::Duration;

/// The largest component. Python's are 18 MB before any library.
pub const MAX_COMPONENT_BYTES: usize = 64 << 20;
/// The most inputs in one answer.
pub const MAX_INPUTS: usize = 16;

/// The most arguments of one command, and the most items of its lists. Each takes at least a byte of the input.
pub(crate) const MAX_ARGUMENTS: usize = vivarium_sync::MAX_INPUT_BYTES;
/// The longest name of an argument. It is more than any path that a game can declare.
pub(crate) const MAX_PATH_BYTES: usize = 1024;
/// The longest command that is given as text.
pub(crate) const MAX_LINE_BYTES: usize = 4096;
/// The most that the fields of one view take, with their names. A path can be far longer than the value that it names.
pub(crate) const MAX_VIEW_FIELD_BYTES: usize = 4 << 20;

pub(crate) const STACK_BYTES: usize = 1 << 20;
/// Over all of a component's tables.
pub(crate) const MAX_TABLE_ELEMENTS: usize = 200_000;
pub(crate) const MAX_TABLES: usize = 64;
pub(crate) const MAX_MEMORIES: usize = 8;
/// Core instances. Each shared library in a Python component takes a few.
pub(crate) const MAX_INSTANCES: usize = 256;
/// Streams and other resources that are open at once.
pub(crate) const MAX_HANDLES: usize = 1024;
/// The most that one call of an import, or one answer, can pass to the host or ask of it.
pub(crate) const MAX_TRANSFER_BYTES: usize = 1 << 20;

/// The fuel charged for calling an import, besides 1 for each byte. The host's work is otherwise free.
pub(crate) const CALL_FUEL: u64 = 1000;
/// A running bot can be put aside each time that it has used this much.
pub(crate) const SLICE_FUEL: u64 = 50_000;

/// The bounds that can be changed. A unit of fuel is about one instruction.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Limits {
    /// What is not used is lost.
    pub fuel_per_move: u64,
    /// For the code that runs as the component is instantiated.
    pub startup_fuel: u64,
    /// Over all of a component's memories.
    pub memory_bytes: usize,
    /// Over all the bots that have a [`Claim`](crate::Claim). It counts as at least what three bots can take.
    pub total_memory_bytes: usize,
    /// How many [`ProcessBot`](crate::ProcessBot)s play at once.
    pub processes: usize,
    /// A backstop for work that fuel undercounts. It is processor time for one move, so waiting does not count.
    pub deadline: Duration,
    /// Output beyond this is dropped.
    pub log_bytes_per_move: usize,
    /// Processor time. Whoever supplies the [`Compiler`](crate::Compiler) enforces this and the next.
    pub compile_time: Duration,
    pub compile_memory_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel_per_move: 500_000_000,
            startup_fuel: 2_000_000_000,
            memory_bytes: 200 << 20,
            total_memory_bytes: 1 << 30,
            processes: 8,
            deadline: Duration::from_secs(10),
            log_bytes_per_move: 4096,
            // Five times what a Python bot takes in a development build.
            compile_time: Duration::from_secs(120),
            compile_memory_bytes: 2 << 30,
        }
    }
}
