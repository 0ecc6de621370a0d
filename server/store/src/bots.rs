//! Users' bots and their versions.

use crate::sql::{Db, sql, unsigned};
use crate::{AuditRecord, Store, now};
use vivarium_api::{Board, Bot, Version};
use vivarium_base::error::{ErrorKind, OrNotFound, ServerResult, require};
use vivarium_base::random;
use vivarium_sync::UserId;

const MAX_BOTS: u64 = 10;
/// Beyond this many versions, an upload deletes the bot's oldest version.
const MAX_VERSIONS: u64 = 10;

const BOTS: &str = "SELECT b.id, b.title, b.description, b.version, r.rating, r.wins + r.losses + r.draws
    FROM bots b JOIN ratings r ON r.id = b.id";

const VERSIONS: &str = "SELECT number, created_at, bytes, CASE WHEN source IS NULL THEN 0 ELSE 1 END FROM versions";

/// A component that is known to play.
pub struct Upload {
    pub deflated: Vec<u8>,
    pub bytes: u64,
    pub source: Option<String>,
}

/// A bot that has a version, with its owner's name.
pub struct ContestEntry {
    pub bot: Bot,
    pub owner: String,
}

type BotRow = (i64, String, String, Option<i64>, f64, i64);

fn bot_from((id, title, description, version, rating, games): BotRow) -> Bot {
    Bot { id: unsigned(id), title, description, version: version.map(unsigned), rating, games: unsigned(games) }
}

fn version_from((number, created_at, bytes, has_source): (i64, i64, i64, i64)) -> Version {
    Version {
        number: unsigned(number),
        created_at: unsigned(created_at),
        bytes: unsigned(bytes),
        has_source: has_source != 0,
    }
}

async fn owned_bot(db: &mut Db, owner: UserId, id: u64) -> ServerResult<Bot> {
    let bot = sql!(BOTS + "WHERE b.owner = $1 AND b.id = $2", owner, id).first(db).await?;
    bot.map(bot_from).ok_or_else(|| ErrorKind::NotFound.because("you have no such bot"))
}

async fn is_frozen(db: &mut Db) -> ServerResult<bool> {
    Ok(sql!("SELECT COUNT(*) FROM settings WHERE name = 'frozen'").count(db).await? > 0)
}

async fn require_not_frozen(db: &mut Db) -> ServerResult<()> {
    require!(!is_frozen(db).await?, Conflict, "the contest is frozen, so no bot can be changed");
    Ok(())
}

/// Makes this version the one that plays. The bot's rating becomes as uncertain as a new bot's, and its placing games
/// on the ladder start again.
async fn put_in_play(db: &mut Db, id: u64, number: u64) -> ServerResult<()> {
    sql!("UPDATE bots SET version = $2 WHERE id = $1", id, number).run(db).await?;
    sql!("UPDATE ratings SET deviation = 350.0, turns = 0 WHERE id = $1", id).run(db).await.map(drop)
}

impl Store {
    pub async fn bots(&self, owner: UserId) -> ServerResult<Vec<Bot>> {
        sql!(BOTS + "WHERE b.owner = $1 ORDER BY b.created_at, b.title", owner)
            .map_all(&mut *self.read().await?, bot_from)
            .await
    }

    pub async fn bot(&self, owner: UserId, id: u64) -> ServerResult<Bot> {
        owned_bot(&mut *self.read().await?, owner, id).await
    }

    /// Refuses unless the bot is this owner's, and can be changed now.
    pub async fn check_change(&self, owner: UserId, id: u64) -> ServerResult<()> {
        let mut db = self.read().await?;
        owned_bot(&mut db, owner, id).await?;
        require_not_frozen(&mut db).await
    }

    pub async fn create_bot(&self, owner: UserId, title: &str, description: &str) -> ServerResult<Bot> {
        let mut db = self.write().await?;
        let id = random::number();
        require_not_frozen(&mut db).await?;
        let count = sql!("SELECT COUNT(*) FROM bots WHERE owner = $1", owner).count(&mut db).await?;
        require!(count < MAX_BOTS, Conflict, "an account has at most {MAX_BOTS} bots: delete one first");
        sql!("INSERT INTO bots VALUES ($1, $2, $3, $4, NULL, 0, $5)", id, owner, title, description, now())
            .run(&mut db)
            .await?;
        sql!("INSERT INTO ratings (id, board, account) VALUES ($1, $2, $3)", id, Board::Bots, owner)
            .run(&mut db)
            .await?;
        let bot = owned_bot(&mut db, owner, id).await?;
        db.commit().await?;
        Ok(bot)
    }

