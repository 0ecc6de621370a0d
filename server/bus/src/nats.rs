//! The bus through NATS: a room's subjects are `vivarium.frames.ROOM` and `vivarium.posts.ROOM`. NATS copies a frame
//! to each gate that has subscribed, so a room publishes it once.

use crate::parts::{self, Reassembler};
use crate::{Bus, Mailbox, MessageBus, Subscription, Topic};
use anyhow::{Context, bail, ensure};
use async_nats::connection::State;
use async_nats::{Client, ConnectOptions, Event, ReconnectToServer, ServerAddr, Subject};
use bytes::Bytes;
use futures_util::StreamExt;
use percent_encoding::percent_decode_str;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch};
use tokio_util::sync::CancellationToken;
use url::Url;
use vivarium_base::lock;
use vivarium_base::metrics::BusMetrics;
use vivarium_base::random;

/// Of the payload limit, this much is left for headers.
const HEADER_BYTES: usize = 512;
/// Smaller parts hold up other rooms' frames for less time.
const MAX_PART_BYTES: usize = 256 << 10;
/// What may wait to be sent. More is dropped.
const MAX_WAITING_BYTES: usize = 256 << 20;
/// Well under a lease, so that nodes are back together after NATS restarts.
const RECONNECT: Duration = Duration::from_millis(200);
/// A server is given up after three of these with no word from it, which leaves half a lease for reaching another.
const PING: Duration = Duration::from_millis(400);

