//! `vivarium test`: runs the tests of a game in Luau.

use serde_json::json;
use std::path::PathBuf;
use std::process::ExitCode;
use vivarium_script::TestResult;
use vivarium_sync::message::Printable;

pub const HELP: &str = "\
Tests are declared with `vivarium.test`, in files whose names end in .test.luau. It exits 1 if a test fails or there is
none to run, and 2 if the game does not load.

Examples:
  vivarium test my-game
  vivarium test my-game coin";

#[derive(clap::Args)]
pub struct Arguments {
    /// The game's folder
    dir: PathBuf,
    /// Run only the tests that have this text in their name, or in their file's
    filter: Option<String>,
    /// Print one JSON object for each test, one to a line
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let filter = arguments.filter.as_deref().unwrap_or_default();
    let mut passed = 0;
    let mut failed = 0;
    vivarium_script::run_tests(&arguments.dir, filter, &mut |result| {
        match result.failure {
            Some(_) => failed += 1,
            None => passed += 1,
        }
        // The exit status must tell of a failure even if nobody reads the output to its end.
        drop(super::print(&if arguments.json { json(&result) } else { text(&result) }));
    })?;
    if passed + failed == 0 {
        let folder = arguments.dir.to_string_lossy();
        match filter {
            "" => eprintln!("{} has no tests: declare some in game.test.luau", Printable(&folder)),
            _ => eprintln!("no test in {} has {filter:?} in its name", Printable(&folder)),
        }
    } else if !arguments.json {
        drop(super::print(&format!("{passed} passed, {failed} failed\n")));
    }
    Ok(ExitCode::from(u8::from(failed > 0 || passed == 0)))
}

fn json(TestResult { file, name, failure, printed }: &TestResult) -> String {
    format!(
        "{}\n",
        json!({ "file": file, "name": name, "ok": failure.is_none(), "failure": failure, "printed": printed })
    )
}

fn text(TestResult { file, name, failure, printed }: &TestResult) -> String {
    let verdict = if failure.is_some() { "FAILED" } else { "ok" };
    let mut text = format!("{verdict:6}  {}: {}\n", Printable(file), Printable(name));
    for line in printed.iter().chain(failure).flat_map(|lines| lines.lines()) {
        text += &format!("        {}\n", Printable(&line.replace('\t', "  ")));
    }
    text
}
