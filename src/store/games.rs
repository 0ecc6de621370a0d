//! The records of finished games.

use super::sql::{Cursor, Db, Row, Statement, row, sql};
use super::{Store, now, ratings};
use crate::refused::{Answer, OrMissing};
use serde::{Deserialize, Serialize};
use vivarium_client::service::{GameKind, GameRecord, GameSide, GamesOf, Outcome};

const GAMES: &str = "SELECT number, id, kind, room, players, result, finished_at FROM games";
const SIDES: &str = "SELECT game, name, account, bot, outcome, rating_before, rating_after FROM sides";

/// One side of a game of two.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contender {
    pub name: String,
    /// Who plays, or owns the bot that does. The house has no account.
    pub account: Option<u64>,
    pub bot: Option<u64>,
}

/// A result, on its way to the store.
#[derive(Debug, Clone)]
pub struct Report {
    pub instance: u64,
    pub kind: GameKind,
    pub from: String,
    pub players: Vec<String>,
    pub result: String,
    /// A and B, unless the kind is `Room`.
    pub sides: Option<[Contender; 2]>,
    /// 0 for A, 1 for B.
    pub winner: Option<usize>,
}

impl Row for Vec<String> {
    fn read(cursor: &mut Cursor) -> sqlx::Result<Self> {
        serde_json::from_str(&String::read(cursor)?).map_err(|error| sqlx::Error::Decode(error.into()))
    }
}

row!(GameRecord: number, id, kind, from, players, result, finished_at; sides);
row!(GameSide: name, account, bot, outcome, rating_before, rating_after);

async fn insert(db: &mut Db, Report { instance, kind, from, players, result, sides, winner }: &Report) -> Answer<()> {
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
    for (side, Contender { name, account, bot }) in sides.iter().enumerate() {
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
    pub async fn record(&self, reports: &[Report]) -> Answer<()> {
        if_simulated!(|machine| machine.record(self, reports));
        let mut db = self.write().await?;
        for report in reports {
            insert(&mut db, report).await?;
        }
        Ok(db.commit().await?)
    }

    async fn with_sides(&self, games: Statement) -> Answer<Vec<GameRecord>> {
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
    pub async fn games(&self, of: GamesOf, before: u64) -> Answer<Vec<GameRecord>> {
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

    pub async fn game(&self, id: &str) -> Answer<GameRecord> {
        self.with_sides(sql!(GAMES + "WHERE id = $1", id)).await?.pop().or_missing("such game")
    }
}
