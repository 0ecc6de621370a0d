//! `vivarium client`: the client library behind lines of text.

mod command;
mod fields;
mod party;
mod screen;
mod social;

use super::seat::JoinArguments;
use command::Command;
use screen::Screen;
use serde_json::json;
use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::mpsc::TryRecvError;
use std::time::{Duration, Instant};
use vivarium_client::RefusalCode;
use vivarium_client::{Client, Error, Input, Mirror, Options, Role};

pub const HELP: &str = "\
Commands:
  shift X Y      move at this many units a second; y grows downwards
  stop           the same as shift 0 0
  look X Y       move a free camera
  paint X Y ...  set cells of a board; erase X Y ... clears them
  stamp NAME X Y paint one of the game's shapes
  list           print every body in view and every field, and draw the board or the map
  press N        press a button of the panel; N alone does the same
  do NAME ...    send the game's command NAME, even if the client has one of that name
  leave          give up the seat
  enter [ROOM]   take a seat, here or in another room; after a result, play again
  watch [ROOM]   the same, as a spectator
  say TEXT       chat in the room; world TEXT and guild TEXT reach further
  tell NAME TEXT chat with one account; put a name with spaces in \"quotes\"
  friends        list your friends, and where they are
  befriend NAME  ask to be friends, or accept
  follow NAME    join the room, and the line of it, that a friend is in
  party          list your party, where its members are, and who invites you
  party say TEXT chat with it; party leave leaves it
  party invite NAME, and likewise party accept, decline, expel and promote NAME
  wait D         take no command for this long, such as 500ms or 2s
  wait result    take no command until the game is over
  quit           the same as the end of input
The game's own actions, such as split or up, are commands too, and so are their
first letters. In a game of turns, each action waits for your turn, and the
next command until its step has been played. The game's own commands, such as
`throw 30 12` or `buy apple 2`, are typed as they are; `help` lists them.

You play as the account of `vivarium login`; with no login, or with --name, as a guest.

Examples:
  vivarium client --room duel --against search
  vivarium client --room duel --against friend
  vivarium client --room duel --against search --against flood
  vivarium client --room life --own
  printf 'shift 5 0\\nwait 2s\\n' | vivarium client --room classic";

