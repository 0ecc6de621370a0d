//! A thin layer over sqlx's queries, which gives each a time limit and refuses text that PostgreSQL cannot store.
//!
//! Rows are read by sqlx's `FromRow`, as tuples or structs. The `Any` driver decodes only `i64`, `f64`, `String` and
//! `Vec<u8>` alike on both databases, so a `u64` or a `bool` is stored as an `i64`, and an enumeration as a [`Word`].

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::any::{AnyArguments, AnyRow, AnyTypeInfo, AnyValueRef};
use sqlx::error::BoxDynError;
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, Decode, Encode, FromRow, SqlSafeStr, Type};
use std::time::Duration;
use vivarium_api::{Board, GameKind, Language, Outcome, Sanction};
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_sync::UserId;

/// A database whose machine has vanished would never answer.
const QUERY_TIMEOUT: Duration = Duration::from_secs(40);
const DEADLOCK_DETECTED: &str = "40P01";

pub type Db = AnyConnection;

/// `sql!("... $1 ...", value)`. The text is made of literals alone, so no user's text can be part of it.
macro_rules! sql {
    ($($text:literal)+ $(, $value:expr)* $(,)?) => {
        $crate::sql::Statement::new(concat!($($text, " "),+))$(.bind($value))*
    };
    ($start:ident + $($text:literal)+ $(, $value:expr)* $(,)?) => {{
        const START: &str = $start;
        let text = sqlx::AssertSqlSafe([START, concat!($(" ", $text),+)].concat());
        $crate::sql::Statement::new(text)$(.bind($value))*
    }};
}
pub(super) use sql;

pub struct Statement {
    query: Query<'static, Any, AnyArguments>,
    has_nul: bool,
    is_skipped: bool,
    timeout: Duration,
}

impl Statement {
    pub fn new(text: impl SqlSafeStr) -> Self {
        Self { query: sqlx::query(text), has_nul: false, is_skipped: false, timeout: QUERY_TIMEOUT }
    }

    pub fn bind(self, value: impl Parameter) -> Self {
        Self { has_nul: self.has_nul || value.has_nul(), query: self.query.bind(value.into_stored()), ..self }
    }

    /// A statement that is skipped finds and changes no rows, and takes no trip to the database.
    pub fn skipped_if(self, is_skipped: bool) -> Self {
        Self { is_skipped, ..self }
    }

    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    fn checked(self) -> ServerResult<Query<'static, Any, AnyArguments>> {
        require!(!self.has_nul, Invalid, "text cannot have the character NUL in it");
        Ok(self.query)
    }

    /// Returns how many rows it changed.
    pub async fn run(self, db: &mut Db) -> ServerResult<u64> {
        if self.is_skipped {
            return Ok(0);
        }
        Ok(within(self.timeout, self.checked()?.execute(db)).await?.rows_affected())
    }

    /// This is apart from `all` so that it is compiled once, and not for each type of row.
    async fn rows(self, db: &mut Db) -> ServerResult<Vec<AnyRow>> {
        if self.is_skipped {
            return Ok(Vec::new());
        }
        within(self.timeout, self.checked()?.fetch_all(db)).await
    }

    pub async fn all<T: for<'r> FromRow<'r, AnyRow>>(self, db: &mut Db) -> ServerResult<Vec<T>> {
        Ok(self.rows(db).await?.iter().map(|row| T::from_row(row)).collect::<sqlx::Result<_>>()?)
    }

    /// Reads every row, and converts each.
    pub async fn map_all<T: for<'r> FromRow<'r, AnyRow>, U>(
        self,
        db: &mut Db,
        convert: impl FnMut(T) -> U,
    ) -> ServerResult<Vec<U>> {
        Ok(self.all(db).await?.into_iter().map(convert).collect())
    }

    pub async fn first<T: for<'r> FromRow<'r, AnyRow>>(self, db: &mut Db) -> ServerResult<Option<T>> {
        Ok(self.all(db).await?.into_iter().next())
    }

    /// Reads the first column of the first row.
    pub async fn scalar<T: Type<Any> + for<'r> Decode<'r, Any>>(self, db: &mut Db) -> ServerResult<Option<T>> {
        Ok(self.first::<(T,)>(db).await?.map(|(value,)| value))
    }

    /// Reads an id or a count from the first row.
    pub async fn number(self, db: &mut Db) -> ServerResult<Option<u64>> {
        Ok(self.scalar(db).await?.map(unsigned))
    }

    /// Like `number`, but it gives 0 if there is no row.
    pub async fn count(self, db: &mut Db) -> ServerResult<u64> {
        Ok(self.number(db).await?.unwrap_or_default())
    }
}

