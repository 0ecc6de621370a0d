//! `vivarium bot compile`, which only `vivarium` itself runs.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// How much of standard input is the component
    #[arg(long)]
    component_bytes: usize,
    /// The most processor time
    #[arg(long)]
    seconds: u64,
    /// The most memory
    #[arg(long)]
    memory_bytes: u64,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    crate::bots::compiler::serve(arguments.component_bytes, arguments.seconds, arguments.memory_bytes)
}
