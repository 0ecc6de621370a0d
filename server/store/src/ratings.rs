//! Glicko-2 ratings, of accounts and of bots.

use crate::Store;
use crate::sql::{Db, Word, sql, unsigned};
use skillratings::Outcomes;
use skillratings::glicko2::{Glicko2Config, Glicko2Rating, glicko2};
use vivarium_api::{Board, Outcome, Rankings, RatingHistory, Standing};
use vivarium_base::error::{OrNotFound, ServerResult};
use vivarium_sync::UserId;

const PAGE_ROWS: u64 = 50;
const HISTORY_LENGTH: u64 = 200;

const STANDINGS: &str = "SELECT r.id, r.board, COALESCE(b.title, a.name, r.house),
    CASE WHEN b.id IS NULL THEN NULL ELSE a.name END, COALESCE(b.description, ''),
    r.rating, r.deviation, r.wins, r.losses, r.draws
    FROM ratings r LEFT JOIN bots b ON b.id = r.id LEFT JOIN accounts a ON a.id = r.account";

type StandingRow = (i64, Word<Board>, String, Option<String>, String, f64, f64, i64, i64, i64);

fn standing_from(row: StandingRow) -> Standing {
    let (id, Word(board), name, owner, description, rating, deviation, wins, losses, draws) = row;
    Standing {
        id: unsigned(id),
        board,
        rank: None,
        name,
        owner,
        description,
        rating,
        deviation,
        wins: unsigned(wins),
        losses: unsigned(losses),
        draws: unsigned(draws),
    }
}

/// Rates a game, and returns each side's rating before and after. A side that has been deleted counts as a new player,
/// so that the game still counts for the other.
pub(super) async fn rate(db: &mut Db, ids: [u64; 2], outcomes: [Outcome; 2]) -> ServerResult<[(f64, f64); 2]> {
    let mut before = [Glicko2Rating::new(); 2];
    for (side, id) in before.iter_mut().zip(ids) {
        let stored = sql!("SELECT rating, deviation, volatility FROM ratings WHERE id = $1", id).first(db).await?;
        if let Some((rating, deviation, volatility)) = stored {
            *side = Glicko2Rating { rating, deviation, volatility };
        }
    }
    let outcome = match outcomes[0] {
        Outcome::Win => Outcomes::WIN,
        Outcome::Loss => Outcomes::LOSS,
        Outcome::Draw => Outcomes::DRAW,
    };
    let after: [Glicko2Rating; 2] = glicko2(&before[0], &before[1], &outcome, &Glicko2Config::new()).into();
    for side in 0..2 {
        let Glicko2Rating { rating, deviation, volatility } = after[side];
        let [won, lost, drew] = [Outcome::Win, Outcome::Loss, Outcome::Draw].map(|outcome| outcomes[side] == outcome);
        let update = sql!(
            "UPDATE ratings SET rating = $2, deviation = $3, volatility = $4, is_ranked = 1,"
            "wins = wins + $5, losses = losses + $6, draws = draws + $7 WHERE id = $1",
            ids[side], rating, deviation, volatility, won, lost, drew
        );
        update.run(db).await?;
    }
    Ok([0, 1].map(|side| (before[side].rating, after[side].rating)))
}

impl Store {
    pub async fn rating(&self, account: UserId) -> ServerResult<f64> {
        let found = sql!("SELECT rating FROM ratings WHERE id = $1", account).scalar(&mut *self.read().await?).await?;
        found.or_not_found("such account")
    }

    /// Pages count from 1.
    pub async fn rankings(&self, board: Board, page: u64) -> ServerResult<Rankings> {
        let mut db = self.read().await?;
        let skipped = page.saturating_sub(1).saturating_mul(PAGE_ROWS);
        let count = sql!("SELECT ranked FROM boards WHERE board = $1", board).count(&mut db).await?;
        // The rows that are skipped are read from the index alone.
        let rows = sql!(
            STANDINGS + "WHERE r.id IN (SELECT id FROM ratings WHERE board = $1 AND is_ranked = 1"
            "ORDER BY rating DESC, id LIMIT $2 OFFSET $3) ORDER BY r.rating DESC, r.id",
            board, PAGE_ROWS, skipped
        );
        let mut rows = rows.map_all(&mut db, standing_from).await?;
        for (row, place) in rows.iter_mut().zip(1..) {
            row.rank = Some(skipped + place);
        }
        Ok(Rankings { pages: count.div_ceil(PAGE_ROWS), rows })
    }

    pub async fn rating_history(&self, id: u64) -> ServerResult<RatingHistory> {
        let mut db = self.read().await?;
        let found = sql!(STANDINGS + "WHERE r.id = $1", id).first(&mut db).await?;
        let mut standing = standing_from(found.or_not_found("such player or bot")?);
        if standing.wins + standing.losses + standing.draws > 0 {
            let rank = sql!(
                "SELECT (SELECT COUNT(*) FROM ratings WHERE board = $1 AND is_ranked = 1 AND rating > $2)"
                "+ (SELECT COUNT(*) FROM ratings WHERE board = $1 AND is_ranked = 1 AND rating = $2 AND id <= $3)",
                standing.board, standing.rating, id
            );
            standing.rank = Some(rank.count(&mut db).await?);
        }
        let newest = sql!(
            "SELECT rating_after FROM sides WHERE entrant = $1 AND rating_after IS NOT NULL"
            "ORDER BY game DESC LIMIT $2",
            id,
            HISTORY_LENGTH
        );
        let mut ratings = newest.map_all(&mut db, |(rating,)| rating).await?;
        ratings.reverse();
        Ok(RatingHistory { standing, ratings })
    }
}
