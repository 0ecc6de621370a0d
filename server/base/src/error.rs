//! Why a request was not carried out, as a code for programs and as text for people.

use serde::{Deserialize, Serialize};
use vivarium_sync::login::Queued;
pub use vivarium_sync::refusal::{Reason, RefusalCode};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    Invalid,
    /// The server does not know who is asking.
    Unauthenticated,
    Forbidden,
    /// There is no such thing, or it is another's.
    NotFound,
    /// It cannot be done as things stand.
    Conflict,
    TooLarge,
    TooSlow,
    /// A limit on a rate or a number has been reached.
    Busy,
    Queued(Queued),
    Unavailable,
    /// The server has a fault.
    Failed,
}

#[derive(Debug, Clone, Serialize, Deserialize, thiserror::Error)]
#[error("{why}")]
pub struct Refusal {
    /// It decides the HTTP status.
    pub kind: ErrorKind,
    #[serde(default)]
    pub code: RefusalCode,
    pub why: String,
}

pub type ServerResult<T> = Result<T, Refusal>;

impl ErrorKind {
    /// Makes a refusal with this kind's general code.
    pub fn because(self, why: impl std::fmt::Display) -> Refusal {
        let code = match self {
            Self::Invalid => RefusalCode::Invalid,
            Self::Unauthenticated => RefusalCode::Unauthenticated,
            Self::Forbidden => RefusalCode::Forbidden,
            Self::NotFound => RefusalCode::NotFound,
            Self::Conflict => RefusalCode::Conflict,
            Self::TooLarge => RefusalCode::TooLarge,
            Self::TooSlow => RefusalCode::TooSlow,
            Self::Busy => RefusalCode::Busy,
            Self::Queued(_) => RefusalCode::Queued,
            Self::Unavailable => RefusalCode::Unavailable,
            Self::Failed => RefusalCode::Failed,
        };
        Refusal { kind: self, code, why: format!("{why:#}") }
    }
}

impl Refusal {
    /// Replaces the general code with one that says more.
    pub fn with_code(self, code: RefusalCode) -> Self {
        Self { code, ..self }
    }

    pub fn no_such_room() -> Self {
        ErrorKind::NotFound.because("there is no such room").with_code(RefusalCode::NoSuchRoom)
    }
}

impl From<Refusal> for Reason {
    fn from(refusal: Refusal) -> Self {
        refusal.code.because(refusal.why)
    }
}

/// `require!(condition, Busy, "why", ...)` returns a refusal of that [`ErrorKind`] unless the condition holds. Write
/// `Busy as TooFast` to give it a [`RefusalCode`] that says more.
#[macro_export]
macro_rules! require {
    ($condition:expr, $kind:ident $(as $code:ident)?, $($why:tt)+) => {
        match $condition {
            true => {}
            false => {
                let refusal = $crate::error::ErrorKind::$kind.because(format!($($why)+));
                return Err(refusal $(.with_code($crate::error::RefusalCode::$code))?);
            }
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

/// A refusal is an error status, with `{"error": why, "code": code}` as its body.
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
        (status, axum::Json(vivarium_sync::login::Refusal { error: self.why, code: self.code, queue })).into_response()
    }
}