const FRAME: Duration = Duration::from_millis(5);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    join: JoinArguments,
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
    let mut screen = Screen::new(arguments.json, arguments.mine);
    let options = Options::default().reconnect_for(arguments.reconnect_for);
    let mut client = arguments.join.connect(options, |place| screen.queued(place))?;
    let room = arguments.join.room(&mut client)?;
    client.join_as(&room, arguments.join.role(arguments.watch))?;
    let mut terminal = Terminal { client, screen, join: arguments.join, room: None, pause: None };
    terminal.screen.invitation = terminal.join.invitation(&room);

    let lines = command::lines_of_stdin();
    let mut line_number = 0;
    let mut mistakes = false;
    loop {
        let updated = terminal.client.update();
        terminal.screen.show(&mut terminal.client)?;
        updated?;
        terminal.go_on()?;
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
            Ok(Command::Send(Input::Act { action, .. })) if terminal.takes_turns() => {
                terminal.pause = Some(Pause::Turn(action));
            }
            Ok(command) => terminal.execute(command)?,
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

/// What holds up the next command.
enum Pause {
    /// The wait began at this instant, and lasts this long.
    Time(Instant, Duration),
    Result,
    /// This action, which has to name its step.
    Turn(u16),
    /// The playing of this step.
    Step(Option<u64>),
    /// The answer to a line of chat.
    Chat,
    /// The whole of the panel whose button with this number is to be pressed.
    Panel(usize),
}

struct Terminal {
    client: Client,
    screen: Screen,
    join: JoinArguments,
    /// The room it was last in, unless the game there is over.
    room: Option<String>,
    pause: Option<Pause>,
}

impl Terminal {
    /// Ends the pause, if its time has come.
    fn go_on(&mut self) -> io::Result<()> {
        let playing = self.client.mirror().filter(|mirror| mirror.result().is_none());
        if self.client.mirror().is_some() {
            self.room = playing.map(|mirror| mirror.room().into());
        }
        let (step, watches) =
            playing.map(Mirror::seat).map_or((None, true), |seat| (seat.turn, !seat.role.is_person_playing()));
        let is_answered = self.screen.unanswered.is_none();
        let has_fields = !self.client.mirror().is_some_and(Mirror::are_fields_behind);
        let has_ended = |pause: &mut Pause| match pause {
            Pause::Time(since, length) => since.elapsed() >= *length,
            Pause::Result => playing.is_none(),
            Pause::Turn(_) => step.is_some() || watches,
            Pause::Step(played) => step > *played || watches,
            Pause::Chat => is_answered,
            Pause::Panel(_) => has_fields,
        };
        match self.pause.take_if(has_ended) {
            Some(Pause::Turn(_)) if playing.is_none() => {
                self.screen.refusal("refused", &RefusalCode::Conflict.because("the game is over"))
            }
            Some(Pause::Turn(action)) => {
                self.pause = Some(Pause::Step(step));
                self.execute(Command::Send(Input::Act { action, step }))
            }
            Some(Pause::Panel(number)) => {
                let outcome = self.press(number);
                self.report(outcome)
            }
            _ => Ok(()),
        }
    }

    fn press(&mut self, number: usize) -> Result<(), Error> {
        let refuse = |code: RefusalCode, text: String| Error::Refused { reason: code.because(text) };
        let panel = self.client.mirror().and_then(Mirror::panel);
        let panel = panel.ok_or_else(|| refuse(RefusalCode::NotFound, "no panel is open".into()))?;
        let button = number.checked_sub(1).and_then(|place| panel.all_buttons().nth(place));
        let button =
            button.ok_or_else(|| refuse(RefusalCode::NotFound, format!("the panel has no button {number}")))?;
        let line = button.command.as_ref();
        let line = line.ok_or_else(|| refuse(RefusalCode::Conflict, format!("button {number} is greyed out")))?;
        self.client.command_from_text(line).map(drop)
    }

    /// Each command waits until the last has had its effect, so that a script does the same on any network.
    fn is_ready(&self) -> bool {
        let is_busy = self.client.is_waiting() || self.client.waiting_inputs() > 0;
        self.pause.is_none()
            && !is_busy
            && self.client.mirror().is_none_or(|mirror| mirror.whole_ticks() > 0 || mirror.is_whole())
    }

    fn takes_turns(&self) -> bool {
        self.client.mirror().is_some_and(|mirror| mirror.manifest().controls.turns)
    }

    fn join(&mut self, room: Option<String>, role: Role) -> Result<(), Error> {
        if let Some(room) = room.or(self.room.clone()) {
            return self.client.request_join(&room, role);
        }
        let room = self.join.room(&mut self.client)?;
        self.screen.invitation = self.join.invitation(&room);
        self.client.request_join(&room, self.join.role(role == Role::Spectator))
    }

    fn execute(&mut self, command: Command) -> io::Result<()> {
        let mut outcome = Ok(());
        match command {
            Command::Send(input) => outcome = self.client.send(input).map(drop),
            Command::Join(room, role) => outcome = self.join(room, role),
            Command::Press(number) => self.pause = Some(Pause::Panel(number)),
            Command::Leave => self.client.leave(),
            Command::Say(channel, text) => {
                outcome = self.client.say(channel, &text);
                self.screen.unanswered = Some(text);
                self.pause = outcome.is_ok().then_some(Pause::Chat);
            }
            Command::Follow(name) => outcome = social::follow(&mut self.client, &name),
            Command::Befriend(name) => match social::befriend(&self.client, &name) {
                Ok(friends) => social::list(&mut self.screen, &friends)?,
                Err(refusal) => outcome = Err(refusal),
            },
            Command::Friends => match self.client.service().friends() {
                Ok(friends) => social::list(&mut self.screen, &friends)?,
                Err(refusal) => outcome = Err(refusal),
            },
            Command::Party(command) => match command.run(&self.client) {
                Ok(parties) => party::show(&mut self.screen, &parties)?,
                Err(refusal) => outcome = Err(refusal),
            },
            Command::Wait(length) => self.pause = Some(Pause::Time(Instant::now(), length)),
            Command::WaitForResult => self.pause = Some(Pause::Result),
            Command::List => {
                if let Some(mirror) = self.client.mirror() {
                    self.screen.list(mirror)?;
                }
            }
            Command::Help => {
                let own = self.client.mirror().map(|mirror| command::own_commands(&mirror.manifest().controls));
                let general = HELP.lines().take_while(|line| !line.is_empty()).map(String::from);
                for text in general.chain(own.unwrap_or_default()) {
                    self.screen.line("help", json!({"text": text}), &text)?;
                }
            }
            Command::Quit | Command::Nothing => {}
        }
        self.report(outcome)
    }

    fn report(&mut self, outcome: Result<(), Error>) -> io::Result<()> {
        outcome.or_else(|error| {
            self.screen.refusal("refused", &error.code().unwrap_or_default().because(error.to_string()))
        })
    }
}
