//! The table `[bots]`.

use serde::Deserialize;
use vivarium_bots::Limits;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BotsConfig {
    pub threads: Option<usize>,
    pub fuel_per_move: u64,
    pub memory_mb: u32,
    pub total_memory_mb: u32,
    pub max_java: u32,
}

impl Default for BotsConfig {
    fn default() -> Self {
        let Limits { fuel_per_move, memory_bytes, total_memory_bytes, processes, .. } = Limits::default();
        Self {
            threads: None,
            fuel_per_move,
            memory_mb: (memory_bytes >> 20) as u32,
            total_memory_mb: (total_memory_bytes >> 20) as u32,
            max_java: processes as u32,
        }
    }
}

impl BotsConfig {
    pub fn limits(&self) -> Limits {
        Limits {
            fuel_per_move: self.fuel_per_move,
            memory_bytes: (self.memory_mb as usize) << 20,
            total_memory_bytes: (self.total_memory_mb as usize).saturating_mul(1 << 20),
            processes: self.max_java as usize,
            ..Limits::default()
        }
    }
}
