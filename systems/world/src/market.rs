//! Consignment: goods wait in a listing until someone buys them, whether or not their seller is online.

use crate::Goods;
use serde::{Deserialize, Serialize};

pub const MAX_LISTINGS_A_PAGE: u32 = 50;
pub const MAX_SEARCHED_ASSETS: usize = 100;

/// A game's terms for its market. A listing keeps those under which it was made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Market {
    /// The asset in which prices and fees are paid.
    pub currency: String,
    /// The seller pays this on listing, and does not get it back.
    pub listing_fee: i64,
    /// So many hundredths of the price, rounded down, are kept from the takings.
    pub sale_percent: u8,
    /// A listing expires after this long.
    pub seconds: u32,
    /// The most that one character has listed at a time.
    pub max_listings: u32,
}

impl Market {
    /// A market with no fees, where a character has up to 20 listings, each for two days.
    pub fn new(currency: &str) -> Self {
        Self { currency: currency.into(), listing_fee: 0, sale_percent: 0, seconds: 48 * 3600, max_listings: 20 }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SortBy {
    /// By the price of one, lowest first.
    #[default]
    Cheapest,
    Newest,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Search {
    /// Up to [`MAX_SEARCHED_ASSETS`]. `None` finds all.
    pub assets: Option<Vec<String>>,
    /// True to find only the searcher's own listings.
    pub is_own: bool,
    pub sort_by: SortBy,
    /// The `next` of the page before.
    pub after: Option<String>,
    /// From 1 to [`MAX_LISTINGS_A_PAGE`].
    pub count: u32,
}

impl Default for Search {
    fn default() -> Self {
        Self { assets: None, is_own: false, sort_by: SortBy::default(), after: None, count: 10 }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// It is below 2^53.
    pub id: u64,
    pub seller: String,
    /// True if the seller is the searcher.
    pub is_own: bool,
    /// One stack or one item.
    pub goods: Goods,
    pub currency: String,
    /// For all of the goods.
    pub price: i64,
    pub seconds_left: u64,
}

/// One page of a search.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listings {
    pub listings: Vec<Listing>,
    /// If there are more, this gives the next page. It is one word of up to 64 letters, digits and hyphens.
    pub next: Option<String>,
}
