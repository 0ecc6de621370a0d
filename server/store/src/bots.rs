//! Users' bots and their versions.

use crate::sql::{Db, Word, sql, unsigned};
use crate::{AuditRecord, Store, now};
use vivarium_api::{Board, Bot, Language, Source, Version};
use vivarium_base::error::{ErrorKind, OrNotFound, ServerResult, require};
use vivarium_base::random;
use vivarium_sync::UserId;

const MAX_BOTS: u64 = 10;
/// Beyond this many versions, an upload deletes the bot's oldest version.
const MAX_VERSIONS: u64 = 10;

const BOTS: &str = "SELECT b.id, b.game, b.title, b.description, b.version, r.rating, r.wins + r.losses + r.draws
    FROM bots b JOIN ratings r ON r.id = b.id AND r.game = b.game";

const VERSIONS: &str = "SELECT number, created_at, bytes, language FROM versions";

/// Code that is known to play: a component, or the jar of a bot in Java.
pub struct Upload {
    pub deflated: Vec<u8>,
    pub bytes: u64,
    pub source: Option<Source>,
}

/// A bot that has a version, with its owner's name.
pub struct ContestEntry {
    pub bot: Bot,
    pub owner: String,
}

type BotRow = (i64, String, String, String, Option<i64>, f64, i64);

fn bot_from((id, game, title, description, version, rating, games): BotRow) -> Bot {
    Bot { id: unsigned(id), game, title, description, version: version.map(unsigned), rating, games: unsigned(games) }
}

fn version_from((number, created_at, bytes, language): (i64, i64, i64, Option<Word<Language>>)) -> Version {
    Version {
        number: unsigned(number),
        created_at: unsigned(created_at),
        bytes: unsigned(bytes),
        has_source: language.is_some(),
        language: language.map(|Word(language)| language),
    }
}

fn source_from((source, language): (Option<String>, Option<Word<Language>>)) -> Option<Source> {
    Some(Source { source: source?, language: language?.0 })
}

async fn owned_bot(db: &mut Db, owner: UserId, id: u64) -> ServerResult<Bot> {
    let bot = sql!(BOTS + "WHERE b.owner = $1 AND b.id = $2", owner, id).first(db).await?;
    bot.map(bot_from).ok_or_else(|| ErrorKind::NotFound.because("you have no such bot"))
}

/// The name of the setting that is there while a game's contest is frozen.
fn freeze_setting(game: &str) -> String {
    format!("frozen {game}")
}

async fn is_frozen(db: &mut Db, game: &str) -> ServerResult<bool> {
    Ok(sql!("SELECT COUNT(*) FROM settings WHERE name = $1", &freeze_setting(game)).count(db).await? > 0)
}

