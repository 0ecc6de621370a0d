//! Why something that a game asked for has not happened.

use serde::{Deserialize, Serialize};

/// Its text is fit to show to the player.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Denied {
    /// The game has a mistake, such as the name of a source that it never declared.
    #[error("{0}")]
    Mistake(String),
    /// What a player typed is out of range, such as a price of 0.
    #[error("{0}")]
    Invalid(String),
    #[error("that player is not here")]
    NoSeat,
    #[error("that needs a character: log in, and make one")]
    Guest,
    #[error("a guest and a character cannot exchange goods")]
    Mixed,
    /// It holds the asset's label.
    #[error("there is not enough {0}")]
    Lacks(String),
    #[error("that item is not in the bag")]
    NoItem,
    #[error("the bag is full")]
    BagFull,
    #[error("{0} cannot change hands")]
    Bound(String),
    #[error("there is no such trade")]
    NoTrade,
    #[error("one of you is in another trade")]
    Trading,
    #[error("the offer has changed")]
    OfferChanged,
    #[error("there is no such letter")]
    NoLetter,
    #[error("the mailbox is full: collect some letters first")]
    MailboxFull,
    #[error("that is too much at once: try again soon")]
    Busy,
    #[error("that listing is gone, or has another price")]
    ListingGone,
    #[error("that listing is your own")]
    OwnListing,
    #[error("you have as many listings as the market allows")]
    TooManyListings,
    #[error("no character has that name")]
    NoRecipient,
    #[error("that character takes no more letters from you now")]
    Undeliverable,
    #[error("there are not enough shop tokens")]
    NoTokens,
    #[error("another room has changed that record")]
    Conflict,
    #[error("the game has as many records as the server keeps")]
    TooManyRecords,
    #[error("the other player's bag is full")]
    OtherBagFull,
}

impl Denied {
    /// A word for programs, such as `bag_full`.
    pub fn code(&self) -> String {
        let name = serde_json::json!(self);
        let keys = name.as_object().and_then(|variant| variant.keys().next());
        name.as_str().or(keys.map(String::as_str)).unwrap_or_default().into()
    }
}
