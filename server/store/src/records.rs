//! The records of characters and of accounts. Only the room that has a character checked out writes them.

use crate::Store;
use crate::bulk::{among_ids, given};
use crate::rooms::ProgressByGame;
use crate::sql::{Db, sql, unsigned};
use std::collections::BTreeMap;
use vivarium_base::error::ServerResult;
use vivarium_world::{PROGRESS_RECORD, Records, Scope, StoredRecord};

/// PostgreSQL cannot index a much longer name.
const MAX_NAME_BYTES: usize = 1024;

/// A character's named numbers in one game.
pub type Values = BTreeMap<String, i64>;

/// A progress record that is not an object of whole numbers has none.
pub fn values_in(json: &str) -> Values {
    serde_json::from_str(json).unwrap_or_default()
}

impl Store {
    /// A character's progress as it was last saved.
    pub async fn progress(&self, character: u64) -> ServerResult<ProgressByGame> {
        let stored = sql!(
            "SELECT game, json FROM character_records WHERE holder = $1 AND name = $2",
            character,
            PROGRESS_RECORD
        );
        let stored = stored.all::<(String, String)>(&mut *self.read().await?).await?;
        let games = stored.into_iter().map(|(game, json)| (game, values_in(&json)));
        Ok(games.filter(|(_, values)| !values.is_empty()).collect())
    }
}

/// The stored progress of those of the characters that have any.
pub async fn progress_of(db: &mut Db, game: &str, characters: Vec<u64>) -> ServerResult<BTreeMap<u64, Values>> {
    let text = "SELECT holder, json FROM character_records WHERE holder IN $1 AND game = $2 AND name = $3";
    let stored = among_ids(db, text, characters).bind(game).bind(PROGRESS_RECORD).all::<(i64, String)>(db).await?;
    Ok(stored.into_iter().map(|(character, json)| (unsigned(character), values_in(&json))).collect())
}

/// All records of the character and of its account, or with `is_whole` false only its progress.
pub async fn load(db: &mut Db, game: &str, character: u64, is_whole: bool) -> ServerResult<Records> {
    let stored = sql!(
        "SELECT CAST(0 AS BIGINT), name, version, json FROM character_records"
        "WHERE holder = $1 AND game = $2 AND ($3 = 1 OR name = $4)"
        "UNION ALL SELECT 1, name, version, json FROM account_records"
        "WHERE holder = (SELECT account FROM characters WHERE id = $1) AND game = $2 AND $3 = 1",
        character, game, is_whole, PROGRESS_RECORD
    );
    let mut records = Records::new();
    for (is_of_account, name, version, json) in stored.all::<(i64, String, i64, String)>(db).await? {
        let scope = if is_of_account == 0 { Scope::Character } else { Scope::Account };
        records.entry(scope).or_default().insert(name, StoredRecord { version: version as u32, json });
    }
    Ok(records)
}

/// The records of one scope that a cut writes, by their holder and name.
pub type Writes<'a> = BTreeMap<(u64, &'a str), &'a StoredRecord>;

/// The records of a holder that has been deleted are left out.
pub async fn save(db: &mut Db, game: &str, scope: Scope, mut writes: Writes<'_>) -> ServerResult<()> {
    // To fail would keep the room from ever saving anyone again.
    writes.retain(|(_, name), record| {
        let is_storable = name.len() <= MAX_NAME_BYTES && !name.contains('\0') && !record.json.contains('\0');
        if !is_storable {
            tracing::error!(game, "a record is not saved: it has NUL, or its name has over {MAX_NAME_BYTES} bytes");
        }
        is_storable
    });
    let text = match scope {
        Scope::Character => {
            "INSERT INTO character_records SELECT holder, $2, name, version, json FROM given \
             WHERE (SELECT id FROM characters WHERE id = holder) IS NOT NULL \
             ON CONFLICT (holder, game, name) DO UPDATE SET version = excluded.version, json = excluded.json"
        }
        Scope::Account => {
            "INSERT INTO account_records SELECT holder, $2, name, version, json FROM given \
             WHERE (SELECT id FROM accounts WHERE id = holder) IS NOT NULL \
             ON CONFLICT (holder, game, name) DO UPDATE SET version = excluded.version, json = excluded.json"
        }
    };
    let rows = writes.iter().map(|((holder, name), record)| (holder, name, record.version, &record.json));
    given(db, "holder BIGINT, name TEXT, version BIGINT, json TEXT", text, rows).bind(game).run(db).await.map(drop)
}
