//! Accepts connections, and limits their number and how long each may take.

use crate::origin::Peer;
use crate::{Api, Tls, router};
use axum::Router;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use std::net::{IpAddr, SocketAddr};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::{sleep, timeout};
use vivarium_base::places::Places;

/// This many connections can wait to be accepted, as when all clients come back after a restart.
const BACKLOG: u32 = 4096;
/// A WebSocket stops counting once it is open.
pub const MAX_CONNECTIONS: usize = 16_384;
/// A browser opens up to six connections, and many browsers may share an address.
const MAX_CONNECTIONS_PER_ADDRESS: usize = 1024;
/// The limit on the TLS handshake, and on each request's headers. It also ends a connection that is idle.
const HEAD_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HEAD_BYTES: usize = 64 * 1024;
/// After this time a connection takes no new request, and has `LAST_REQUEST_TIMEOUT` to finish the current one.
const REUSE_TIME: Duration = Duration::from_secs(60);
const LAST_REQUEST_TIMEOUT: Duration = Duration::from_secs(1800);
const TCP_BUFFER_BYTES: usize = 128 * 1024;
/// The first byte of a TLS connection. No HTTP request begins with it, so one port takes both.
const TLS_HANDSHAKE: u8 = 0x16;

pub fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Unix it lets a restart have the port at once. On Windows it would let two servers share it.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub async fn serve(listener: TcpListener, tls: Option<Tls>, api: Arc<Api>) {
    serve_with(listener, tls, api, Router::new()).await;
}

/// Serves the `extra` routes too, behind the same checks of host, site and rate as the built-in ones. Their handlers can
/// take [`LoggedIn`](crate::LoggedIn) or [`AdminOnly`](crate::AdminOnly).
///
/// A path that a built-in route has is answered by that route, whatever the method. A fallback of `extra` is not used:
/// route `/{*path}` instead. In a cluster, only nodes with the login role serve the extra routes.
pub async fn serve_with(listener: TcpListener, tls: Option<Tls>, api: Arc<Api>, extra: Router) {
    let tls = tls.map(Arc::new);
    let router = router(api.clone(), extra);
    let connections = Places::new(MAX_CONNECTIONS, MAX_CONNECTIONS_PER_ADDRESS);
    loop {
        let (stream, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let Some(place) = connections.admit(peer.ip(), api.config.is_proxy(peer.ip())) else { continue };
        drop(stream.set_nodelay(true));
        // What waits in the system's buffer for a slow WebSocket reader is stale by the time it is read.
        drop(socket2::SockRef::from(&stream).set_send_buffer_size(TCP_BUFFER_BYTES));
        let router = router.clone();
        let tls = tls.clone();
        tokio::spawn(async move {
            serve_connection(stream, peer.ip().to_canonical(), tls.as_deref(), router).await;
            drop(place);
        });
    }
}

/// Speaks TLS if the client does, and the server can.
async fn serve_connection(stream: TcpStream, address: IpAddr, tls: Option<&Tls>, router: Router) -> Option<()> {
    let mut first = [0];
    timeout(HEAD_TIMEOUT, stream.peek(&mut first)).await.ok()?.ok()?;
    match tls.filter(|_| first == [TLS_HANDSHAKE]) {
        Some(tls) => {
            let stream = timeout(HEAD_TIMEOUT, tls.accept(stream)).await.ok()??;
            serve_http(stream, Peer { address, is_tls: true }, router).await;
        }
        None => serve_http(stream, Peer { address, is_tls: false }, router).await,
    }
    Some(())
}

async fn serve_http(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, peer: Peer, router: Router) {
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: Request<Incoming>| {
        request.extensions_mut().insert(peer);
        router.call(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
    if timeout(REUSE_TIME, connection.as_mut()).await.is_err() {
        connection.as_mut().graceful_shutdown();
        drop(timeout(LAST_REQUEST_TIMEOUT, connection).await);
    }
}
