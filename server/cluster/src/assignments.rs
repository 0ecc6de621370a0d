//! Which host runs which room. A room's key names its host, and holds for as long as that node's lease does.

use crate::table::Table;
use crate::{Broker, Registry};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use vivarium_scene::Marker;

pub const BUCKET: &str = "vivarium-rooms";
/// In choosing a host, a room counts as this many players.
const ROOM_WEIGHT: u64 = 5;
/// A copy that has been told nothing for this long is read afresh.
const SILENCE: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Assignment {
    /// It tells this room from earlier and later ones of the same name. NATS stores it under the other name.
    #[serde(rename = "door")]
    pub route_id: u64,
    pub marker: Marker,
    pub seed: u64,
    pub host: Option<u64>,
    /// A room's term is this plus its assignment's revision. It keeps terms rising after NATS has lost revisions.
    #[serde(default)]
    pub term_base: u64,
}

pub type Assignments = Table<Assignment>;

pub async fn open(broker: &Arc<dyn Broker>) -> anyhow::Result<Arc<Assignments>> {
    Table::open(broker, BUCKET, SILENCE).await
}

/// The hosts that take rooms: the id, the families and the load of each.
pub struct Hosts(Vec<(u64, Vec<String>, u64)>);

impl Hosts {
    pub fn now(registry: &Registry, assignments: &Assignments) -> Self {
        let mut rooms = HashMap::<Option<u64>, u64>::new();
        assignments.read(|copy| {
            for row in copy.rows.values() {
                *rooms.entry(row.value.host).or_default() += 1;
            }
        });
        let open = registry.live().into_iter().map(|(_, node)| node).filter(|node| node.roles.scene && node.is_open);
        let weight = |node| ROOM_WEIGHT * rooms.get(&Some(node)).unwrap_or(&0);
        Self(open.map(|node| (node.id, node.families, node.players + weight(node.id))).collect())
    }

    pub fn without(mut self, node: u64) -> Self {
        self.0.retain(|(other, ..)| *other != node);
        self
    }

    /// Chooses the least loaded host that knows this family, and counts the room in its load.
    pub fn take(&mut self, family: &str) -> Option<u64> {
        let able = self.0.iter_mut().filter(|(_, families, _)| families.iter().any(|known| known == family));
        let (id, _, load) = able.min_by_key(|(.., load)| *load)?;
        *load += ROOM_WEIGHT;
        Some(*id)
    }
}
