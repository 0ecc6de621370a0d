//! Why a request was not carried out, in words for whoever made it.

use serde::{Deserialize, Serialize};
use vivarium_sync::login::Queued;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ground {
    Invalid,
    /// It is not known who asks.
    Stranger,
    Forbidden,
    /// There is no such thing, or it is another's.
    Missing,
    /// It cannot be done as things stand.
    Conflict,
    TooLarge,
    TooSlow,
    /// A limit on rate or number.
    Busy,
    Queued(Queued),
    Unavailable,
    /// A fault of the server's.
    Failed,
}

#[derive(Debug, Clone, Serialize, Deserialize, thiserror::Error)]
#[error("{why}")]
pub struct Refused {
    pub ground: Ground,
    pub why: String,
}

pub type Answer<T> = Result<T, Refused>;

impl Ground {
    pub fn because(self, why: impl std::fmt::Display) -> Refused {
        Refused { ground: self, why: format!("{why:#}") }
    }
}

/// `require!(condition, Ground, "why", ...)` returns a refusal unless the condition holds.
macro_rules! require {
    ($condition:expr, $ground:ident, $($why:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::refused::Ground::$ground.because(format!($($why)+))),
        }
    };
}
pub(crate) use require;

pub trait OrMissing<T> {
    /// `what` ends the sentence "there is no ...".
    fn or_missing(self, what: &str) -> Answer<T>;
}

impl<T> OrMissing<T> for Option<T> {
    fn or_missing(self, what: &str) -> Answer<T> {
        self.ok_or_else(|| Ground::Missing.because(format!("there is no {what}")))
    }
}