    pub async fn edit_bot(&self, owner: UserId, id: u64, title: String, description: String) -> ServerResult<Bot> {
        let mut db = self.write().await?;
        let bot = owned_bot(&mut db, owner, id).await?;
        require_not_frozen(&mut db).await?;
        sql!("UPDATE bots SET title = $2, description = $3 WHERE id = $1", id, &title, &description)
            .run(&mut db)
            .await?;
        db.commit().await?;
        Ok(Bot { title, description, ..bot })
    }

    pub async fn delete_bot(&self, owner: UserId, id: u64) -> ServerResult<()> {
        let mut db = self.write().await?;
        owned_bot(&mut db, owner, id).await?;
        require_not_frozen(&mut db).await?;
        sql!("DELETE FROM bots WHERE id = $1", id).run(&mut db).await?;
        sql!("DELETE FROM ratings WHERE id = $1", id).run(&mut db).await?;
        Ok(db.commit().await?)
    }

    pub async fn versions(&self, owner: UserId, id: u64) -> ServerResult<Vec<Version>> {
        let mut db = self.read().await?;
        owned_bot(&mut db, owner, id).await?;
        let found = sql!(VERSIONS + "WHERE bot = $1 ORDER BY number DESC", id);
        found.map_all(&mut db, version_from).await
    }

    /// The version that plays, if it was built from this source.
    pub async fn version_in_play_with(&self, id: u64, source: &str) -> ServerResult<Option<Version>> {
        let found = sql!(
            VERSIONS + "WHERE bot = $1 AND source = $2 AND number = (SELECT version FROM bots WHERE id = $1)",
            id,
            source
        );
        Ok(found.first(&mut *self.read().await?).await?.map(version_from))
    }

    /// Stores an upload and puts it in play. If a stored version is the same, that one plays instead. `after` is the
    /// number of the newest version when the upload began: if a later one is the same, the upload is a repeat, and
    /// changes nothing.
    ///
    /// To keep the owner within `max_bytes`, it deletes their oldest versions that are not in play.
    pub async fn add_version(
        &self,
        owner: UserId,
        id: u64,
        after: u64,
        upload: Upload,
        max_bytes: u64,
    ) -> ServerResult<Version> {
        let Upload { deflated, bytes, source } = upload;
        let mut db = self.write().await?;
        let created_at = now();
        let bot = owned_bot(&mut db, owner, id).await?;
        // Two builds of one source need not give the same component, and two sources may.
        let same = match &source {
            Some(source) => sql!(VERSIONS + "WHERE bot = $1 AND source = $2 ORDER BY number", id, source),
            None => sql!(
                VERSIONS + "WHERE bot = $1 AND bytes = $2 AND component = $3 ORDER BY number",
                id,
                bytes,
                deflated.clone()
            ),
        };
        let same = same.map_all(&mut db, version_from).await?;
        if let Some(version) = same.iter().find(|version| Some(version.number) == bot.version || version.number > after)
        {
            return Ok(version.clone());
        }
        if let Some(version) = same.last() {
            require_not_frozen(&mut db).await?;
            put_in_play(&mut db, id, version.number).await?;
            db.commit().await?;
            return Ok(version.clone());
        }
        require_not_frozen(&mut db).await?;
        let next = sql!("UPDATE bots SET last_version = last_version + 1 WHERE id = $1 RETURNING last_version", id);
        let number = next.count(&mut db).await?;
        let insert = sql!(
            "INSERT INTO versions VALUES ($1, $2, $3, $4, $5, $6)",
            id,
            number,
            created_at,
            bytes,
            source.as_deref(),
            deflated
        );
        insert.run(&mut db).await?;
        put_in_play(&mut db, id, number).await?;
        let too_old = number.saturating_sub(MAX_VERSIONS);
        sql!("DELETE FROM versions WHERE bot = $1 AND number <= $2", id, too_old).run(&mut db).await?;

        let kept = sql!(
            "SELECT v.bot, v.number, LENGTH(v.component), CASE WHEN v.number = b.version THEN 1 ELSE 0 END AS plays"
            "FROM versions v JOIN bots b ON b.id = v.bot WHERE b.owner = $1"
            "ORDER BY plays DESC, v.created_at DESC, v.number DESC",
            owner
        );
        let mut total = 0;
        for (bot, number, stored, plays) in kept.all::<(i64, i64, i64, i64)>(&mut db).await? {
            total += unsigned(stored);
            if total > max_bytes {
                require!(
                    plays == 0,
                    TooLarge,
                    "your bots would take more than your {} MB: delete one",
                    max_bytes >> 20
                );
                sql!("DELETE FROM versions WHERE bot = $1 AND number = $2", bot, number).run(&mut db).await?;
            }
        }
        db.commit().await?;
        Ok(Version { number, created_at, bytes, has_source: source.is_some() })
    }

