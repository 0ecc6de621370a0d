//! What a game keeps beyond its rooms: its assets, its market, and what a character has in it.

use crate::LeaderboardInfo;
use std::collections::BTreeMap;

json_types! {
    /// A game that has belongings or leaderboards.
    pub struct WorldListing {
        pub game: String,
        /// True if its characters have records, bags and mail.
        pub is_persistent: bool,
        pub has_market: bool,
        pub has_leaderboards: bool,
    }

    /// What the version in play of a game declares.
    pub struct WorldInfo {
        pub game: String,
        pub is_persistent: bool,
        /// In order of name.
        pub assets: Vec<AssetInfo>,
        pub icons: Option<IconSheet>,
        pub bag_slots: u32,
        pub market: Option<MarketTerms>,
        pub leaderboards: Vec<LeaderboardInfo>,
    }

    /// A sort of goods.
    pub struct AssetInfo {
        pub name: String,
        /// What people are shown.
        pub label: String,
        /// A frame of the game's `icons`.
        pub icon: Option<u16>,
        pub form: AssetForm,
        /// How many fit one slot of a bag, if it is a stack.
        pub stack_size: Option<u32>,
        pub is_tradable: bool,
    }

    #[derive(Copy, Eq)]
    pub enum AssetForm {
        /// It takes no slot of a bag.
        Currency,
        Stack,
        /// Each is an item with an id.
        Single,
    }

    /// A PNG picture that is cut into equal frames, which are numbered row by row from 0.
    pub struct IconSheet {
        /// The picture is at `/api/v1/art/` and this.
        pub art: String,
        pub frame_width: u16,
        pub frame_height: u16,
    }

    pub struct MarketTerms {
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

    #[derive(Copy, Eq, Default)]
    pub enum MarketOrder {
        /// By the price of one, lowest first.
        #[default]
        Cheapest,
        Newest,
    }

    pub struct MarketPage {
        pub listings: Vec<MarketListing>,
        /// If there are more, give this as `after`.
        pub next: Option<String>,
    }

    pub struct MarketListing {
        pub id: u64,
        /// A character's name.
        pub seller: String,
        /// One stack or one item.
        pub goods: ShownGoods,
        pub currency: String,
        /// For all of the goods.
        pub price: i64,
        pub seconds_left: u64,
    }

    /// Goods as players see them. Items' properties are left out, since a game may keep them secret.
    pub struct ShownGoods {
        /// Amounts, by asset.
        pub stacks: BTreeMap<String, i64>,
        pub items: Vec<ShownItem>,
    }

    pub struct ShownItem {
        pub id: u64,
        pub asset: String,
        /// True while it cannot change hands, as when it is worn.
        pub is_bound: bool,
    }

    /// What one of the caller's own characters has in one game, as it was last saved. Of its records, it has only progress.
    pub struct OwnBelongings {
        pub game: String,
        /// The room that has the character, and may know of later changes.
        pub room: Option<String>,
        pub progress: BTreeMap<String, i64>,
        pub bag: ShownGoods,
        /// The first 50 letters.
        pub mail: Vec<ShownLetter>,
        pub listings: Vec<MarketListing>,
    }

    pub struct ShownLetter {
        pub id: u64,
        /// One of `message`, `bought`, `sold`, `refund`, `returned`, `expired`, `purchase` and `award`.
        pub kind: String,
        /// The name of the sender, the buyer or the seller. It is empty if there is none.
        pub from: String,
        /// What its sender wrote; for a sale, the asset that was sold; for a purchase, the product.
        pub text: String,
        pub goods: ShownGoods,
    }

    /// A character, as an admin finds it.
    pub struct FoundCharacter {
        pub id: u64,
        pub name: String,
        /// The id of its account.
        pub account: u64,
        /// That account's shop tokens.
        pub tokens: i64,
    }

    pub struct TokenBalance {
        /// It is below 0 if tokens that had been spent were refunded.
        pub tokens: i64,
    }

    /// The file of a room's log that has some tick. It is at `/api/v1/rooms/{room}/replays/{file}`.
    pub struct ReplayPlace {
        /// The room of the configuration under which the log is kept.
        pub room: String,
        pub file: String,
    }
}
