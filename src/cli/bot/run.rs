//! `vivarium bot run`: a bot on this machine, in a player's seat on a server.

use crate::bots;
use crate::cli::render::event_text;
use crate::cli::seat::{JoinArguments, queue_text};
use anyhow::{Context, bail, ensure};
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use vivarium_bots::{Answer, Bot, Failure, Limits, World};
use vivarium_client::{Client, Event, Input, Mirror, News, Note, Options, Tick};
use vivarium_sync::Perception;
use vivarium_sync::message::Printable;
use vivarium_workshop::{Loaded, Trust, Workshop};

pub const HELP: &str = "\
The bot's logs go to standard error. It exits 1 if the bot fails. It plays as a guest, so that it does not take your \
own connection's place; on a server that has no guests, as the account of `vivarium login`.

Examples:
  vivarium bot run my-bot --room duel --against search --games 3
  vivarium bot run my-ball https://play.example.org --room balls";

const FRAME: Duration = Duration::from_millis(4);
/// In a game without turns, the bot is asked as often as it would be on a server.
const QUESTIONS_A_SECOND: u32 = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// A house bot, a component, a source file or folder, or exec:COMMAND
    bot: String,
    #[command(flatten)]
    join: JoinArguments,
    /// Stop after this many results
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..))]
    games: u32,
    /// Stop after this long, such as 60s or 2h [default: never]
    #[arg(long, value_name = "D", value_parser = humantime::parse_duration)]
    duration: Option<Duration>,
    /// Fixes the bot's random numbers [default: random]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
}

pub fn run(mut arguments: Arguments) -> anyhow::Result<ExitCode> {
    let cache = bots::user_cache();
    let workshop = Workshop::new(bots::host(Limits::default(), Some(cache.clone()))?, cache);
    let loaded = workshop.load(&arguments.bot, Trust::Own)?;
    if arguments.join.name.is_none() && arguments.join.url.service()?.about()?.guests {
        arguments.join.name = Some(loaded.name.chars().filter(|c| !c.is_control()).take(32).collect());
    }
    let queued = |place| writeln!(io::stderr(), "{}", queue_text(place));
    let mut client = arguments.join.connect(Options::default(), queued)?;
    let seed = arguments.seed.unwrap_or_else(vivarium_base::random::number);
    let began = Instant::now();
    let mut status = ExitCode::SUCCESS;
    for game in 0..arguments.games {
        enter(&mut client, &arguments.join, &loaded)?;
        let start = || BotThread::new(loaded.factory.start(seed.wrapping_add(game.into())));
        let mut bot = start()?;
        let is_time_up = || arguments.duration.is_some_and(|limit| began.elapsed() >= limit);
        while !is_time_up() && client.mirror().is_none_or(|mirror| mirror.result().is_none()) {
            client.update()?;
            // A bot of this world keeps the description of its game, which is wrong once its player is in another room.
            if loaded.world == World::Room && client.mirror().is_some_and(|mirror| bot.has_left_for(mirror)) {
                bot = start()?;
            }
            if !bot.poll(&mut client)? {
                status = ExitCode::FAILURE;
                break;
            }
            std::thread::sleep(FRAME);
        }
        let Some((mirror, finish)) = client.mirror().and_then(|mirror| Some((mirror, mirror.result()?))) else { break };
        tell(mirror, &Event::Result(finish.clone()))?;
    }
    client.close();
    Ok(status)
}

fn enter(client: &mut Client, join: &JoinArguments, loaded: &Loaded) -> anyhow::Result<()> {
    let room = join.room(client)?;
    // A room that is not on demand begins its next game by itself.
    while client
        .mirror()
        .is_some_and(|mirror| mirror.room().eq_ignore_ascii_case(room.trim()) && mirror.result().is_some())
    {
        client.update()?;
        std::thread::sleep(FRAME);
    }
    if client.mirror().is_none_or(|mirror| mirror.result().is_some()) && !client.is_waiting() {
        client.join(&room)?;
    }
    std::iter::from_fn(|| client.next_news()).for_each(drop);
    let mirror = client.mirror().context("the room has closed")?;
    let game = &mirror.manifest().game;
    ensure!(
        loaded.world.plays_any_game() || game == vivarium_snake_tools::DUEL.name,
        "{} is a `{}` bot, which cannot play {}",
        Printable(&loaded.name),
        loaded.world,
        Printable(game)
    );
    let mut out = io::stdout();
    writeln!(out, "joined {} as {}", Printable(mirror.room()), Printable(client.name()))?;
    if let Some(line) = join.invitation(&room) {
        writeln!(out, "{}", Printable(&line))?;
    }
    Ok(())
}

