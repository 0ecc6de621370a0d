//! How wasmtime is set up. Code compiled with one setting does not load with another.

use crate::LoadError;
use crate::limits::STACK_BYTES;
use wasmtime::{Config, Engine, OperatorCost, WasmBacktraceDetails};

pub(crate) fn engine(parallel: bool) -> Result<Engine, LoadError> {
    // These call into the host, and would otherwise cost no more than an addition.
    let costs = OperatorCost { MemoryGrow: u8::MAX, TableGrow: u8::MAX, ..OperatorCost::default() };
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .operator_cost(costs)
        .max_wasm_stack(STACK_BYTES)
        // The rest is for the host's functions.
        .async_stack_size(2 * STACK_BYTES)
        .wasm_memory64(false)
        // The same bits on every processor.
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        .wasm_backtrace_details(WasmBacktraceDetails::Disable)
        .generate_address_map(false)
        .parallel_compilation(parallel);
    Engine::new(&config).map_err(|error| LoadError::Host(format!("{error:#}")))
}

/// Compiles a component to machine code, on every core and with no bound on time or memory.
pub fn compile(component: &[u8]) -> Result<Vec<u8>, LoadError> {
    compile_with(&engine(true)?, component)
}

pub(crate) fn compile_with(engine: &Engine, component: &[u8]) -> Result<Vec<u8>, LoadError> {
    engine.precompile_component(component).map_err(|error| LoadError::Invalid(format!("{error:#}")))
}
