//! Which room may write a character's belongings.

use super::{Claim, Holder, RoomUpdate};
use crate::bulk::among_ids;
use crate::sql::{Db, sql, unsigned};
use crate::{Store, counters, ledger, records};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use vivarium_base::error::ServerResult;
use vivarium_sync::Tick;
use vivarium_world::Belongings;

/// A character is checked out with at least this many ids for new items.
const MIN_ITEM_IDS: i64 = 500_000;

/// A character's checkout in one game.
pub(crate) struct Checkout {
    pub account: u64,
    /// It is `None` if the character has been deleted.
    pub name: Option<String>,
    pub instance: Option<u64>,
    pub since: Tick,
    pub item_ids: Range<u64>,
}

/// By character.
pub(crate) type Checkouts = BTreeMap<u64, Checkout>;

impl Store {
    /// Each game in which the character is checked out, with the name of the room.
    pub async fn checkouts(&self, character: u64) -> ServerResult<Vec<(String, String)>> {
        let rooms =
            sql!("SELECT game, room FROM checkouts JOIN instances ON id = instance WHERE holder = $1", character);
        rooms.all(&mut *self.read().await?).await
    }
}

pub(super) async fn load(db: &mut Db, game: &str, characters: BTreeSet<u64>) -> ServerResult<Checkouts> {
    let text = "SELECT holder, account, (SELECT name FROM characters WHERE id = holder), instance, since, next_item, \
                end_item FROM checkouts WHERE holder IN $1 AND game = $2";
    let checkout_from = |row: (i64, i64, Option<String>, Option<i64>, i64, i64, i64)| {
        let (character, account, name, instance, since, next_item, end_item) = row;
        let checkout = Checkout {
            account: unsigned(account),
            name,
            instance: instance.map(unsigned),
            since: unsigned(since),
            item_ids: unsigned(next_item)..unsigned(end_item),
        };
        (unsigned(character), checkout)
    };
    Ok(among_ids(db, text, characters).bind(game).map_all(db, checkout_from).await?.into_iter().collect())
}

/// The room that is in the way of the claim's character, if any.
pub(super) async fn holder(db: &mut Db, update: &RoomUpdate, claim: &Claim) -> ServerResult<Option<Holder>> {
    let of_account = sql!(
        "SELECT holder, id, room FROM checkouts JOIN instances ON id = instance"
        "WHERE account = (SELECT account FROM characters WHERE id = $1) AND game = $2 ORDER BY holder",
        claim.character,
        &update.game
    );
    let holder_from = |(character, instance, room)| Holder {
        room,
        instance: unsigned(instance),
        character: Some(unsigned(character)),
        transfer: None,
    };
    let holders = of_account.skipped_if(claim.character.is_none()).map_all(db, holder_from).await?;
    Ok(holders.into_iter().find(|holder| match holder.character == claim.character {
        true => holder.instance != update.instance,
        false => claim.with_belongings,
    }))
}

/// Checks out a character that no other room has. It gives `None` if that has been deleted.
pub(super) async fn check_out(
    db: &mut Db,
    update: &RoomUpdate,
    character: u64,
    with_belongings: bool,
) -> ServerResult<Option<Belongings>> {
    let game = &update.game;
    let assign = sql!(
        "INSERT INTO checkouts (holder, game, instance, since, account) SELECT id, $2, $3, $4, account FROM characters"
        "WHERE id = $1 ON CONFLICT (holder, game) DO UPDATE SET instance = $3,"
        "since = CASE WHEN checkouts.instance = $3 THEN checkouts.since ELSE $4 END RETURNING next_item, end_item",
        character, game, update.instance, update.tick + 1
    );
    let Some((next_item, end_item)) = assign.first::<(i64, i64)>(db).await? else { return Ok(None) };
    let records = records::load(db, game, character, with_belongings).await?;
    if !with_belongings {
        return Ok(Some(Belongings { records, ..Belongings::default() }));
    }
    let mut item_ids = unsigned(next_item)..unsigned(end_item);
    if end_item - next_item < MIN_ITEM_IDS {
        item_ids = counters::item_ids(db).await?;
        set_item_ids(db, game, character, &item_ids).await?;
    }
    let bag = ledger::bag(db, game, character).await?;
    Ok(Some(Belongings { records, bag, item_ids, mailbox: ledger::mailbox(db, game, character).await? }))
}

pub(super) async fn set_item_ids(db: &mut Db, game: &str, character: u64, ids: &Range<u64>) -> ServerResult<()> {
    let set = sql!(
        "UPDATE checkouts SET next_item = $3, end_item = $4 WHERE holder = $1 AND game = $2",
        character,
        game,
        ids.start,
        ids.end
    );
    set.run(db).await.map(drop)
}

/// Checks out a character that no room has ever had checked out. Returns false if one has, or if it has been deleted.
pub(super) async fn adopt(db: &mut Db, update: &RoomUpdate, character: u64) -> ServerResult<bool> {
    let adopt = sql!(
        "INSERT INTO checkouts (holder, game, instance, since, account) SELECT id, $2, $3, 0, account FROM characters"
        "WHERE id = $1 ON CONFLICT DO NOTHING",
        character, &update.game, update.instance
    );
    Ok(adopt.run(db).await? == 1)
}

pub(super) async fn release(db: &mut Db, update: &RoomUpdate, characters: BTreeSet<u64>) -> ServerResult<()> {
    let text =
        "UPDATE checkouts SET instance = NULL WHERE holder IN $1 AND game = $2 AND instance = $3 AND since <= $4";
    among_ids(db, text, characters).bind(&update.game).bind(update.instance).bind(update.tick).run(db).await.map(drop)
}
