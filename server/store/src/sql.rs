//! Statements and rows in the few types that SQLite and PostgreSQL share.

use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Row as _};
use vivarium_api::{Board, GameKind, Outcome, Sanction};
use vivarium_base::error::{ServerResult, require};
use vivarium_sync::UserId;

pub type Db = AnyConnection;

/// `sql!("... $1 ...", value)`. The text is made of literals alone, so no user's text can be part of it.
macro_rules! sql {
    ($($text:literal)+ $(, $value:expr)* $(,)?) => {
        $crate::sql::Statement(concat!($($text, " "),+).into(), vec![$($value.into()),*])
    };
    ($start:ident + $($text:literal)+ $(, $value:expr)* $(,)?) => {{
        const START: &str = $start;
        $crate::sql::Statement([START, concat!($(" ", $text),+)].concat(), vec![$($value.into()),*])
    }};
}
pub(super) use sql;

pub struct Statement(pub String, pub Vec<Value>);

pub enum Value {
    Integer(Option<i64>),
    Float(Option<f64>),
    Text(Option<String>),
    Bytes(Vec<u8>),
}

impl Statement {
    fn query(self) -> ServerResult<sqlx::query::Query<'static, sqlx::Any, sqlx::any::AnyArguments>> {
        // PostgreSQL cannot store it.
        let has_nul = self.1.iter().any(|value| matches!(value, Value::Text(Some(text)) if text.contains('\0')));
        require!(!has_nul, Invalid, "text cannot have the character NUL in it");
        Ok(self.1.into_iter().fold(sqlx::query(AssertSqlSafe(self.0)), |query, value| match value {
            Value::Integer(it) => query.bind(it),
            Value::Float(it) => query.bind(it),
            Value::Text(it) => query.bind(it),
            Value::Bytes(it) => query.bind(it),
        }))
    }

    /// Returns how many rows it changed.
    pub async fn run(self, db: &mut Db) -> ServerResult<u64> {
        Ok(bounded(self.query()?.execute(db)).await?.rows_affected())
    }

    async fn rows(self, db: &mut Db) -> ServerResult<Vec<AnyRow>> {
        bounded(self.query()?.fetch_all(db)).await
    }

    pub async fn all<T: Row>(self, db: &mut Db) -> ServerResult<Vec<T>> {
        Ok(self.rows(db).await?.iter().map(|row| T::read(&mut Cursor(row, 0))).collect::<Result<_, _>>()?)
    }

    pub async fn first<T: Row>(self, db: &mut Db) -> ServerResult<Option<T>> {
        Ok(self.all(db).await?.into_iter().next())
    }

    /// For a statement that gives one number.
    pub async fn count(self, db: &mut Db) -> ServerResult<u64> {
        Ok(self.first(db).await?.unwrap_or_default())
    }
}

/// A database whose machine has vanished would never answer.
pub async fn bounded<T>(work: impl Future<Output = sqlx::Result<T>>) -> ServerResult<T> {
    const PATIENCE: std::time::Duration = std::time::Duration::from_secs(40);
    Ok(tokio::time::timeout(PATIENCE, work).await.map_err(|late| sqlx::Error::Io(late.into()))??)
}

macro_rules! values {
    ($($type:ty, $it:ident => $value:expr;)*) => {$(
        impl From<$type> for Value {
            fn from($it: $type) -> Self {
                $value
            }
        }
    )*};
}

values! {
    i64, it => Self::Integer(Some(it));
    u64, it => Some(it).into();
    // What is too large for a column is larger than anything in it.
    Option<u64>, it => Self::Integer(it.map(|it| it.try_into().unwrap_or(i64::MAX)));
    UserId, it => it.0.into();
    bool, it => u64::from(it).into();
    f64, it => Self::Float(Some(it));
    Option<f64>, it => Self::Float(it);
    &str, it => Some(it).into();
    &String, it => it.as_str().into();
    Option<&str>, it => Self::Text(it.map(Into::into));
    Vec<u8>, it => Self::Bytes(it);
}

/// A row, and the next column to read.
pub struct Cursor<'a>(&'a AnyRow, usize);

pub trait Row: Sized {
    fn read(cursor: &mut Cursor) -> sqlx::Result<Self>;
}

macro_rules! columns {
    ($($type:ty: $stored:ty, $it:ident => $value:expr;)*) => {$(
        impl Row for $type {
            fn read(cursor: &mut Cursor) -> sqlx::Result<Self> {
                cursor.1 += 1;
                cursor.0.try_get(cursor.1 - 1).map(|$it: $stored| $value)
            }
        }
    )*};
}

columns! {
    i64: i64, it => it;
    u64: i64, it => it as u64;
    Option<u64>: Option<i64>, it => it.map(|it| it as u64);
    UserId: i64, it => UserId(it as u64);
    bool: i64, it => it != 0;
    f64: f64, it => it;
    Option<f64>: Option<f64>, it => it;
    String: String, it => it;
    Option<String>: Option<String>, it => it;
    Vec<u8>: Vec<u8>, it => it;
}

/// Enumerations are stored as the words that JSON has for them.
macro_rules! words {
    ($($type:ty),*) => {$(
        impl From<$type> for Value {
            fn from(it: $type) -> Self {
                serde_json::json!(it).as_str().into()
            }
        }

        impl Row for $type {
            fn read(cursor: &mut Cursor) -> sqlx::Result<Self> {
                serde_json::from_value(String::read(cursor)?.into()).map_err(|error| sqlx::Error::Decode(error.into()))
            }
        }
    )*};
}

words!(Board, GameKind, Outcome, Sanction);

macro_rules! tuples {
    ($(($($part:ident),*))*) => {$(
        impl<$($part: Row),*> Row for ($($part),*) {
            fn read(cursor: &mut Cursor) -> sqlx::Result<Self> {
                Ok(($($part::read(cursor)?),*))
            }
        }
    )*};
}

tuples!((A, B)(A, B, C)(A, B, C, D));

/// Reads a struct's fields from the columns in this order. Those after the semicolon start at their defaults.
macro_rules! row {
    ($type:ty: $($field:ident),+ $(; $($blank:ident),+)?) => {
        impl $crate::sql::Row for $type {
            fn read(cursor: &mut $crate::sql::Cursor) -> sqlx::Result<Self> {
                Ok(Self { $($field: $crate::sql::Row::read(cursor)?,)+ $($($blank: Default::default()),+)? })
            }
        }
    };
}
pub(super) use row;
