//! Whether this process can serve, as `/readyz` tells a load balancer. It is told from what is already known, so asking
//! costs nothing and never waits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tokio_util::task::AbortOnDropHandle;
use vivarium_bus::Nats;
use vivarium_cluster::Registry;
use vivarium_store::Store;

/// The pause between two checks of PostgreSQL.
const STORE_INTERVAL: Duration = Duration::from_secs(1);

pub struct Readiness {
    /// Only a node of a cluster has these.
    cluster: Option<(Nats, Arc<Registry>)>,
    has_store: Arc<AtomicBool>,
    _polling: Option<AbortOnDropHandle<()>>,
}

impl Readiness {
    pub fn watch(store: &Store, cluster: Option<(Nats, Arc<Registry>)>) -> Self {
        let has_store = Arc::new(AtomicBool::new(true));
        let polling = store.is_remote().then(|| tokio::spawn(poll_store(store.clone(), has_store.clone())));
        Self { cluster, has_store, _polling: polling.map(AbortOnDropHandle::new) }
    }

    /// Returns what keeps the process from serving, in a few words.
    pub fn fault(&self) -> Option<&'static str> {
        match &self.cluster {
            Some((nats, _)) if !nats.is_connected() => Some("no bus"),
            _ if !self.has_store.load(Ordering::Relaxed) => Some("no database"),
            Some((_, registry)) => registry.fault(),
            None => None,
        }
    }
}

async fn poll_store(store: Store, has_store: Arc<AtomicBool>) {
    loop {
        has_store.store(store.is_usable().await, Ordering::Relaxed);
        tokio::time::sleep(STORE_INTERVAL).await;
    }
}
