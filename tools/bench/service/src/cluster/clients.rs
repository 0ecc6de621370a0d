//! Accounts and connections that a check drives step by step.

use super::fixture::Cluster;
use crate::PASSWORD;
use crate::users::patiently;
use crate::wait::{wait_for, wait_until};
use anyhow::{Context, bail, ensure};
use serde_json::Value;
use vivarium_client::internal::Api;
use vivarium_client::service::{GameRecord, Outcome, Service};
use vivarium_client::{Client, Error, Input, Mirror, News, Options, Role, Vec2};

/// On a board with no inner walls, it is safe for B and fatal for A.
const DOWN: u16 = 2;

/// Logged in, with no admin secret.
pub struct Account {
    pub id: u64,
    pub service: Service,
}

impl Account {
    pub fn sign_up(url: &str, name: &str) -> anyhow::Result<Self> {
        let mut service = Service::new(url)?;
        patiently(&format!("{name} signs up"), || service.sign_up(name, PASSWORD, None))?;
        Ok(Self { id: service.me()?.id, service })
    }

    pub fn log_in(url: &str, name: &str) -> anyhow::Result<Self> {
        let mut service = Service::new(url)?;
        patiently(&format!("{name} logs in"), || service.log_in(name, PASSWORD))?;
        Ok(Self { id: service.me()?.id, service })
    }

    pub fn options(&self) -> Options {
        Options::default().token(self.service.token().unwrap_or_default())
    }

    /// Returns the new bot's id.
    pub fn push(&self, component: &[u8]) -> anyhow::Result<u64> {
        let bot = self.service.create_bot("Snake", "")?.id;
        self.service.upload_component(bot, component.into()).context("a bot cannot be uploaded")?;
        Ok(bot)
    }
}

/// Runs the clients until a condition holds.
pub fn until(
    clients: &mut [&mut Client],
    what: &str,
    mut holds: impl FnMut(&mut [&mut Client]) -> anyhow::Result<bool>,
) -> anyhow::Result<()> {
    wait_until(what, || {
        clients.iter_mut().try_for_each(|client| client.update()).with_context(|| format!("before {what}"))?;
        holds(clients)
    })
}

/// Runs a client until it has news that `pick` takes. What came before is dropped.
pub fn await_news<T>(client: &mut Client, what: &str, mut pick: impl FnMut(News) -> Option<T>) -> anyhow::Result<T> {
    wait_for(what, || {
        client.update().with_context(|| format!("before {what}"))?;
        Ok(std::iter::from_fn(|| client.next_news()).find_map(&mut pick))
    })
}

/// Runs a client until it stops for good, and checks what it was told.
pub fn await_end(client: &mut Client, why: &str) -> anyhow::Result<()> {
    let error = wait_for(&format!("a connection ends with {why:?}"), || Ok(client.update().err()))?;
    ensure!(matches!(&error, Error::Closed { reason } if reason.contains(why)), "{error:?} lacks {why:?}");
    Ok(())
}

pub fn connect(url: &str, options: Options) -> anyhow::Result<Client> {
    let mut client = Client::start(url, options)?;
    let connected = until(&mut [&mut client], "a client connects", |it| Ok(it[0].is_connected()));
    connected.with_context(|| format!("its last failure was {:?}", client.last_failure())).map(|()| client)
}

pub fn mirror(client: &Client) -> anyhow::Result<&Mirror> {
    client.mirror().context("a client has no seat")
}

/// Returns once its view is whole.
pub fn join(client: &mut Client, room: &str) -> anyhow::Result<()> {
    client.request_join(room, Role::Player)?;
    until(&mut [client], &format!("a client is answered about {room}"), |it| Ok(!it[0].is_waiting()))?;
    if client.mirror().is_none_or(|mirror| mirror.room() != room) {
        bail!("a client got no seat in {room}: {:?}", Vec::from_iter(std::iter::from_fn(|| client.next_news())));
    }
    until(&mut [client], &format!("a view of {room} is whole"), |it| Ok(mirror(it[0])?.is_whole()))
}

/// Returns once its room has applied an input.
pub fn steer(client: &mut Client) -> anyhow::Result<()> {
    let number = client.send(Input::Steer(Vec2::from_units(1.0, 1.0)))?;
    until(&mut [client], "an input is applied", |it| Ok(mirror(it[0])?.applied() >= number))
}

