//! What the harness and the fault simulator give to `Node::start` in place of the real world, so that a whole server
//! runs on one thread, in virtual time, from a seed.

pub mod machine;
pub mod random;

use crate::harness::BOTS;
use machine::PLATFORM;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};
use vivarium_base::clock::Clock;
use vivarium_base::metrics::Metrics;
use vivarium_bots::{Bot, Instance};
use vivarium_bus::Bus;
use vivarium_config::Config;
use vivarium_gate::{ConnectTokens, PublicAddress, TicketIssuer, TicketSigner, TicketVerifier};
use vivarium_node::GateSockets;
use vivarium_scene::{Answered, BotRunner, CurrentCatalog, RoomCatalog, Services};
use vivarium_sim::Games;
use vivarium_store::{GameStore, Store};
use vivarium_sync::Perception;

/// Call it on the machine that is to use them.
pub fn services(
    config: Config,
    games: Games,
    bus: Bus,
    store: Store,
    game_store: Arc<dyn GameStore>,
    metrics: Arc<Metrics>,
) -> Services {
    Services {
        takes_bots: false,
        catalog: CurrentCatalog::new(RoomCatalog::new(&games, &config, &BOTS).unwrap(), store.clone()),
        config: Arc::new(config),
        bots: BOTS.clone(),
        bot_runner: Arc::new(InlineBots),
        bus,
        store,
        game_store,
        metrics,
        clock: Clock::start(PLATFORM),
        platform: PLATFORM,
    }
}

/// The gate's tickets name `host`, and are signed with `key`.
pub fn gate_sockets<S>(services: &Services, host: String, key: [u8; 32], sockets: S) -> GateSockets<S> {
    let Services { config, clock, .. } = services;
    let issuer = TicketIssuer {
        clock: *clock,
        signer: TicketSigner::new(&key),
        connect_tokens: ConnectTokens::new(0).into(),
        outside: PublicAddress { host: Some(host), ..PublicAddress::default() }.into(),
        certificates: None,
        ticket_life: config.login.ticket_life,
        timeout: config.clients.timeout,
        patience: config.clients.timeout,
    };
    GateSockets { sockets, tickets: TicketVerifier::new(&key), issuer: issuer.into() }
}

/// Runs a bot at once, on the caller's thread.
struct InlineBots;

impl BotRunner for InlineBots {
    fn submit(&self, _: u64, mut bot: Instance, perception: Perception, done: Answered) -> Result<(), Box<Instance>> {
        let answer = bot.ask(&perception);
        done(bot, answer);
        Ok(())
    }
}

/// It has the queries' timers, as a stopped clock would leap to their timeouts.
static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_time().build().unwrap());

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Runs a query in no virtual time. Unlike tokio's `block_on`, it can be called from within a process's task.
pub fn wait_for<T>(query: impl Future<Output = T>) -> T {
    let _entered = RUNTIME.enter();
    let mut query = std::pin::pin!(tokio::task::unconstrained(query));
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        match query.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(answer) => return answer,
            // A query that yields would be woken only by the runtime of the process, which is held up here.
            Poll::Pending => thread::park_timeout(Duration::from_millis(20)),
        }
    }
}
