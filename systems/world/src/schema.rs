//! What a game declares of its persistent world.

use crate::{Goods, Leaderboard, MAX_AMOUNT, Market};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub const MAX_BAG_SLOTS: u32 = 1000;
const USUAL_BAG_SLOTS: u32 = 24;
const MAX_ASSETS: usize = 10_000;
const MAX_CURRENCIES: usize = 64;
/// The most sources, the most sinks, and the most leaderboards.
const MAX_OF_A_SORT: usize = 256;
const MAX_NAME_BYTES: usize = 40;
const MAX_LABEL_BYTES: usize = 80;
const MAX_LISTINGS: u32 = 1000;
const MAX_LISTING_SECONDS: u32 = 365 * 24 * 3600;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// It takes no slot of a bag.
    Currency,
    /// So many fit one slot.
    Stack(u32),
    /// Each is an item with an id and properties, and takes a slot.
    Single,
}

/// A sort of goods.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asset {
    /// The ledger has it under this name, so it must never change.
    pub name: String,
    /// What people are shown, and what they search for.
    pub label: String,
    /// A frame of the manifest's icons.
    pub icon: Option<u16>,
    pub form: Form,
    /// False if it can never be given, traded, listed or mailed.
    pub is_tradable: bool,
}

impl Asset {
    pub fn new(name: &str, form: Form) -> Self {
        Self { name: name.into(), label: name.into(), icon: None, form, is_tradable: true }
    }

    #[must_use]
    pub fn labelled(self, label: &str) -> Self {
        Self { label: label.into(), ..self }
    }

    #[must_use]
    pub fn with_icon(self, icon: u16) -> Self {
        Self { icon: Some(icon), ..self }
    }

    #[must_use]
    pub fn untradable(self) -> Self {
        Self { is_tradable: false, ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorldSchema {
    /// True if the game's rooms have characters' belongings and parties. Boards of progress alone need neither.
    pub is_persistent: bool,
    /// True if a character that asks for any room of the game is sent on to the one that it was last in.
    pub returns_to_last_room: bool,
    pub assets: BTreeMap<String, Asset>,
    pub sources: BTreeSet<String>,
    pub sinks: BTreeSet<String>,
    pub bag_slots: u32,
    pub market: Option<Market>,
    pub leaderboards: Vec<Leaderboard>,
}

impl Default for WorldSchema {
    fn default() -> Self {
        Self {
            is_persistent: false,
            returns_to_last_room: false,
            assets: BTreeMap::new(),
            sources: BTreeSet::new(),
            sinks: BTreeSet::new(),
            bag_slots: USUAL_BAG_SLOTS,
            market: None,
            leaderboards: Vec::new(),
        }
    }
}

impl WorldSchema {
    /// The server's own names for sources, sinks and records have a colon, so no game's can be the same.
    pub fn check_name(name: &str) -> Result<(), String> {
        let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '-'));
        if is_plain && (1..=MAX_NAME_BYTES).contains(&name.len()) {
            return Ok(());
        }
        Err(format!("the name {name:?} must be 1 to {MAX_NAME_BYTES} bytes of letters, digits, _ and -"))
    }

    fn check_label(label: &str) -> Result<(), String> {
        if (1..=MAX_LABEL_BYTES).contains(&label.len()) && !label.contains(char::is_control) {
            return Ok(());
        }
        Err(format!("the label {label:?} must be one line of 1 to {MAX_LABEL_BYTES} bytes"))
    }

    pub fn add_asset(&mut self, asset: Asset) -> Result<(), String> {
        Self::check_name(&asset.name)?;
        Self::check_label(&asset.label)?;
        let currencies = || self.assets.values().filter(|other| other.form == Form::Currency).count();
        match asset.form {
            _ if self.assets.contains_key(&asset.name) => Err(format!("there is an asset `{}` already", asset.name)),
            _ if self.assets.len() == MAX_ASSETS => Err(format!("a game has at most {MAX_ASSETS} assets")),
            Form::Currency if currencies() == MAX_CURRENCIES => {
                Err(format!("a game has at most {MAX_CURRENCIES} currencies"))
            }
            Form::Stack(0) => Err(format!("a stack of `{}` must hold at least 1", asset.name)),
            _ => {
                self.assets.insert(asset.name.clone(), asset);
                Ok(())
            }
        }
    }

    pub fn add_leaderboard(&mut self, board: Leaderboard) -> Result<(), String> {
        Self::check_name(&board.name)?;
        Self::check_label(&board.label)?;
        if self.leaderboard(&board.name).is_some() || self.leaderboards.len() == MAX_OF_A_SORT {
            return Err(format!(
                "the leaderboard `{}` is declared twice, or is one more than {MAX_OF_A_SORT}",
                board.name
            ));
        }
        self.is_persistent |= board.progress.is_none();
        self.leaderboards.push(board);
        Ok(())
    }

    /// Checks what only all the declarations together show.
    pub fn check(&self) -> Result<(), String> {
        self.sources.iter().chain(&self.sinks).try_for_each(|name| Self::check_name(name))?;
        if self.sources.len().max(self.sinks.len()) > MAX_OF_A_SORT {
            return Err(format!("a game has at most {MAX_OF_A_SORT} sources, and as many sinks"));
        }
        if self.bag_slots > MAX_BAG_SLOTS {
            return Err(format!("a bag has at most {MAX_BAG_SLOTS} slots"));
        }
        let Some(market) = &self.market else { return Ok(()) };
        let currency = self.assets.get(&market.currency);
        if !currency.is_some_and(|asset| asset.form == Form::Currency && asset.is_tradable) {
            return Err(format!("the market's currency `{}` must be a currency that can be traded", market.currency));
        }
        let is_in_range = (0..=MAX_AMOUNT).contains(&market.listing_fee)
            && market.sale_percent <= 100
            && (1..=MAX_LISTING_SECONDS).contains(&market.seconds)
            && (1..=MAX_LISTINGS).contains(&market.max_listings);
        is_in_range.then_some(()).ok_or_else(|| {
            format!(
                "a market has no fee below 0, keeps at most 100% of a sale, and allows a character 1 to {MAX_LISTINGS} \
                 listings, each for a second to a year"
            )
        })
    }

    pub fn leaderboard(&self, name: &str) -> Option<&Leaderboard> {
        self.leaderboards.iter().find(|board| board.name == name)
    }

    /// An asset that the game no longer has is shown by its name.
    pub fn label<'a>(&'a self, asset: &'a str) -> &'a str {
        self.assets.get(asset).map_or(asset, |asset| &asset.label)
    }

    /// The names of the assets whose labels or names hold this text, in any case.
    pub fn assets_matching(&self, text: &str) -> Vec<String> {
        let text = text.trim().to_lowercase();
        let matches = |asset: &&Asset| [&asset.label, &asset.name].iter().any(|own| own.to_lowercase().contains(&text));
        self.assets.values().filter(matches).map(|asset| asset.name.clone()).collect()
    }

    /// How many slots of a bag the goods take. A stack of what the game no longer has takes one.
    pub fn slots_of(&self, goods: &Goods) -> u64 {
        let slots = |(asset, amount): (&String, &i64)| match self.assets.get(asset).map(|asset| asset.form) {
            Some(Form::Currency) => 0,
            Some(Form::Stack(size)) => amount.unsigned_abs().div_ceil(size.into()),
            _ => 1,
        };
        goods.stacks.iter().map(slots).fold(goods.items.len() as u64, u64::saturating_add)
    }
}
