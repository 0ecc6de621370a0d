//! The records that a game keeps for itself. Any of its rooms can write them, so each has a revision to compare.

use crate::counters;
use crate::sql::{Db, sql, unsigned};
use vivarium_base::error::ServerResult;
use vivarium_world::{Answer, Denied, MAX_RECORD_BYTES, MAX_RECORD_KEY_BYTES, StoredRecord};

/// All of one game's records together. Each counts in whole KiB with its key, so there are at most as many records.
pub const MAX_GAME_KIB: i64 = 1 << 20;

fn refusal_of(name: &str, key: &str) -> Option<Answer> {
    let is_storable = [name, key].iter().all(|text| text.len() <= MAX_RECORD_KEY_BYTES && !text.contains('\0'));
    let why = || format!("a record's key has at most {MAX_RECORD_KEY_BYTES} bytes, and no NUL");
    (!is_storable).then(|| Answer::Denied(Denied::Invalid(why())))
}

pub async fn read(db: &mut Db, game: &str, name: &str, key: &str) -> ServerResult<Answer> {
    if let Some(refusal) = refusal_of(name, key) {
        return Ok(refusal);
    }
    let found = sql!(
        "SELECT revision, version, json FROM game_records WHERE game = $1 AND name = $2 AND key = $3",
        game,
        name,
        key
    );
    Ok(match found.first::<(i64, i64, String)>(db).await? {
        Some((revision, version, json)) => Answer::Record {
            record: Some(StoredRecord { version: version as u32, json }),
            revision: unsigned(revision),
        },
        None => Answer::Record { record: None, revision: 0 },
    })
}

/// The caller holds the record's lock. A record that has been deleted has the revision 0 again.
pub async fn write(
    db: &mut Db,
    game: &str,
    name: &str,
    key: &str,
    record: Option<&StoredRecord>,
    if_revision: Option<u64>,
) -> ServerResult<Answer> {
    if let Some(refusal) = refusal_of(name, key) {
        return Ok(refusal);
    }
    if record.is_some_and(|record| record.json.len() > MAX_RECORD_BYTES || record.json.contains('\0')) {
        return Ok(Answer::Denied(Denied::Invalid(format!("a record is at most {MAX_RECORD_BYTES} bytes of JSON"))));
    }
    let old =
        sql!("SELECT revision, kib FROM game_records WHERE game = $1 AND name = $2 AND key = $3", game, name, key);
    let (old_revision, old_kib) = old.first::<(i64, i64)>(db).await?.unwrap_or_default();
    if if_revision.is_some_and(|expected| expected != unsigned(old_revision)) {
        return Ok(Answer::Denied(Denied::Conflict));
    }
    let kib = record.map_or(0, |record| (key.len() + record.json.len()).div_ceil(1024).max(1) as i64);
    if kib != old_kib && !add_to_total(db, game, kib - old_kib).await? {
        return Ok(Answer::Denied(Denied::TooManyRecords));
    }
    let Some(StoredRecord { version, json }) = record else {
        sql!("DELETE FROM game_records WHERE game = $1 AND name = $2 AND key = $3", game, name, key).run(db).await?;
        return Ok(Answer::Written(0));
    };
    let revision = counters::ledger_numbers(db, 1).await?[0];
    let set = sql!(
        "INSERT INTO game_records VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (game, name, key)"
        "DO UPDATE SET revision = $4, kib = $5, version = $6, json = $7",
        game, name, key, revision, kib, i64::from(*version), json
    );
    set.run(db).await?;
    Ok(Answer::Written(revision))
}

/// Returns false if the total would be too high.
async fn add_to_total(db: &mut Db, game: &str, kib: i64) -> ServerResult<bool> {
    let add = sql!(
        "INSERT INTO record_totals VALUES ($1, $2) ON CONFLICT (game) DO UPDATE SET kib = record_totals.kib + $2"
        "WHERE $2 < 0 OR record_totals.kib + $2 <= $3",
        game, kib, MAX_GAME_KIB
    );
    Ok(add.run(db).await? == 1)
}
