//! Letting a class in, and taking its entries out.

use super::output::Output;
use crate::cli::read_within;
use anyhow::{Context, ensure};
use serde_json::json;
use std::fs;
use std::io::Write;
use std::path::Path;
use vivarium_base::draft::Draft;
use vivarium_base::files;
use vivarium_client::service::{Enrolment, Service};
use vivarium_login::sheet;
use vivarium_sync::message::Printable;

pub const ACCOUNTS_HELP: &str = "\
The first row names the columns. One is `name`, and where a column `password` is missing or empty, a password is \
made. Other columns are passed over. Save it from the spreadsheet as \"CSV UTF-8\". If any row is wrong, no account \
is made. A name that is taken is left as it is, so the same list can be given again with more rows.

The passwords are shown only this once.

Example:
  vivarium admin accounts class.csv --out passwords.csv";

const MAX_LIST_BYTES: u64 = 4 << 20;

pub fn accounts(service: &Service, list: &Path, out: Option<&Path>) -> anyhow::Result<Output> {
    let csv = read_within(list, MAX_LIST_BYTES)?;
    let enrol = || service.enrol(csv).with_context(|| format!("cannot make the accounts of {}", list.display()));
    let Some(out) = out else {
        let rows = enrol()?;
        eprintln!("{}", summary(&rows));
        return Ok(Output { text: passwords(&rows), json: json!(rows) });
    };
    // The passwords cannot be had again, so their file is made first, and never takes the place of an earlier one.
    ensure!(!out.exists(), "{} exists already, and may hold passwords: name a new file", out.display());
    let created = files::private().create_new(true).write(true).open(out);
    let mut file = created.with_context(|| format!("cannot write {}", out.display()))?;
    let rows = enrol().inspect_err(|_| drop(fs::remove_file(out)))?;
    if let Err(error) = file.write_all(passwords(&rows).as_bytes()).and_then(|()| file.sync_all()) {
        eprintln!("warning: cannot write {}, so the passwords are printed: {error}", out.display());
        return Ok(Output { text: passwords(&rows), json: json!(rows) });
    }
    Ok(Output::line(&format!("{}; the passwords are in {}", summary(&rows), out.display()), json!(rows)))
}

fn summary(rows: &[Enrolment]) -> String {
    let made = rows.iter().filter(|row| row.password.is_some()).count();
    let taken = if made < rows.len() { ", as the other names are taken" } else { "" };
    format!("made {made} of {} accounts{taken}", rows.len())
}

fn passwords(rows: &[Enrolment]) -> String {
    let row = |account: &Enrolment| {
        let (password, status) = account.password.as_deref().map_or(("", "taken"), |password| (password, "new"));
        Vec::from([account.name.as_str(), password, status].map(|cell| Printable(cell).to_string()))
    };
    sheet::write(std::iter::once(["name", "password", "status"].map(String::from).into()).chain(rows.iter().map(row)))
}

pub fn codes(service: &Service, count: u32, uses: u32) -> anyhow::Result<Output> {
    let codes = service.make_codes(count, uses)?;
    Ok(Output { text: codes.iter().map(|code| format!("{}\n", Printable(code))).collect(), json: json!(codes) })
}

#[derive(clap::Args)]
pub struct AllOrOne {
    /// The game whose contest is meant [default: all that have a ladder]
    #[arg(long, value_name = "NAME")]
    game: Option<String>,
}

pub fn freeze(service: &Service, AllOrOne { game }: AllOrOne, is_frozen: bool) -> anyhow::Result<Output> {
    let of_game = game.as_ref().map(|game| format!(" for {}", Printable(game))).unwrap_or_default();
    game.into_iter().fold(service.clone(), Service::with_game).freeze(is_frozen)?;
    Ok(Output::done(&match is_frozen {
        true => format!("frozen: no bot{of_game} can be changed"),
        false => format!("thawed: bots{of_game} can be changed"),
    }))
}

pub fn export(service: &Service, out: &Path, game: Option<String>) -> anyhow::Result<Output> {
    // A slip here must not cost the list of passwords.
    let is_zip = out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
    ensure!(is_zip, "the export is a zip file, so its name must end in .zip, and {} does not", out.display());
    let ladder = crate::cli::contest::ladder_on(service, game.as_deref())?;
    let service = service.clone().with_game(&ladder.game);
    let written = Draft::beside(out).and_then(|draft| draft.write(|to| Ok(service.export_entries(to)?)));
    written.with_context(|| format!("cannot export to {}", out.display()))?;
    let file = out.to_string_lossy();
    let bytes = fs::metadata(out)?.len();
    if !ladder.frozen {
        eprintln!("note: the contest is not frozen, so these entries can still change");
    }
    Ok(Output::line(
        &format!("wrote {file}: {}, with the entries for {}", indicatif::DecimalBytes(bytes), Printable(&ladder.name)),
        json!({"file": file, "bytes": bytes, "game": ladder.game}),
    ))
}
