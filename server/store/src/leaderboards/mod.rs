//! Leaderboards: each character's score in each season of a game's boards.
//!
//! Rooms submit scores in parallel. A submission locks only the character's own row, and otherwise appends, so no room
//! waits for another. `counts` says how an exact rank is found without counting the whole board.

mod counts;
mod reading;
mod seasons;
#[cfg(test)]
mod tests;

pub use reading::{ScoresQuery, WhichSeason};

use crate::sql::{Db, sql};
use crate::{AuditRecord, Store};
use seasons::SeasonId;
use vivarium_base::error::{OrNotFound, ServerResult};
use vivarium_world::{Keep, Leaderboard, MAX_SCORE};

/// What a board has after `score`, if it had `old`.
fn kept(board: &Leaderboard, old: i64, score: i64) -> i64 {
    match board.keep {
        Keep::Best if board.is_lowest_best => old.min(score),
        Keep::Best => old.max(score),
        Keep::Sum => (old + score).clamp(-MAX_SCORE, MAX_SCORE),
        Keep::Latest => score,
    }
}

/// Gives a score to the season that is under way at `now`. A character that has been deleted gets none.
pub(crate) async fn submit(
    db: &mut Db,
    now: u64,
    game: &str,
    board: &Leaderboard,
    character: u64,
    score: i64,
) -> ServerResult<()> {
    let score = score.clamp(-MAX_SCORE, MAX_SCORE);
    let name = seasons::current(db, now, game, board).await?;
    let season = SeasonId::of(game, board, &name);
    let old = sql!("SELECT score FROM scores WHERE holder = $1 AND season = $2", character, season);
    if let Some(old) = old.scalar::<i64>(db).await? {
        let new = kept(board, old, score);
        if new == old {
            return Ok(());
        }
        // Only the room that has the character writes its score, but an admin may have removed it just now.
        let update = sql!("UPDATE scores SET score = $3 WHERE holder = $1 AND season = $2", character, season, new);
        if update.run(db).await? == 1 {
            return counts::note_move(db, season, character, old, new).await;
        }
    }
    let insert = sql!("INSERT INTO scores SELECT $1, id, $3 FROM characters WHERE id = $2", season, character, score);
    if insert.run(db).await? == 1 {
        counts::note(db, season, character, score, 1).await?;
        seasons::note_begun(db, now, game, board, &name).await?;
    }
    Ok(())
}

/// Takes a character off every board, so that it can be deleted.
pub(crate) async fn forget(db: &mut Db, character: u64) -> ServerResult<()> {
    let removed = sql!("DELETE FROM scores WHERE holder = $1 RETURNING season, score", character);
    for (season, score) in removed.all(db).await? {
        counts::note(db, SeasonId(season), character, score, -1).await?;
    }
    Ok(())
}

impl Store {
    /// Takes one character's score out of one season. The audit's detail is given the score.
    pub async fn remove_score(
        &self,
        game: &str,
        board: &Leaderboard,
        season: &str,
        character: u64,
        mut audit: AuditRecord<'_>,
    ) -> ServerResult<()> {
        let season = SeasonId::of(game, board, season);
        let mut db = self.write().await?;
        let removed = sql!("DELETE FROM scores WHERE holder = $1 AND season = $2 RETURNING score", character, season);
        let score: i64 = removed.scalar(&mut db).await?.or_not_found("score of that character in that season")?;
        counts::note(&mut db, season, character, score, -1).await?;
        audit.detail += &format!(": {score}");
        audit.insert(&mut db).await?;
        Ok(db.commit().await?)
    }
}
