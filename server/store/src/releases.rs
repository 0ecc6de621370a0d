//! The versions of scripted games. A release is one version's turn in play, and a game's releases are a stack.

use crate::sql::{Db, sql, unsigned};
use crate::{AuditRecord, Store, now};
use vivarium_base::error::{OrNotFound, ServerResult, require};

pub const KEPT_RELEASES: usize = 20;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Release {
    /// It rises at each change of what is in play, also on going back.
    pub number: u64,
    pub version: String,
    /// Whether a room may drop state to take this version.
    pub may_drop: bool,
    pub at: u64,
}

pub struct NewRelease<'a> {
    pub game: &'a str,
    pub version: &'a str,
    /// It is empty for a script that is built into the program.
    pub package: Vec<u8>,
    pub may_drop: bool,
}

async fn releases(db: &mut Db, game: &str) -> ServerResult<Vec<Release>> {
    let found = sql!("SELECT number, version, may_drop, at FROM releases WHERE game = $1 ORDER BY number DESC", game);
    let release_from = |(number, version, may_drop, at): (i64, String, i64, i64)| Release {
        number: unsigned(number),
        version,
        may_drop: may_drop != 0,
        at: unsigned(at),
    };
    found.map_all(db, release_from).await
}

async fn push(db: &mut Db, NewRelease { game, version, package, may_drop }: NewRelease<'_>) -> ServerResult<()> {
    let mut kept = releases(db, game).await?;
    let number = kept.first().map_or(1, |newest| newest.number + 1);
    // A version that is released twice running is one step back, not two.
    let repeated = kept.first().is_some_and(|newest| newest.version == version).then(|| kept.remove(0));
    for old in kept.iter().skip(KEPT_RELEASES - 1).chain(&repeated) {
        sql!("DELETE FROM releases WHERE game = $1 AND number = $2", game, old.number).run(db).await?;
    }
    let insert =
        sql!("INSERT INTO releases VALUES ($1, $2, $3, $4, $5, $6)", game, number, version, may_drop, now(), package);
    insert.run(db).await.map(drop)
}

impl Store {
    /// Lists a game's releases, newest first. The first is in play.
    pub async fn releases(&self, game: &str) -> ServerResult<Vec<Release>> {
        releases(&mut *self.read().await?, game).await
    }

    pub async fn package(&self, game: &str, version: &str) -> ServerResult<Vec<u8>> {
        let found = sql!("SELECT package FROM releases WHERE game = $1 AND version = $2 LIMIT 1", game, version);
        found.scalar(&mut *self.read().await?).await?.or_not_found("such version")
    }

    pub async fn release(&self, release: NewRelease<'_>, audit: AuditRecord<'_>) -> ServerResult<()> {
        let mut db = self.write().await?;
        push(&mut db, release).await?;
        audit.insert(&mut db).await?;
        Ok(db.commit().await?)
    }

    /// Notes the version that a server has been started with. That is released if it `is_forced`, or if it is another
    /// than the last start had. Otherwise what an admin has released since then stays in play.
    pub async fn start_with(&self, release: NewRelease<'_>, is_forced: bool) -> ServerResult<()> {
        let mut db = self.write().await?;
        let name = format!("{} was started with", release.game);
        let last: Option<String> = sql!("SELECT value FROM settings WHERE name = $1", &name).scalar(&mut db).await?;
        let upsert = sql!(
            "INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2",
            &name,
            release.version
        );
        upsert.run(&mut db).await?;
        let is_new = last.as_deref() != Some(release.version);
        if is_forced || is_new || releases(&mut db, release.game).await?.is_empty() {
            push(&mut db, release).await?;
        }
        Ok(db.commit().await?)
    }

    /// Forgets the release with this `number`, which must be in play, and puts the one before it back.
    pub async fn take_back(&self, game: &str, number: u64, may_drop: bool, audit: AuditRecord<'_>) -> ServerResult<()> {
        let mut db = self.write().await?;
        let kept = releases(&mut db, game).await?;
        require!(kept.len() > 1 && kept[0].number == number, Conflict, "{game} has changed meanwhile: try again");
        sql!("DELETE FROM releases WHERE game = $1 AND number = $2", game, number).run(&mut db).await?;
        let renumber = sql!(
            "UPDATE releases SET number = $3, may_drop = $4, at = $5 WHERE game = $1 AND number = $2",
            game,
            kept[1].number,
            number + 1,
            may_drop,
            now()
        );
        renumber.run(&mut db).await?;
        audit.insert(&mut db).await?;
        Ok(db.commit().await?)
    }
}
