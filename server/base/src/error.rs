//! Why a request was not carried out, in words for whoever made it.

use serde::{Deserialize, Serialize};
use vivarium_sync::login::Queued;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    Invalid,
    /// It is not known who asks.
    Unauthenticated,
    Forbidden,
    /// There is no such thing, or it is another's.
    NotFound,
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
pub struct Refusal {
    pub kind: ErrorKind,
    pub why: String,
}

pub type ServerResult<T> = Result<T, Refusal>;

impl ErrorKind {
    pub fn because(self, why: impl std::fmt::Display) -> Refusal {
        Refusal { kind: self, why: format!("{why:#}") }
    }
}

/// `require!(condition, ErrorKind, "why", ...)` returns a refusal unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $kind:ident, $($why:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::error::ErrorKind::$kind.because(format!($($why)+))),
        }
    };
}
pub use require;

pub trait OrNotFound<T> {
    /// `what` ends the sentence "there is no ...".
    fn or_not_found(self, what: &str) -> ServerResult<T>;
}

impl<T> OrNotFound<T> for Option<T> {
    fn or_not_found(self, what: &str) -> ServerResult<T> {
        self.ok_or_else(|| ErrorKind::NotFound.because(format!("there is no {what}")))
    }
}

#[cfg(feature = "sqlx")]
impl From<sqlx::Error> for Refusal {
    fn from(error: sqlx::Error) -> Self {
        if matches!(error, sqlx::Error::PoolClosed) {
            return ErrorKind::Unavailable.because("the server is shutting down");
        }
        tracing::error!(%error, "the database has failed");
        // If the connection broke, a commit may have counted.
        let is_undone = matches!(error, sqlx::Error::Database(_) | sqlx::Error::PoolTimedOut);
        let outcome = if is_undone { ", so nothing was changed" } else { "" };
        ErrorKind::Unavailable.because(format!("the server cannot use its database just now{outcome}: try again soon"))
    }
}

/// A refusal is an error status, with `{"error": why}` as its body.
#[cfg(feature = "axum")]
impl axum::response::IntoResponse for Refusal {
    fn into_response(self) -> axum::response::Response {
        use axum::http::StatusCode;

        let status = match self.kind {
            ErrorKind::Invalid => StatusCode::BAD_REQUEST,
            ErrorKind::Unauthenticated => StatusCode::UNAUTHORIZED,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Conflict => StatusCode::CONFLICT,
            ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::TooSlow => StatusCode::REQUEST_TIMEOUT,
            ErrorKind::Busy => StatusCode::TOO_MANY_REQUESTS,
            ErrorKind::Queued(_) | ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            ErrorKind::Failed => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let queue = if let ErrorKind::Queued(queued) = self.kind { Some(queued) } else { None };
        (status, axum::Json(vivarium_sync::login::Refusal { error: self.why, queue })).into_response()
    }
}
