//! Which season a board is in. The calendar gives a *period*, and an admin can end a season within one, so that it has
//! several. Nothing is written when a period ends: the next season simply has another name.

use crate::sql::{Db, Parameter, sql, unsigned};
use crate::{AuditRecord, Store};
use std::collections::HashMap;
use time::{Date, Duration, OffsetDateTime};
use vivarium_api::SeasonInfo;
use vivarium_base::error::{ServerResult, require};
use vivarium_world::{Leaderboard, Season};

/// A list has this many of a board's seasons, and a game can ask for one this far back.
const MAX_SEASONS: u32 = 1000;
const SECONDS_A_DAY: u64 = 86_400;

/// A hash of a season's names, so that rooms agree on it without writing anything. It is a stored format.
#[derive(Clone, Copy)]
pub struct SeasonId(pub i64);

impl SeasonId {
    pub fn of(game: &str, board: &Leaderboard, name: &str) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64([game, &board.name, name].join("\n").as_bytes()).cast_signed())
    }
}

impl Parameter for SeasonId {
    type Stored = i64;

    fn into_stored(self) -> i64 {
        self.0
    }
}

/// One day, week or month, or all of time for an open board.
#[derive(Clone, Copy)]
pub struct Period {
    length: Season,
    first_day: Date,
}

impl Period {
    pub fn at(length: Season, now: u64) -> Self {
        let time = OffsetDateTime::from_unix_timestamp(now.cast_signed());
        Self::of_day(length, time.map_or(Date::MAX, OffsetDateTime::date))
    }

    fn of_day(length: Season, day: Date) -> Self {
        let days_gone = match length {
            Season::Open | Season::Day => 0,
            Season::Week => day.weekday().number_days_from_monday(),
            Season::Month => day.day() - 1,
        };
        Self { length, first_day: day.saturating_sub(Duration::days(days_gone.into())) }
    }

    fn previous(self) -> Option<Self> {
        let day = self.first_day.previous_day().filter(|_| self.length != Season::Open)?;
        Some(Self::of_day(self.length, day))
    }

    pub fn ends_at(self) -> Option<u64> {
        let days = match self.length {
            Season::Open => return None,
            Season::Day => 1,
            Season::Week => 7,
            Season::Month => self.first_day.month().length(self.first_day.year()),
        };
        let began_at = self.first_day.midnight().assume_utc().unix_timestamp();
        u64::try_from(began_at + i64::from(days) * SECONDS_A_DAY.cast_signed()).ok()
    }

    fn name(self) -> String {
        let (year, month, day) = self.first_day.to_calendar_date();
        let (week_year, week, _) = self.first_day.to_iso_week_date();
        match self.length {
            Season::Open => String::new(),
            Season::Day => format!("{year}-{:02}-{day:02}", u8::from(month)),
            Season::Week => format!("{week_year}-W{week:02}"),
            Season::Month => format!("{year}-{:02}", u8::from(month)),
        }
    }

    /// The name of the season that follows so many `ends` by admins within this period.
    fn season(self, ends: u64) -> String {
        match (self.length, ends) {
            (Season::Open, _) => format!("S{}", ends + 1),
            (_, 0) => self.name(),
            _ => format!("{}.{}", self.name(), ends + 1),
        }
    }
}

pub async fn current(db: &mut Db, now: u64, game: &str, board: &Leaderboard) -> ServerResult<String> {
    let period = Period::at(board.season, now);
    let ends = sql!(
        "SELECT ends FROM season_ends WHERE game = $1 AND board = $2 AND period = $3",
        game,
        &board.name,
        &period.name()
    );
    Ok(period.season(ends.count(db).await?))
}

/// The name of the season so many before the current one, if there was one. A season without scores counts too.
pub async fn earlier(db: &mut Db, now: u64, game: &str, board: &Leaderboard, ago: u32) -> ServerResult<Option<String>> {
    let ends = sql!("SELECT period, ends FROM season_ends WHERE game = $1 AND board = $2", game, &board.name);
    let ends: HashMap<String, i64> = ends.all(db).await?.into_iter().collect();
    let seasons_of = |period: Period| {
        let last = ends.get(&period.name()).copied().map_or(0, unsigned);
        (0..=last).rev().map(move |ends| period.season(ends))
    };
    let periods = std::iter::successors(Some(Period::at(board.season, now)), |period| period.previous());
    Ok(periods.flat_map(seasons_of).take(MAX_SEASONS as usize + 1).nth(ago as usize))
}

pub async fn note_begun(db: &mut Db, now: u64, game: &str, board: &Leaderboard, name: &str) -> ServerResult<()> {
    let insert = sql!(
        "INSERT INTO seasons SELECT $1, $2, $3, $4, $5 WHERE NOT EXISTS (SELECT 1 FROM seasons WHERE id = $1)",
        SeasonId::of(game, board, name),
        game,
        &board.name,
        name,
        now
    );
    insert.run(db).await.map(drop)
}

impl Store {
    /// Lists the current season, and then the latest that have had a score, newest first.
    pub async fn seasons(&self, game: &str, board: &Leaderboard) -> ServerResult<Vec<SeasonInfo>> {
        let mut db = self.read().await?;
        let current = current(&mut db, self.now(), game, board).await?;
        let begun = sql!(
            "SELECT name, MIN(began_at) AS first FROM seasons WHERE game = $1 AND board = $2 GROUP BY name"
            "ORDER BY first DESC, LENGTH(name) DESC, name DESC LIMIT $3",
            game, &board.name, u64::from(MAX_SEASONS)
        );
        let season_from = |(name, began_at): (String, i64)| SeasonInfo {
            is_current: name == current,
            name,
            began_at: Some(unsigned(began_at)),
        };
        let mut seasons = begun.map_all(&mut db, season_from).await?;
        if !seasons.iter().any(|season| season.is_current) {
            seasons.push(SeasonInfo { name: current, began_at: None, is_current: true });
        }
        seasons.sort_by_key(|season| !season.is_current);
        Ok(seasons)
    }

    /// Ends the season of this name, which must be under way, so that a repeated request ends only one. Returns the next.
    pub async fn end_season(
        &self,
        game: &str,
        board: &Leaderboard,
        name: &str,
        audit: AuditRecord<'_>,
    ) -> ServerResult<SeasonInfo> {
        let now = self.now();
        let period = Period::at(board.season, now);
        let mut db = self.write().await?;
        let end = sql!(
            "INSERT INTO season_ends VALUES ($1, $2, $3, 1)"
            "ON CONFLICT (game, board, period) DO UPDATE SET ends = season_ends.ends + 1 RETURNING ends",
            game, &board.name, &period.name()
        );
        let ends = end.count(&mut db).await?;
        let ended = period.season(ends - 1);
        require!(name == ended, Conflict, "that season is not under way: {ended} is");
        audit.insert(&mut db).await?;
        db.commit().await?;
        Ok(SeasonInfo { name: period.season(ends), began_at: None, is_current: true })
    }
}
