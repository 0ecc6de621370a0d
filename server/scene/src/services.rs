//! What a process gives to each of its roles. The fault simulator gives others for all that touches the outside.

use crate::{BotRunner, CurrentCatalog};
use std::sync::Arc;
use vivarium_base::clock::Clock;
use vivarium_base::metrics::Metrics;
use vivarium_base::platform::Platform;
use vivarium_bots::Host;
use vivarium_bus::Bus;
use vivarium_config::Config;
use vivarium_store::{GameStore, Store};

#[derive(Clone)]
pub struct Services {
    pub config: Arc<Config>,
    /// The games and the rooms, which a reload changes.
    pub catalog: CurrentCatalog,
    pub bots: Host,
    pub bot_runner: Arc<dyn BotRunner>,
    /// Whether the node takes users' bots. That needs real threads and processes, which a simulation cannot give.
    pub takes_bots: bool,
    pub bus: Bus,
    pub store: Store,
    /// The part of the store that rooms and connections use.
    pub game_store: Arc<dyn GameStore>,
    pub metrics: Arc<Metrics>,
    pub clock: Clock,
    pub platform: Platform,
}
