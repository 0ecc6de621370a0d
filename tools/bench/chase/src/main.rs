//! A server with two games in Rust, for soaks.

mod chase;
mod wizards;

#[global_allocator]
static ALLOCATOR: vivarium::Allocator = vivarium::Allocator;

fn main() -> std::process::ExitCode {
    vivarium::run(vivarium::prelude::Games::new().with::<chase::Chase>().with::<wizards::Wizards>())
}
