//! `vivarium bot push`.

use crate::bots;
use crate::cli::address::{self, Address};
use crate::cli::{keyring, print, read_within};
use anyhow::{Context, bail, ensure};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use vivarium_base::names;
use vivarium_bots::{Limits, MAX_COMPONENT_BYTES};
use vivarium_sync::message::Printable;
use vivarium_workshop::{Trust, Workshop};

pub const HELP: &str = "\
Run `vivarium login` first. The upload becomes the version that plays of your bot with that title, and if you have \
no such bot, one is made. Source is built here, as `bot build` does, and only the component is sent.

Examples:
  vivarium bot push my-bot https://play.example.org
  vivarium bot push old.wasm --title my-bot";

/// A bot in JavaScript or Python is larger than this.
const SLOW_BYTES: usize = 1 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// A duel bot: a .wasm component, or a source file or folder
    bot: PathBuf,
    #[arg(env = "VIVARIUM_URL", default_value = address::DEFAULT)]
    url: Address,
    /// What the rankings call it [default: the name of the file or folder]
    #[arg(long)]
    title: Option<String>,
    /// What the rankings say of it [default: as it was]
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Print id, title, version, bytes and is_new as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { bot, url, title, description, json } = arguments;
    ensure!(bot.exists(), "there is no file or folder {bot:?}; a house bot or exec:COMMAND cannot be pushed");
    let token = keyring::token(&url)?.with_context(|| format!("log in first: vivarium login {url}"))?;
    let service = url.service()?.with_token(token);
    // The login is tried before the build, which can take a minute.
    let known = service.bots().map_err(|error| keyring::explain(error, &url))?;
    let (name, component) = component_of(&bot)?;

    if let Some(game) = vivarium_bots::game_of(&component).filter(|game| game != vivarium_snake_tools::DUEL.name) {
        bail!("{} is a bot for {}, and a server's ladder is for the duel", Printable(&name), Printable(&game));
    }
    let title = title.unwrap_or(name);
    let namesakes = Vec::from_iter(known.into_iter().filter(|bot| names::fold(&bot.title) == names::fold(&title)));
    let (bot, is_new) = match &namesakes[..] {
        [] => (service.create_bot(&title, description.as_deref().unwrap_or_default())?, true),
        [only] => (only.clone(), false),
        _ => bail!("you have {} bots called {}: rename them in the page", namesakes.len(), Printable(&title)),
    };
    if component.len() >= SLOW_BYTES {
        eprintln!("uploading; the server then compiles it, which can take a minute");
    }
    let uploaded = service.upload_component(bot.id, component);
    // A refused upload should not use up one of the account's bots. After any other error it may have been stored.
    if is_new && matches!(uploaded, Err(vivarium_client::Error::Denied { status: ..500, .. })) {
        drop(service.delete_bot(bot.id));
    }
    let version = uploaded?;
    if let Some(description) = description.filter(|_| !is_new) {
        service.edit_bot(bot.id, &bot.title, &description).context("the version is stored, but not the description")?;
    }
    let title = &bot.title;
    let number = version.number;
    let bytes = version.bytes;
    print(&match json {
        true => {
            format!("{}\n", json!({"id": bot.id, "title": title, "version": number, "bytes": bytes, "is_new": is_new}))
        }
        false => {
            format!("pushed version {number} of {} to {url}: {}\n", Printable(title), indicatif::DecimalBytes(bytes))
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Returns the bot's name and its component.
fn component_of(path: &Path) -> anyhow::Result<(String, Vec<u8>)> {
    if path.is_file() && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wasm")) {
        let component = read_within(path, MAX_COMPONENT_BYTES as u64)?;
        vivarium_bots::check(&component).with_context(|| format!("cannot push {}", path.display()))?;
        return Ok((path.file_stem().unwrap_or_default().to_string_lossy().into(), component));
    }
    let built = Workshop::new(bots::host(Limits::default(), None)?, bots::user_cache()).build(path, Trust::Own)?;
    Ok((built.name, built.component))
}
