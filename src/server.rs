//! Starts a server, for `vivarium serve` or within a user's program.

use anyhow::anyhow;
use axum::Router;
use std::net::SocketAddr;
use std::thread;
use vivarium_config::Config;
use vivarium_node::Server;
use vivarium_sim::Games;

pub(crate) fn start(games: &Games, config: Config, routes: Router) -> anyhow::Result<Server> {
    let bots = crate::bots::host(config.bots.limits(), Some(config.data.join("cache")))?;
    Server::start_with(games, config, bots, routes)
}

/// A browser refuses 0.0.0.0.
pub(crate) fn reachable(address: SocketAddr) -> String {
    if address.ip().is_unspecified() { format!("localhost:{}", address.port()) } else { address.to_string() }
}

pub(crate) fn url_of(server: &Server) -> String {
    let config = server.config();
    match &config.domain {
        Some(domain) => format!("https://{}", domain.as_str()),
        None => format!("{}://{}", config.scheme(), reachable(server.http)),
    }
}

/// A server that [`Builder::start`](crate::Builder::start) has started. Dropping it stops the server, and blocks until
/// the clients have been told and the logs are flushed.
#[must_use = "dropping it stops the server"]
pub struct RunningServer {
    /// It is `None` only while the server stops.
    server: Option<Server>,
    url: String,
    admin_token: String,
}

impl RunningServer {
    pub(crate) fn start(games: &Games, config: Config, routes: Router) -> anyhow::Result<Self> {
        let server = outside_tokio(|| start(games, config, routes))??;
        let admin_token = server.config().admin_token.clone().unwrap_or_default();
        Ok(Self { url: url_of(&server), admin_token, server: Some(server) })
    }

    /// The address for clients and browsers, such as `http://127.0.0.1:7700`. It has the real port, also if the
    /// configuration asked for port 0.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The admin secret, which the server keeps in `admin.token` in its data folder.
    pub fn admin_token(&self) -> &str {
        &self.admin_token
    }

    /// False once one of the server's own threads has died. A game's panic does not do that.
    pub fn is_healthy(&self) -> bool {
        self.server.as_ref().is_some_and(Server::is_healthy)
    }
}

impl Drop for RunningServer {
    fn drop(&mut self) {
        let server = self.server.take();
        if let Err(error) = outside_tokio(move || drop(server)) {
            tracing::error!("cannot stop the server in good order: {error:#}");
        }
    }
}

/// The server blocks on a runtime of its own as it starts and stops. Tokio forbids that on a thread of another
/// runtime, which the caller's may be.
fn outside_tokio<T: Send>(work: impl FnOnce() -> T + Send) -> anyhow::Result<T> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().name("start and stop".into()).spawn_scoped(scope, work)?;
        worker.join().map_err(|_| anyhow!("the server panicked"))
    })
}
