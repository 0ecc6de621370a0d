//! The records of finished games.

use crate::sql::{Cursor, Db, Row, Statement, row, sql};
use crate::{Store, now, ratings};
use serde::{Deserialize, Serialize};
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
    /// Who plays, or owns the bot that does. The house has no account.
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
    /// A and B, unless the kind is `Room`.
    pub sides: Option<[Competitor; 2]>,
    /// 0 for A, 1 for B.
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
    /// Among the game's bots, counted from 1.
    pub place: u64,
}

row!(BotSide: number, id, kind, room, place);

impl Row for Vec<String> {
    fn read(cursor: &mut Cursor) -> sqlx::Result<Self> {
        serde_json::from_str(&String::read(cursor)?).map_err(|error| sqlx::Error::Decode(error.into()))
    }
}

row!(GameRecord: number, id, kind, from, players, result, finished_at; sides);
row!(GameSide: name, account, bot, outcome, rating_before, rating_after);

pub(super) async fn insert(
    db: &mut Db,
    GameResult { instance, kind, from, players, result, sides, winner }: &GameResult,
) -> ServerResult<()> {
    let (id, is_ladder, players) = (format!("{instance:016x}"), *kind == GameKind::Ladder, serde_json::json!(players));
    let insert = sql!(
        "INSERT INTO games (id, kind, is_ladder, room, players, result, finished_at)"
        "VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING RETURNING number",
        &id, *kind, is_ladder, from, &players.to_string(), result, now()
    );
    let (Some(number), Some(sides)) = (insert.first::<u64>(db).await?, sides) else { return Ok(()) };
    let entrants = sides.each_ref().map(|side| if is_ladder { side.bot } else { side.account }.unwrap_or_default());
    let outcomes =
        [0, 1].map(|side| winner.map_or(Outcome::Draw, |it| [Outcome::Loss, Outcome::Win][usize::from(it == side)]));
    let moves = match kind {
        GameKind::Match | GameKind::Ladder => Some(ratings::rate(db, entrants, outcomes).await?),
        _ => None,
    };
    for (side, Competitor { name, account, bot }) in sides.iter().enumerate() {
        let (before, after) = moves.map(|moves| moves[side]).unzip();
        let insert = sql!(
            "INSERT INTO sides VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            number,
            side as u64,
            entrants[side],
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
        let mut games: Vec<GameRecord> = games.all(&mut db).await?;
        let places = String::from_iter((1..=games.len()).map(|place| format!(", ${place}")));
        let text = format!("{SIDES} WHERE game IN (0{places}) ORDER BY game, side");
        let sides = Statement(text, games.iter().map(|game| game.number.into()).collect());
        for (number, side) in sides.all::<(u64, GameSide)>(&mut db).await? {
            games.iter_mut().filter(|game| game.number == number).for_each(|game| game.sides.push(side.clone()));
        }
        Ok(games)
    }

    /// Twenty, newest first.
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
    async fn of_instances<T: Row>(&self, query: &str, instances: &[u64]) -> ServerResult<Vec<T>> {
        let mut rows = Vec::new();
        for instances in instances.chunks(IDS_PER_QUERY) {
            let places = Vec::from_iter((1..=instances.len()).map(|place| format!("${place}"))).join(", ");
            let ids = instances.iter().map(|instance| format!("{instance:016x}").as_str().into()).collect();
            let mut db = self.read().await?;
            rows.extend(Statement(format!("{query} ({places})"), ids).all::<T>(&mut db).await?);
        }
        Ok(rows)
    }

    /// The kind of each of these instances that has a record.
    pub async fn game_kinds(&self, instances: &[u64]) -> ServerResult<HashMap<u64, GameKind>> {
        let rows = self.of_instances::<(String, GameKind)>("SELECT id, kind FROM games WHERE id IN", instances).await?;
        Ok(rows.into_iter().filter_map(|(id, kind)| Some((u64::from_str_radix(&id, 16).ok()?, kind))).collect())
    }

    /// Those of these instances that are finished games, and moved ratings.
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
        sides.all(&mut db).await
    }

    /// The sides of any deleted bots in the games after this number.
    pub async fn deleted_bots_after(&self, after: u64) -> ServerResult<Vec<BotSide>> {
        let mut db = self.read().await?;
        sql!(DELETED_BOTS + "AND sides.game > $1", after).all(&mut db).await
    }

    /// The sides of any deleted bots in these games.
    pub async fn deleted_bots_in(&self, instances: &[u64]) -> ServerResult<Vec<BotSide>> {
        self.of_instances(&format!("{DELETED_BOTS} AND games.id IN"), instances).await
    }

    pub async fn game(&self, id: &str) -> ServerResult<GameRecord> {
        self.with_sides(sql!(GAMES + "WHERE id = $1", id)).await?.pop().or_not_found("such game")
    }
}
