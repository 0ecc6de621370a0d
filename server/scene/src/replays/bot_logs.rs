//! Deletes what users' bots have printed, once the bots are deleted.
//!
//! A log's name gives only its game, so the game's record says whose it is. A log is always kept before its record.

use super::Replays;
use crate::{ReplayFolder, bot_log_name, numbers_in};
use std::time::Duration;
use vivarium_store::{BotSide, Store};

use tokio::time::sleep;
use vivarium_api::GameKind;

/// How often the newest games are looked at, for bots that were deleted while they played.
const NEW_GAMES_INTERVAL: Duration = Duration::from_secs(2);
/// How often all logs are looked at, for those that a crash or a failure has left.
const ALL_LOGS_INTERVAL: Duration = Duration::from_secs(3600);
/// A finished game has its record within this time.
const RECORD_DELAY: Duration = Duration::from_secs(5);

/// The family and the name of a side's log.
fn log_of(side: &BotSide) -> Option<(String, String)> {
    let family = if side.kind == GameKind::Ladder { ReplayFolder::FOLDER } else { &side.room };
    Some((family.into(), bot_log_name(u64::from_str_radix(&side.id, 16).ok()?, side.place as u32)))
}

fn warn(outcome: anyhow::Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!("cannot delete the logs of deleted bots, and will try again within an hour: {error:#}");
    }
}

impl Replays {
    /// Begins to delete the logs of these bots, which the store has just deleted. The future ends when that is done,
    /// and dropping it stops nothing.
    pub fn delete_logs_of(&self, store: &Store, bots: Vec<u64>) -> impl Future<Output = ()> + use<> {
        let replays = self.clone();
        let store = store.clone();
        let task = tokio::spawn(async move {
            for bot in bots {
                warn(replays.delete_logs_of_one(&store, bot).await);
            }
        });
        async { drop(task.await) }
    }

    async fn delete_logs_of_one(&self, store: &Store, bot: u64) -> anyhow::Result<()> {
        let mut after = 0;
        loop {
            let sides = store.sides_of_deleted_bot(bot, after).await?;
            let Some(last) = sides.last() else { return Ok(()) };
            after = last.number;
            self.delete(sides.iter().filter_map(log_of).collect()).await?;
        }
    }

    /// Deletes the logs that [`delete_logs_of`](Self::delete_logs_of) cannot know of, for as long as the server runs.
    /// `is_for_users` says of a family whether users' bots, and no others, play in it.
    pub async fn keep_deleting_logs(self, store: Store, is_for_users: impl Fn(&str) -> bool) {
        let of_new_games = async {
            let mut seen = None;
            loop {
                warn(self.sweep_new_games(&store, &mut seen).await);
                sleep(NEW_GAMES_INTERVAL).await;
            }
        };
        let of_all = async {
            loop {
                warn(self.sweep_all(&store, &is_for_users).await);
                sleep(ALL_LOGS_INTERVAL).await;
            }
        };
        tokio::join!(of_new_games, of_all);
    }

    /// `seen` is the number of the last game that was looked at.
    async fn sweep_new_games(&self, store: &Store, seen: &mut Option<u64>) -> anyhow::Result<()> {
        // The store reports its own failures, and the next round covers these games too.
        let Ok(last) = store.last_game().await else { return Ok(()) };
        if let Some(seen) = seen.filter(|&seen| seen < last) {
            self.delete(store.deleted_bots_after(seen).await?.iter().filter_map(log_of).collect()).await?;
        }
        *seen = Some(last);
        Ok(())
    }

    /// Where users' bots play and the configuration's do not, a log with no record goes too: it is of a void game, and may be anyone's.
    async fn sweep_all(&self, store: &Store, is_for_users: impl Fn(&str) -> bool) -> anyhow::Result<()> {
        let mut logs = self.finished_logs().await?;
        sleep(RECORD_DELAY).await;
        let instance_of = |name: &str| numbers_in(name).map(|(instance, _)| instance);
        let instances = Vec::from_iter(logs.iter().filter_map(|(_, name)| instance_of(name)));
        let recorded = store.game_kinds(&instances).await?;
        logs.retain(|(family, _)| family == ReplayFolder::FOLDER || is_for_users(family));
        logs.retain(|(_, name)| instance_of(name).is_some_and(|instance| !recorded.contains_key(&instance)));
        logs.extend(store.deleted_bots_in(&instances).await?.iter().filter_map(log_of));
        self.delete(logs).await
    }
}
