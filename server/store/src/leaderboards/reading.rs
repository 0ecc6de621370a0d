//! Reading a part of a board, with exact ranks. Scores are stored as they were given, so a board can change its mind
//! about whether the lowest is best.

use super::counts::{Counter, FIRST_KEY, Key, LAST_KEY, walk_indexes};
use super::seasons::{self, Period, SeasonId};
use crate::Store;
use crate::sql::{Db, sql, unsigned};
use std::collections::{BTreeMap, BTreeSet};
use vivarium_api::{RankedScore, Scores};
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_world::{Around, Leaderboard, MAX_RANKS, Rank, Ranking};

#[derive(Debug, Clone, Copy)]
pub enum WhichSeason<'a> {
    /// The current season is 0 ago.
    Ago(u32),
    Named(&'a str),
}

#[derive(Debug, Clone, Copy)]
pub struct ScoresQuery<'a> {
    pub season: WhichSeason<'a>,
    /// The character that asks, if any.
    pub character: Option<u64>,
    pub around: Around,
    /// It is brought within 1 and [`MAX_RANKS`].
    pub count: u32,
    /// The `next` of the page before, for the top of a board.
    pub after: Option<&'a str>,
}

/// A score, its holder, and the holder's name.
type Row = (i64, i64, String);

/// One season of a board, in one snapshot of the database.
struct Reader<'a> {
    db: &'a mut Db,
    season: SeasonId,
    is_lowest_best: bool,
}

impl Reader<'_> {
    /// Up to `count` rows beyond `key`, nearest first.
    async fn beyond(&mut self, key: Key, is_rising: bool, count: u64) -> ServerResult<Vec<Row>> {
        let rows = match is_rising {
            true => sql!(
                "SELECT score, holder, (SELECT name FROM characters WHERE id = holder) FROM scores"
                "WHERE season = $1 AND (score, holder) > ($2, $3) ORDER BY score, holder LIMIT $4"
            ),
            false => sql!(
                "SELECT score, holder, (SELECT name FROM characters WHERE id = holder) FROM scores"
                "WHERE season = $1 AND (score, holder) < ($2, $3) ORDER BY score DESC, holder DESC LIMIT $4"
            ),
        };
        rows.bind(self.season).bind(key.0).bind(key.1).bind(count).all(self.db).await
    }

    async fn top(&mut self, after: Option<Key>, count: u64) -> ServerResult<Vec<Row>> {
        let start = after.unwrap_or(if self.is_lowest_best { FIRST_KEY } else { LAST_KEY });
        self.beyond(start, self.is_lowest_best, count).await
    }

    /// Near either end of the board, the other side makes up the count.
    async fn round(&mut self, character: u64, count: u64) -> ServerResult<Vec<Row>> {
        let own = sql!(
            "SELECT score, holder, name FROM scores JOIN characters ON id = holder WHERE holder = $1 AND season = $2",
            character,
            self.season
        );
        let Some(own) = own.first::<Row>(self.db).await? else { return Ok(Vec::new()) };
        let others = count - 1;
        let mut better = self.beyond((own.0, own.1), !self.is_lowest_best, others).await?;
        let worse = self.beyond((own.0, own.1), self.is_lowest_best, others).await?;
        better.truncate((others / 2).max(others - worse.len() as u64) as usize);
        Ok(better.into_iter().rev().chain([own]).chain(worse).take(count as usize).collect())
    }

    async fn friends(&mut self, character: u64, count: u64) -> ServerResult<Vec<Row>> {
        // Each score is looked up by its holder. With a join, a database might walk the whole season.
        let found = sql!(
            "SELECT (SELECT score FROM scores WHERE holder = c.id AND season = $2), c.id, c.name FROM characters c"
            "WHERE c.account IN (SELECT account FROM characters WHERE id = $1 UNION ALL"
            "    SELECT t.other FROM characters own JOIN ties t ON t.account = own.account AND t.is_block = 0"
            "    JOIN ties back ON back.account = t.other AND back.other = t.account AND back.is_block = 0"
            "    WHERE own.id = $1)",
            character, self.season
        );
        let found = found.all::<(Option<i64>, i64, String)>(self.db).await?;
        let mut rows = Vec::from_iter(found.into_iter().filter_map(|(score, id, name)| Some((score?, id, name))));
        rows.sort();
        if !self.is_lowest_best {
            rows.reverse();
        }
        rows.truncate(count as usize);
        Ok(rows)
    }

    /// The rank of each of these scores, and the size of the board.
    async fn ranks_of(&mut self, scores: BTreeSet<i64>) -> ServerResult<(BTreeMap<i64, u64>, u64)> {
        let mut counter = Counter::new(self.season);
        let mut below = BTreeMap::new();
        for score in scores {
            // If the highest is best, those that are not better are counted, equals among them.
            below.insert(score, counter.below(self.db, score + i64::from(!self.is_lowest_best)).await?);
        }
        let total = counter.below(self.db, LAST_KEY.0).await?;
        let rank = |below: i64| unsigned(1 + if self.is_lowest_best { below } else { total - below });
        Ok((below.into_iter().map(|(score, below)| (score, rank(below))).collect(), unsigned(total)))
    }

    /// Ranks the rows, which are `is_unbroken` if they are neighbours on the board.
    async fn rank(&mut self, rows: Vec<Row>, is_unbroken: bool, own: Option<u64>) -> ServerResult<Scores> {
        // Among neighbours only the first two scores need counting, since the first may have equals before the rows.
        let mut counted = Vec::from_iter(rows.iter().map(|(score, ..)| *score));
        counted.dedup();
        counted.truncate(if is_unbroken { 2 } else { usize::MAX });
        let (known, total) = self.ranks_of(counted.into_iter().collect()).await?;
        let mut ranks = Vec::new();
        let mut next_rank = 1;
        for equals in rows.chunk_by(|one, other| one.0 == other.0) {
            let rank = known.get(&equals[0].0).copied().unwrap_or(next_rank);
            next_rank = rank + equals.len() as u64;
            ranks.extend(equals.iter().map(|(score, holder, name)| RankedScore {
                rank,
                name: name.clone(),
                score: *score,
                is_own: own == Some(unsigned(*holder)),
            }));
        }
        Ok(Scores { total, ranks, ..Scores::default() })
    }
}