pub async fn with_timeout<T>(work: impl Future<Output = sqlx::Result<T>>) -> ServerResult<T> {
    within(QUERY_TIMEOUT, work).await
}

/// The refusal is `Busy` if PostgreSQL has ended the transaction to break a deadlock, so that it can be begun again.
async fn within<T>(timeout: Duration, work: impl Future<Output = sqlx::Result<T>>) -> ServerResult<T> {
    match tokio::time::timeout(timeout, work).await.map_err(|elapsed| sqlx::Error::Io(elapsed.into()))? {
        Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some(DEADLOCK_DETECTED) => {
            tracing::warn!(%error, "a transaction has been rolled back");
            Err(ErrorKind::Busy.because("the database is busy, so nothing was changed: try again"))
        }
        outcome => Ok(outcome?),
    }
}

pub fn is_postgres(db: &Db) -> bool {
    db.backend_name() == "PostgreSQL"
}

/// Makes a text fit to be stored, where a refusal would be retried for ever.
pub fn without_nul(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the store's own types are JSON")
}

pub fn from_json<T: DeserializeOwned>(stored: &str) -> ServerResult<T> {
    let damaged = |error| ErrorKind::Failed.because(format!("a value in the database is damaged: {error}"));
    serde_json::from_str(stored).map_err(damaged)
}

/// Restores a `u64` that was stored.
pub fn unsigned(stored: i64) -> u64 {
    stored.cast_unsigned()
}

/// A value that can be bound to a statement.
pub trait Parameter {
    type Stored: Encode<'static, Any> + Type<Any> + 'static;

    fn into_stored(self) -> Self::Stored;

    fn has_nul(&self) -> bool {
        false
    }
}

impl Parameter for &str {
    type Stored = String;

    fn into_stored(self) -> String {
        self.into()
    }

    fn has_nul(&self) -> bool {
        self.contains('\0')
    }
}

impl Parameter for &String {
    type Stored = String;

    fn into_stored(self) -> String {
        self.clone()
    }

    fn has_nul(&self) -> bool {
        self.contains('\0')
    }
}

impl<T: Parameter> Parameter for Option<T> {
    type Stored = Option<T::Stored>;

    fn into_stored(self) -> Self::Stored {
        self.map(T::into_stored)
    }

    fn has_nul(&self) -> bool {
        self.as_ref().is_some_and(T::has_nul)
    }
}

macro_rules! parameters {
    ($($($type:ty),+ => $stored:ty: $convert:expr;)*) => {$($(
        impl Parameter for $type {
            type Stored = $stored;

            fn into_stored(self) -> $stored {
                $convert(self)
            }
        }
    )+)*};
}

parameters! {
    i64, bool => i64: i64::from;
    f64 => f64: f64::from;
    Vec<u8> => Vec<u8>: Vec::from;
    // A number that is too large for a column still compares as larger than what the column holds.
    u64 => i64: |number| i64::try_from(number).unwrap_or(i64::MAX);
    UserId => i64: |user: UserId| user.0.into_stored();
    Board, GameKind, Language, Outcome, Sanction => Option<String>: |word| serde_json::json!(word).as_str().map(String::from);
}

/// An enumeration, which is stored as the word that JSON has for it.
pub struct Word<T>(pub T);

impl<T> Type<Any> for Word<T> {
    fn type_info() -> AnyTypeInfo {
        <String as Type<Any>>::type_info()
    }
}

impl<T: DeserializeOwned> Decode<'_, Any> for Word<T> {
    fn decode(value: AnyValueRef<'_>) -> Result<Self, BoxDynError> {
        let word = <String as Decode<Any>>::decode(value)?;
        Ok(Self(serde_json::from_value(word.into())?))
    }
}
