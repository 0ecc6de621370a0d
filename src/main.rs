use vivarium::{Balls, Games, Life, Snake};

fn main() -> std::process::ExitCode {
    vivarium::run(Games::new().with::<Balls>().with::<Snake>().with::<Life>())
}
