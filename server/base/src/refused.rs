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
#[macro_export]
macro_rules! require {
    ($condition:expr, $ground:ident, $($why:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::refused::Ground::$ground.because(format!($($why)+))),
        }
    };
}
pub use require;

pub trait OrMissing<T> {
    /// `what` ends the sentence "there is no ...".
    fn or_missing(self, what: &str) -> Answer<T>;
}

impl<T> OrMissing<T> for Option<T> {
    fn or_missing(self, what: &str) -> Answer<T> {
        self.ok_or_else(|| Ground::Missing.because(format!("there is no {what}")))
    }
}

#[cfg(feature = "sqlx")]
impl From<sqlx::Error> for Refused {
    fn from(error: sqlx::Error) -> Self {
        if matches!(error, sqlx::Error::PoolClosed) {
            return Ground::Unavailable.because("the server is shutting down");
        }
        tracing::error!(%error, "the database has failed");
        // If the connection broke, a commit may have counted.
        let is_undone = matches!(error, sqlx::Error::Database(_) | sqlx::Error::PoolTimedOut);
        let outcome = if is_undone { ", so nothing was changed" } else { "" };
        Ground::Unavailable.because(format!("the server cannot use its database just now{outcome}: try again soon"))
    }
}

/// A refusal is an error status, with `{"error": why}` as its body.
#[cfg(feature = "axum")]
impl axum::response::IntoResponse for Refused {
    fn into_response(self) -> axum::response::Response {
        use axum::http::StatusCode;

        let status = match self.ground {
            Ground::Invalid => StatusCode::BAD_REQUEST,
            Ground::Stranger => StatusCode::UNAUTHORIZED,
            Ground::Forbidden => StatusCode::FORBIDDEN,
            Ground::Missing => StatusCode::NOT_FOUND,
            Ground::Conflict => StatusCode::CONFLICT,
            Ground::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Ground::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Ground::Busy => StatusCode::TOO_MANY_REQUESTS,
            Ground::Queued(_) | Ground::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Ground::Failed => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let queue = if let Ground::Queued(queued) = self.ground { Some(queued) } else { None };
        (status, axum::Json(vivarium_sync::login::Refusal { error: self.why, queue })).into_response()
    }
}
