//! Users' bots at work: taking them in, trying them, and playing them against each other in spare time. All of it runs
//! on threads that give way to the rooms'.

mod export;
mod rounds;
mod trials;
mod uploads;

pub use export::write_entries;
pub use trials::Candidate;

use crate::background::{Background, cores};
use crate::clock::wall_time;
use crate::config::Config;
use crate::random;
use crate::refused::{Answer, Ground, require};
use crate::scene::{BotPlan, Deposit};
use crate::store::{Store, Upload};
use anyhow::{Context, ensure};
use flate2::read::DeflateDecoder;
use std::io::Read;
use std::sync::Arc;
use tokio::runtime::Handle;
use uploads::Turns;
use vivarium_bots::{Host, LoadError, Program, house_bots_for};
use vivarium_matches::{ATTEMPTS, Entrant, Single, unhurried};
use vivarium_sim::{Games, RoomSpec};
use vivarium_sync::words::event_text;
use vivarium_sync::{Event, Finish, Manifest, PlayerId, UserId};

const MAX_WAITING_LOADS: usize = 256;

/// What a thread needs to load bots and to play a game.
struct Arena {
    games: Games,
    spec: RoomSpec,
    manifest: Manifest,
    host: Host,
    deposit: Deposit,
    store: Store,
    runtime: Handle,
}

pub struct Ladder {
    arena: Arc<Arena>,
    store: Store,
    /// The template whose rules it plays by.
    room: String,
    storage_bytes: u64,
    editor: uploads::Editor,
    turns: Turns,
    builds: Background,
    /// Apart from the builds, so that a match does not wait for them.
    loads: Background,
}

/// How a bot is shown beside others.
fn bot_name(owner: Option<&str>, title: &str) -> String {
    owner.map_or_else(|| title.into(), |owner| format!("{owner}'s {title}"))
}

fn inflate(upload: &Upload) -> std::io::Result<Vec<u8>> {
    let mut component = Vec::new();
    DeflateDecoder::new(&upload.deflated[..]).take(upload.bytes).read_to_end(&mut component).map(|_| component)
}

impl Arena {
    fn load(&self, component: &[u8]) -> Answer<Program> {
        let program = self.host.load(component).map_err(|error| match error {
            LoadError::Host(_) => Ground::Unavailable.because(error),
            _ => Ground::Invalid.because(format!("this cannot be a bot: {error}")),
        })?;
        require!(
            program.plays(&self.manifest),
            Invalid,
            "this is a `{}` bot, which cannot play a duel",
            program.world()
        );
        Ok(program)
    }

    /// It is read only now, so that a job that waits holds no component.
    fn load_stored(&self, bot: u64) -> Answer<Program> {
        let upload = self.runtime.block_on(self.store.upload_in_play(bot))?;
        self.load(
            &inflate(&upload).map_err(|error| Ground::Failed.because(format!("the stored bot is damaged: {error}")))?,
        )
    }

    fn house(&self, name: &str) -> Answer<(&'static str, Program)> {
        crate::config::house_bot(&self.host, name, &self.manifest).map_err(|why| Ground::Invalid.because(why))
    }

    /// Plays A against B on a new map, and keeps the replay. Returns the game, and its result in words.
    fn play(&self, sides: [(String, Program); 2]) -> Answer<(Single, String)> {
        let sides = sides.map(|(name, program)| Entrant { name, contestant: Arc::new(program) });
        let spec = RoomSpec { seed: random::number(), ..self.spec.clone() };
        let attempt = || Single::play(&self.games, &spec, sides.each_ref(), wall_time().as_millis() as u64);
        let game = (1..ATTEMPTS).fold(attempt(), |game, _| game.or_else(|_| attempt()));
        let game = game.map_err(|why| {
            Ground::Unavailable.because(format!("the game is void, through no fault of a bot: {why:#}"))
        })?;
        let kept = self.deposit.keep(game.instance, game.ending.replay.as_deref().unwrap_or_default(), &game.logs);
        kept.map_err(|error| {
            Ground::Unavailable.because(format!("the game is void, as its replay cannot be kept: {error}"))
        })?;
        let winners = Vec::from_iter(game.ending.winner.map(|side| PlayerId(side.index() as u32)));
        let result = Event::Result(Finish { winners, reason: game.ending.reason.clone() });
        Ok((game, event_text(&result, &|side| Some(sides[side.0 as usize].name.clone()))))
    }
}

/// The rules that it would play by, or why it is off.
fn rules(config: &Config, games: &Games) -> anyhow::Result<(RoomSpec, Manifest)> {
    let name = &config.ladder.room;
    let room =
        config.rooms.get(name).with_context(|| format!("there is no room {name:?}, which `ladder.room` names"))?;
    let spec = unhurried(games, room.spec.as_ref().context("it was not checked")?)
        .with_context(|| format!("the room {name} is no duel"))?;
    let is_free = room.on_demand && room.max_players >= 2 && room.bots.values().all(|count| *count == 0);
    ensure!(is_free, "the room {name} must be on demand, with two seats and no bots");
    Ok((spec.clone(), games.manifest(&spec)?))
}

impl Ladder {
    /// The inner error says why it is off.
    pub async fn open(
        config: &Config,
        games: &Games,
        host: &Host,
        store: &Store,
        deposit: Deposit,
    ) -> anyhow::Result<Result<Arc<Self>, String>> {
        let (spec, manifest) = match rules(config, games) {
            Ok(rules) => rules,
            Err(why) => return Ok(Err(format!("{why:#}"))),
        };
        let ladder = Arc::new(Self {
            arena: Arc::new(Arena {
                games: games.clone(),
                spec,
                manifest,
                host: host.clone(),
                deposit,
                store: store.clone(),
                runtime: Handle::current(),
            }),
            store: store.clone(),
            room: config.ladder.room.clone(),
            storage_bytes: config.ladder.storage_mb << 20,
            editor: uploads::Editor::new(host, config),
            turns: Turns::new(),
            builds: Background::start("builds", cores().min(uploads::MAX_BUILDS_AT_ONCE), uploads::MAX_WAITING_BUILDS)?,
            loads: Background::start("bots to load", 1, MAX_WAITING_LOADS)?,
        });
        store.enter_house_bots(&ladder.house_bots()).await?;
        if config.ladder.plays {
            tokio::spawn(ladder.clone().play_rounds(Background::start("ladder games", 1, 1)?, config.ladder.rest));
        }
        Ok(Ok(ladder))
    }

    /// Weakest first.
    pub fn house_bots(&self) -> Vec<&'static str> {
        house_bots_for(&self.arena.spec.game).collect()
    }

    /// One of an account's own bots, ready for a live room.
    pub async fn seat(&self, (owner, name): (UserId, &str), bot: u64) -> Answer<BotPlan> {
        let title = self.store.bot(owner, bot).await?.title;
        let _turn = self.turns.take_load(owner)?;
        let arena = self.arena.clone();
        let program = self.loads.run(move || arena.load_stored(bot)).await?;
        Ok(BotPlan { name: bot_name(Some(name), &title), program, owner: owner.0 })
    }
}