#[derive(Clone)]
pub struct Nats {
    pub client: Client,
    /// How many copies JetStream keeps of what this program creates.
    pub replicas: usize,
    /// The addresses at which the servers tell their settings, as far as the URL names them.
    pub(super) monitors: Arc<[String]>,
    /// Changes at each new connection.
    pub connections: watch::Receiver<()>,
    pub metrics: BusMetrics,
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

/// A URL has one host, so the list is taken out first.
fn read_url(text: &str) -> Option<(Url, Vec<ServerAddr>)> {
    let (scheme, rest) = text.trim().split_once("://")?;
    let (authority, tail) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let (login, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    let url = Url::parse(&format!("{scheme}://{login}host{tail}")).ok()?;
    let servers = hosts.split(',').map(|host| format!("{}://{}", url.scheme(), host.trim()).parse().ok());
    let servers = servers.collect::<Option<Vec<ServerAddr>>>()?;
    (matches!(url.scheme(), "nats" | "tls") && !hosts.is_empty()).then_some((url, servers))
}

/// What a URL says beyond its servers.
struct Settings {
    options: ConnectOptions,
    replicas: usize,
    monitors: Vec<String>,
}

async fn settings_of(url: &Url) -> anyhow::Result<Settings> {
    let mut options = match (decoded(url.username()), url.password()) {
        (user, Some(password)) => ConnectOptions::with_user_and_password(user, decoded(password)),
        (token, None) if !token.is_empty() => ConnectOptions::with_token(token),
        _ => ConnectOptions::new(),
    };
    let mut replicas = 1;
    let mut certificate = None;
    let mut key = None;
    let mut monitors = Vec::new();
    for (name, value) in url.query_pairs().into_owned() {
        match &*name {
            "ca" => options = options.add_root_certificates(value.into()).require_tls(true),
            "cert" => certificate = Some(value),
            "key" => key = Some(value),
            "creds" => options = options.credentials_file(&value).await.context(format!("cannot read {value}"))?,
            "replicas" => {
                replicas =
                    value.parse().ok().filter(|count| (1..=5).contains(count)).context("replicas is from 1 to 5")?;
            }
            "monitor" => monitors.extend(value.split(',').map(|address| address.trim().to_owned())),
            _ => bail!("--bus has no option {name:?}; it has ca, cert, key, creds, monitor and replicas"),
        }
    }
    ensure!(certificate.is_some() == key.is_some(), "--bus takes cert and key together");
    if let Some((certificate, key)) = certificate.zip(key) {
        options = options.add_client_certificate(certificate.into(), key.into()).require_tls(true);
    }
    Ok(Settings { options, replicas, monitors })
}

/// Has the client try the servers in turn, from a random one. By itself it may first try the one that has just fallen
/// silent, and wait there for longer than a lease.
fn taking_turns(options: ConnectOptions) -> ConnectOptions {
    let last_tried = Mutex::new(None);
    options.reconnect_to_server_callback(move |servers, _| {
        let mut last_tried = lock(&last_tried);
        let last_place = servers.iter().position(|server| Some(&server.addr) == last_tried.as_ref());
        let next = last_place.map_or_else(|| random::number() as usize, |place| place + 1);
        *last_tried = next.checked_rem(servers.len()).map(|place| servers[place].addr.clone());
        std::future::ready(last_tried.clone().map(|addr| ReconnectToServer { addr, delay: None }))
    })
}

impl Nats {
    /// Fails if NATS cannot be reached now; later it reconnects for ever. No error repeats the `url`, which may hold
    /// a password.
    pub async fn connect(url: &str, metrics: &BusMetrics) -> anyhow::Result<Self> {
        let (url, servers) = read_url(url).context("--bus takes a URL like nats://user:password@host:4222")?;
        let Settings { options, replicas, monitors } = settings_of(&url).await?;
        let (bell, connections) = watch::channel(());
        let counts = metrics.clone();
        let delay = |attempt| if attempt <= 1 { RECONNECT / 4 } else { RECONNECT };
        let options = taking_turns(options).name("vivarium").ping_interval(PING).reconnect_delay_callback(delay);
        let options = options.event_callback(move |event| {
            match event {
                Event::Connected => {
                    counts.connected.set(1);
                    let _ = bell.send(());
                }
                Event::Disconnected if counts.connected.set(0) == 1 => tracing::warn!("the bus is lost"),
                Event::SlowConsumer(_) => _ = counts.dropped.inc(),
                Event::ServerError(error) => tracing::warn!(%error, "NATS complains"),
                _ => {}
            }
            async {}
        });
        let place = format!("{}:{}", servers[0].host(), servers[0].port());
        let mut connected = options.clone().connect(servers.clone()).await;
        for _ in 1..servers.len() {
            if connected.is_err() {
                connected = options.clone().connect(servers.clone()).await;
            }
        }
        let client = connected.with_context(|| format!("cannot use NATS on {place}"))?;
        ensure!(client.max_payload() >= 8 * HEADER_BYTES, "NATS's max_payload must be at least 4 KB");
        Ok(Self { client, replicas, monitors: monitors.into(), connections, metrics: metrics.clone() })
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// The most that goes in one message.
    pub fn part_bytes(&self) -> usize {
        self.client.max_payload().saturating_sub(HEADER_BYTES).clamp(HEADER_BYTES, MAX_PART_BYTES)
    }

    /// Sends the message, in parts if need be. Returns false if it was not sent: what waited for a connection would be
    /// stale by then.
    pub async fn send(&self, subject: Subject, reply: Option<Subject>, bytes: &Bytes) -> bool {
        for (headers, part) in parts::split(bytes, self.part_bytes()) {
            let sent = match reply.clone() {
                _ if !self.is_connected() => return false,
                Some(reply) => self.client.publish_with_reply_and_headers(subject.clone(), reply, headers, part).await,
                None => self.client.publish_with_headers(subject.clone(), headers, part).await,
            };
            if sent.is_err() {
                return false;
            }
        }
        true
    }

    pub fn bus(&self) -> Bus {
        let (commands, waiting) = mpsc::unbounded_channel();
        tokio::spawn(self.clone().run(waiting));
        Arc::new(Outbox { commands, space: Semaphore::new(MAX_WAITING_BYTES).into(), metrics: self.metrics.clone() })
    }

    async fn run(self, mut commands: mpsc::UnboundedReceiver<(Topic, Arc<str>, Command)>) {
        while let Some((topic, room, command)) = commands.recv().await {
            let (kind, sent) = match topic {
                Topic::Frames => ("frames", &self.metrics.frame_bytes),
                Topic::Posts => ("posts", &self.metrics.post_bytes),
            };
            let subject = Subject::from(format!("vivarium.{kind}.{room}"));
            match command {
                Command::Publish(bytes, _space) => match self.send(subject, None, &bytes).await {
                    true => _ = sent.inc_by(bytes.len() as u64),
                    false => _ = self.metrics.dropped.inc(),
                },
                Command::Subscribe(address, ended) => {
                    let Ok(mut messages) = self.client.subscribe(subject).await else { continue };
                    let mut reassembler = Reassembler::default();
                    let dropped = self.metrics.dropped.clone();
                    tokio::spawn(async move {
                        while let Some(Some(message)) = ended.run_until_cancelled(messages.next()).await {
                            if let Some(bytes) = reassembler.take(&message) {
                                address.deliver(&room, bytes, &dropped);
                            }
                        }
                    });
                }
            }
        }
    }
}

enum Command {
    Publish(Bytes, OwnedSemaphorePermit),
    Subscribe(Mailbox, CancellationToken),
}

/// Takes commands from threads that must not wait, and keeps their order.
struct Outbox {
    commands: mpsc::UnboundedSender<(Topic, Arc<str>, Command)>,
    space: Arc<Semaphore>,
    metrics: BusMetrics,
}

impl MessageBus for Outbox {
    fn subscribe(&self, topic: Topic, room: &Arc<str>, address: &Mailbox) -> Subscription {
        let ended = CancellationToken::new();
        drop(self.commands.send((topic, room.clone(), Command::Subscribe(address.clone(), ended.clone()))));
        Box::new(ended.drop_guard())
    }

    fn publish(&self, topic: Topic, room: &Arc<str>, bytes: Bytes) {
        match self.space.clone().try_acquire_many_owned((bytes.len() + HEADER_BYTES).try_into().unwrap_or(u32::MAX)) {
            Ok(space) => drop(self.commands.send((topic, room.clone(), Command::Publish(bytes, space)))),
            Err(_) => _ = self.metrics.dropped.inc(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_names_several_servers_and_a_password_with_any_characters() {
        let (url, servers) = read_url(" TLS://ada:p%40ss,word@one:4222, [::1]:5?replicas=3\n").unwrap();
        assert_eq!((decoded(url.password().unwrap()), url.query()), ("p@ss,word".into(), Some("replicas=3")));
        assert_eq!(
            Vec::from_iter(servers.iter().map(|server| (server.host(), server.port()))),
            [("one", 4222), ("::1", 5)]
        );
        assert!(
            ["localhost:4222", "http://one", "nats://", "nats://one:port"].iter().all(|url| read_url(url).is_none())
        );
    }

    #[test]
    fn what_waits_to_be_sent_is_bounded() {
        let (commands, waiting) = mpsc::unbounded_channel();
        let frame = Bytes::from(vec![0; 1 << 20]);
        let outbox = Outbox { commands, space: Semaphore::new(MAX_WAITING_BYTES).into(), metrics: Default::default() };
        (0..300).for_each(|_| outbox.publish(Topic::Frames, &"hall".into(), frame.clone()));
        assert_eq!((waiting.len(), outbox.metrics.dropped.get()), (255, 45));
    }
}
