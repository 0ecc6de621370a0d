//! The records of finished games.

use crate::sql::{Db, Statement, Word, sql, unsigned};
use crate::write_queue::Batched;
use crate::{Store, now, ratings};
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, FromRow};
use std::collections::{HashMap, HashSet};
use vivarium_api::{GameKind, GameRecord, GameSide, GamesOf, Outcome};
use vivarium_base::error::{OrNotFound, ServerResult};

const GAMES: &str = "SELECT number, id, kind, room, players, result, finished_at FROM games";
const SIDES: &str = "SELECT game, name, account, bot, outcome, rating_before, rating_after FROM sides";

/// The sides whose bots have since been deleted. The count is the bot's place among its game's bots.
const DELETED_BOTS: &str = "SELECT number, games.id, kind, room, \
    (SELECT COUNT(*) FROM sides AS s WHERE s.game = sides.game AND s.side <= sides.side AND s.bot IS NOT NULL) \
    FROM sides JOIN games ON number = sides.game \
    WHERE sides.account IS NOT NULL AND sides.bot IS NOT NULL \
    AND NOT EXISTS (SELECT 1 FROM bots WHERE bots.id = sides.bot)";
const IDS_PER_QUERY: usize = 500;

/// One side of a game of two.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Competitor {
    pub name: String,
    /// The account that plays, or that owns the bot. A house bot has none.
    pub account: Option<u64>,
    pub bot: Option<u64>,
}

/// A result, on its way to the store.
#[derive(Debug, Clone)]
pub struct GameResult {
    pub instance: u64,
    pub kind: GameKind,
    pub from: String,
    pub players: Vec<String>,
    pub result: String,
    /// The sides A and B. A game of the kind `Room` has none.
    pub sides: Option<[Competitor; 2]>,
    /// The winner is 0 for A and 1 for B. A draw has none.
    pub winner: Option<usize>,
}

/// A bot's part in a finished game, which tells where its log is.
pub struct BotSide {
    /// The game's number.
    pub number: u64,
    /// The game's id.
    pub id: String,
    pub kind: GameKind,
    pub room: String,
    /// The bot's place among the game's bots, counted from 1.
    pub place: u64,
}

fn bot_side_from((number, id, Word(kind), room, place): (i64, String, Word<GameKind>, String, i64)) -> BotSide {
    BotSide { number: unsigned(number), id, kind, room, place: unsigned(place) }
}

type GameRow = (i64, String, Word<GameKind>, String, String, String, i64);

fn game_from((number, id, Word(kind), from, players, result, finished_at): GameRow) -> sqlx::Result<GameRecord> {
    let players = serde_json::from_str(&players).map_err(|error| sqlx::Error::Decode(error.into()))?;
    Ok(GameRecord {
        number: unsigned(number),
        id,
        kind,
        from,
        players,
        result,
        finished_at: unsigned(finished_at),
        sides: Vec::new(),
    })
}

type SideRow = (i64, String, Option<i64>, Option<i64>, Word<Outcome>, Option<f64>, Option<f64>);

/// Returns the number of the side's game too.
fn side_from((game, name, account, bot, Word(outcome), rating_before, rating_after): SideRow) -> (u64, GameSide) {
    let side =
        GameSide { name, account: account.map(unsigned), bot: bot.map(unsigned), outcome, rating_before, rating_after };
    (unsigned(game), side)
}

/// Returns `$1, $2, ...`, up to `count`.
fn placeholders(count: usize) -> String {
    Vec::from_iter((1..=count).map(|number| format!("${number}"))).join(", ")
}

pub(super) async fn insert(
    db: &mut Db,
    GameResult { instance, kind, from, players, result, sides, winner }: &GameResult,
) -> ServerResult<()> {
    let id = format!("{instance:016x}");
    let is_ladder = *kind == GameKind::Ladder;
    let players = serde_json::json!(players);
    let insert = sql!(
        "INSERT INTO games (id, kind, is_ladder, room, players, result, finished_at)"
        "VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING RETURNING number",
        &id, *kind, is_ladder, from, &players.to_string(), result, now()
    );
    let Some(number) = insert.number(db).await? else { return Ok(()) };
    let Some(sides) = sides else { return Ok(()) };
    let rating_ids = sides.each_ref().map(|side| if is_ladder { side.bot } else { side.account }.unwrap_or_default());
    let outcomes = [0, 1].map(|side| match *winner {
        None => Outcome::Draw,
        Some(winner) if winner == side => Outcome::Win,
        Some(_) => Outcome::Loss,
    });
    let changes = match kind {
        GameKind::Match | GameKind::Ladder => Some(ratings::rate(db, rating_ids, outcomes).await?),
        _ => None,
    };
    for (side, Competitor { name, account, bot }) in sides.iter().enumerate() {
        let (before, after) = changes.map(|changes| changes[side]).unzip();
        let insert = sql!(
            "INSERT INTO sides VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            number,
            side as u64,
            rating_ids[side],
            name,
            *account,
            *bot,
            outcomes[side],
            before,
            after
        );
        insert.run(db).await?;
    }
    Ok(())
}

impl Batched for GameResult {
    type Answer = ();
    const MAX_BATCH: usize = 256;

