//! The rows of listings and letters. Their goods are with the holders of the same ids.

use super::Holder;
use crate::bulk::{among_ids, given};
use crate::sql::{Db, Word, from_json, to_json, unsigned, without_nul};
use vivarium_base::error::ServerResult;
use vivarium_world::{Goods, LetterKind};

#[derive(Clone)]
pub(super) struct StoredListing {
    pub id: u64,
    pub seller: u64,
    pub seller_name: String,
    pub asset: String,
    pub amount: i64,
    pub currency: String,
    pub price: i64,
    pub sale_percent: i64,
    pub expires_at: u64,
}

impl StoredListing {
    pub fn holder(&self) -> Holder<'static> {
        Holder::Listing { id: self.id, seller: self.seller }
    }

    /// The bits of positive doubles sort as their numbers do.
    pub fn unit_price(&self) -> u64 {
        (self.price as f64 / self.amount as f64).to_bits()
    }

    pub async fn load(db: &mut Db, game: &str, ids: Vec<u64>) -> ServerResult<Vec<Self>> {
        let text = "SELECT id, seller, seller_name, asset, amount, currency, price, sale_percent, expires_at \
                    FROM listings WHERE id IN $1 AND game = $2";
        let listing_from = |(id, seller, seller_name, asset, amount, currency, price, sale_percent, expires_at)| Self {
            id: unsigned(id),
            seller: unsigned(seller),
            seller_name,
            asset,
            amount,
            currency,
            price,
            sale_percent,
            expires_at: unsigned(expires_at),
        };
        among_ids(db, text, ids).bind(game).map_all(db, listing_from).await
    }

    pub async fn insert(db: &mut Db, game: &str, listings: Vec<&Self>) -> ServerResult<()> {
        let columns = "id BIGINT, seller BIGINT, seller_name TEXT, asset TEXT, amount BIGINT, currency TEXT, \
                       price BIGINT, unit_price BIGINT, sale_percent BIGINT, expires_at BIGINT";
        let text = "INSERT INTO listings SELECT id, $2, seller, seller_name, asset, amount, currency, price, \
                    unit_price, sale_percent, expires_at FROM given";
        let rows = listings.into_iter().map(|listing| {
            let Self { id, seller, seller_name, asset, amount, currency, price, sale_percent, expires_at } = listing;
            (id, seller, seller_name, asset, amount, currency, price, listing.unit_price(), sale_percent, expires_at)
        });
        given(db, columns, text, rows).bind(game).run(db).await.map(drop)
    }
}

#[derive(Clone)]
pub(super) struct StoredLetter {
    pub id: u64,
    pub recipient: u64,
    pub kind: LetterKind,
    pub sender_name: String,
    /// Only a message has one.
    pub sender_account: Option<u64>,
    pub text: String,
    /// Only a demand has these.
    pub demanded: Option<Goods>,
}

type LetterRow = (i64, i64, Word<LetterKind>, String, Option<i64>, String, Option<String>);

impl StoredLetter {
    /// It gets its id when it is posted.
    pub fn new(recipient: u64, kind: LetterKind, sender_name: &str, text: &str) -> Self {
        let sender_name = sender_name.into();
        Self { id: 0, recipient, kind, sender_name, sender_account: None, text: without_nul(text), demanded: None }
    }

    pub fn holder(&self) -> Holder<'static> {
        Holder::Letter { id: self.id, recipient: self.recipient }
    }

    pub async fn load(db: &mut Db, game: &str, ids: Vec<u64>) -> ServerResult<Vec<Self>> {
        let text = "SELECT id, recipient, kind, sender_name, sender_account, text, demanded FROM letters \
                    WHERE id IN $1 AND game = $2";
        let letter_from = |(id, recipient, Word(kind), sender_name, sender_account, text, demanded): LetterRow| {
            Ok(Self {
                id: unsigned(id),
                recipient: unsigned(recipient),
                kind,
                sender_name,
                sender_account: sender_account.map(unsigned),
                text,
                demanded: demanded.as_deref().map(from_json).transpose()?,
            })
        };
        among_ids(db, text, ids).bind(game).map_all(db, letter_from).await?.into_iter().collect()
    }

    pub async fn insert(db: &mut Db, game: &str, letters: Vec<&Self>) -> ServerResult<()> {
        let columns =
            "id BIGINT, recipient BIGINT, kind TEXT, sender_name TEXT, sender_account BIGINT, body TEXT, demanded TEXT";
        let text = "INSERT INTO letters SELECT id, $2, recipient, kind, sender_name, sender_account, body, demanded \
                    FROM given";
        let rows = letters.into_iter().map(|letter| {
            let Self { id, recipient, kind, sender_name, sender_account, text, demanded } = letter;
            (id, recipient, kind, sender_name, sender_account, text, demanded.as_ref().map(to_json))
        });
        given(db, columns, text, rows).bind(game).run(db).await.map(drop)
    }
}
