//! People who never give up. Walkers act in two lasting rooms and are sent between them; duellists seek rated games.

use super::luck;
use super::network::Network;
use super::process::Place;
use super::roles::Routes;
use vivarium_center::MatchRequest;
use vivarium_base::user::User;
use anyhow::ensure;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio::sync::oneshot::{self, error::TryRecvError};
use vivarium_client::internal::Session;
use vivarium_client::{Conditions, Finish, Input, Mirror, News, PlayerId, Role, Run, Tick};
use vivarium_puppet::{Order, orders};
use vivarium_soak::Sample;
use vivarium_sync::UserId;

pub const HALLS: [&str; 2] = ["hall", "yard"];
/// A seat's values below this are its actions; the others are luggage.
pub const ACTIONS: i64 = 7;
/// For a gate's silence, and for a request to the routes.
const PATIENCE: Duration = Duration::from_secs(3);
const REST: Duration = Duration::from_millis(300);

/// A request to the routes of any process, made again and again.
pub struct Errand<T> {
    answer: Option<oneshot::Receiver<anyhow::Result<T>>>,
    next_at: Duration,
}

impl<T: Send + 'static> Errand<T> {
    pub fn new() -> Self {
        Self { answer: None, next_at: Duration::ZERO }
    }

    pub fn poll<F: Future<Output = anyhow::Result<T>> + Send + 'static>(
        &mut self,
        (now, places): (Duration, &[Place]),
        patience: Duration,
        errand: impl FnOnce(Arc<OnceLock<Routes>>) -> F,
    ) -> Option<T> {
        match self.answer.as_mut().map(oneshot::Receiver::try_recv) {
            None | Some(Err(TryRecvError::Empty)) if now < self.next_at => None,
            None | Some(Err(TryRecvError::Empty)) => {
                let logins = places.iter().filter(|place| place.roles.login).flat_map(|place| &place.process);
                self.answer = luck::pick(logins).and_then(|process| process.ask(errand));
                self.next_at = now + if self.answer.is_some() { patience } else { REST };
                None
            }
            Some(answer) => {
                (self.answer, self.next_at) = (None, now + REST);
                answer.ok()?.ok()
            }
        }
    }
}

/// What the players have seen and done.
#[derive(Default)]
pub struct Diary {
    /// Each with its instance and tick.
    pub samples: Vec<(u64, Tick, Sample)>,
    /// By instance: the first sight of its result, and when that was.
    pub results: BTreeMap<u64, (Finish, Duration)>,
    /// By seat: the actions that were sent. `None` if its player has forgotten some, by starting afresh.
    pub actions: BTreeMap<(u64, PlayerId), Option<Vec<i64>>>,
    pub luggage_sent: i64,
    /// Seats whose players have asked to be sent on.
    pub departing: BTreeSet<(u64, PlayerId)>,
}

#[derive(Default)]
struct Device {
    session: Session,
    path: Option<u64>,
    sampled: Option<(Run, Tick)>,
    /// When its mirror last moved.
    fed_at: Duration,
}

pub struct Player {
    pub user: User,
    pub offline_until: Duration,
    weather: Conditions,
    device: Device,
    /// Left on, and never connected again.
    old_devices: Vec<Device>,
    ticket: Errand<(u64, Vec<u8>)>,
    game: Errand<Option<String>>,
    next_move_at: Duration,
}

fn seat_of(mirror: &Mirror) -> (u64, PlayerId) {
    (mirror.run().instance, mirror.player())
}

impl Device {
    fn exchange(&mut self, network: &mut Network, is_online: bool, diary: &mut Diary) -> anyhow::Result<()> {
        let (now, session) = (network.now, &mut self.session);
        let Some(path) = self.path.and_then(|path| network.paths.get_mut(&path)) else { return Ok(()) };
        for packet in std::iter::from_fn(|| path.down.receive(now)).filter(|_| is_online) {
            session.receive(now, &packet);
            let Some(mirror) = session.mirror().filter(|it| self.sampled != Some((it.run(), it.tick()))) else {
                continue;
            };
            (self.sampled, self.fed_at) = (Some((mirror.run(), mirror.tick())), now);
            diary.samples.push((mirror.run().instance, mirror.tick(), Sample::of(mirror)));
            if let Some(result) = mirror.result() {
                let (first, _) = diary.results.entry(mirror.run().instance).or_insert((result.clone(), now));
                ensure!(first == result, "{} has had two results", mirror.room());
            }
        }
        session.flush(now, |packet| {
            if is_online {
                path.up.send(now, packet);
            }
        });
        if let Some(ending) = session.ending(now, PATIENCE) {
            ensure!(!ending.reason.starts_with("the server sent"), "{}", ending.reason);
            session.interrupt(ending.reason);
            self.path.take().into_iter().for_each(|path| _ = network.paths.remove(&path));
        }
        Ok(())
    }
}

