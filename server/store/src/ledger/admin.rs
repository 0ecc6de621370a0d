//! What an admin does to a character's belongings: sees them, adds to them, and takes from them.

use super::Holder::{self, Character};
use super::books::{Books, Needs};
use super::escrow::{StoredLetter, StoredListing};
use super::goods::{bag, items_by_id, shown};
use super::{mail, search};
use crate::locks::{self, Lock};
use crate::sql::{Db, sql, unsigned};
use crate::{AuditRecord, Store, characters, counters, records};
use std::collections::BTreeMap;
use vivarium_api::{HeldGoods, SavedBelongings, SavedLetter, SavedListing, SavedRecord, TakenBack};
use vivarium_base::error::{ErrorKind, OrNotFound, ServerResult, require};
use vivarium_world::{
    Goods, Item, Letter, LetterKind, Listing, MAX_AMOUNT, MAX_LETTER_ITEMS, MAX_LETTER_TEXT_BYTES,
    MAX_PROPERTIES_BYTES, Scope, WorldSchema,
};

const MAX_SEARCHED_LETTERS: u64 = 1000;

fn check_goods(stacks: &BTreeMap<String, i64>, items: usize) -> ServerResult<()> {
    let is_few = (1..=MAX_LETTER_ITEMS).contains(&(stacks.len() + items));
    require!(is_few, Invalid, "name 1 to {MAX_LETTER_ITEMS} stacks and items");
    let is_in_range = stacks.values().all(|amount| (1..=MAX_AMOUNT).contains(amount));
    require!(is_in_range, Invalid, "an amount is from 1 to {MAX_AMOUNT}");
    stacks.keys().try_for_each(|asset| check_asset(asset))
}

fn check_asset(asset: &str) -> ServerResult<()> {
    WorldSchema::check_name(asset).map_err(|why| ErrorKind::Invalid.because(why))
}

async fn room_of(db: &mut Db, game: &str, character: u64) -> ServerResult<Option<String>> {
    let room = sql!(
        "SELECT room FROM checkouts JOIN instances ON id = instance WHERE holder = $1 AND game = $2",
        character,
        game
    );
    room.scalar(db).await
}

async fn saved_in(db: &mut Db, game: &str, now: u64, character: u64) -> ServerResult<SavedBelongings> {
    let mut records = Vec::new();
    for (scope, named) in records::load(db, game, character, true).await? {
        records.extend(named.into_iter().map(|(name, record)| SavedRecord {
            name,
            is_of_account: scope == Scope::Account,
            version: record.version,
            json: record.json,
        }));
    }
    let letter_from = |Letter { id, kind, from, text, goods }| {
        let kind = serde_json::json!(kind).as_str().unwrap_or_default().into();
        SavedLetter { id, kind, from, text, goods: shown(goods) }
    };
    let listing_from = |(Listing { id, goods, currency, price, seconds_left, .. }, _)| SavedListing {
        id,
        goods: shown(goods),
        currency,
        price,
        seconds_left,
    };
    let listed = sql!("SELECT id FROM listings WHERE seller = $1 AND game = $2 ORDER BY id", character, game);
    let listed = listed.map_all(db, |(id,)| unsigned(id)).await?;
    Ok(SavedBelongings {
        game: game.into(),
        room: room_of(db, game, character).await?,
        records,
        bag: shown(bag(db, game, character).await?),
        mail: mail::letters(db, game, character).await?.into_iter().map(letter_from).collect(),
        listings: search::listings(db, game, now, None, &listed).await?.into_iter().map(listing_from).collect(),
    })
}

impl Books<'_> {
    /// Takes from each holder in turn, and leaves in `wanted` what none had. Returns what it has taken.
    async fn take_back(&mut self, holders: Vec<Holder<'_>>, wanted: &mut Goods) -> ServerResult<Goods> {
        let mut taken = Goods::default();
        self.begin("take_back").await?;
        for holder in holders {
            let held = self.goods_of(holder);
            let part = held.part_of(wanted);
            self.move_goods(holder, Holder::TAKE_BACKS, &part)?;
            wanted.remove(&part);
            taken.add(&part);
            match holder {
                _ if part.is_empty() || part != held => {}
                Holder::Listing { id, .. } => self.listings.remove(&id),
                Holder::Letter { id, .. } => self.letters.remove(&id),
                _ => {}
            }
        }
        Ok(taken)
    }
}

impl Store {
    /// What a character has in each game that it has entered or has letters in.
    pub async fn belongings(&self, character: u64) -> ServerResult<Vec<SavedBelongings>> {
        let mut db = self.snapshot().await?;
        characters::owner(&mut db, character).await?.or_not_found("such character")?;
        let games = sql!(
            "SELECT game FROM checkouts WHERE holder = $1 UNION SELECT game FROM character_records WHERE holder = $1"
            "UNION SELECT game FROM letters WHERE recipient = $1 ORDER BY game",
            character
        );
        let mut all = Vec::new();
        for (game,) in games.all::<(String,)>(&mut db).await? {
            all.push(saved_in(&mut db, &game, self.now(), character).await?);
        }
        Ok(all)
    }

