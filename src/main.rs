use vivarium::{Allocator, Balls, Builder, Games, Life, Snake, VALE};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> std::process::ExitCode {
    let games = Games::new().with::<Balls>().with::<Snake>().with::<Life>();
    Builder::new(games).game_files("vale", VALE).run()
}