fn parse_cursor(cursor: &str) -> ServerResult<Key> {
    let key = cursor.split_once('_').and_then(|(score, holder)| Some((score.parse().ok()?, holder.parse().ok()?)));
    key.ok_or_else(|| ErrorKind::Invalid.because("`after` must be the `next` of the page before"))
}

impl Store {
    /// A season that has no scores, or that never was, is empty.
    pub async fn scores(&self, game: &str, board: &Leaderboard, query: ScoresQuery<'_>) -> ServerResult<Scores> {
        let now = self.now();
        let count = u64::from(query.count.clamp(1, MAX_RANKS));
        let after = query.after.map(parse_cursor).transpose()?;
        let mut db = self.snapshot().await?;
        walk_indexes(&mut db).await?;
        let current = seasons::current(&mut db, now, game, board).await?;
        let name = match query.season {
            WhichSeason::Ago(0) => Some(current.clone()),
            WhichSeason::Ago(ago) => seasons::earlier(&mut db, now, game, board, ago).await?,
            WhichSeason::Named(name) => Some(name.into()),
        };
        let Some(name) = name else { return Ok(Scores::default()) };
        let season = SeasonId::of(game, board, &name);
        let mut reader = Reader { db: &mut db, season, is_lowest_best: board.is_lowest_best };
        let mut rows = match (query.around, query.character) {
            (Around::Top, _) => reader.top(after, count + 1).await?,
            (Around::Me, Some(character)) => reader.round(character, count).await?,
            (Around::Friends, Some(character)) => reader.friends(character, count).await?,
            (_, None) => Vec::new(),
        };
        let has_more = rows.len() as u64 > count;
        rows.truncate(count as usize);
        let next = rows.last().filter(|_| has_more).map(|(score, holder, _)| format!("{score}_{holder}"));
        let ranked = reader.rank(rows, query.around != Around::Friends, query.character).await?;
        let ends_at = Period::at(board.season, now).ends_at().filter(|_| name == current);
        Ok(Scores { season: name, ends_at, next, ..ranked })
    }

    /// Answers a room's query. It takes a connection of its own.
    pub async fn ranking(
        &self,
        game: &str,
        board: &Leaderboard,
        character: Option<u64>,
        around: Around,
        count: u32,
        seasons_ago: u32,
    ) -> ServerResult<Ranking> {
        let query = ScoresQuery { season: WhichSeason::Ago(seasons_ago), character, around, count, after: None };
        let Scores { season, total, ranks, .. } = self.scores(game, board, query).await?;
        let rank_from = |RankedScore { rank, name, score, is_own }| Rank { rank, name, score, is_own };
        Ok(Ranking { season, total, ranks: ranks.into_iter().map(rank_from).collect() })
    }
}
