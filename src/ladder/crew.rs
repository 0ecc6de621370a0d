//! The work of the `bots` role: compiling, building and playing. All of it runs on threads that give way to the rooms'.

use super::editor::Editor;
use super::{Rules, load, load_stored};
use crate::background::{Background, cores};
use crate::clock::wall_time;
use crate::config::Config;
use crate::metrics::ClusterMetrics;
use crate::refused::{Answer, Ground};
use crate::replays::Replays;
use crate::store::{Contender, Report, Store, Upload};
use bytes::Bytes;
use flate2::Compression;
use flate2::read::DeflateEncoder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;
use tokio::runtime::Handle;
use vivarium_bots::{Host, Program};
use vivarium_client::service::{GameKind, Outcome, Trial};
use vivarium_matches::{ATTEMPTS, Entrant, Single};
use vivarium_sim::{Games, RoomSpec};
use vivarium_sync::words::event_text;
use vivarium_sync::{Event, Finish, PlayerId, UserId};

const MAX_BUILDS_AT_ONCE: usize = 4;
pub const MAX_WAITING_BUILDS: usize = 256;
const RECORD_RETRY: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Code {
    Stored(u64),
    /// JavaScript.
    Source(String),
    /// It travels beside the job.
    Component,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Job {
    /// Gives a [`Version`](vivarium_client::service::Version). Nothing is stored unless it compiles.
    Upload { owner: UserId, bot: u64, after: u64, code: Code },
    /// Gives a [`Trial`].
    Trial { name: String, code: Code, against: String, seed: u64 },
    /// The seed and the names make the game's id, so one that is played twice counts once.
    Round { sides: [Contender; 2], seed: u64 },
}

pub struct Crew {
    games: Games,
    rules: Rules,
    host: Host,
    replays: Replays,
    store: Store,
    runtime: Handle,
    metrics: ClusterMetrics,
    storage_bytes: u64,
    pub editor: Editor,
    builds: Background,
    rounds: Background,
}

impl Crew {
    pub fn builds_at_once() -> usize {
        cores().min(MAX_BUILDS_AT_ONCE)
    }

    pub fn start(
        config: &Config,
        games: &Games,
        rules: Rules,
        host: &Host,
        store: &Store,
        replays: Replays,
        metrics: ClusterMetrics,
    ) -> anyhow::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            games: games.clone(),
            rules,
            host: host.clone(),
            replays,
            store: store.clone(),
            runtime: Handle::current(),
            metrics,
            storage_bytes: config.ladder.storage_mb << 20,
            editor: Editor::new(host, config),
            builds: Background::start("builds", Self::builds_at_once(), MAX_WAITING_BUILDS)?,
            rounds: Background::start("ladder games", 1, 1)?,
        }))
    }

    pub async fn work(self: &Arc<Self>, job: Job, component: Bytes) -> Answer<Value> {
        self.metrics.jobs_running.inc();
        let done = self.clone().carry_out(job, component).await;
        _ = (self.metrics.jobs_running.dec(), self.metrics.jobs.inc());
        done
    }

    async fn carry_out(self: Arc<Self>, job: Job, component: Bytes) -> Answer<Value> {
        if let Job::Upload { code: Code::Source(source), .. } | Job::Trial { code: Code::Source(source), .. } = &job {
            self.editor.check(source).await?;
        }
        let crew = self.clone();
        match job {
            Job::Upload { owner, bot, after, code } => {
                let upload = self.builds.run(move || crew.prepare(code, component)).await?;
                Ok(json!(self.store.add_version(owner, bot, after, upload, self.storage_bytes).await?))
            }
            Job::Trial { name, code, against, seed } => {
                Ok(json!(self.builds.run(move || crew.try_out(name, code, &against, seed)).await?))
            }
            Job::Round { sides, seed } => {
                let report = [self.rounds.run(move || crew.play_round(sides, seed)).await?];
                while self.store.record(&report).await.is_err() {
                    tokio::time::sleep(RECORD_RETRY).await;
                }
                Ok(Value::Null)
            }
        }
    }

    fn prepare(&self, code: Code, component: Bytes) -> Answer<Upload> {
        let (component, source) = match code {
            Code::Source(source) => (self.editor.build(&source)?.into(), Some(source)),
            _ => (component, None),
        };
        load(&self.host, &self.rules.manifest, &component)?;
        let mut deflated = Vec::new();
        let mut encoder = DeflateEncoder::new(&component[..], Compression::default());
        encoder.read_to_end(&mut deflated).expect("a vector takes any bytes");
        Ok(Upload { deflated, bytes: component.len() as u64, source })
    }

    fn stored(&self, bot: u64) -> Answer<Program> {
        load_stored(&self.host, &self.rules.manifest, &self.store, &self.runtime, bot)
    }

    fn house(&self, name: &str) -> Answer<(&'static str, Program)> {
        crate::config::house_bot(&self.host, name, &self.rules.manifest).map_err(|why| Ground::Invalid.because(why))
    }

    fn try_out(&self, name: String, code: Code, against: &str, seed: u64) -> Answer<Trial> {
        let (house, rival) = self.house(against)?;
        let program = match code {
            Code::Stored(bot) => self.stored(bot)?,
            Code::Source(source) => load(&self.host, &self.rules.manifest, &self.editor.build(&source)?)?,
            Code::Component => return Err(Ground::Invalid.because("a component is uploaded before it is tried")),
        };
        let (game, result) = self.play([(name, program), (house.into(), rival)], seed)?;
        let outcome = game.ending.winner.map_or(Outcome::Draw, |side| [Outcome::Win, Outcome::Loss][side.index()]);
        let [log, _] = game.logs;
        Ok(Trial { game: format!("{:016x}", game.instance), outcome, result, log })
    }

    fn play_round(&self, sides: [Contender; 2], seed: u64) -> Answer<Report> {
        let [a, b] = sides.each_ref().map(|side| match side.account.and(side.bot) {
            Some(bot) => self.stored(bot).map(|program| (side.name.clone(), program)),
            None => self.house(&side.name).map(|(_, program)| (side.name.clone(), program)),
        });
        let (game, result) = self.play([a?, b?], seed)?;
        Ok(Report {
            instance: game.instance,
            kind: GameKind::Ladder,
            from: self.rules.room.clone(),
            players: sides.iter().map(|side| side.name.clone()).collect(),
            result,
            sides: Some(sides),
            winner: game.ending.winner.map(|side| side.index()),
        })
    }

    /// Plays A against B, and keeps the replay. Returns the game, and its result in words.
    fn play(&self, sides: [(String, Program); 2], seed: u64) -> Answer<(Single, String)> {
        let sides = sides.map(|(name, program)| Entrant { name, contestant: Arc::new(program) });
        let spec = RoomSpec { seed, ..self.rules.spec.clone() };
        let attempt = || Single::play(&self.games, &spec, sides.each_ref(), wall_time().as_millis() as u64);
        let game = (1..ATTEMPTS).fold(attempt(), |game, _| game.or_else(|_| attempt()));
        let game = game.map_err(|why| {
            Ground::Unavailable.because(format!("the game is void, through no fault of a bot: {why:#}"))
        })?;
        let replay = game.ending.replay.as_deref().unwrap_or_default();
        self.replays.deposit(&self.runtime, game.instance, replay, &game.logs).map_err(|error| {
            Ground::Unavailable.because(format!("the game is void, as its replay cannot be kept: {error}"))
        })?;
        let winners = Vec::from_iter(game.ending.winner.map(|side| PlayerId(side.index() as u32)));
        let result = Event::Result(Finish { winners, reason: game.ending.reason.clone() });
        Ok((game, event_text(&result, &|side| Some(sides[side.0 as usize].name.clone()))))
    }
}
