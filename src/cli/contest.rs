//! The flags that `match`, `tournament` and `bot` share: which game is played, and how bots are built and run.

use super::GameFolders;
use super::games::read_package;
use anyhow::{Context, ensure};
use std::path::{Path, PathBuf};
use vivarium_bots::Limits;
use vivarium_client::service::{Ladder, Service};
use vivarium_matches::{Format, Plan};
use vivarium_script::{ContestFiles, Package};
use vivarium_sim::{Game, Games, RoomSpec};
use vivarium_snake::Snake;
use vivarium_sync::message::Printable;
use vivarium_workshop::{Loaded, Trust, Workshop};

/// The games that the program was built with.
pub struct Known {
    pub games: Games,
    pub folders: GameFolders,
}

/// The game that `--game` names.
pub struct Chosen {
    pub games: Games,
    pub name: String,
    pub folder: Option<PathBuf>,
    pub files: ContestFiles,
    /// True if there was no such flag.
    is_default: bool,
}

impl Chosen {
    /// With no name it is the duel, whatever games the program serves. A name comes before a folder of that name.
    pub fn find(given: Option<&str>, known: &Known) -> anyhow::Result<Self> {
        let chosen = |games: Games, name: &str, package: Option<(&Package, Option<PathBuf>)>| {
            let mut files = ContestFiles::of_game(&games, name);
            package.iter().for_each(|(package, _)| files.extend(package.contest_files()));
            Self {
                games,
                name: name.into(),
                folder: package.and_then(|(_, folder)| folder),
                files,
                is_default: given.is_none(),
            }
        };
        let duel = || chosen(Games::new().with::<Snake>(), Snake::NAME, None);
        let Some(given) = given.map(str::trim) else { return Ok(duel()) };
        let (games, packages) = known.folders.add_to(&known.games)?;
        let games = games.or::<Snake>();
        let named = games.names().find(|name| name.eq_ignore_ascii_case(given)).map(String::from);
        if let Some(name) = named {
            let package = packages.iter().find(|package| package.name() == name);
            return Ok(chosen(games, &name, package.map(|package| (package, None))));
        } else if given.eq_ignore_ascii_case("duel") {
            return Ok(duel());
        }
        let names = Vec::from_iter(games.names()).join(", ").replace(Snake::NAME, "snake (the duel)");
        ensure!(Path::new(given).is_dir(), "there is no game {given:?}: give a game's folder, or one of {names}");
        let package = read_package(given.as_ref())?;
        Ok(chosen(package.add_to(games)?, package.name(), Some((&package, Some(given.into())))))
    }

    /// A BOT that is no path may name one of the game's own, in its folder `bots`.
    pub fn load(&self, workshop: &Workshop, bot: &str, trust: Trust) -> anyhow::Result<Loaded> {
        if let Some((name, extension, bytes)) =
            self.files.bots().find(|(name, ..)| *name == bot && !Path::new(bot).exists())
        {
            let folder = tempfile::tempdir()?;
            let path = folder.path().join(format!("{name}.{extension}"));
            std::fs::write(&path, bytes)?;
            return Ok(Loaded { game: Some(self.name.clone()), ..workshop.load_path(&path, trust)? });
        }
        let own = self.folder.iter().flat_map(|folder| folder.join("bots").read_dir()).flatten().flatten();
        let named = own.map(|entry| entry.path()).filter(|path| path.file_stem().is_some_and(|stem| stem == bot));
        let loaded = match named.min().filter(|_| !Path::new(bot).exists()) {
            Some(path) => {
                workshop.load_path(&path, trust).map(|loaded| Loaded { game: Some(self.name.clone()), ..loaded })?
            }
            None => workshop.load(bot, trust)?,
        };
        self.check(&loaded).map(|()| loaded)
    }

    /// Refuses a bot that was written for another game.
    pub fn check(&self, bot: &Loaded) -> anyhow::Result<()> {
        let advice = if self.is_default { ": name its game with --game" } else { "" };
        check_game(&bot.name, bot.game.as_deref(), &self.name).map_err(|why| anyhow::anyhow!("{why}{advice}"))
    }

    /// Bots that could be for any game do not play the duel only because no game was named.
    pub fn check_meant<'a>(&self, bots: impl IntoIterator<Item = &'a Loaded>) -> anyhow::Result<()> {
        ensure!(
            !self.is_default || bots.into_iter().any(|bot| bot.game.is_some()),
            "none of these is a duel bot: name their game with --game NAME or --game DIR, or the duel with --game duel"
        );
        Ok(())
    }
}

/// Refuses a bot that was `made_for` another game than this one.
pub fn check_game(bot: &str, made_for: Option<&str>, game: &str) -> anyhow::Result<()> {
    match made_for.filter(|own| !own.eq_ignore_ascii_case(game)) {
        Some(own) => anyhow::bail!("{} is a bot for {}, and not for {}", Printable(bot), title(own), title(game)),
        None => Ok(()),
    }
}