async fn require_not_frozen(db: &mut Db, game: &str) -> ServerResult<()> {
    require!(!is_frozen(db, game).await?, Conflict, "the contest is frozen, so no bot can be changed");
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
    pub async fn check_change(&self, owner: UserId, id: u64) -> ServerResult<Bot> {
        let mut db = self.read().await?;
        let bot = owned_bot(&mut db, owner, id).await?;
        require_not_frozen(&mut db, &bot.game).await.map(|()| bot)
    }

    pub async fn create_bot(&self, owner: UserId, game: &str, title: &str, description: &str) -> ServerResult<Bot> {
        let mut db = self.write().await?;
        let id = random::number();
        require_not_frozen(&mut db, game).await?;
        let count = sql!("SELECT COUNT(*) FROM bots WHERE owner = $1", owner).count(&mut db).await?;
        require!(count < MAX_BOTS, Conflict, "an account has at most {MAX_BOTS} bots: delete one first");
        sql!("INSERT INTO bots VALUES ($1, $2, $3, $4, NULL, 0, $5, $6)", id, owner, title, description, now(), game)
            .run(&mut db)
            .await?;
        sql!("INSERT INTO ratings (id, board, account, game) VALUES ($1, $2, $3, $4)", id, Board::Bots, owner, game)
            .run(&mut db)
            .await?;
        let bot = owned_bot(&mut db, owner, id).await?;
        db.commit().await?;
        Ok(bot)
    }

    pub async fn edit_bot(&self, owner: UserId, id: u64, title: String, description: String) -> ServerResult<Bot> {
        let mut db = self.write().await?;
        let bot = owned_bot(&mut db, owner, id).await?;
        require_not_frozen(&mut db, &bot.game).await?;
        sql!("UPDATE bots SET title = $2, description = $3 WHERE id = $1", id, &title, &description)
            .run(&mut db)
            .await?;
        db.commit().await?;
        Ok(Bot { title, description, ..bot })
    }

    pub async fn delete_bot(&self, owner: UserId, id: u64) -> ServerResult<()> {
        let mut db = self.write().await?;
        let bot = owned_bot(&mut db, owner, id).await?;
        require_not_frozen(&mut db, &bot.game).await?;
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
    pub async fn version_in_play_with(&self, id: u64, source: &Source) -> ServerResult<Option<Version>> {
        let found = sql!(
            VERSIONS + "WHERE bot = $1 AND source = $2 AND language = $3"
            "AND number = (SELECT version FROM bots WHERE id = $1)",
            id, &source.source, source.language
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
            Some(Source { source, language }) => sql!(
                VERSIONS + "WHERE bot = $1 AND source = $2 AND language = $3 ORDER BY number",
                id,
                source,
                *language
            ),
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
            require_not_frozen(&mut db, &bot.game).await?;
            put_in_play(&mut db, id, version.number).await?;
            db.commit().await?;
            return Ok(version.clone());
        }
        require_not_frozen(&mut db, &bot.game).await?;
        let next = sql!("UPDATE bots SET last_version = last_version + 1 WHERE id = $1 RETURNING last_version", id);
        let number = next.count(&mut db).await?;
        let language = source.as_ref().map(|source| source.language);
        let insert = sql!(
            "INSERT INTO versions VALUES ($1, $2, $3, $4, $5, $6, $7)",
            id,
            number,
            created_at,
            bytes,
            source.as_ref().map(|source| &source.source),
            deflated,
            language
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
        Ok(Version { number, created_at, bytes, has_source: source.is_some(), language })
    }

    pub async fn choose_version(&self, owner: UserId, id: u64, number: u64) -> ServerResult<Bot> {
        let mut db = self.write().await?;
        let bot = owned_bot(&mut db, owner, id).await?;
        require_not_frozen(&mut db, &bot.game).await?;
        let known = sql!("SELECT number FROM versions WHERE bot = $1 AND number = $2", id, number);
        let version = Some(known.number(&mut db).await?.or_not_found("such version")?);
        if version != bot.version {
            put_in_play(&mut db, id, number).await?;
        }
        db.commit().await?;
        Ok(Bot { version, ..bot })
    }

    pub async fn source(&self, owner: UserId, id: u64, number: u64) -> ServerResult<Source> {
        let mut db = self.read().await?;
        owned_bot(&mut db, owner, id).await?;
        let found = sql!("SELECT source, language FROM versions WHERE bot = $1 AND number = $2", id, number);
        found.first(&mut db).await?.and_then(source_from).or_not_found("source of that version")
    }

    /// Returns the code of this version, or with none of the version that plays.
    pub async fn upload(&self, id: u64, number: Option<u64>) -> ServerResult<Upload> {
        let found = sql!(
            "SELECT v.component, v.bytes, v.source, v.language FROM versions v JOIN bots b ON b.id = v.bot"
            "WHERE b.id = $1 AND v.number = COALESCE($2, b.version)",
            id, number
        );
        let Some((deflated, bytes, source, language)) = found.first(&mut *self.read().await?).await? else {
            require!(number.is_none(), NotFound, "there is no such version");
            return Err(ErrorKind::Conflict.because("the bot has no code yet: save or push a version first"));
        };
        Ok(Upload { deflated, bytes: unsigned(bytes), source: source_from((source, language)) })
    }

    /// Lists a game's bots that have a version, best first, without those of banned accounts.
    pub async fn entries(&self, game: &str) -> ServerResult<Vec<ContestEntry>> {
        let found = sql!(
            "SELECT b.id, b.title, b.description, b.version, r.rating, r.wins + r.losses + r.draws, a.name FROM bots b"
            "JOIN ratings r ON r.id = b.id AND r.game = b.game JOIN accounts a ON a.id = b.owner"
            "WHERE b.game = $2 AND b.version IS NOT NULL"
            "AND NOT EXISTS (SELECT 1 FROM sanctions WHERE target = a.id AND kind = 'ban' AND ends_at > $1)"
            "ORDER BY r.rating DESC, b.id",
            now(), game
        );
        let entry_from = |(id, title, description, version, rating, games, owner)| ContestEntry {
            bot: bot_from((id, game.into(), title, description, version, rating, games)),
            owner,
        };
        found.map_all(&mut *self.read().await?, entry_from).await
    }

    pub async fn is_frozen(&self, game: &str) -> ServerResult<bool> {
        is_frozen(&mut *self.read().await?, game).await
    }

    pub async fn freeze(&self, games: &[&str], is_frozen: bool, audit: AuditRecord<'_>) -> ServerResult<()> {
        let mut db = self.write().await?;
        for game in games {
            let name = freeze_setting(game);
            sql!("DELETE FROM settings WHERE name = $1", &name).run(&mut db).await?;
            sql!("INSERT INTO settings VALUES ($1, '')", &name).skipped_if(!is_frozen).run(&mut db).await?;
        }
        audit.insert(&mut db).await?;
        Ok(db.commit().await?)
    }
}
