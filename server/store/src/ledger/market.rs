//! Consignment. A listing holds its goods until it is bought, is withdrawn or expires, and they then go on by mail.

use super::Holder::{self, Character};
use super::books::{Books, Needs, broken, check_stack};
use super::escrow::{StoredLetter, StoredListing};
use super::journal::Actor;
use crate::Store;
use crate::bulk::among_ids;
use crate::locks::{self, Lock};
use crate::sql::{Db, sql, unsigned};
use std::collections::BTreeMap;
use vivarium_base::error::ServerResult;
use vivarium_world::{Action, Answer, Denied, Goods, JournalEntry, LetterKind, Market};

/// A sweep ends up to so many batches of so many listings, each batch in a short transaction of its own.
const EXPIRY_BATCHES: usize = 100;
const EXPIRY_BATCH: usize = 100;

/// How many listings that have not expired the sellers of a journal have.
pub(super) struct ListingCounts(BTreeMap<u64, u64>);

impl ListingCounts {
    pub async fn load(db: &mut Db, game: &str, now: u64, journal: &[JournalEntry]) -> ServerResult<Self> {
        let sellers = journal.iter().filter_map(|entry| match entry.action {
            Action::List { character, .. } => Some(character),
            _ => None,
        });
        let text = "SELECT seller, COUNT(*) FROM listings WHERE seller IN $1 AND game = $2 AND expires_at > $3 \
                    GROUP BY seller";
        let counts = among_ids(db, text, sellers).bind(game).bind(now);
        let counts = counts.map_all(db, |(seller, count)| (unsigned(seller), unsigned(count))).await?;
        Ok(Self(counts.into_iter().collect()))
    }

    fn lower(&mut self, seller: u64) {
        self.0.entry(seller).and_modify(|count| *count = count.saturating_sub(1));
    }
}

impl Books<'_> {
    pub async fn list(
        &mut self,
        counts: &mut ListingCounts,
        seller: Actor<'_>,
        goods: &Goods,
        price: i64,
        market: &Market,
    ) -> ServerResult<Answer> {
        let [(asset, amount)] = Vec::from_iter(goods.amounts())[..] else {
            return Err(broken("a listing has one stack or one item".into()));
        };
        check_stack(&market.currency, price)?;
        let fee = Goods::stack(&market.currency, market.listing_fee);
        let count = counts.0.entry(seller.id).or_default();
        let Some(seller_name) = seller.name.filter(|_| *count < market.max_listings.into()) else {
            let denied = if seller.name.is_some() { Denied::TooManyListings } else { Denied::NoSeat };
            return self.turn_back(seller, LetterKind::Returned, &[goods, &fee], denied).await;
        };
        *count += 1;
        self.begin("list").await?;
        let listing = StoredListing {
            id: self.next_number().await?,
            seller: seller.id,
            seller_name: seller_name.into(),
            asset: asset.into(),
            amount,
            currency: market.currency.clone(),
            price,
            sale_percent: market.sale_percent.min(100).into(),
            expires_at: self.now + u64::from(market.seconds),
        };
        let id = listing.id;
        self.move_goods(Character(seller.id), listing.holder(), goods)?;
        self.move_goods(Character(seller.id), Holder::LISTING_FEES, &fee)?;
        self.listings.set(id, listing);
        Ok(Answer::Listed(id))
    }

    fn open_listing(&self, id: u64) -> Option<StoredListing> {
        self.listings.get(&id).filter(|listing| listing.expires_at > self.now).cloned()
    }

    pub async fn buy(
        &mut self,
        counts: &mut ListingCounts,
        buyer: Actor<'_>,
        id: u64,
        currency: &str,
        price: i64,
    ) -> ServerResult<Answer> {
        let listing = match self.open_listing(id) {
            Some(listing) if listing.seller == buyer.id => Err(Denied::OwnListing),
            Some(listing) if listing.currency == currency && listing.price == price => Ok(listing),
            _ => Err(Denied::ListingGone),
        };
        let listing = match listing {
            Ok(listing) => listing,
            Err(denied) => {
                return self.turn_back(buyer, LetterKind::Refund, &[&Goods::stack(currency, price)], denied).await;
            }
        };
        let fee = price * listing.sale_percent / 100;
        self.begin("buy").await?;
        let sold = StoredLetter::new(listing.seller, LetterKind::Sold, buyer.name.unwrap_or_default(), &listing.asset);
        let sold = self.post(sold).await?;
        self.move_goods(Character(buyer.id), sold, &Goods::stack(currency, price - fee))?;
        self.move_goods(Character(buyer.id), Holder::SALE_FEES, &Goods::stack(currency, fee))?;
        let bought = StoredLetter::new(buyer.id, LetterKind::Bought, &listing.seller_name, &listing.asset);
        self.end_listing(&listing, bought).await?;
        counts.lower(listing.seller);
        Ok(Answer::Done)
    }

    pub async fn withdraw(&mut self, counts: &mut ListingCounts, seller: Actor<'_>, id: u64) -> ServerResult<Answer> {
        let Some(listing) = self.open_listing(id).filter(|listing| listing.seller == seller.id) else {
            return Ok(Answer::Denied(Denied::ListingGone));
        };
        self.begin("withdraw").await?;
        self.end_listing(&listing, StoredLetter::new(seller.id, LetterKind::Returned, "", "")).await?;
        counts.lower(seller.id);
        Ok(Answer::Done)
    }

    /// Sends the listing's goods on in the letter.
    async fn end_listing(&mut self, listing: &StoredListing, letter: StoredLetter) -> ServerResult<()> {
        let letter = self.post(letter).await?;
        self.listings.remove(&listing.id);
        self.move_all(listing.holder(), letter)
    }
}

impl Store {
    pub(crate) async fn expire_listings(&self) -> ServerResult<()> {
        for _ in 0..EXPIRY_BATCHES {
            let due = sql!(
                "SELECT game, id FROM listings WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2",
                self.now(),
                EXPIRY_BATCH as u64
            );
            let due = due.all::<(String, i64)>(&mut *self.read().await?).await?;
            let is_last = due.len() < EXPIRY_BATCH;
            let mut by_game = BTreeMap::<String, Vec<u64>>::new();
            for (game, id) in due {
                by_game.entry(game).or_default().push(unsigned(id));
            }
            for (game, ids) in by_game {
                self.expire(&game, ids).await?;
            }
            if is_last {
                break;
            }
        }
        Ok(())
    }

    async fn expire(&self, game: &str, ids: Vec<u64>) -> ServerResult<()> {
        let mut db = self.write_beside().await?;
        locks::take(&mut db, Vec::from_iter(ids.iter().copied().map(Lock::Listing))).await?;
        let needs = Needs { listings: ids.clone(), numbers: 2 * ids.len() as u64, ..Needs::default() };
        let mut books = Books::open(&mut db, game, self.now(), needs).await?;
        for id in ids {
            // It may have been bought while this waited for the lock.
            let Some(listing) = books.listings.get(&id).cloned() else { continue };
            books.begin("expire").await?;
            books.end_listing(&listing, StoredLetter::new(listing.seller, LetterKind::Expired, "", "")).await?;
        }
        books.save().await?;
        Ok(db.commit().await?)
    }
}