/// Two connections on different gates, and the place of the first one's gate. Nobody else may come or go meanwhile.
///
/// The gates' loads are known only as often as they are reported, so the second is made again until it lands apart.
pub fn apart<T>(
    cluster: &Cluster,
    mut make: impl FnMut(usize) -> anyhow::Result<T>,
) -> anyhow::Result<([T; 2], usize)> {
    let mut arrive = |number| {
        let (before, connection) = (cluster.clients()?, make(number)?);
        let gate = wait_for("a gate counts a new client", || {
            let now = cluster.clients()?;
            Ok((0..2).find(|&gate| now[gate] > before[gate]))
        })?;
        anyhow::Ok((connection, gate, before))
    };
    let (first, gate, _) = arrive(0)?;
    let second = wait_for("a ticket leads to the less loaded gate", || {
        let (second, other, before) = arrive(1)?;
        if other != gate {
            return Ok(Some(second));
        }
        drop(second);
        wait_until("a gate counts a client out", || Ok(cluster.clients()? == before)).map(|()| None)
    })?;
    Ok(([first, second], gate))
}

pub fn connect_apart(cluster: &Cluster, options: [Options; 2]) -> anyhow::Result<[Client; 2]> {
    Ok(apart(cluster, |at| connect(&cluster.url, options[at].clone()))?.0)
}

/// A room that is not on the scene host of `hall`.
pub fn room_elsewhere(cluster: &Cluster) -> anyhow::Result<&'static str> {
    let hall = cluster.host_of("hall")?;
    for room in ["yard", "porch"] {
        if cluster.host_of(room)? != hall {
            return Ok(room);
        }
    }
    bail!("one scene host has all three rooms, and the other none")
}

/// Matches A, by hand, with B, by hand or by a bot. A runs into a wall. Both clients must see the result.
pub fn play_match([a, b]: [&Account; 2], clients: &mut [Client; 2], bot: Option<u64>) -> anyhow::Result<GameRecord> {
    a.service.start_matching(None).and_then(|_| b.service.start_matching(bot))?;
    let game = wait_for("two are matched", || Ok(b.service.matching().and(a.service.matching())?.game))?;
    for (client, is_watching) in clients.iter_mut().zip([false, bot.is_some()]) {
        let is_word = |news| matches!(news, News::Note(note) if note.to_string().contains(&game.room));
        await_news(client, "a player is told of the game", |news| is_word(news).then_some(()))?;
        client.request_join(&game.room, if is_watching { Role::Spectator } else { Role::Player })?;
    }
    let (clients, by_hand) = (&mut clients.each_mut(), if bot.is_some() { 1 } else { 2 });
    let is_there = |client: &Client| client.mirror().is_some_and(|mirror| mirror.room() == game.room);
    until(clients, "both are in the game", |it| Ok(it.iter().all(|client| is_there(client))))?;
    for at in 0..by_hand {
        until(clients, "a player may move", |it| Ok(mirror(it[at])?.seat().turn == Some(1)))?;
        clients[at].send(Input::Act { action: DOWN, step: Some(1) })?;
    }
    until(clients, "both see the result", |it| Ok(it.iter().all(|it| it.mirror().and_then(Mirror::result).is_some())))?;

    let record = a.service.game(&game.id).context("a result was seen before it was stored")?;
    let sides = record.sides.iter().map(|side| (side.account, side.bot, side.outcome));
    let expected = [(Some(a.id), None, Outcome::Loss), (Some(b.id), bot, Outcome::Win)];
    ensure!(sides.eq(expected), "B won, but the record is {record:?}");
    Ok(record)
}

/// What the page is given to watch a finished game. Its log may take a moment to be stored.
pub fn outline(url: &str, game: &str) -> anyhow::Result<Value> {
    let (api, route) = (Api::new(url, None)?, format!("/page/games/{game}"));
    let outline = wait_for(&format!("{route} opens"), || Ok(api.get(&route).ok()))?.read_json()?;
    api.get(&format!("{route}/scene?tick=1")).with_context(|| format!("{route} has no scene"))?;
    Ok(outline)
}
