//! `vivarium admin audit`, which lists what admins and game masters have done.

use super::output::{Output, table};
use serde_json::json;
use std::time::{Duration, UNIX_EPOCH};
use vivarium_client::service::{AuditEntry, Service};

const END_OF_YEAR_9999: u64 = 253_402_300_799;

pub fn list(service: &Service, last: usize) -> anyhow::Result<Output> {
    let mut entries: Vec<AuditEntry> = Vec::new();
    while entries.len() < last {
        let page = service.audit(entries.last().map(|entry| entry.number))?;
        if page.is_empty() {
            break;
        }
        entries.extend(page);
    }
    entries.truncate(last);
    entries.reverse();
    let row = |entry: &AuditEntry| {
        let time = humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(entry.at.min(END_OF_YEAR_9999)));
        // A master can be called anything, so the two kinds must not look alike.
        let by = entry.by.as_ref().map_or("the admin".into(), |name| format!("master {name}"));
        [time.to_string(), by, entry.action.clone(), entry.detail.clone()]
    };
    Ok(Output { text: table(["time", "by", "action", "detail"], entries.iter().map(row)), json: json!(entries) })
}
