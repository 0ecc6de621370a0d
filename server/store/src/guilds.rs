//! Guilds. An account is in at most one, and a guild ends with its last member.

use crate::sql::{Db, sql, unsigned};
use crate::{Store, friends, names, now};
use vivarium_api::{Guild, GuildInvitation, GuildMember, Guilds};
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_base::names::Name;
use vivarium_base::random;
use vivarium_sync::UserId;

const MAX_MEMBERS: u64 = 200;
/// The limit on the invitations of one guild, and on those shown to one account. Beyond it, the oldest lapse.
const MAX_INVITATIONS: u64 = 200;

/// Returns an account's guild without its members, and the guild's leader.
async fn guild_of(db: &mut Db, account: UserId) -> ServerResult<Option<(Guild, UserId)>> {
    let found = sql!(
        "SELECT g.id, g.name, g.leader FROM guilds g JOIN members m ON m.guild = g.id WHERE m.account = $1",
        account
    );
    let Some((id, name, leader)) = found.first(db).await? else { return Ok(None) };
    Ok(Some((Guild { id: unsigned(id), name, members: Vec::new() }, UserId(unsigned(leader)))))
}

async fn led_by(db: &mut Db, account: UserId) -> ServerResult<Guild> {
    let led = guild_of(db, account).await?.filter(|(_, leader)| *leader == account);
    led.map(|(guild, _)| guild).ok_or_else(|| ErrorKind::Forbidden.because("only a guild's leader can do that"))
}

async fn require_member(db: &mut Db, guild: &Guild, account: UserId) -> ServerResult<()> {
    let is_member = guild_of(db, account).await?.is_some_and(|(theirs, _)| theirs.id == guild.id);
    require!(is_member, NotFound, "{} has no such member", guild.name);
    Ok(())
}

async fn join(db: &mut Db, account: UserId, guild: u64) -> ServerResult<()> {
    require!(guild_of(db, account).await?.is_none(), Conflict, "you are in a guild already: leave it first");
    let count = sql!("SELECT COUNT(*) FROM members WHERE guild = $1", guild).count(db).await?;
    require!(count < MAX_MEMBERS, Conflict, "a guild has at most {MAX_MEMBERS} members");
    sql!(
        "INSERT INTO members SELECT $1, $2, COALESCE(MAX(seniority), 0) + 1 FROM members WHERE guild = $2",
        account,
        guild
    )
    .run(db)
    .await
    .map(drop)
}

/// Takes the account out of its guild, and returns false if it was in none. The senior member succeeds a leader.
pub(super) async fn leave(db: &mut Db, account: UserId) -> ServerResult<bool> {
    let Some((Guild { id, .. }, leader)) = guild_of(db, account).await? else { return Ok(false) };
    sql!("DELETE FROM members WHERE account = $1", account).run(db).await?;
    match sql!("SELECT account FROM members WHERE guild = $1 ORDER BY seniority LIMIT 1", id).number(db).await? {
        None => sql!("DELETE FROM guilds WHERE id = $1", id).run(db).await?,
        Some(successor) if leader == account => {
            sql!("UPDATE guilds SET leader = $2 WHERE id = $1", id, successor).run(db).await?
        }
        Some(_) => 0,
    };
    Ok(true)
}

async fn take_invitation(db: &mut Db, account: UserId, guild: u64) -> ServerResult<()> {
    let taken = sql!("DELETE FROM invitations WHERE account = $1 AND guild = $2", account, guild).run(db).await?;
    require!(taken == 1, NotFound, "you have no such invitation");
    Ok(())
}

impl Store {
    /// All members are given as offline.
    pub async fn guilds(&self, account: UserId) -> ServerResult<Guilds> {
        let mut db = self.read().await?;
        let mut mine = None;
        if let Some((guild, leader)) = guild_of(&mut db, account).await? {
            let members = sql!(
                "SELECT a.id, a.name FROM members m JOIN accounts a ON a.id = m.account"
                "WHERE m.guild = $1 ORDER BY m.seniority",
                guild.id
            );
            let member_from = |(id, name)| GuildMember {
                id: unsigned(id),
                name,
                is_leader: unsigned(id) == leader.0,
                is_online: false,
            };
            mine = Some(Guild { members: members.map_all(&mut db, member_from).await?, ..guild });
        }
        let invitations = sql!(
            "SELECT g.id, g.name FROM invitations i JOIN guilds g ON g.id = i.guild WHERE i.account = $1"
            "ORDER BY i.created_at DESC LIMIT $2",
            account, MAX_INVITATIONS
        );
        let invitations = invitations.map_all(&mut db, |(id, name)| GuildInvitation { id: unsigned(id), name }).await?;
        Ok(Guilds { mine, invitations })
    }

    pub async fn found_guild(&self, account: UserId, name: &Name) -> ServerResult<()> {
        let mut db = self.write().await?;
        let id = random::number();
        let (start, end) = names::range(&name.shown);
        let similar =
            sql!("SELECT name FROM guilds WHERE look = $1 OR (folded >= $2 AND folded < $3)", &name.look, &start, &end);
        if let Some(similar) = similar.scalar::<String>(&mut db).await? {
            return Err(ErrorKind::Conflict.because(format!("there is a guild {similar} already")));
        }
        let Name { shown, folded, look } = name;
        sql!("INSERT INTO guilds VALUES ($1, $2, $3, $4, $5)", id, shown, folded, account, look).run(&mut db).await?;
        join(&mut db, account, id).await?;
        Ok(db.commit().await?)
    }

    /// Returns the guild's name, if the invitation is new.
    pub async fn invite(&self, leader: UserId, other: &(UserId, String)) -> ServerResult<Option<String>> {
        let mut db = self.write().await?;
        let guild = led_by(&mut db, leader).await?;
        friends::require_not_blocked(&mut db, leader, other).await?;
        let is_member = guild_of(&mut db, other.0).await?.is_some_and(|(theirs, _)| theirs.id == guild.id);
        require!(!is_member, Conflict, "{} is a member already", other.1);
        let lapse = sql!(
            "DELETE FROM invitations WHERE guild = $1 AND account NOT IN"
            "(SELECT account FROM invitations WHERE guild = $1 ORDER BY created_at DESC LIMIT $2)",
            guild.id, MAX_INVITATIONS - 1
        );
        lapse.run(&mut db).await?;
        let insert =
            sql!("INSERT INTO invitations VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", guild.id, other.0, now());
        let is_new = insert.run(&mut db).await? == 1;
        db.commit().await?;
        Ok(is_new.then_some(guild.name))
    }

    pub async fn answer_invitation(&self, account: UserId, guild: u64, accepts: bool) -> ServerResult<()> {
        let mut db = self.write().await?;
        take_invitation(&mut db, account, guild).await?;
        if accepts {
            join(&mut db, account, guild).await?;
        }
        Ok(db.commit().await?)
    }

    pub async fn remove_member(&self, by: UserId, member: UserId) -> ServerResult<()> {
        let mut db = self.write().await?;
        if by != member {
            let guild = led_by(&mut db, by).await?;
            require_member(&mut db, &guild, member).await?;
        }
        require!(leave(&mut db, member).await?, NotFound, "you are in no guild");
        Ok(db.commit().await?)
    }

    pub async fn set_guild_leader(&self, leader: UserId, successor: UserId) -> ServerResult<()> {
        let mut db = self.write().await?;
        let guild = led_by(&mut db, leader).await?;
        require_member(&mut db, &guild, successor).await?;
        sql!("UPDATE guilds SET leader = $2 WHERE id = $1", guild.id, successor).run(&mut db).await?;
        Ok(db.commit().await?)
    }
}