/// A server's ladder for a game, or else its first.
pub fn ladder_on(service: &Service, game: Option<&str>) -> anyhow::Result<Ladder> {
    let ladders = service.ladders()?;
    ensure!(
        !ladders.is_empty(),
        "the server has no ladder: {}",
        Printable(&service.about()?.ladder_off.unwrap_or_default())
    );
    let Some(game) = game.map(str::trim) else { return Ok(ladders[0].clone()) };
    let is_meant = |ladder: &&Ladder| {
        [&ladder.game, &ladder.name, &ladder.room].iter().any(|name| name.eq_ignore_ascii_case(game))
    };
    ladders.iter().find(is_meant).cloned().with_context(|| {
        let names = Vec::from_iter(ladders.iter().map(|ladder| ladder.name.as_str())).join(", ");
        format!("the server has no ladder for {}; it has them for: {}", title(game), Printable(&names))
    })
}

pub fn title(game: &str) -> String {
    if game == Snake::NAME { "the duel".into() } else { Printable(game).to_string() }
}

/// With neither flag, the sandbox is used wherever it works.
#[derive(clap::Args)]
pub(super) struct TrustArguments {
    /// Where there is no sandbox, refuse to build, and to run Java. exec: and Rust's other crates are refused too
    #[arg(long)]
    sandbox: bool,
    /// Use no sandbox: the bot's source gets all of your rights
    #[arg(long, conflicts_with = "sandbox")]
    trust: bool,
}

impl TrustArguments {
    pub fn trust(&self) -> Trust {
        match (self.sandbox, self.trust) {
            (true, _) => Trust::Stranger,
            (false, false) => Trust::Own,
            (false, true) => Trust::Full,
        }
    }

    /// The flag that gives another command the same trust.
    pub fn flag(&self) -> &'static str {
        match self.trust() {
            Trust::Stranger => " --sandbox",
            Trust::Own => "",
            Trust::Full => " --trust",
        }
    }
}

#[derive(clap::Args)]
pub(super) struct Fuel {
    /// Fuel for each move of a component; one unit is about one instruction
    #[arg(long = "fuel", value_name = "N", default_value_t = Limits::default().fuel_per_move)]
    per_move: u64,
}

impl Fuel {
    /// The flag that gives another command the same fuel.
    pub fn flag(&self) -> String {
        let is_default = self.per_move == Limits::default().fuel_per_move;
        if is_default { String::new() } else { format!(" --fuel {}", self.per_move) }
    }

    /// Its builds can import the schema of the game that has this `spec`.
    pub fn workshop(&self, game: Option<(&Games, &RoomSpec)>) -> anyhow::Result<Workshop> {
        let limits = Limits { fuel_per_move: self.per_move, ..Limits::default() };
        let cache = crate::bots::user_cache();
        let workshop = Workshop::new(crate::bots::host(limits, Some(cache.clone()))?, cache);
        let manifest = game.map(|(games, spec)| games.manifest(spec)).transpose()?;
        Ok(manifest.into_iter().fold(workshop, Workshop::for_game))
    }
}

/// How the games are played.
#[derive(clap::Args)]
pub(super) struct GameArguments {
    /// One of the program's games, or the folder of a game in Luau [default: the duel]
    #[arg(long, value_name = "NAME|DIR")]
    pub game: Option<String>,
    /// Changes one of the game's rules, as in --rule goal=10; may be given many times
    #[arg(long = "rule", value_name = "KEY=VALUE", value_parser = rule)]
    rules: Vec<(String, toml::Value)>,
    /// Fixes the maps and the bots' random numbers
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Games played at once; the results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    #[command(flatten)]
    pub fuel: Fuel,
    /// Rows of the duel's board, its border included [default: 13]
    #[arg(long, value_name = "N")]
    rows: Option<u8>,
    /// Columns of the duel's board [default: 14]
    #[arg(long, value_name = "N")]
    columns: Option<u8>,
    /// Inner walls [default: 20, or as dense on another board]
    #[arg(long, value_name = "N")]
    walls: Option<u32>,
}

/// A value that is no TOML is a text, since a shell takes the quotes off.
fn rule(text: &str) -> Result<(String, toml::Value), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().into(), value.trim().parse().unwrap_or_else(|_| value.trim().into())))
}

impl GameArguments {
    pub fn plan(&self, chosen: &Chosen, games: u64, replays: Option<PathBuf>) -> anyhow::Result<Plan> {
        let board =
            [("rows", self.rows.map(u32::from)), ("columns", self.columns.map(u32::from)), ("walls", self.walls)];
        let board = board.into_iter().filter_map(|(key, value)| Some((key.into(), value?.into())));
        let rules = toml::Table::from_iter(board.chain(self.rules.iter().cloned())).to_string();
        let format = Format::new(&chosen.games, &chosen.name, &rules);
        let format = format.with_context(|| format!("cannot play {}", title(&chosen.name)))?;
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = self.threads.map_or_else(cores, usize::from);
        let unix_ms = vivarium_base::clock::wall_time().as_millis();
        Ok(Plan { format, seed: self.seed, games, threads, replays, unix_ms: unix_ms as u64 })
    }
}
