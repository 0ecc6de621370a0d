//! Parties. The center holds them all in memory, and stores each change before it tells anyone. Only the center that
//! read them last can change them, so one that has been replaced cannot write behind its successor's back.

use crate::Store;
use crate::sql::{sql, unsigned};
use async_trait::async_trait;
use vivarium_base::error::{ServerResult, require};
use vivarium_sync::UserId;

/// The setting that names the center which may change parties.
const KEEPER: &str = "party keeper";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredParty {
    pub id: u64,
    pub leader: UserId,
    /// Whoever was alone when their invitation was accepted, until they leave.
    pub founder: Option<UserId>,
    /// Each with their name, in the order in which they joined. A party with none has ended.
    pub members: Vec<(UserId, String)>,
}

#[async_trait]
pub trait PartyStore: Send + Sync {
    /// Reads all parties, in order of id, and makes `keeper` the only one that can change them.
    async fn take_parties(&self, keeper: u64) -> ServerResult<Vec<StoredParty>>;

    /// Replaces these parties, all or none. It is a `Conflict` if another keeper has taken them since.
    async fn save_parties(&self, keeper: u64, parties: &[StoredParty]) -> ServerResult<()>;
}

#[async_trait]
impl PartyStore for Store {
    async fn take_parties(&self, keeper: u64) -> ServerResult<Vec<StoredParty>> {
        self.set_setting(KEEPER, &keeper.to_string()).await?;
        let rows =
            sql!("SELECT party, member, name, is_leader, is_founder FROM party_members ORDER BY party, seniority");
        let rows: Vec<(i64, i64, String, i64, i64)> = rows.all(&mut *self.read().await?).await?;
        let mut parties: Vec<StoredParty> = Vec::new();
        for (id, member, name, is_leader, is_founder) in rows {
            let id = unsigned(id);
            let member = UserId(unsigned(member));
            let known = parties.pop_if(|party| party.id == id);
            let mut party = known.unwrap_or(StoredParty { id, leader: member, founder: None, members: Vec::new() });
            if is_leader == 1 {
                party.leader = member;
            }
            if is_founder == 1 {
                party.founder = Some(member);
            }
            party.members.push((member, name));
            parties.push(party);
        }
        Ok(parties)
    }

    async fn save_parties(&self, keeper: u64, parties: &[StoredParty]) -> ServerResult<()> {
        let mut db = self.write().await?;
        // This locks the row, so a successor reads the parties either before this change is refused or after it commits.
        let hold = sql!(
            "INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2 WHERE settings.value = $2",
            KEEPER,
            &keeper.to_string()
        );
        require!(hold.run(&mut db).await? == 1, Conflict, "another center keeps the parties now");
        for party in parties {
            sql!("DELETE FROM party_members WHERE party = $1", party.id).run(&mut db).await?;
        }
        for party in parties {
            for (seniority, (member, name)) in (1_u64..).zip(&party.members) {
                let insert = sql!(
                    "INSERT INTO party_members VALUES ($1, $2, $3, $4, $5, $6)",
                    *member,
                    party.id,
                    seniority,
                    name,
                    party.leader == *member,
                    party.founder == Some(*member)
                );
                insert.run(&mut db).await?;
            }
        }
        Ok(db.commit().await?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vivarium_base::error::ErrorKind;

    fn party(id: u64, leader: u64, members: &[u64]) -> StoredParty {
        let members = members.iter().map(|id| (UserId(*id), format!("user {id}"))).collect();
        StoredParty { id, leader: UserId(leader), founder: Some(UserId(leader)), members }
    }

    async fn only_the_last_keeper_changes_parties(store: Store) {
        assert_eq!(store.take_parties(1).await.unwrap(), []);
        store.save_parties(1, &[party(9, 2, &[3, 2]), party(5, 7, &[7])]).await.unwrap();
        store.save_parties(1, &[party(9, 2, &[3, 2, 7]), party(5, 7, &[]), party(4, 1, &[1])]).await.unwrap();
        let stored = [party(4, 1, &[1]), party(9, 2, &[3, 2, 7])];
        assert_eq!(store.take_parties(2).await.unwrap(), stored);
        assert_eq!(store.save_parties(1, &[party(9, 2, &[])]).await.unwrap_err().kind, ErrorKind::Conflict);
        assert_eq!(store.take_parties(2).await.unwrap(), stored);
    }

    #[tokio::test]
    async fn only_the_last_keeper_changes_parties_in_sqlite() {
        let folder = tempfile::tempdir().unwrap();
        only_the_last_keeper_changes_parties(Store::open(folder.path()).await.unwrap()).await;
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL"]
    async fn only_the_last_keeper_changes_parties_in_postgres() {
        let server = vivarium_checks::services::Postgres::start().unwrap();
        only_the_last_keeper_changes_parties(Store::connect(&server.new_database().unwrap()).await.unwrap()).await;
    }
}
