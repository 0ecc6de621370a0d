//! `vivarium tournament`.

use super::contest::{Chosen, GameArguments, Known};
use super::matches::{
    MAX_GAMES, counted, exit_status, first_forfeits_json, forfeits_json, progress_bar, write_forfeits,
};
use anyhow::{Context, ensure};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use vivarium_matches::{Entrant, Pairing, Plan, Standing, Tally, Tournament};
use vivarium_sync::message::Printable;
use vivarium_workshop::Trust;

pub const HELP: &str = "\
Each folder, component or source file in DIR is an entry. Source is built in a sandbox.

Examples:
  vivarium tournament entries --games 100 --out results
  vivarium tournament entries --game my-game --format swiss";

const MAX_ENTRIES: usize = 1000;
/// The files that are taken for entries. Those that cannot be built are reported, and any other is passed over.
const EXTENSIONS: [&str; 8] = ["wasm", "wat", "rs", "c", "js", "mjs", "py", "java"];
/// A wider crosstable is only written to its file.
const MAX_COLUMNS_SHOWN: usize = 16;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder of entries
    dir: PathBuf,
    /// Games for each two entries; each map is played from both sides, so an odd number is rounded up
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..=MAX_GAMES))]
    games: u64,
    /// Who meets whom
    #[arg(long, value_enum, default_value_t = FormatName::RoundRobin, ignore_case = true)]
    format: FormatName,
    /// The rounds of a Swiss tournament, at most half as many as entries [default: 7 for 32 entries, and one more for twice as many]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    rounds: Option<u16>,
    /// Take Rust's other crates too, and where there is no sandbox give entries all of your rights
    #[arg(long)]
    trust: bool,
    /// Write standings.csv, crosstable.csv and replays/ here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    game: GameArguments,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum FormatName {
    /// Every two entries meet
    RoundRobin,
    /// In each round, each entry meets one with about as many points
    Swiss,
}

/// Everything in the folder, sorted by what became of it.
#[derive(Default)]
struct Entries {
    entrants: Vec<Entrant>,
    /// Each entrant's path is at the entrant's index.
    paths: Vec<PathBuf>,
    /// The name of each entry that could not be loaded, and the reason.
    left_out: Vec<(String, String)>,
    passed_over: Vec<String>,
}

