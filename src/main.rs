use vivarium::{Allocator, Balls, Games, Life, Snake};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> std::process::ExitCode {
    vivarium::run(Games::new().with::<Balls>().with::<Snake>().with::<Life>())
}
