//! Logins to accounts, and guests whose tokens have been ended.

use crate::sql::{Db, row, sql};
use crate::{Store, now};
use vivarium_api::Session;
use vivarium_base::error::{ServerResult, require};
use vivarium_sync::UserId;

const LIFE_SECONDS: u64 = 30 * 86_400;
/// Past this, a login ends the account's oldest session.
const MAX_SESSIONS: u64 = 50;

pub struct NewSession {
    pub id: u64,
    /// Of the token, which is not stored.
    pub digest: String,
    pub agent: String,
}

/// Whose session a token is.
pub struct Login {
    pub id: UserId,
    pub name: String,
    pub session: u64,
    pub is_master: bool,
    pub character: Option<u64>,
    pub character_name: Option<String>,
}

row!(Login: id, name, session, is_master, character, character_name);
row!(Session: id, created_at, expires_at, agent, is_this);

pub(super) async fn insert(
    db: &mut Db,
    account: UserId,
    NewSession { id, digest, agent }: &NewSession,
) -> ServerResult<()> {
    let forget = sql!(
        "DELETE FROM sessions WHERE account = $1 AND (expires_at <= $2 OR id NOT IN"
        "(SELECT id FROM sessions WHERE account = $1 ORDER BY created_at DESC LIMIT $3))",
        account, now(), MAX_SESSIONS - 1
    );
    forget.run(db).await?;
    let expires_at = now() + LIFE_SECONDS;
    sql!("INSERT INTO sessions VALUES ($1, $2, $3, $4, $5, $6)", *id, digest, account, now(), expires_at, agent)
        .run(db)
        .await
        .map(drop)
}

/// False if it had been ended already.
pub(super) async fn end_guest(db: &mut Db, id: UserId, until: u64) -> ServerResult<bool> {
    sql!("DELETE FROM ended_guests WHERE expires_at < $1", now()).run(db).await?;
    Ok(sql!("INSERT INTO ended_guests VALUES ($1, $2) ON CONFLICT DO NOTHING", id, until).run(db).await? == 1)
}

impl Store {
    /// `hash` is what the password was checked against, which may have changed meanwhile.
    pub async fn open_session(&self, account: UserId, hash: &str, session: &NewSession) -> ServerResult<()> {
        let mut db = self.write().await?;
        let same = sql!("SELECT COUNT(*) FROM accounts WHERE id = $1 AND password = $2", account, hash);
        require!(same.count(&mut db).await? == 1, Unauthenticated, "the password has just been changed");
        insert(&mut db, account, session).await?;
        Ok(db.commit().await?)
    }

    pub async fn login(&self, digest: &str) -> ServerResult<Option<Login>> {
        let found = sql!(
            "SELECT a.id, a.name, s.id, a.is_master, c.id, c.name FROM sessions s JOIN accounts a ON a.id = s.account"
            "LEFT JOIN characters c ON c.id = a.chosen WHERE s.digest = $1 AND s.expires_at > $2",
            digest, now()
        );
        found.first(&mut *self.read().await?).await
    }

    pub async fn sessions(&self, account: UserId, this: u64) -> ServerResult<Vec<Session>> {
        let found = sql!(
            "SELECT id, created_at, expires_at, agent, CASE WHEN id = $2 THEN 1 ELSE 0 END FROM sessions"
            "WHERE account = $1 AND expires_at > $3 ORDER BY created_at DESC, id",
            account, this, now()
        );
        found.all(&mut *self.read().await?).await
    }

    pub async fn end_session(&self, account: UserId, id: u64) -> ServerResult<()> {
        let mut db = self.write().await?;
        let ended = sql!("DELETE FROM sessions WHERE account = $1 AND id = $2", account, id).run(&mut db).await?;
        require!(ended == 1, NotFound, "you have no such session");
        Ok(db.commit().await?)
    }

    /// `until` is a time by which the guest's token will have expired.
    pub async fn end_guest(&self, id: UserId, until: u64) -> ServerResult<()> {
        let mut db = self.write().await?;
        end_guest(&mut db, id, until).await?;
        Ok(db.commit().await?)
    }

    pub async fn has_guest_ended(&self, id: UserId) -> ServerResult<bool> {
        Ok(sql!("SELECT COUNT(*) FROM ended_guests WHERE id = $1", id).count(&mut *self.read().await?).await? > 0)
    }
}
