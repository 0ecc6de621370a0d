//! `vivarium match`, and the parts of its report that `tournament` shares.

use super::contest::{Chosen, GameArguments, Known, TrustArguments};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use vivarium_matches::{Elo, Entrant, Forfeits, MAX_ELO, Match, Plan, Sprt, Tally, Totals};
use vivarium_sync::message::Printable;

pub const HELP: &str = "\
A BOT is a house bot (random, first-free, flood, search, grazer, wanderer), a .wasm component, a source file or folder, or exec:COMMAND.
Source is built, and Java is run, in a sandbox wherever that works. An exec: command has all of your rights.

Examples:
  vivarium match search flood --games 200
  vivarium match new.py old.py --sprt            play until it is clear whether new.py is stronger
  vivarium match my-bot flood --replays games    keep each game, and what the bots printed
  vivarium match ada bob cy --game my-game       a game of your own, with a seat for each";

const GAMES: u64 = 200;
const GAMES_WITH_SPRT: u64 = 20_000;
pub(super) const MAX_GAMES: u64 = 100_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// The bot to measure, and its opponents. In a game with more sides than bots, they take the sides in turn
    #[arg(value_name = "BOT", num_args = 2.., required = true)]
    bots: Vec<String>,
    /// How many games; each map is played once for each bot [default: 200, or at most 20000 with --sprt]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_GAMES))]
    games: Option<u64>,
    /// Stop once it is clear whether the first bot leads by --elo1 or by --elo0
    #[arg(long)]
    sprt: bool,
    /// A lead that should fail the test
    #[arg(long, value_name = "ELO", default_value_t = 0.0, requires = "sprt", allow_negative_numbers = true)]
    elo0: f64,
    /// A lead that should pass it
    #[arg(long, value_name = "ELO", default_value_t = 20.0, requires = "sprt", allow_negative_numbers = true)]
    elo1: f64,
    /// The chance of passing a bot that leads by --elo0
    #[arg(long, value_name = "P", default_value_t = 0.05, requires = "sprt")]
    alpha: f64,
    /// The chance of failing a bot that leads by --elo1
    #[arg(long, value_name = "P", default_value_t = 0.05, requires = "sprt")]
    beta: f64,
    /// Write each game's replay here, with what each bot printed
    #[arg(long, value_name = "DIR")]
    replays: Option<PathBuf>,
    #[command(flatten)]
    game: GameArguments,
    #[command(flatten)]
    sandboxing: TrustArguments,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// Drawn only if standard error is a terminal.
pub(super) fn progress_bar(games: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:32} {human_pos}/{human_len} games, {eta} left  {wide_msg}");
    ProgressBar::new(games).with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear)
}

pub fn run(arguments: Arguments, known: &Known) -> anyhow::Result<ExitCode> {
    let Arguments { elo0, elo1, alpha, beta, .. } = arguments;
    let sprt = arguments.sprt.then_some(Sprt { elo0, elo1, alpha, beta });
    let given = &arguments.bots;
    let mut count = arguments.games.unwrap_or(if sprt.is_some() { GAMES_WITH_SPRT } else { GAMES });
    // Between two bots, the verdict leaves out a last map that was played from one side.
    if given.len() > 2 {
        count = count.next_multiple_of(given.len() as u64);
    }
    let chosen = Chosen::find(arguments.game.game.as_deref(), known)?;
    let plan = arguments.game.plan(&chosen, count, arguments.replays.clone())?;
    Match::check(&plan, given.len(), sprt)?;
    let workshop = arguments.game.fuel.workshop(Some((&chosen.games, &plan.format.spec)))?;
    let load = |bot: &String| chosen.load(&workshop, bot, arguments.sandboxing.trust());
    let loaded = given.iter().map(load).collect::<anyhow::Result<Vec<_>>>()?;
    chosen.check_meant(&loaded)?;
    let entrants = Vec::from_iter(loaded.iter().enumerate().map(|(at, bot)| {
        let has_namesake = loaded.iter().filter(|other| other.name == bot.name).count() > 1;
        let name = match (has_namesake, given.iter().filter(|other| **other == given[at]).count() > 1) {
            (false, _) => bot.name.clone(),
            (true, false) => given[at].clone(),
            (true, true) => format!("{}-{}", bot.name, at + 1),
        };
        Entrant { name, factory: bot.factory.clone() }
    }));

    let bar = progress_bar(count);
    let results = Match::play(&plan, &Vec::from_iter(&entrants), sprt, |so_far| {
        let Tally { wins, draws, losses, .. } = so_far.bots[0];
        bar.set_message(format!("{wins} won, {draws} drawn, {losses} lost"));
        bar.inc(1);
    })?;
    drop(bar);

    let names = entrants.iter().map(|entrant| entrant.name.as_str()).collect();
    let report = MatchReport {
        results,
        names,
        given,
        sprt,
        plan: &plan,
        flags: arguments.game.fuel.flag() + arguments.sandboxing.flag(),
    };
    let out = &mut io::stdout().lock();
    if arguments.json { writeln!(out, "{}", report.as_json()) } else { report.write(out) }?;
    exit_status(&report.results.totals)
}