impl Player {
    pub fn new(id: u64, has_account: bool) -> Self {
        let user = User { session: has_account.then_some(id), ..User::guest(UserId(id), format!("user{id}")) };
        let mut weather = Conditions::default();
        (weather.seed, weather.loss) = (luck::below(usize::MAX) as u64, luck::below(3) as f64 / 20.0);
        (weather.repeats, weather.latency) = (weather.loss / 2.0, luck::up_to(Duration::from_millis(60)));
        weather.jitter = weather.latency / 2;
        let (device, old_devices, offline_until, next_move_at) = Default::default();
        Self {
            user,
            offline_until,
            weather,
            device,
            old_devices,
            ticket: Errand::new(),
            game: Errand::new(),
            next_move_at,
        }
    }

    pub fn is_duellist(&self) -> bool {
        !self.user.is_guest()
    }

    pub fn change_device(&mut self) {
        self.old_devices.push(std::mem::take(&mut self.device));
    }

    /// If it has moved since then.
    pub fn mirror(&self, since: Duration) -> Option<&Mirror> {
        self.device.session.mirror().filter(|_| self.device.fed_at >= since)
    }

    pub fn is_at_rest(&self) -> bool {
        self.device.session.waiting_inputs() == 0
    }

    pub fn connections(&self) -> usize {
        self.old_devices.iter().chain([&self.device]).filter(|device| device.path.is_some()).count()
    }

    /// Unless they `are_busy`, walkers keep still.
    pub fn step(
        &mut self,
        network: &mut Network,
        places: &[Place],
        are_busy: bool,
        diary: &mut Diary,
    ) -> anyhow::Result<()> {
        let now = network.now;
        for device in self.old_devices.iter_mut().chain([&mut self.device]) {
            device.exchange(network, now >= self.offline_until, diary)?;
        }
        while let Some(news) = self.device.session.next_news() {
            tracing::info!("{now:?}: {} {news:?}", self.user.name);
            if let (News::Joined { .. }, Some(mirror)) = (news, self.device.session.mirror()) {
                diary.actions.entry(seat_of(mirror)).and_modify(|known| *known = None).or_insert(Some(Vec::new()));
            }
        }
        if self.device.path.is_none() {
            let user = self.user.clone();
            let ask = async move |routes: Arc<OnceLock<Routes>>| routes.wait().ticket(user).await;
            if let Some((gate, ticket)) = self.ticket.poll((now, places), PATIENCE, ask) {
                self.device.path = Some(network.open(gate, self.weather));
                self.device.session.open(now, ticket);
            }
        } else if self.device.session.is_welcomed() && !self.device.session.is_waiting() {
            if self.is_duellist() { self.duel(now, places) } else { self.walk(now, are_busy, diary) }?;
        }
        Ok(())
    }

    fn is_time_to_move(&mut self, now: Duration) -> bool {
        now >= self.next_move_at && (self.next_move_at = now + luck::up_to(2 * REST), true).1
    }

    fn walk(&mut self, now: Duration, is_busy: bool, diary: &mut Diary) -> Result<(), vivarium_client::Error> {
        if !self.is_time_to_move(now) {
            return Ok(());
        }
        let session = &mut self.device.session;
        let Some(mirror) = session.mirror() else { return session.join(HALLS[luck::below(2)], Role::Player) };
        let (seat, elsewhere) = (seat_of(mirror), HALLS[usize::from(mirror.room() == HALLS[0])]);
        if !is_busy || diary.departing.contains(&seat) {
            return Ok(());
        }
        let input = if luck::one_in(12) {
            diary.departing.insert(seat);
            diary.luggage_sent += 1;
            orders(&[Order::SendOn(elsewhere.into(), ACTIONS + diary.luggage_sent, 0)])
        } else {
            let action = luck::below(ACTIONS as usize) as u16;
            diary.actions.get_mut(&seat).into_iter().flatten().for_each(|sent| sent.push(action.into()));
            Input::Act { action, step: None }
        };
        session.send(now, input).map(drop)
    }

    fn duel(&mut self, now: Duration, places: &[Place]) -> Result<(), vivarium_client::Error> {
        let (user, name) = (self.user.id, self.user.name.clone());
        let seek = async move |routes: Arc<OnceLock<Routes>>| {
            let center = &routes.wait().center;
            let matching = center.matching(user).await?;
            if matching.game.is_none() && matching.waited_seconds.is_none() {
                center.expect_seeker(user).await?;
                center.seek(MatchRequest { user, name, rating: 1500.0, bot: None, version: None }).await?;
            }
            Ok(matching.game.map(|game| game.room))
        };
        let (room, is_time) = (self.game.poll((now, places), PATIENCE, seek).flatten(), self.is_time_to_move(now));
        let session = &mut self.device.session;
        match (room, session.mirror()) {
            (Some(room), mirror) if mirror.is_none_or(|it| it.room() != room) => session.join(&room, Role::Player),
            (_, Some(mirror)) if is_time && mirror.seat().turn.is_some() && session.waiting_inputs() == 0 => {
                let step = mirror.seat().turn;
                session.send(now, Input::Act { action: luck::below(4) as u16, step }).map(drop)
            }
            _ => Ok(()),
        }
    }
}
