//! Schedules the ladders' games, one at a time for each worker. A game during which the server stops is not counted.

use crate::{Contests, Job, bot_name};
use bytes::Bytes;
use std::sync::Arc;
use std::time::Duration;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use vivarium_base::error::ServerResult;
use vivarium_base::random;
use vivarium_store::{Competitor, LadderBot};

/// The shortest rest while no bot is due.
const IDLE: Duration = Duration::from_millis(500);
const AFTER_FAILURE: Duration = Duration::from_secs(2);

impl Contests {
    pub async fn play_rounds(self: Arc<Self>, rest: Duration) {
        let mut rounds = JoinSet::new();
        while !self.store.is_closed() {
            if rounds.len() >= self.workers.count() {
                if let Ok(None) = timeout(IDLE, rounds.join_next()).await {
                    sleep(IDLE).await;
                }
                continue;
            }
            let contests = self.clone();
            let job = self.next_round().await;
            rounds.spawn(async move {
                let played = async {
                    let Some(job) = job? else { return Ok(IDLE) };
                    contests.workers.run(job, Bytes::new()).await.map(|_| Duration::ZERO)
                };
                let min_rest = played.await.unwrap_or_else(|refusal| {
                    if !contests.store.is_closed() {
                        tracing::warn!("a ladder game was not played: {refusal}");
                    }
                    AFTER_FAILURE
                });
                sleep(rest.max(min_rest)).await;
            });
        }
    }

    /// Returns `None` if no bot is due.
    async fn next_round(&self) -> ServerResult<Option<Job>> {
        let catalog = self.catalog.get();
        let games = Vec::from_iter(catalog.ladders.all().iter().map(|ladder| ladder.game()));
        let Some(bot) = self.store.take_turn(&games).await? else { return Ok(None) };
        let ladder = catalog.ladders.find(Some(&bot.game))?;
        let house_bots = ladder.house_bots();
        self.store.enter_house_bots(&bot.game, &house_bots).await?;
        let count = ladder.contest.sides();
        let mut others = self.store.neighbours(&bot, count as u64 - 1).await?;
        others.retain(|other| other.account.is_some() || house_bots.contains(&other.title));
        let sides = draw_sides(bot, others, &house_bots, count);
        Ok(Some(Job::Round { game: ladder.game().into(), sides, seed: random::number() }))
    }
}

fn shuffle<T>(items: &mut [T]) {
    items.sort_by_cached_key(|_| random::number());
}

/// Draws opponents of different owners, and seats everyone by lot. If there are too few, unrated house bots fill the sides.
fn draw_sides(bot: LadderBot, mut others: Vec<LadderBot>, house_bots: &[String], count: usize) -> Vec<Competitor> {
    shuffle(&mut others);
    let mut sides = Vec::<Competitor>::new();
    for LadderBot { id, account, owner, title, version, .. } in [bot].into_iter().chain(others) {
        if account.is_none() || sides.iter().all(|side| side.account != account) {
            sides.push(Competitor { name: bot_name(owner.as_deref(), &title), account, bot: Some(id), version });
        }
    }
    let filler = |name: &String| Competitor { name: name.clone(), account: None, bot: None, version: None };
    sides.extend(house_bots.iter().cycle().take(count).map(filler));
    sides.truncate(count);
    shuffle(&mut sides);
    sides
}
