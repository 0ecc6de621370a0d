//! `vivarium admin audit`, which lists what admins and game masters have done.

use super::output::{Output, newest, table, time};
use serde_json::json;
use vivarium_client::service::{AuditEntry, Service};

pub fn list(service: &Service, last: usize) -> anyhow::Result<Output> {
    let entries = newest(last, |entry: &AuditEntry| entry.number, |before| service.audit(before))?;
    let row = |entry: &AuditEntry| {
        // A master can be called anything, so the two kinds must not look alike.
        let by = entry.by.as_ref().map_or("the admin".into(), |name| format!("master {name}"));
        [time(entry.at), by, entry.action.clone(), entry.detail.clone()]
    };
    Ok(Output { text: table(["time", "by", "action", "detail"], entries.iter().map(row)), json: json!(entries) })
}
