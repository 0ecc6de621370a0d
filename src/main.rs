fn main() -> std::process::ExitCode {
    vivarium::run(vivarium::Games::new().with::<vivarium::Balls>().with::<vivarium::Snake>())
}