/// Results mean little if the game itself has failed.
pub(super) fn exit_status(totals: &Totals) -> anyhow::Result<ExitCode> {
    let Some(error) = &totals.script_error else { return Ok(ExitCode::SUCCESS) };
    writeln!(io::stderr(), "error: the game's script has failed, first {}", Printable(error))?;
    Ok(ExitCode::from(1))
}

/// Each cause that occurred, with its count.
pub(super) fn forfeits_json(tally: &Tally) -> Value {
    Value::Object(tally.forfeits.iter().map(|(cause, forfeits)| (cause.name().into(), forfeits.count.into())).collect())
}

pub(super) fn first_forfeits_json(tally: &Tally, bot: &str, flags: &str) -> Value {
    let first = |forfeits: &Forfeits| {
        let replay = forfeits.replay.as_ref().map(|path| path.to_string_lossy());
        json!({
            "game": forfeits.game,
            "step": forfeits.step,
            "side": forfeits.seat.to_string(),
            "detail": forfeits.detail,
            "replay": replay,
            "repeat": repeat_command(forfeits, bot, flags),
        })
    };
    Value::Object(tally.forfeits.iter().map(|(cause, forfeits)| (cause.name().into(), first(forfeits))).collect())
}

/// `bot` and `flags` go into the command that repeats a forfeit.
pub(super) fn write_forfeits(
    tally: &Tally,
    name: &str,
    bot: &str,
    flags: &str,
    unit: &str,
    out: &mut impl Write,
) -> io::Result<()> {
    for (cause, forfeits @ Forfeits { count, game, step, detail, .. }) in &tally.forfeits {
        let games = counted(*count, "game");
        writeln!(out, "\n{} forfeited {games} by {cause}, first at {unit} {step} of game {game}:", Printable(name))?;
        detail.lines().try_for_each(|line| writeln!(out, "  {}", Printable(line)))?;
        if let Some(command) = repeat_command(forfeits, bot, flags) {
            writeln!(out, "  to repeat it: {}", Printable(&command))?;
        }
    }
    Ok(())
}

fn repeat_command(forfeits: &Forfeits, bot: &str, flags: &str) -> Option<String> {
    let replay = forfeits.replay.as_ref()?.to_str()?;
    let bot = shlex::try_quote(bot).ok()?;
    let replay = shlex::try_quote(replay).ok()?;
    let Forfeits { step, seat, .. } = forfeits;
    Some(format!("vivarium bot ask {bot} --replay {replay} --tick {step} --side {seat}{flags}"))
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

struct MatchReport<'a> {
    results: Match,
    names: Vec<&'a str>,
    /// The BOT arguments, as they were typed.
    given: &'a [String],
    sprt: Option<Sprt>,
    plan: &'a Plan,
    /// The flags that `bot ask` needs to repeat a decision of this match.
    flags: String,
}

