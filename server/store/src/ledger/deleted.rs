//! The goods of deleted characters. A room may have one still, and trade with it until it hears. So its goods stay in
//! the books until no room has it, and then the sweep ends them all in one transfer.

use super::Holder::{self, Character};
use super::books::{Books, Needs};
use super::escrow::{StoredLetter, StoredListing};
use super::goods::bag;
use crate::Store;
use crate::sql::{Db, Statement, sql, unsigned};
use vivarium_base::error::ServerResult;
use vivarium_sync::UserId;

/// Every room waits while so many are dealt with.
const MAX_CHARACTERS_A_SWEEP: u64 = 50;

pub async fn note_deletion(db: &mut Db, account: UserId, character: u64) -> ServerResult<()> {
    // It can have letters in a game that it has never entered.
    let unentered = sql!(
        "INSERT INTO checkouts (holder, game, since, account) SELECT DISTINCT recipient, game, 0, $2 FROM letters"
        "WHERE recipient = $1 ON CONFLICT DO NOTHING",
        character, account
    );
    unentered.run(db).await?;
    sql!("UPDATE checkouts SET is_deleted = 1 WHERE holder = $1", character).run(db).await?;
    sql!("UPDATE listings SET expires_at = 0 WHERE seller = $1", character).run(db).await.map(drop)
}

/// Selects deleted characters, each with a game, that no room has and that no purchase is on its way to. The `+ 0` keeps
/// the database from going through all characters that no room has.
fn left_behind() -> Statement {
    sql!(
        "SELECT holder, game FROM checkouts WHERE is_deleted = 1 AND instance + 0 IS NULL"
        "AND NOT EXISTS (SELECT 1 FROM purchases WHERE buyer = holder AND state = 'pending')"
        "ORDER BY holder, game LIMIT $1",
        MAX_CHARACTERS_A_SWEEP
    )
}

async fn end_goods(db: &mut Db, game: &str, now: u64, character: u64) -> ServerResult<()> {
    let listings = sql!("SELECT id FROM listings WHERE seller = $1 AND game = $2 ORDER BY id", character, game);
    let listings = listings.map_all(db, |(id,)| unsigned(id)).await?;
    let letters = sql!("SELECT id FROM letters WHERE recipient = $1 AND game = $2 ORDER BY id", character, game);
    let letters = letters.map_all(db, |(id,)| unsigned(id)).await?;
    let needs = Needs {
        characters: [character].into(),
        items: bag(db, game, character).await?.items.iter().map(|item| item.id).collect(),
        listings: listings.clone(),
        letters: letters.clone(),
        ..Needs::default()
    };
    let mut books = Books::open(db, game, now, needs).await?;
    let mut holders = vec![Character(character)];
    for id in &listings {
        holders.extend(books.listings.get(id).map(StoredListing::holder));
        books.listings.remove(id);
    }
    for id in &letters {
        holders.extend(books.letters.get(id).map(StoredLetter::holder));
        books.letters.remove(id);
    }
    books.begin("delete").await?;
    holders.into_iter().try_for_each(|holder| books.move_all(holder, Holder::DELETIONS))?;
    books.save().await?;
    sql!("DELETE FROM checkouts WHERE holder = $1 AND game = $2", character, game).run(db).await.map(drop)
}

impl Store {
    pub(crate) async fn end_goods_of_deleted(&self) -> ServerResult<()> {
        if left_behind().number(&mut *self.read().await?).await?.is_none() {
            return Ok(());
        }
        let mut db = self.write_alone().await?;
        for (character, game) in left_behind().all::<(i64, String)>(&mut db).await? {
            end_goods(&mut db, &game, self.now(), unsigned(character)).await?;
        }
        Ok(db.commit().await?)
    }
}
