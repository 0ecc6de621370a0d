//! Whether this process can serve, as `/readyz` tells a load balancer.

use crate::bus::Nats;

pub struct Readiness {
    /// Only a node of a cluster has one.
    pub nats: Option<Nats>,
}

impl Readiness {
    /// What keeps it from serving, in a few words.
    pub async fn fault(&self) -> Option<String> {
        self.nats.iter().any(|nats| !nats.is_connected()).then(|| "no bus".into())
    }
}
