//! Whose turn it is on the ladder, against whom, and whether the game still counts.

use crate::sql::{Db, sql, unsigned};
use crate::{Competitor, GameResult, Store, games, now};
use vivarium_api::Board;
use vivarium_base::clock::wall_time;
use vivarium_base::error::ServerResult;

/// A version has this many turns as fast as the ladder goes round, and after that one an hour.
const PLACING_TURNS: u64 = 100;
const SETTLED_REST_MS: u64 = 3_600_000;
/// An opponent is one of this many that are nearest in rating.
const NEIGHBOURS: u64 = 8;

/// Selects the bots that can play. `$1` is the time.
const LADDER_BOTS: &str = "SELECT r.id, r.account, a.name, COALESCE(b.title, r.house), r.rating, b.version
    FROM ratings r LEFT JOIN bots b ON b.id = r.id LEFT JOIN accounts a ON a.id = r.account
    WHERE r.board = 'bots' AND (r.house IS NOT NULL OR b.version IS NOT NULL)
    AND NOT EXISTS (SELECT 1 FROM sanctions WHERE target = r.account AND kind = 'ban' AND ends_at > $1)";

/// A bot on the ladder. A house bot has no account and no owner.
#[derive(Debug, Clone)]
pub struct LadderBot {
    pub id: u64,
    pub account: Option<u64>,
    pub owner: Option<String>,
    pub title: String,
    pub rating: f64,
    /// The version that plays. A house bot has none.
    pub version: Option<u64>,
}

type LadderBotRow = (i64, Option<i64>, Option<String>, String, f64, Option<i64>);

fn ladder_bot_from((id, account, owner, title, rating, version): LadderBotRow) -> LadderBot {
    LadderBot { id: unsigned(id), account: account.map(unsigned), owner, title, rating, version: version.map(unsigned) }
}

async fn are_in_play(db: &mut Db, sides: &[Competitor; 2], versions: [Option<u64>; 2]) -> ServerResult<bool> {
    for (side, version) in sides.iter().zip(versions).filter(|(side, _)| side.account.is_some()) {
        if sql!("SELECT COUNT(*) FROM bots WHERE id = $1 AND version = $2", side.bot, version).count(db).await? == 0 {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Store {
    /// Puts the house bots on the ladder. Their ids count from 1, so a new name must go at the end of the list.
    pub async fn enter_house_bots(&self, names: &[&str]) -> ServerResult<()> {
        let mut db = self.write().await?;
        for (id, name) in (1_u64..).zip(names) {
            sql!(
                "INSERT INTO ratings (id, board, house) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                id,
                Board::Bots,
                *name
            )
            .run(&mut db)
            .await?;
        }
        Ok(db.commit().await?)
    }

    /// Takes the turn of the bot that has waited longest. Returns it and its possible opponents. Two bots of one
    /// owner never meet, as they could throw games to each other.
    pub async fn take_turn(&self) -> ServerResult<Option<(LadderBot, Vec<LadderBot>)>> {
        let mut db = self.read().await?;
        let now_ms = wall_time().as_millis() as u64;
        let next = sql!(
            LADDER_BOTS + "AND r.house IS NULL AND (r.turns < $2 OR r.turn_ms < $3) ORDER BY r.turn_ms LIMIT 1",
            now(),
            PLACING_TURNS,
            now_ms.saturating_sub(SETTLED_REST_MS)
        );
        let Some(bot) = next.first(&mut db).await?.map(ladder_bot_from) else { return Ok(None) };
        let others = sql!(
            LADDER_BOTS + "AND (r.account IS NULL OR r.account <> $2) ORDER BY ABS(r.rating - $3), RANDOM() LIMIT $4",
            now(),
            bot.account,
            bot.rating,
            NEIGHBOURS
        );
        let others = others.map_all(&mut db, ladder_bot_from).await?;
        drop(db);
        let mut db = self.write().await?;
        sql!("UPDATE ratings SET turns = turns + 1, turn_ms = $2 WHERE id = $1", bot.id, now_ms).run(&mut db).await?;
        db.commit().await?;
        Ok(Some((bot, others)))
    }

    /// Whether the users' bots among these sides still exist, and play these versions.
    pub async fn are_in_play(&self, sides: &[Competitor; 2], versions: [Option<u64>; 2]) -> ServerResult<bool> {
        are_in_play(&mut *self.read().await?, sides, versions).await
    }

    /// Stores and rates a ladder game, unless a bot that played it is no longer in play.
    pub async fn record_round(&self, result: &GameResult, versions: [Option<u64>; 2]) -> ServerResult<()> {
        let mut db = self.write().await?;
        if let Some(sides) = &result.sides
            && are_in_play(&mut db, sides, versions).await?
        {
            games::insert(&mut db, result).await?;
        }
        Ok(db.commit().await?)
    }
}
