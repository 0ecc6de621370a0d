//! Statements on many rows at once. The values go as one JSON array, so that a statement has one text, and is prepared
//! once, however many there are. Such a statement is skipped if there are none. Its other parameters begin at `$2`.

use crate::sql::{Db, Parameter, Statement, is_postgres, to_json};
use serde::Serialize;
use sqlx::AssertSqlSafe;

fn among<T: Serialize>(db: &Db, text: &'static str, kind: &str, values: &[T]) -> Statement {
    let test = match is_postgres(db) {
        true => format!("= ANY(ARRAY(SELECT value::{kind} FROM json_array_elements_text($1::json)))"),
        false => "IN (SELECT value FROM json_each($1))".into(),
    };
    Statement::new(AssertSqlSafe(text.replace("IN $1", &test))).bind(&to_json(&values)).skipped_if(values.is_empty())
}

/// In the `text`, `IN $1` tests for one of the ids.
pub fn among_ids(db: &Db, text: &'static str, ids: impl IntoIterator<Item = u64>) -> Statement {
    among(db, text, "bigint", &Vec::from_iter(ids.into_iter().map(Parameter::into_stored)))
}

/// In the `text`, `IN $1` tests for one of the names, none of which has NUL.
pub fn among_names(db: &Db, text: &'static str, names: impl IntoIterator<Item = impl Serialize>) -> Statement {
    among(db, text, "text", &Vec::from_iter(names))
}

/// The `text` reads the rows from the table `given`, whose `columns` are written as in `id BIGINT, name TEXT`. Each row
/// is a tuple, and none has NUL.
pub fn given(
    db: &Db,
    columns: &'static str,
    text: &'static str,
    rows: impl IntoIterator<Item = impl Serialize>,
) -> Statement {
    let rows = Vec::from_iter(rows);
    let cells = columns.split(',').filter_map(|column| column.trim().split_once(' ')).enumerate();
    let cells = Vec::from_iter(cells.map(|(at, (name, kind))| format!("CAST(value ->> {at} AS {kind}) AS {name}")));
    let source = if is_postgres(db) { "jsonb_array_elements($1::jsonb)" } else { "json_each($1)" };
    let text = format!("WITH given AS (SELECT {} FROM {source}) {text}", cells.join(", "));
    Statement::new(AssertSqlSafe(text)).bind(&to_json(&rows)).skipped_if(rows.is_empty())
}
