use vivarium::{Balls, Games, Life, Snake};

/// It asks for huge pages, and a large room spends much of its tick waiting for memory.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    vivarium::run(Games::new().with::<Balls>().with::<Snake>().with::<Life>())
}
