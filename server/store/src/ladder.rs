//! Whose turn it is on the ladders, against whom, and whether the game still counts.

use crate::sql::{Db, Statement, sql, unsigned};
use crate::{Competitor, GameResult, Store, games, now};
use sqlx::AssertSqlSafe;
use vivarium_api::Board;
use vivarium_base::clock::wall_time;
use vivarium_base::error::ServerResult;

/// A version has this many turns as fast as the ladder goes round, and after that one an hour.
const PLACING_TURNS: u64 = 100;
const SETTLED_REST_MS: u64 = 3_600_000;
/// A bot meets those that are nearest in rating: as many as it needs, and so many more to choose from.
const SPARE_NEIGHBOURS: u64 = 7;

/// Selects the bots that can play. `$1` is the time.
const LADDER_BOTS: &str = "SELECT r.id, r.game, r.account, a.name, COALESCE(b.title, r.house), r.rating, b.version
    FROM ratings r LEFT JOIN bots b ON b.id = r.id LEFT JOIN accounts a ON a.id = r.account
    WHERE r.board = 'bots' AND (r.house IS NOT NULL OR b.version IS NOT NULL)
    AND NOT EXISTS (SELECT 1 FROM sanctions WHERE target = r.account AND kind = 'ban' AND ends_at > $1)";

/// A bot on a ladder. A house bot has no account and no owner.
#[derive(Debug, Clone)]
pub struct LadderBot {
    pub id: u64,
    pub game: String,
    pub account: Option<u64>,
    pub owner: Option<String>,
    pub title: String,
    pub rating: f64,
    /// The version that plays. A house bot has none.
    pub version: Option<u64>,
}

type LadderBotRow = (i64, String, Option<i64>, Option<String>, String, f64, Option<i64>);

fn ladder_bot_from((id, game, account, owner, title, rating, version): LadderBotRow) -> LadderBot {
    let id = unsigned(id);
    LadderBot { id, game, account: account.map(unsigned), owner, title, rating, version: version.map(unsigned) }
}

async fn are_in_play(db: &mut Db, sides: Vec<&Competitor>) -> ServerResult<bool> {
    for Competitor { account, bot, version, .. } in sides {
        let stored = sql!("SELECT COUNT(*) FROM bots WHERE id = $1 AND version = $2", *bot, *version);
        if account.is_some() && stored.count(db).await? == 0 {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Store {
    /// Puts those of a game's house bots on its ladder that are new. The ids of all house bots count from 1.
    pub async fn enter_house_bots(&self, game: &str, names: &[String]) -> ServerResult<()> {
        let mut db = self.write().await?;
        for name in names {
            let enter = sql!(
                "INSERT INTO ratings (id, board, house, game)"
                "SELECT (SELECT COALESCE(MAX(id), 0) + 1 FROM ratings WHERE account IS NULL), $1, $2, $3"
                "WHERE NOT EXISTS (SELECT 1 FROM ratings WHERE account IS NULL AND house = $2 AND game = $3)",
                Board::Bots, name, game
            );
            enter.run(&mut db).await?;
        }
        Ok(db.commit().await?)
    }

    /// The name, the id and the rating of each house bot that has played on a game's ladder.
    pub async fn house_ratings(&self, game: &str) -> ServerResult<Vec<(String, u64, f64)>> {
        // Without the empty text, SQLite would read the index of the whole ladder.
        let found = sql!(
            "SELECT house, id, rating FROM ratings WHERE account IS NULL AND game || '' = $1 AND is_ranked = 1",
            game
        );
        found.map_all(&mut *self.read().await?, |(name, id, rating)| (name, unsigned(id), rating)).await
    }

    /// Takes the turn of the bot that has waited longest on the ladders of these games.
    pub async fn take_turn(&self, games: &[&str]) -> ServerResult<Option<LadderBot>> {
        let now_ms = wall_time().as_millis() as u64;
        let names = Vec::from_iter((0..games.len()).map(|at| format!("${}", at + 4))).join(", ");
        let text = format!(
            "{LADDER_BOTS} AND r.house IS NULL AND (r.turns < $2 OR r.turn_ms < $3) AND b.game IN ({names}) ORDER BY r.turn_ms LIMIT 1"
        );
        let next = Statement::new(AssertSqlSafe(text))
            .bind(now())
            .bind(PLACING_TURNS)
            .bind(now_ms.saturating_sub(SETTLED_REST_MS));
        let next = games.iter().copied().fold(next, Statement::bind).skipped_if(games.is_empty());
        let Some(bot) = next.first(&mut *self.read().await?).await?.map(ladder_bot_from) else { return Ok(None) };
        let mut db = self.write().await?;
        sql!("UPDATE ratings SET turns = turns + 1, turn_ms = $2 WHERE id = $1", bot.id, now_ms).run(&mut db).await?;
        db.commit().await?;
        Ok(Some(bot))
    }

    /// Those from whom to choose so many opponents for a bot. None has the same owner, as they could throw games to each other.
    pub async fn neighbours(&self, bot: &LadderBot, opponents: u64) -> ServerResult<Vec<LadderBot>> {
        let others = sql!(
            LADDER_BOTS + "AND r.game = $5 AND (r.account IS NULL OR r.account <> $2)"
            "ORDER BY ABS(r.rating - $3), RANDOM() LIMIT $4",
            now(), bot.account, bot.rating, opponents + SPARE_NEIGHBOURS, &bot.game
        );
        others.map_all(&mut *self.read().await?, ladder_bot_from).await
    }

    /// Whether the users' bots among these sides still exist, and play the same versions.
    pub async fn are_in_play(&self, sides: &[Competitor]) -> ServerResult<bool> {
        are_in_play(&mut *self.read().await?, sides.iter().collect()).await
    }

    /// Stores and rates a ladder game, unless a bot that played it is no longer in play.
    pub async fn record_round(&self, result: &GameResult) -> ServerResult<()> {
        let mut db = self.write().await?;
        if are_in_play(&mut db, result.sides.iter().map(|side| &side.competitor).collect()).await? {
            games::insert(&mut db, result).await?;
        }
        Ok(db.commit().await?)
    }
}
