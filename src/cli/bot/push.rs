//! `vivarium bot push`.

use crate::bots;
use crate::cli::address::{self, Address};
use crate::cli::contest::{self, ladder_on};
use crate::cli::{keyring, print, read_within};
use anyhow::{Context, bail, ensure};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use vivarium_base::names;
use vivarium_bots::{Limits, MAX_COMPONENT_BYTES};
use vivarium_client::service::{Bot, Language};
use vivarium_sync::message::Printable;
use vivarium_workshop::{Trust, Workshop};

pub const HELP: &str = "\
Run `vivarium login` first. The upload becomes the version that plays of your bot with that title, and if you have \
no such bot, one is made. Source is built here, as `bot build` does, and only the component is sent. A Java file is sent as it \
is, and built by the server. So is a single file that imports its game's schema.

Examples:
  vivarium bot push my-bot https://play.example.org
  vivarium bot push Bot.java
  vivarium bot push old.wasm --title my-bot --game balls";

/// A bot in JavaScript or Python is larger than this.
const SLOW_BYTES: usize = 1 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .wasm component, or a source file or folder
    bot: PathBuf,
    #[arg(env = "VIVARIUM_URL", default_value = address::DEFAULT)]
    url: Address,
    /// The game that it plays [default: the one that the bot was made for, or else that of the first ladder]
    #[arg(long, value_name = "NAME")]
    game: Option<String>,
    /// What the rankings call it [default: the name of the file or folder]
    #[arg(long)]
    title: Option<String>,
    /// What the rankings say of it [default: as it was]
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Print id, game, title, version, bytes and is_new as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { bot, url, game, title, description, json } = arguments;
    ensure!(bot.exists(), "there is no file or folder {bot:?}; a house bot or exec:COMMAND cannot be pushed");
    let token = keyring::token(&url)?.with_context(|| format!("log in first: vivarium login {url}"))?;
    let service = url.service()?.with_token(token);
    // The login is tried before the build, which can take a minute.
    let known = service.bots().map_err(|error| keyring::explain(error, &url))?;
    let named = game.as_deref().map(|game| ladder_on(&service, Some(game))).transpose()?;
    let Pushed { name, game: made_for, code } = read(&bot)?;
    let ladder = named.map_or_else(|| ladder_on(&service, made_for.as_deref()), Ok)?;
    contest::check_game(&name, made_for.as_deref(), &ladder.game)?;
    let service = service.with_game(&ladder.game);
    let title = title.unwrap_or(name);
    let is_namesake = |bot: &Bot| bot.game == ladder.game && names::fold(&bot.title) == names::fold(&title);
    let namesakes = Vec::from_iter(known.into_iter().filter(is_namesake));
    let (bot, is_new) = match &namesakes[..] {
        [] => (service.create_bot(&title, description.as_deref().unwrap_or_default())?, true),
        [only] => (only.clone(), false),
        _ => bail!("you have {} bots called {}: rename them in the page", namesakes.len(), Printable(&title)),
    };
    let uploaded = match code {
        Code::Source(language, source) => service.upload_source_in(bot.id, language, &source),
        Code::Component(component) => {
            if component.len() >= SLOW_BYTES {
                eprintln!("uploading; the server then compiles it, which can take a minute");
            }
            service.upload_component(bot.id, component)
        }
    };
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
            format!(
                "{}\n",
                json!({"id": bot.id, "game": bot.game, "title": title, "version": number, "bytes": bytes, "is_new": is_new})
            )
        }
        false => {
            let size = indicatif::DecimalBytes(bytes);
            format!(
                "pushed version {number} of {} to {url}: {size}, for {}\n",
                Printable(title),
                contest::title(&bot.game)
            )
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

enum Code {
    Component(Vec<u8>),
    Source(Language, String),
}

struct Pushed {
    name: String,
    /// The game that it was made for, if that is known.
    game: Option<String>,
    code: Code,
}

fn read(path: &Path) -> anyhow::Result<Pushed> {
    let duel = || vivarium_snake_tools::DUEL.name.to_owned();
    let (name, component) = if path.is_file()
        && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wasm"))
    {
        (path.file_stem().unwrap_or_default().to_string_lossy().into(), read_within(path, MAX_COMPONENT_BYTES as u64)?)
    } else if let Some((name, language, source)) = vivarium_workshop::one_file_at(path)? {
        let (language, game) = match language {
            vivarium_workshop::Language::Java => (Language::Java, Some(duel())),
            vivarium_workshop::Language::Python => (Language::Python, None),
            _ => (Language::Javascript, None),
        };
        return Ok(Pushed { name, game, code: Code::Source(language, source) });
    } else {
        let built = Workshop::new(bots::host(Limits::default(), None)?, bots::user_cache()).build(path, Trust::Own)?;
        (built.name, built.component)
    };
    let world = vivarium_bots::check(&component).with_context(|| format!("cannot push {}", path.display()))?;
    let game = if world.plays_any_game() { vivarium_bots::game_of(&component) } else { Some(duel()) };
    Ok(Pushed { name, game, code: Code::Component(component) })
}
