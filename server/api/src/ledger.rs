//! What the routes for the ledger and for shop tokens give.

json_types! {
    /// The books of all games, summed as of one moment.
    pub struct Ledger {
        /// True if the books balance, so that there are no faults.
        pub ok: bool,
        pub transfers: u64,
        /// By game, and then by name.
        pub assets: Vec<AssetTotals>,
        pub tokens: TokenTotals,
        /// It lists up to 20 of each kind.
        pub faults: Vec<LedgerFault>,
    }

    /// In balanced books, `made - ended = held + in_escrow`.
    #[derive(Default)]
    pub struct AssetTotals {
        pub game: String,
        pub asset: String,
        pub made: i64,
        pub ended: i64,
        /// What is in characters' bags.
        pub held: i64,
        /// What is in listings and letters.
        pub in_escrow: i64,
        /// How much each source has made.
        pub sources: std::collections::BTreeMap<String, i64>,
        /// How much each sink has ended.
        pub sinks: std::collections::BTreeMap<String, i64>,
    }

    /// In balanced books, `credited - refunded - spent - closed = held`.
    #[derive(Default)]
    pub struct TokenTotals {
        pub credited: i64,
        pub refunded: i64,
        pub spent: i64,
        /// What accounts had when they were deleted.
        pub closed: i64,
        pub held: i64,
        /// Purchases that are yet to be delivered or refused.
        pub pending_purchases: u64,
    }

    pub struct LedgerFault {
        pub kind: LedgerFaultKind,
        pub detail: String,
    }

    #[derive(Copy, Eq)]
    pub enum LedgerFaultKind {
        /// A holder has more or less than its transfers add up to.
        Balance,
        /// A transfer or a holding has an amount that none can have.
        Amount,
        /// An item has been made more than once.
        DoubledItem,
        /// Goods are with a character, a listing or a letter that does not exist.
        NoHolder,
        /// A listing offers other goods than it holds.
        Listing,
        /// An account's shop tokens differ from its history.
        Tokens,
        /// A purchase and its debit do not agree.
        Purchase,
    }

    /// Goods that changed hands together.
    pub struct LedgerTransfer {
        /// The last one of a page, as `before`, gives the next page.
        pub number: u64,
        /// In seconds since 1970.
        pub at: u64,
        pub game: String,
        /// One of `mint`, `burn`, `give`, `trade`, `award`, `collect`, `list`, `buy`, `withdraw`, `expire`, `send`,
        /// `return`, `refund`, `purchase`, `grant`, `take_back` and `delete`.
        pub reason: String,
        /// These three are `None` if no room made the transfer.
        pub room: Option<String>,
        /// The room's instance in hexadecimal, which is the id of its replay.
        pub instance: Option<String>,
        pub tick: Option<u64>,
        pub lines: Vec<LedgerLine>,
    }

    /// It debits `from` and credits `to` by the same amount.
    pub struct LedgerLine {
        pub from: LedgerHolder,
        pub to: LedgerHolder,
        pub asset: String,
        pub amount: i64,
        /// The item's id, unless the asset stacks.
        pub item: Option<u64>,
    }

    pub struct LedgerHolder {
        /// One of `character:ID`, `listing:ID`, `letter:ID`, `source:NAME` and `sink:NAME`.
        pub holder: String,
        /// The character whose bag, listing or letter it is.
        pub character: Option<u64>,
        /// That character's name, unless it has been deleted.
        pub name: Option<String>,
    }

    pub struct ItemHistory {
        /// These two are `None` once the item has ended.
        pub item: Option<HeldItem>,
        pub holder: Option<String>,
        /// Up to 50, newest first.
        pub transfers: Vec<LedgerTransfer>,
    }

    #[derive(Default)]
    pub struct HeldGoods {
        /// Amounts, by asset.
        pub stacks: std::collections::BTreeMap<String, i64>,
        pub items: Vec<HeldItem>,
    }

    pub struct HeldItem {
        pub id: u64,
        pub asset: String,
        /// JSON of the game's own.
        pub properties: String,
        pub is_bound: bool,
    }

    /// What a character has in one game, as it was last saved.
    pub struct SavedBelongings {
        pub game: String,
        /// The room that has the character checked out, and may know of later changes.
        pub room: Option<String>,
        pub records: Vec<SavedRecord>,
        pub bag: HeldGoods,
        /// The first 50 letters.
        pub mail: Vec<SavedLetter>,
        pub listings: Vec<SavedListing>,
    }

    pub struct SavedRecord {
        pub name: String,
        /// True if all characters of the account share it.
        pub is_of_account: bool,
        pub version: u32,
        pub json: String,
    }

    pub struct SavedLetter {
        pub id: u64,
        /// One of `message`, `bought`, `sold`, `refund`, `returned`, `expired`, `purchase`, `award` and `demand`.
        pub kind: String,
        pub from: String,
        pub text: String,
        pub goods: HeldGoods,
    }

    pub struct SavedListing {
        pub id: u64,
        pub goods: HeldGoods,
        pub currency: String,
        pub price: i64,
        pub seconds_left: u64,
    }

    /// What came of taking goods back from a character.
    pub struct TakenBack {
        /// True if a room has the character. That room then gives up as much as the bag has, within seconds.
        pub is_pending: bool,
        /// What was taken at once, from its bag, its letters and its listings of single items. It may have had less.
        pub taken: HeldGoods,
    }

    /// One change of an account's shop tokens.
    pub struct TokenEntry {
        /// The last one of a page, as `before`, gives the next page.
        pub number: u64,
        pub at: u64,
        /// One of `credit`, `refund`, `purchase` and `close`.
        pub kind: String,
        pub key: String,
        /// It is below 0 if tokens were taken.
        pub amount: i64,
        /// The account's tokens after it.
        pub balance: i64,
    }
}