    /// Makes goods, and mails them to the character. Returns them with the ids that the items have been given.
    pub async fn grant_goods(
        &self,
        game: &str,
        character: u64,
        goods: &Goods,
        text: &str,
        audit: AuditRecord<'_>,
    ) -> ServerResult<HeldGoods> {
        check_goods(&goods.stacks, goods.items.len())?;
        require!(text.len() <= MAX_LETTER_TEXT_BYTES, Invalid, "a letter has at most {MAX_LETTER_TEXT_BYTES} bytes");
        for Item { asset, properties, .. } in &goods.items {
            check_asset(asset)?;
            let is_json = serde_json::from_str::<serde::de::IgnoredAny>(properties).is_ok();
            let is_fit = is_json && properties.len() <= MAX_PROPERTIES_BYTES;
            require!(is_fit, Invalid, "an item's properties are at most {MAX_PROPERTIES_BYTES} bytes of JSON");
        }
        let mut db = self.write_beside().await?;
        characters::owner(&mut db, character).await?.or_not_found("such character")?;
        let mut goods = goods.clone();
        if !goods.items.is_empty() {
            let ids = counters::item_ids(&mut db).await?;
            goods.items.iter_mut().zip(ids).for_each(|(item, id)| item.id = id);
        }
        let needs = Needs { new_items: goods.items.iter().map(|item| item.id).collect(), ..Needs::default() };
        let mut books = Books::open(&mut db, game, self.now(), needs).await?;
        books.begin("grant").await?;
        let letter = books.post(StoredLetter::new(character, LetterKind::Award, "", text)).await?;
        books.move_goods(Holder::GRANTS, letter, &goods)?;
        books.save().await?;
        audit.insert(&mut db).await?;
        db.commit().await?;
        Ok(shown(goods))
    }

    /// Takes as much of the goods as the character has: in its bag, then in its newest letters, and of single items also
    /// in its listings. If a room has the character, that room is sent a demand for what may be in the bag.
    pub async fn take_back_goods(
        &self,
        game: &str,
        character: u64,
        stacks: &BTreeMap<String, i64>,
        items: &[u64],
        audit: AuditRecord<'_>,
    ) -> ServerResult<TakenBack> {
        check_goods(stacks, items.len())?;
        let mut db = self.write_beside().await?;
        let (account, _) = characters::owner(&mut db, character).await?.or_not_found("such character")?;
        let placed = items_by_id(&mut db, game, items.to_vec()).await?;
        let listings = placed.iter().filter_map(|(holder, _)| holder.strip_prefix("listing:")?.parse().ok());
        let listings = Vec::from_iter(listings);
        let mut wanted = Goods { stacks: stacks.clone(), items: placed.into_iter().map(|(_, item)| item).collect() };
        wanted.items.sort_by_key(|item| item.id);
        if let Some(id) = items.iter().find(|id| wanted.item(**id).is_none()) {
            return Err(ErrorKind::NotFound.because(format!("there is no item {id} in {game}")));
        }
        let locks = listings.iter().copied().map(Lock::Listing).chain([Lock::Account(account.0)]);
        locks::take(&mut db, Vec::from_iter(locks)).await?;
        let is_checked_out = room_of(&mut db, game, character).await?.is_some();
        let letters = sql!(
            "SELECT id FROM letters WHERE recipient = $1 AND game = $2 ORDER BY id DESC LIMIT $3",
            character,
            game,
            MAX_SEARCHED_LETTERS
        );
        // A room counts on the letters that it has been shown.
        let letters = letters.skipped_if(is_checked_out).map_all(&mut db, |(id,)| unsigned(id)).await?;
        let needs = Needs {
            characters: [character].into(),
            items: items.to_vec(),
            listings: listings.clone(),
            letters: letters.clone(),
            ..Needs::default()
        };
        let mut books = Books::open(&mut db, game, self.now(), needs).await?;
        let mut holders = Vec::from_iter((!is_checked_out).then_some(Character(character)));
        holders.extend(letters.iter().filter_map(|id| books.letters.get(id)).map(StoredLetter::holder));
        holders.extend(listings.iter().filter_map(|id| books.listings.get(id)).map(StoredListing::holder));
        holders.retain(|holder| holder.owner() == Some(character));
        let taken = books.take_back(holders, &mut wanted).await?;
        let is_pending = is_checked_out && !wanted.is_empty();
        if is_pending {
            let demand = StoredLetter::new(character, LetterKind::Demand, "", "");
            books.post(StoredLetter { demanded: Some(wanted), ..demand }).await?;
        }
        books.save().await?;
        audit.insert(&mut db).await?;
        db.commit().await?;
        Ok(TakenBack { is_pending, taken: shown(taken) })
    }
}
