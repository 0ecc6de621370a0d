//! The cluster's replays: finished segments as the objects `FAMILY/FILE`, and open ones in the log. A segment is an
//! object before it leaves the log, so a reader looks in the log first. It may leave while it is read, so of two copies
//! the longer counts.

use super::broker::{Broker, Objects};
use super::log::Logs;
use crate::refused::{Ground, Refused};
use crate::scene::file_name;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone)]
pub struct Vault {
    pub(super) logs: Logs,
    objects: Arc<dyn Objects>,
}

impl Vault {
    pub async fn open(broker: &dyn Broker) -> anyhow::Result<Self> {
        Ok(Self { logs: Logs::open(broker).await?, objects: broker.objects("vivarium-replays", Duration::ZERO).await? })
    }

    pub fn refusal(error: anyhow::Error) -> Refused {
        tracing::warn!("cannot read the replays: {error:#}");
        Ground::Unavailable.because("the server cannot read its replays just now: try again soon")
    }

    /// A file only grows, so a copy that is no longer than the one there, as a deposed host's may be, changes nothing.
    pub async fn shelve(&self, family: &str, name: &str, bytes: &[u8]) -> anyhow::Result<()> {
        let name = format!("{family}/{name}");
        if self.objects.size(&name).await? >= Some(bytes.len()) { Ok(()) } else { self.objects.put(&name, bytes).await }
    }

    /// Names and sizes, oldest first.
    pub async fn segments(&self, family: &str) -> anyhow::Result<Vec<(String, u64)>> {
        let pieces = self.logs.read(family, None).await?.pieces;
        let open = pieces.iter().map(|it| (file_name(it.instance, it.segment), it.bytes.len() as u64));
        let (mut open, mut finished, prefix) = (Vec::from_iter(open), Vec::new(), format!("{family}/"));
        for (name, size) in self.objects.list().await? {
            let Some(name) = name.strip_prefix(&prefix).filter(|name| name.ends_with(".replay")) else { continue };
            match open.iter_mut().find(|it| it.0 == name) {
                Some((_, open_size)) => *open_size = size.max(*open_size),
                None => finished.push((name.into(), size)),
            }
        }
        Ok([finished, open].concat())
    }

    pub async fn file(&self, family: &str, name: &str, may_be_open: bool) -> anyhow::Result<Option<Vec<u8>>> {
        let open = if may_be_open { self.logs.read(family, None).await?.pieces } else { Vec::new() };
        let object = format!("{family}/{name}");
        match open.into_iter().find(|it| file_name(it.instance, it.segment) == name) {
            Some(piece) if self.objects.size(&object).await? <= Some(piece.bytes.len()) => Ok(Some(piece.bytes)),
            _ => self.objects.get(&object).await,
        }
    }

    /// Deletes the oldest, and a twentieth more than it must, as each time it lists them all.
    pub async fn keep_within(&self, budget_bytes: u64) -> anyhow::Result<()> {
        let bytes = self.objects.bytes().await?;
        if bytes <= budget_bytes {
            return Ok(());
        }
        let objects = self.objects.list().await?;
        // NATS counts its own framing too.
        let framing = bytes.saturating_sub(objects.iter().map(|(_, size)| size).sum()) / objects.len().max(1) as u64;
        let mut excess = bytes - budget_bytes + budget_bytes / 20;
        for (name, size) in objects {
            if excess == 0 {
                break;
            }
            self.objects.delete(&name).await?;
            tracing::info!(name, "deleted the oldest log, to stay under the disk budget");
            excess = excess.saturating_sub(size + framing);
        }
        Ok(())
    }
}
