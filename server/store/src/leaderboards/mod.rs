//! Leaderboards: each character's score in each season of a game's boards.
//!
//! Rooms submit scores in parallel. A submission locks only its characters' own rows, and otherwise appends, so no room
//! waits for another. `counts` says how an exact rank is found without counting the whole board.

mod counts;
mod reading;
mod seasons;
#[cfg(test)]
mod tests;

pub use reading::{ScoresQuery, WhichSeason};

use crate::bulk::{among_ids, given};
use crate::sql::{Db, sql, unsigned};
use crate::{AuditRecord, Store};
use counts::Change;
use seasons::SeasonId;
use std::collections::BTreeMap;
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

/// Gives each character its score, in order, in the season that is under way at `now`. One that has been deleted gets none.
pub(crate) async fn submit(
    db: &mut Db,
    now: u64,
    game: &str,
    board: &Leaderboard,
    scores: &[(u64, i64)],
) -> ServerResult<()> {
    let name = seasons::current(db, now, game, board).await?;
    let season = SeasonId::of(game, board, &name);
    let text = "SELECT holder, score FROM scores WHERE holder IN $1 AND season = $2";
    let stored = among_ids(db, text, scores.iter().map(|(character, _)| *character)).bind(season);
    let old = BTreeMap::from_iter(stored.map_all(db, |(holder, score): (i64, i64)| (unsigned(holder), score)).await?);
    let mut new = old.clone();
    for &(character, score) in scores {
        let score = score.clamp(-MAX_SCORE, MAX_SCORE);
        new.entry(character).and_modify(|so_far| *so_far = kept(board, *so_far, score)).or_insert(score);
    }
    new.retain(|character, score| old.get(character) != Some(score));

    let text = "INSERT INTO scores SELECT $2, holder, score FROM given \
                WHERE (SELECT id FROM characters WHERE id = holder) IS NOT NULL \
                ON CONFLICT (holder, season) DO UPDATE SET score = excluded.score RETURNING holder, score";
    let write = given(db, "holder BIGINT, score BIGINT", text, new).bind(season);
    let written = write.map_all(db, |(holder, score): (i64, i64)| (unsigned(holder), score)).await?;
    let mut changes = Vec::new();
    for (holder, score) in written {
        changes.extend(old.get(&holder).map(|old| Change::gone(season, holder, *old)));
        changes.push(Change::come(season, holder, score));
    }
    counts::note(db, &changes).await?;
    if old.is_empty() && !changes.is_empty() {
        seasons::note_begun(db, now, game, board, &name).await?;
    }
    Ok(())
}

/// Takes a character off every board, so that it can be deleted.
pub(crate) async fn forget(db: &mut Db, character: u64) -> ServerResult<()> {
    let removed = sql!("DELETE FROM scores WHERE holder = $1 RETURNING season, score", character);
    let gone = removed.map_all(db, |(season, score)| Change::gone(SeasonId(season), character, score)).await?;
    counts::note(db, &gone).await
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
        // A room that has read the score must have written it too.
        let mut db = self.write_alone().await?;
        let removed = sql!("DELETE FROM scores WHERE holder = $1 AND season = $2 RETURNING score", character, season);
        let score: i64 = removed.scalar(&mut db).await?.or_not_found("score of that character in that season")?;
        counts::note(&mut db, &[Change::gone(season, character, score)]).await?;
        audit.detail += &format!(": {score}");
        audit.insert(&mut db).await?;
        Ok(db.commit().await?)
    }
}