    pub async fn choose_version(&self, owner: UserId, id: u64, number: u64) -> ServerResult<Bot> {
        let mut db = self.write().await?;
        let bot = owned_bot(&mut db, owner, id).await?;
        require_not_frozen(&mut db).await?;
        let known = sql!("SELECT number FROM versions WHERE bot = $1 AND number = $2", id, number);
        let version = Some(known.number(&mut db).await?.or_not_found("such version")?);
        if version != bot.version {
            put_in_play(&mut db, id, number).await?;
        }
        db.commit().await?;
        Ok(Bot { version, ..bot })
    }

    pub async fn source(&self, owner: UserId, id: u64, number: u64) -> ServerResult<String> {
        let mut db = self.read().await?;
        owned_bot(&mut db, owner, id).await?;
        let found = sql!("SELECT source FROM versions WHERE bot = $1 AND number = $2", id, number);
        found.scalar::<Option<String>>(&mut db).await?.flatten().or_not_found("source of that version")
    }

    /// Returns the code of the version that plays.
    pub async fn upload_in_play(&self, id: u64) -> ServerResult<Upload> {
        let found = sql!(
            "SELECT v.component, v.bytes, v.source FROM versions v JOIN bots b ON b.id = v.bot AND b.version = v.number"
            "WHERE b.id = $1",
            id
        );
        let upload = found.first(&mut *self.read().await?).await?;
        let upload = upload.map(|(deflated, bytes, source)| Upload { deflated, bytes: unsigned(bytes), source });
        upload.ok_or_else(|| ErrorKind::Conflict.because("the bot has no code yet: save or push a version first"))
    }

    /// Lists the bots that have a version, best first, without those of banned accounts.
    pub async fn entries(&self) -> ServerResult<Vec<ContestEntry>> {
        let found = sql!(
            "SELECT b.id, b.title, b.description, b.version, r.rating, r.wins + r.losses + r.draws, a.name FROM bots b"
            "JOIN ratings r ON r.id = b.id JOIN accounts a ON a.id = b.owner WHERE b.version IS NOT NULL"
            "AND NOT EXISTS (SELECT 1 FROM sanctions WHERE target = a.id AND kind = 'ban' AND ends_at > $1)"
            "ORDER BY r.rating DESC, b.id",
            now()
        );
        let entry_from = |(id, title, description, version, rating, games, owner)| ContestEntry {
            bot: bot_from((id, title, description, version, rating, games)),
            owner,
        };
        found.map_all(&mut *self.read().await?, entry_from).await
    }

    pub async fn is_frozen(&self) -> ServerResult<bool> {
        is_frozen(&mut *self.read().await?).await
    }

    pub async fn freeze(&self, is_frozen: bool, audit: AuditRecord<'_>) -> ServerResult<()> {
        let mut db = self.write().await?;
        sql!("DELETE FROM settings WHERE name = 'frozen'").run(&mut db).await?;
        if is_frozen {
            sql!("INSERT INTO settings VALUES ('frozen', '')").run(&mut db).await?;
        }
        audit.insert(&mut db).await?;
        Ok(db.commit().await?)
    }
}
