//! Characters' progress, and which room may write it.

use super::{Cut, Holder, ProgressByGame, RoomUpdate, SavedProgress, Values};
use crate::Store;
use crate::sql::{Db, sql};
use vivarium_base::error::ServerResult;

/// PostgreSQL cannot index a much longer name.
const MAX_NAME_BYTES: usize = 1024;
/// The number that rises with each seat which a character takes.
const VISITS: &str = "visits";

impl Store {
    /// A character's progress as it was last saved.
    pub async fn progress(&self, character: u64) -> ServerResult<ProgressByGame> {
        let stored = sql!("SELECT game, name, value FROM progress WHERE holder = $1", character);
        let mut all = ProgressByGame::new();
        for (game, name, value) in stored.all::<(String, String, i64)>(&mut *self.read().await?).await? {
            all.entry(game).or_default().insert(name, value);
        }
        Ok(all)
    }

    /// Each game in which the character is checked out, with the name of the room.
    pub async fn checkouts(&self, character: u64) -> ServerResult<Vec<(String, String)>> {
        let rooms =
            sql!("SELECT game, room FROM checkouts JOIN instances ON id = instance WHERE holder = $1", character);
        rooms.all(&mut *self.read().await?).await
    }
}

async fn values(db: &mut Db, character: u64, game: &str) -> ServerResult<Values> {
    let stored = sql!("SELECT name, value FROM progress WHERE holder = $1 AND game = $2", character, game);
    Ok(stored.all::<(String, i64)>(db).await?.into_iter().collect())
}

/// Returns false if the character has been deleted.
async fn assign(db: &mut Db, update: &RoomUpdate, character: u64, since: u64) -> ServerResult<bool> {
    let assign = sql!(
        "INSERT INTO checkouts SELECT id, $2, $3, $4 FROM characters WHERE id = $1"
        "ON CONFLICT (holder, game) DO UPDATE SET instance = excluded.instance, since = excluded.since",
        character, &update.game, update.instance, since
    );
    Ok(assign.run(db).await? == 1)
}

/// Gives the character's progress, which is `None` if it has been deleted; or else the other room that has it.
pub(super) async fn check_out(
    db: &mut Db,
    update: &RoomUpdate,
    character: u64,
) -> ServerResult<Result<Option<Values>, Holder>> {
    let holder = sql!(
        "SELECT id, room FROM checkouts JOIN instances ON id = instance WHERE holder = $1 AND game = $2",
        character,
        &update.game
    );
    match holder.first::<(i64, String)>(db).await?.map(|(instance, room)| (instance as u64, room)) {
        Some((instance, room)) if instance != update.instance => {
            return Ok(Err(Holder { room, instance, transfer: None }));
        }
        Some(_) => {}
        None if assign(db, update, character, update.tick + 1).await? => {}
        None => return Ok(Ok(None)),
    }
    Ok(Ok(Some(values(db, character, &update.game).await?)))
}

/// Returns the seated characters that the room may not write.
pub(super) async fn save(db: &mut Db, update: &RoomUpdate, cut: &Cut) -> ServerResult<Vec<u64>> {
    let mut lost = Vec::new();
    let mut released = cut.released_characters.clone();
    for saved in &cut.characters {
        let stored = values(db, saved.character, &update.game).await?;
        if may_write(db, update, saved, &stored).await? {
            write(db, &update.game, saved, stored).await?;
            released.extend(saved.left_at.map(|_| saved.character));
        } else if saved.left_at.is_none() {
            lost.push(saved.character);
        }
    }
    for character in released {
        let release = sql!(
            "UPDATE checkouts SET instance = NULL WHERE holder = $1 AND game = $2 AND instance = $3 AND since <= $4",
            character,
            &update.game,
            update.instance,
            update.tick
        );
        release.run(db).await?;
    }
    Ok(lost)
}

async fn may_write(db: &mut Db, update: &RoomUpdate, saved: &SavedProgress, stored: &Values) -> ServerResult<bool> {
    let checkout =
        sql!("SELECT instance, since FROM checkouts WHERE holder = $1 AND game = $2", saved.character, &update.game);
    match checkout.first::<(Option<i64>, i64)>(db).await? {
        // What left its seat before this checkout began is of an earlier visit, and has been saved.
        Some((instance, since)) => {
            Ok(instance == Some(update.instance as i64) && saved.left_at.is_none_or(|tick| tick as i64 >= since))
        }
        // The room was resumed from a log of format version 1, which knew no checkouts. The latest visit counts.
        None => Ok(saved.values.get(VISITS) >= stored.get(VISITS) && assign(db, update, saved.character, 0).await?),
    }
}

/// Writes only what differs from the `stored` values.
async fn write(db: &mut Db, game: &str, saved: &SavedProgress, mut stored: Values) -> ServerResult<()> {
    let character = saved.character;
    for (name, value) in &saved.values {
        // To fail would keep the room from ever saving anyone again.
        if name.len() > MAX_NAME_BYTES || name.contains('\0') {
            tracing::error!(
                game,
                "a number of a character's progress is not saved: its name has NUL, or over {MAX_NAME_BYTES} bytes"
            );
        } else if stored.remove(name) != Some(*value) {
            let set = sql!(
                "INSERT INTO progress VALUES ($1, $2, $3, $4)"
                "ON CONFLICT (holder, game, name) DO UPDATE SET value = excluded.value",
                character, game, name, *value
            );
            set.run(db).await?;
        }
    }
    for name in stored.keys() {
        sql!("DELETE FROM progress WHERE holder = $1 AND game = $2 AND name = $3", character, game, name)
            .run(db)
            .await?;
    }
    Ok(())
}
