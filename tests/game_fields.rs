//! A game's own fields, commands and panels, in each client and tool. All play [`bazaar`].

mod bazaar;
mod clients;
mod kit;
mod replays;

use crate::live::program::Finished;
use crate::live::{ADMIN_TOKEN, Data, Running};
use bazaar::Bazaar;
use std::process::{Command, ExitCode, Stdio};
use vivarium::{Builder, Games};
use vivarium_bots::Host;
use vivarium_config::Config;
use vivarium_node::Server;

const ARGUMENTS: &str = "BAZAAR_ARGUMENTS";
const OUTPUT_BEGINS: &str = "the program's output begins\n";

fn games() -> Games {
    Games::new().with::<Bazaar>()
}

fn serve() -> Running {
    let data = Data::new();
    let mut config = Config::parse("the test's configuration", "ladder.plays = false", &games()).unwrap();
    config.data = data.0.path().into();
    config.admin_token = Some(ADMIN_TOKEN.into());
    config.http.set_port(0);
    let bots = Host::in_process(config.bots.limits()).unwrap();
    let server = Server::start(&games(), config, bots).unwrap();
    Running { url: format!("http://{}", server.http), server, data }
}

/// Runs a command of a program that has the bazaar. That program is this one, which saves linking another.
fn run_bazaar(arguments: &[&str]) -> Finished {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "game_fields::the_program_has_the_bazaar_as_its_only_game", "--nocapture"]);
    command.env(ARGUMENTS, arguments.join("\n")).env("VIVARIUM_ADMIN_TOKEN", ADMIN_TOKEN);
    let mut finished = Finished::of(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    finished.out = finished.out.split_once(OUTPUT_BEGINS).unwrap().1.into();
    finished
}

/// In a child of [`run_bazaar`], this test is the program's `main`.
#[test]
fn the_program_has_the_bazaar_as_its_only_game() {
    if let Ok(arguments) = std::env::var(ARGUMENTS) {
        print!("{OUTPUT_BEGINS}");
        let code =
            Builder::new(games()).run_words(["bazaar"].into_iter().chain(arguments.lines()).map(Into::into).collect());
        std::process::exit((0..2).find(|&status| code == ExitCode::from(status)).unwrap_or(2).into());
    }
    let config = run_bazaar(&["config"]);
    assert!(config.out.contains("[rooms.bazaar]") && !config.out.contains("[rooms.balls]"), "{config:?}");
}

#[test]
fn the_soaks_players_send_commands_and_press_buttons() {
    let server = serve();
    let soak = run_bazaar(&["soak", &server.url, "--room", "bazaar", "--clients", "40", "--duration", "6s", "--json"]);
    let report = &soak.json()[0];
    let [commands, buttons] = ["commands_sent", "buttons_pressed"].map(|key| report[key].as_u64().unwrap());
    assert!(0 < buttons && buttons < commands && commands < 300, "{report}");
    assert_eq!((soak.status, report["mirror_mismatches"].as_u64()), (0, Some(0)), "{report}");
}