fn tell(mirror: &Mirror, event: &Event) -> io::Result<()> {
    writeln!(io::stdout(), "{}", event_text(event, &|player| mirror.name_of(player).map(Into::into)))
}

/// One game's bot. It thinks on a thread of its own, so that the connection stays alive however long it takes.
struct BotThread {
    questions: Sender<Perception>,
    answers: Receiver<Answer>,
    is_thinking: bool,
    asked: Option<(Tick, Option<u64>)>,
    /// The room of its first question.
    room: Option<String>,
}

impl BotThread {
    fn new(mut bot: Box<dyn Bot>) -> io::Result<Self> {
        let (questions, asked) = mpsc::channel();
        let (answered, answers) = mpsc::channel();
        let think = move || asked.iter().try_for_each(|perception| answered.send(bot.ask(&perception)).ok());
        std::thread::Builder::new().name("bot".into()).spawn(think)?;
        Ok(Self { questions, answers, is_thinking: false, asked: None, room: None })
    }

    fn has_left_for(&self, mirror: &Mirror) -> bool {
        self.room.as_ref().is_some_and(|room| room != mirror.room())
    }

    /// False if the bot has failed.
    fn poll(&mut self, client: &mut Client) -> anyhow::Result<bool> {
        while let Some(news) = client.next_news() {
            match (news, client.mirror()) {
                (News::Event { event, .. }, Some(mirror)) => tell(mirror, &event)?,
                (News::SeatLost { reason }, _) => bail!("the seat is lost: {}", Printable(&reason)),
                (News::Reconnecting { reason }, _) => eprintln!("reconnecting: {}", Printable(&reason)),
                (News::Queued { place }, _) => eprintln!("{}", queue_text(place)),
                (News::Note(note @ Note::Announcement { .. }), _) => eprintln!("{note}"),
                _ => {}
            }
        }
        if let Ok(Answer { inputs, log, .. }) = self.answers.try_recv() {
            self.is_thinking = false;
            log.lines().for_each(|line| eprintln!("{}", Printable(line)));
            match inputs {
                // While the connection is down, inputs past the limit are dropped.
                Ok(inputs) => inputs.into_iter().for_each(|input| {
                    let is_timed = client.mirror().is_some_and(|mirror| input.is_timed(mirror.manifest()));
                    let saw = self.asked.filter(|_| is_timed).map(|(tick, _)| Input::Saw(tick));
                    if let Some(saw) = saw {
                        drop(client.send(saw));
                    }
                    drop(client.send(input));
                }),
                Err(Failure::Host(why)) => bail!("the bot could not be run: {why}"),
                Err(Failure::Bot { cause, detail }) => {
                    eprintln!("the bot failed ({}):", cause.name());
                    detail.lines().for_each(|line| eprintln!("  {}", Printable(line)));
                    return Ok(false);
                }
            }
        }
        if let Some(mirror) = client.mirror().filter(|mirror| !self.is_thinking && self.is_due(mirror)) {
            self.is_thinking = true;
            self.room.get_or_insert_with(|| mirror.room().into());
            self.asked = Some((mirror.tick(), mirror.seat().turn));
            self.questions.send(mirror.perception()).ok().context("the bot's thread has stopped")?;
        }
        Ok(true)
    }

    fn is_due(&self, mirror: &Mirror) -> bool {
        let turn = mirror.seat().turn;
        let period = mirror.manifest().tick_rate.div_ceil(QUESTIONS_A_SECOND);
        mirror.is_whole()
            && if mirror.manifest().controls.turns {
                turn.is_some() && self.asked.is_none_or(|(_, asked)| asked != turn)
            } else {
                self.asked.is_none_or(|(tick, _)| mirror.tick() >= tick + u64::from(period))
            }
    }
}