impl MatchReport<'_> {
    /// Which bot the interval shows to be stronger. A test that has been passed, for a lead above 0, shows it too.
    fn stronger(&self) -> Option<usize> {
        let Elo { low, high, .. } = self.results.elo();
        let passed = self.sprt.is_some_and(|sprt| sprt.elo0 >= 0.0 && sprt.passed(self.results.pairs) == Some(true));
        [low > 0.0 || passed, high < 0.0].iter().position(|&leads| leads)
    }

    fn as_json(&self) -> Value {
        let Match { bots, pairs, totals } = &self.results;
        let elo = (bots.len() == 2).then(|| self.results.elo());
        // Adding 0 turns a negative zero into a plain one.
        let rounded = |value: f64| (value * 100.0).round() / 100.0 + 0.0;
        let sprt = self.sprt.map(|sprt| {
            let Sprt { elo0, elo1, alpha, beta } = sprt;
            let (lower, upper) = sprt.bounds();
            json!({
                "elo0": elo0, "elo1": elo1, "alpha": alpha, "beta": beta,
                "llr": rounded(sprt.ratio(*pairs)), "lower": rounded(lower), "upper": rounded(upper),
                "passed": sprt.passed(*pairs),
            })
        });
        let first_forfeits = Value::from_iter(
            bots.iter().zip(self.given).map(|(tally, bot)| first_forfeits_json(tally, bot, &self.flags)),
        );
        json!({
            "game": self.plan.format.spec.game,
            "bots": self.names,
            "games": totals.games,
            "wins": Value::from_iter(bots.iter().map(|tally| tally.wins)),
            "draws": totals.games - bots.iter().map(|tally| tally.wins).sum::<u64>(),
            "points": Value::from_iter(bots.iter().map(Tally::points)),
            "forfeits": Value::from_iter(bots.iter().map(forfeits_json)),
            "elo": elo.map(|elo| rounded(elo.estimate)),
            "elo_low": elo.map(|elo| rounded(elo.low)),
            "elo_high": elo.map(|elo| rounded(elo.high)),
            "digest": format!("{:016x}", totals.digest),
            "stronger": elo.and(self.stronger()).map(|at| self.names[at]),
            "pairs": elo.map(|_| pairs.0),
            "sprt": sprt,
            "seed": self.plan.seed,
            "steps": totals.steps,
            "most_fuel": Value::from_iter(bots.iter().map(|tally| tally.most_fuel)),
            "reruns": totals.reruns,
            "first_forfeits": first_forfeits,
        })
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Match { bots, totals, .. } = &self.results;
        let names = Vec::from_iter(self.names.iter().map(|name| Printable(name).to_string()));
        let games = counted(totals.games, "game");
        let seed = self.plan.seed;
        writeln!(out, "{games}, seed {seed}, digest {:016x}\n", totals.digest)?;
        let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        writeln!(out, "{:width$}   score     won   drawn    lost  forfeits  most fuel in a move", "")?;
        for (name, tally @ Tally { wins, draws, losses, most_fuel, .. }) in names.iter().zip(bots) {
            let score = 100.0 * tally.points() / (totals.games * (bots.len() as u64 - 1)) as f64;
            let forfeits = tally.forfeit_count();
            writeln!(out, "{name:width$}  {score:5.1}% {wins:7} {draws:7} {losses:7} {forfeits:9} {most_fuel:20}")?;
        }
        for ((tally, name), bot) in bots.iter().zip(&self.names).zip(self.given) {
            write_forfeits(tally, name, bot, &self.flags, self.plan.format.unit(), out)?;
        }
        writeln!(out)?;
        match &self.plan.replays {
            Some(folder) => writeln!(out, "The replays are in {}.", Printable(&folder.to_string_lossy()))?,
            None if bots.iter().any(|tally| tally.forfeit_count() > 0) => {
                writeln!(
                    out,
                    "With --replays DIR, each forfeit comes with the bot's log and a command that repeats it."
                )?;
            }
            None => {}
        }
        if totals.reruns > 0 {
            writeln!(out, "The bot host failed {}; each such game was played again.", counted(totals.reruns, "time"))?;
        }
        match &names[..] {
            [_, _] => self.write_verdict(&names, out),
            _ => writeln!(out, "A score is the share of opponents that a bot did better than."),
        }
    }

    fn write_verdict(&self, names: &[String], out: &mut impl Write) -> io::Result<()> {
        let Elo { estimate, low, high } = self.results.elo();
        let pairs = self.results.pairs;
        let signed = |elo: f64| format!("{:+}", elo.round() as i64);
        let interval = match (low <= -MAX_ELO, high >= MAX_ELO) {
            (false, false) => format!("{} to {}", signed(low), signed(high)),
            (false, true) => format!("{} or more", signed(low)),
            (true, false) => format!("{} or less", signed(high)),
            (true, true) => "unbounded".into(),
        };
        writeln!(out, "Elo of {} over {}: {} (95% interval: {interval})", names[0], names[1], signed(estimate))?;
        if let Some(sprt @ Sprt { elo0, elo1, alpha, beta }) = self.sprt {
            let ratio = sprt.ratio(pairs);
            let (lower, upper) = sprt.bounds();
            let outcome = sprt.passed(pairs).map_or("undecided", |passed| if passed { "passed" } else { "failed" });
            writeln!(
                out,
                "SPRT of {elo1:+} against {elo0:+} Elo, alpha {alpha}, beta {beta}: {outcome} \
                 (LLR {ratio:.2}, bounds {lower:.2} and {upper:.2})"
            )?;
        }
        match (self.stronger(), self.sprt.and_then(|sprt| Some((sprt, sprt.passed(pairs)?)))) {
            (Some(at), _) => writeln!(out, "{} is stronger than {}.", names[at], names[1 - at]),
            (None, Some((Sprt { elo0, .. }, true))) => {
                writeln!(out, "{} is not weaker than {} by as much as {} Elo.", names[0], names[1], -elo0)
            }
            (None, Some((Sprt { elo1, .. }, false))) => {
                writeln!(out, "{} does not lead {} by as much as {elo1} Elo.", names[0], names[1])
            }
            (None, None) if self.sprt.is_some() => writeln!(out, "Cannot tell yet which is stronger: raise --games."),
            (None, None) => writeln!(out, "Cannot tell yet which is stronger: raise --games, or use --sprt."),
        }
    }
}