pub fn run(arguments: Arguments, known: &Known) -> anyhow::Result<ExitCode> {
    ensure!(arguments.rounds.is_none() || arguments.format == FormatName::Swiss, "--rounds needs --format swiss");
    let chosen = Chosen::find(arguments.game.game.as_deref(), known)?;
    let plan = arguments.game.plan(&chosen, arguments.games, arguments.out.as_ref().map(|out| out.join("replays")))?;
    let entries = Entries::load(&arguments, &chosen, &plan)?;
    if entries.entrants.len() < 2 {
        entries.write_notes(&mut io::stderr())?;
        let found = entries.entrants.len();
        let folder = arguments.dir.display();
        anyhow::bail!("a tournament needs two entries that can play, and {folder} has {found}");
    }
    let games = Tournament::games_a_pairing(&plan);
    if games != arguments.games {
        writeln!(io::stderr(), "two entries that meet play {games} games, so that each map is played from both sides")?;
    }
    let pairing = match arguments.format {
        FormatName::RoundRobin => Pairing::RoundRobin,
        FormatName::Swiss => Pairing::swiss(entries.entrants.len(), arguments.rounds.map(usize::from))?,
    };
    let bar = progress_bar(Tournament::game_count(&plan, pairing, entries.entrants.len()));
    let results = Tournament::play(&plan, pairing, &entries.entrants, || bar.inc(1))?;
    drop(bar);
    if let Some(folder) = &arguments.out {
        results.write_tables(folder)?;
    }

    // An entry that was not trusted here must not be trusted by a command that we suggest.
    let flags = &(arguments.game.fuel.flag() + if arguments.trust { "" } else { " --sandbox" });
    let out = &mut io::stdout().lock();
    if arguments.json {
        writeln!(out, "{}", as_json(&results, &entries, &plan, flags))?;
    } else {
        let games = counted(results.totals.games, "game");
        let digest = results.totals.digest;
        writeln!(out, "{} entries, {games}, seed {}, digest {digest:016x}\n", entries.entrants.len(), plan.seed)?;
        write_tables(&results.standings, out)?;
        for Standing { tally, name, entrant, .. } in &results.standings {
            write_forfeits(tally, name, &entries.paths[*entrant].to_string_lossy(), flags, plan.format.unit(), out)?;
        }
        let idle = Vec::from_iter(results.standings.iter().filter(|row| row.byes > 0).map(|row| row.name.as_str()));
        if !idle.is_empty() {
            writeln!(out, "\nThese had a round with no opponent, and got its points: {}", Printable(&idle.join(", ")))?;
        }
        entries.write_notes(out)?;
        match &arguments.out {
            Some(folder) => writeln!(out, "\nThe tables and replays are in {}.", Printable(&folder.to_string_lossy()))?,
            None => writeln!(out, "\nWith --out DIR, the tables are kept as CSV, and each game as a replay.")?,
        }
    }
    let Some((count, first)) = &results.void else { return exit_status(&results.totals) };
    writeln!(io::stderr(), "error: the standings lack {}; in the first, {first}", counted(*count, "void game"))?;
    Ok(ExitCode::from(1))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Entries {
    fn load(arguments: &Arguments, chosen: &Chosen, plan: &Plan) -> anyhow::Result<Self> {
        let mut entries = Self::default();
        let paths = entries.list(&arguments.dir, arguments.out.as_deref())?;
        let workshop = arguments.game.fuel.workshop(Some((&chosen.games, &plan.format.spec)))?;
        let trust = if arguments.trust { Trust::Own } else { Trust::Stranger };
        let mut accepted = Vec::new();
        for (number, path) in (1..).zip(&paths) {
            writeln!(io::stderr(), "entry {number} of {}: {}", paths.len(), Printable(&file_name(path)))?;
            match workshop.load_path(path, trust).and_then(|loaded| chosen.check(&loaded).map(|()| loaded)) {
                Ok(loaded) => {
                    accepted.push(loaded);
                    entries.paths.push(path.clone());
                }
                Err(error) => entries.left_out.push((file_name(path), format!("{error:#}"))),
            }
        }
        if !accepted.is_empty() {
            chosen.check_meant(&accepted)?;
        }
        entries
            .entrants
            .extend(accepted.into_iter().map(|loaded| Entrant { name: loaded.name, factory: loaded.factory }));
        entries.tell_names_apart();
        Ok(entries)
    }

    /// The entries, in order of name, so that the results do not depend on the file system.
    fn list(&mut self, folder: &Path, out: Option<&Path>) -> anyhow::Result<Vec<PathBuf>> {
        let listed = folder.read_dir().and_then(|items| items.map(|item| Ok(item?.path())).collect());
        let mut paths: Vec<_> = listed.with_context(|| format!("cannot list the folder {}", folder.display()))?;
        paths.sort();
        let out = out.and_then(|out| out.canonicalize().ok());
        let is_entry = |path: &PathBuf| match path.extension() {
            _ if path.is_dir() => file_name(path) != "__MACOSX" && path.canonicalize().ok() != out,
            extension => {
                extension.is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
            }
        };
        let shown = paths.into_iter().filter(|path| !file_name(path).starts_with('.'));
        let (entries, others): (Vec<_>, Vec<_>) = shown.partition(is_entry);
        self.passed_over = others.iter().map(|path| file_name(path)).collect();
        let count = entries.len();
        let folder = folder.display();
        ensure!(count <= MAX_ENTRIES, "{folder} has {count} entries, and a tournament takes at most {MAX_ENTRIES}");
        Ok(entries)
    }

    /// Entries that share a name take those of their files, which differ. That can clash with a third, so it repeats.
    fn tell_names_apart(&mut self) {
        loop {
            let names: Vec<_> = self.entrants.iter().map(|entrant| entrant.name.clone()).collect();
            for (entrant, path) in self.entrants.iter_mut().zip(&self.paths) {
                if names.iter().filter(|name| **name == entrant.name).count() > 1 {
                    entrant.name = file_name(path);
                }
            }
            if self.entrants.iter().map(|entrant| &entrant.name).eq(&names) {
                return;
            }
        }
    }

    fn write_notes(&self, out: &mut impl Write) -> io::Result<()> {
        for (entry, reason) in &self.left_out {
            writeln!(out, "\n{} was left out:", Printable(entry))?;
            reason.lines().try_for_each(|line| writeln!(out, "  {}", Printable(line)))?;
        }
        if !self.passed_over.is_empty() {
            writeln!(out, "\nNot entries: {}", Printable(&self.passed_over.join(", ")))?;
        }
        Ok(())
    }
}

fn as_json(results: &Tournament, entries: &Entries, plan: &Plan, flags: &str) -> Value {
    let standings = results.standings.iter().map(|Standing { rank, entrant, name, tally, byes, .. }| {
        json!({
            "rank": rank,
            "name": name,
            "entry": file_name(&entries.paths[*entrant]),
            "points": tally.points(),
            "games": tally.games(),
            "wins": tally.wins,
            "draws": tally.draws,
            "losses": tally.losses,
            "byes": byes,
            "forfeits": forfeits_json(tally),
            "first_forfeits": first_forfeits_json(tally, &entries.paths[*entrant].to_string_lossy(), flags),
        })
    });
    let left_out = entries.left_out.iter().map(|(entry, reason)| json!({"entry": entry, "reason": reason}));
    json!({
        "game": plan.format.spec.game,
        "games": results.totals.games,
        "seed": plan.seed,
        "digest": format!("{:016x}", results.totals.digest),
        "standings": standings.collect::<Value>(),
        "crosstable": results.standings.iter().map(|standing| &standing.against).collect::<Vec<_>>(),
        "left_out": left_out.collect::<Value>(),
        "passed_over": entries.passed_over,
        "reruns": results.totals.reruns,
        "void": results.void.as_ref().map_or(0, |(count, _)| *count),
    })
}

fn write_tables(standings: &[Standing], out: &mut impl Write) -> io::Result<()> {
    let names: Vec<_> = standings.iter().map(|standing| Printable(&standing.name).to_string()).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    writeln!(out, "rank  {:width$}   points     won   drawn    lost  forfeits", "")?;
    for (name, Standing { rank, tally, .. }) in names.iter().zip(standings) {
        let points = tally.points();
        let Tally { wins, draws, losses, .. } = tally;
        let forfeits = tally.forfeit_count();
        writeln!(out, "{rank:4}  {name:width$} {points:8.1} {wins:7} {draws:7} {losses:7} {forfeits:9}")?;
    }
    if standings.len() > MAX_COLUMNS_SHOWN {
        return Ok(());
    }
    let letters = || ('a'..).take(standings.len());
    let head: String = letters().map(|letter| format!(" {letter:>6}")).collect();
    writeln!(out, "\nPoints that each row took from each column:\n      {:width$}{head}", "")?;
    for ((letter, name), standing) in letters().zip(&names).zip(standings) {
        let cell = |points: &Option<f64>| points.map_or("      -".into(), |points| format!(" {points:6.1}"));
        writeln!(out, "{letter:>4}  {name:width$}{}", standing.against.iter().map(cell).collect::<String>())?;
    }
    Ok(())
}