    async fn write_all(store: &Store, results: &[Self]) -> ServerResult<Vec<()>> {
        store.record(results).await.map(|()| vec![(); results.len()])
    }
}

impl Store {
    /// A result that is stored already changes nothing.
    pub async fn record(&self, results: &[GameResult]) -> ServerResult<()> {
        let mut db = self.write().await?;
        for result in results {
            insert(&mut db, result).await?;
        }
        Ok(db.commit().await?)
    }

    async fn with_sides(&self, games: Statement) -> ServerResult<Vec<GameRecord>> {
        let mut db = self.read().await?;
        let games = games.map_all(&mut db, game_from).await?;
        let mut games = games.into_iter().collect::<sqlx::Result<Vec<_>>>()?;
        if games.is_empty() {
            return Ok(games);
        }
        let text = format!("{SIDES} WHERE game IN ({}) ORDER BY game, side", placeholders(games.len()));
        let sides = games.iter().map(|game| game.number).fold(Statement::new(AssertSqlSafe(text)), Statement::bind);
        for (number, side) in sides.map_all(&mut db, side_from).await? {
            if let Some(game) = games.iter_mut().find(|game| game.number == number) {
                game.sides.push(side);
            }
        }
        Ok(games)
    }

    /// Lists twenty games whose numbers are below `before`, newest first.
    pub async fn games(&self, of: GamesOf, before: u64) -> ServerResult<Vec<GameRecord>> {
        let games = match of {
            GamesOf::Player(id) => sql!(
                GAMES + "WHERE number IN (SELECT game FROM sides WHERE entrant = $1 AND game < $2"
                "ORDER BY game DESC LIMIT 20) ORDER BY number DESC",
                id, before
            ),
            GamesOf::Bot(id) => sql!(
                GAMES + "WHERE number IN (SELECT game FROM sides WHERE bot = $1 AND game < $2"
                "ORDER BY game DESC LIMIT 20) ORDER BY number DESC",
                id, before
            ),
            _ => sql!(
                GAMES + "WHERE is_ladder = $1 AND number < $2 ORDER BY number DESC LIMIT 20",
                of == GamesOf::Ladder,
                before
            ),
        };
        self.with_sides(games).await
    }

    /// The rows of a query that ends in `IN`, for the ids of these instances.
    async fn of_instances<T: for<'r> FromRow<'r, AnyRow>>(
        &self,
        query: &str,
        instances: &[u64],
    ) -> ServerResult<Vec<T>> {
        let mut rows = Vec::new();
        for instances in instances.chunks(IDS_PER_QUERY) {
            let mut statement = Statement::new(AssertSqlSafe(format!("{query} ({})", placeholders(instances.len()))));
            for instance in instances {
                statement = statement.bind(&format!("{instance:016x}"));
            }
            let mut db = self.read().await?;
            rows.extend(statement.all::<T>(&mut db).await?);
        }
        Ok(rows)
    }

    /// The kind of each of these instances that has a record.
    pub async fn game_kinds(&self, instances: &[u64]) -> ServerResult<HashMap<u64, GameKind>> {
        let rows =
            self.of_instances::<(String, Word<GameKind>)>("SELECT id, kind FROM games WHERE id IN", instances).await?;
        Ok(rows.into_iter().filter_map(|(id, Word(kind))| Some((u64::from_str_radix(&id, 16).ok()?, kind))).collect())
    }

    /// Returns the instances among these that are finished, rated games.
    pub async fn rated_games(&self, instances: &[u64]) -> ServerResult<HashSet<u64>> {
        let kinds = self.game_kinds(instances).await?.into_iter();
        Ok(kinds.filter(|(_, kind)| matches!(kind, GameKind::Match | GameKind::Ladder)).map(|(id, _)| id).collect())
    }

    /// The number of the newest game, or 0.
    pub async fn last_game(&self) -> ServerResult<u64> {
        let mut db = self.read().await?;
        sql!("SELECT COALESCE(MAX(number), 0) FROM games").count(&mut db).await
    }

    /// The sides of this deleted bot in the games after that number: the first 10,000, oldest first.
    pub async fn sides_of_deleted_bot(&self, bot: u64, after: u64) -> ServerResult<Vec<BotSide>> {
        let mut db = self.read().await?;
        let sides =
            sql!(DELETED_BOTS + "AND sides.bot = $1 AND sides.game > $2 ORDER BY sides.game LIMIT 10000", bot, after);
        sides.map_all(&mut db, bot_side_from).await
    }

    /// The sides of any deleted bots in the games after this number.
    pub async fn deleted_bots_after(&self, after: u64) -> ServerResult<Vec<BotSide>> {
        let mut db = self.read().await?;
        sql!(DELETED_BOTS + "AND sides.game > $1", after).map_all(&mut db, bot_side_from).await
    }

    /// The sides of any deleted bots in these games.
    pub async fn deleted_bots_in(&self, instances: &[u64]) -> ServerResult<Vec<BotSide>> {
        let rows = self.of_instances(&format!("{DELETED_BOTS} AND games.id IN"), instances).await?;
        Ok(rows.into_iter().map(bot_side_from).collect())
    }

    pub async fn game(&self, id: &str) -> ServerResult<GameRecord> {
        self.with_sides(sql!(GAMES + "WHERE id = $1", id)).await?.pop().or_not_found("such game")
    }
}
