//! `vivarium replay verify`

use super::chain::{self, Finding};
use super::{counted, find_replays, hash_text, progress_bar};
use serde_json::json;
use std::io::Write;
use std::path::{Path, PathBuf};
use vivarium_replay::{Error, Fault, Log, Verdict};
use vivarium_sim::Games;
use vivarium_sync::message::Printable;

#[derive(clap::Args)]
pub struct Arguments {
    /// .replay files, or directories to search for them
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
    /// Print one JSON object for each file, one to a line
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, games: &Games, out: &mut impl Write) -> anyhow::Result<bool> {
    let files = find_replays(&arguments.paths)?;
    // A file that is named alone is judged alone.
    let is_alone = files.len() == 1 && files == arguments.paths;
    let mut findings = chain::check(if is_alone { &[] } else { &files });
    let mut failed = 0;
    let mut unread = 0;
    for file in &files {
        let finding = findings.remove(file.as_path());
        let is_out_of_place = matches!(finding, Some(Finding::Problem(_)));
        let mut verdict = match judge(games, file) {
            Ok(verdict) => verdict,
            Err(error) if error.fault.is_unwritten() && is_out_of_place => Verdict::default(),
            Err(error) if error.fault.is_unwritten() && !arguments.paths.contains(file) => {
                // A room that was stopped as it began a segment leaves such a file, and has lost nothing.
                let mut verdict = Verdict::default();
                verdict.ok = true;
                verdict.warnings = vec![format!("torn tail: {}", error.fault)];
                verdict
            }
            Err(error) if files.len() == 1 => return Err(error.into()),
            Err(error) => {
                unread += 1;
                Verdict::failed(&error.fault)
            }
        };
        match finding {
            Some(Finding::Problem(problem)) => {
                verdict.ok = false;
                verdict.problem.get_or_insert(problem);
            }
            Some(Finding::Warning(warning)) => verdict.warnings.push(warning),
            None => {}
        }
        failed += usize::from(!verdict.ok);
        report(&file.to_string_lossy(), &verdict, arguments.json, out)?;
    }
    if files.len() > 1 && !arguments.json {
        writeln!(out, "{} of {} replays are ok", files.len() - failed, files.len())?;
    }
    anyhow::ensure!(unread == 0, "{} could not be checked", counted(unread, "file"));
    Ok(failed == 0)
}

fn judge(games: &Games, file: &Path) -> Result<Verdict, Error> {
    let mut log = match Log::open(file) {
        Err(Error { fault: fault @ Fault::DamagedHeader, .. }) => return Ok(Verdict::failed(&fault)),
        opened => opened?,
    };
    // If the ends cannot be read, verifying says why.
    let (first, last) = log.span().unwrap_or_default();
    let bar = progress_bar(last.saturating_sub(first)).with_message(Printable(&file.to_string_lossy()).to_string());
    vivarium_replay::verify(games, log, |_| bar.inc(1))
}

fn report(file: &str, verdict: &Verdict, as_json: bool, out: &mut impl Write) -> std::io::Result<()> {
    if as_json {
        let json = json!({
            "ok": verdict.ok,
            "ticks": verdict.ticks,
            "first_bad_tick": verdict.first_bad_tick,
            "problem": verdict.problem,
            "warnings": verdict.warnings,
            "hash": verdict.hash.map(hash_text),
            "file": file,
        });
        writeln!(out, "{json}")?;
    } else {
        let file = Printable(file);
        let ticks = counted(verdict.ticks, "tick");
        match &verdict.problem {
            None => writeln!(out, "{file}: ok, {ticks}")?,
            Some(problem) => writeln!(out, "{file}: FAILED after {ticks}\n  {problem}")?,
        }
        verdict.warnings.iter().try_for_each(|warning| writeln!(out, "  warning: {warning}"))?;
    }
    out.flush()
}
