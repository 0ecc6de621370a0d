//! `vivarium client`: the client library behind lines of text.

mod command;
mod screen;

use super::TransportName;
use command::Command;
use screen::Screen;
use serde_json::json;
use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::mpsc::TryRecvError;
use std::time::{Duration, Instant};
use vivarium_client::{Client, Options, Role};

pub const HELP: &str = "\
Commands:
  shift X Y      move at this many units a second; y grows downwards
  stop           the same as shift 0 0
  look X Y       move a spectator's camera
  list           print every body in view
  leave          give up the seat
  enter [ROOM]   take a seat, here or in another room
  watch [ROOM]   the same, as a spectator
  wait D         take no command for this long, such as 500ms or 2s
  quit           the same as the end of input
The game's own actions, such as split, are commands too.

Example:
  printf 'shift 5 0\\nwait 2s\\n' | vivarium client --room classic";

const FRAME: Duration = Duration::from_millis(5);

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(default_value = "http://127.0.0.1:7700")]
    url: String,
    #[arg(long)]
    room: String,
    /// What others see you as [default: one that the server picks]
    #[arg(long)]
    name: Option<String>,
    #[arg(long, default_value = "udp", ignore_case = true)]
    transport: TransportName,
    /// Join as a spectator
    #[arg(long)]
    watch: bool,
    /// Of the bodies, print only your own
    #[arg(long)]
    mine: bool,
    /// How long to keep trying after the connection is lost
    #[arg(long, value_name = "D", default_value = "30s", value_parser = humantime::parse_duration)]
    reconnect_for: Duration,
    /// Print each line as a JSON object with a `type`
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let options = Options::default().transport(arguments.transport.into()).reconnect_for(arguments.reconnect_for);
    let mut client = Client::connect(&arguments.url, arguments.name.into_iter().fold(options, Options::name))?;
    client.join_as(&arguments.room, if arguments.watch { Role::Spectator } else { Role::Player })?;
    let screen = Screen::new(arguments.json, arguments.mine);
    let mut terminal = Terminal { client, screen, room: arguments.room, pause: None };

    let lines = command::lines_of_stdin();
    let (mut line_number, mut mistakes) = (0, false);
    loop {
        let updated = terminal.client.update();
        terminal.screen.show(&mut terminal.client)?;
        updated?;
        let line = match terminal.is_ready().then(|| lines.try_recv()) {
            Some(Ok(line)) => line,
            Some(Err(TryRecvError::Disconnected)) => break,
            None | Some(Err(TryRecvError::Empty)) => {
                std::thread::sleep(FRAME);
                continue;
            }
        };
        line_number += 1;
        match line.and_then(|line| Command::parse(&line, terminal.client.mirror().map(|mirror| mirror.manifest()))) {
            Ok(Command::Quit) => break,
            Ok(command) => terminal.obey(command)?,
            Err(problem) => {
                mistakes = true;
                terminal.screen.reason("error", &format!("line {line_number}: {problem}"))?;
            }
        }
    }
    terminal.client.close();
    // A person has seen each mistake and moved on; a script needs telling.
    Ok(if mistakes && !io::stdin().is_terminal() { ExitCode::from(2) } else { ExitCode::SUCCESS })
}

struct Terminal {
    client: Client,
    screen: Screen,
    /// The room it was last in.
    room: String,
    /// Since when, and for how long.
    pause: Option<(Instant, Duration)>,
}

impl Terminal {
    /// Each command waits until the last has had its effect, so that a script does the same on any network.
    fn is_ready(&self) -> bool {
        let is_paused = self.pause.is_some_and(|(since, length)| since.elapsed() < length);
        let is_busy = self.client.is_waiting() || self.client.waiting_inputs() > 0;
        !is_paused
            && !is_busy
            && self.client.mirror().is_none_or(|mirror| mirror.whole_ticks() > 0 || mirror.is_whole())
    }

    fn obey(&mut self, command: Command) -> io::Result<()> {
        if let Some(mirror) = self.client.mirror() {
            self.room = mirror.room().into();
        }
        let mut outcome = Ok(());
        match command {
            Command::Send(input) => outcome = self.client.send(input).map(drop),
            Command::Join(room, role) => outcome = self.client.request_join(room.as_ref().unwrap_or(&self.room), role),
            Command::Leave => self.client.leave(),
            Command::Wait(length) => self.pause = Some((Instant::now(), length)),
            Command::List => {
                let bodies = self.client.mirror().map(|mirror| mirror.bodies()).unwrap_or_default();
                bodies.iter().try_for_each(|body| self.screen.body("body", body))?;
            }
            Command::Help => {
                let actions = self.client.mirror().map(|mirror| mirror.manifest().controls.actions.join(", "));
                let actions =
                    actions.filter(|actions| !actions.is_empty()).map(|actions| format!("This game has: {actions}"));
                for text in HELP.lines().take_while(|line| !line.is_empty()).chain(actions.as_deref()) {
                    self.screen.line("help", json!({"text": text}), text)?;
                }
            }
            Command::Quit | Command::Nothing => {}
        }
        outcome.or_else(|refusal| self.screen.reason("refused", &refusal.to_string()))
    }
}
