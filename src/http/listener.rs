//! Accepts connections, and bounds their number and how long each may dawdle.

use super::{Api, Tls, router};
use crate::crowd::Crowd;
use axum::Router;
use axum::extract::ConnectInfo;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket};
use tokio::time::{sleep, timeout};

/// Connections that wait to be accepted, as when all clients come back after a restart.
const BACKLOG: u32 = 4096;
/// A WebSocket stops counting once it is open.
pub const MAX_CONNECTIONS: usize = 16_384;
/// A browser opens up to six.
const MAX_CONNECTIONS_AN_ADDRESS: usize = 1024;
/// For TLS's handshake, and for each request's headers. It also ends a connection that is idle.
const HEAD_TIME: Duration = Duration::from_secs(10);
const MAX_HEAD_BYTES: usize = 64 * 1024;
/// After this a connection takes no new request, and has that long for the one in hand.
const REUSE_TIME: Duration = Duration::from_secs(60);
const LAST_REQUEST_TIME: Duration = Duration::from_secs(1800);
const TCP_BUFFER_BYTES: usize = 128 * 1024;

pub fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Unix it lets a restart have the port at once. On Windows it would let two servers share it.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub async fn serve(listener: TcpListener, mut tls: Option<Tls>, api: Arc<Api>) {
    let (router, crowd) = (router(api.clone()), Crowd::new(MAX_CONNECTIONS, MAX_CONNECTIONS_AN_ADDRESS));
    loop {
        let (stream, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let Some(counted) = crowd.admit(peer.ip(), api.config.is_proxy(peer.ip())) else { continue };
        drop(stream.set_nodelay(true));
        // What waits in the system's buffer for a slow WebSocket reader is stale by the time it is read.
        drop(socket2::SockRef::from(&stream).set_send_buffer_size(TCP_BUFFER_BYTES));
        let (router, tls) = (router.clone(), tls.as_mut().map(Tls::acceptor));
        tokio::spawn(async move {
            match tls {
                None => converse(stream, peer, router).await,
                Some(tls) => converse(timeout(HEAD_TIME, tls.accept(stream)).await.ok()?.ok()?, peer, router).await,
            }
            drop(counted);
            Some(())
        });
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, peer: SocketAddr, router: Router) {
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: Request<Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        router.call(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME).max_buf_size(MAX_HEAD_BYTES);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
    if timeout(REUSE_TIME, connection.as_mut()).await.is_err() {
        connection.as_mut().graceful_shutdown();
        drop(timeout(LAST_REQUEST_TIME, connection).await);
    }
}
