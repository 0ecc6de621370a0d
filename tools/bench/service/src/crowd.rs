//! Guests who play in the room `balls`, all on one thread.

use crate::server::Server;
use anyhow::ensure;
use std::time::{Duration, Instant};
use vivarium_client::{Client, Error, Input, Mirror, News, Options, Role, Vec2};

/// Each is updated this often, like a game at 50 frames a second.
const ROUND: Duration = Duration::from_millis(20);
const JOINS_A_ROUND: usize = 8;
const STEER_INTERVAL: Duration = Duration::from_secs(1);
/// For what has no goal of its own.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// One line of `balls`, as dense as the soak's, for a configuration.
pub fn room_for(players: usize) -> String {
    let (world, seats) = ((30.0 * (players as f64).sqrt()).max(200.0).round(), 2 * players);
    format!(
        "[rooms.balls]\ngame = 'balls'\nlines = 1\nmax_players = {seats}\nrules = {{ world = {world}, view_limit = 100 }}\n"
    )
}

pub struct Guest {
    pub client: Client,
    heading: f64,
    steered_at: Instant,
    /// Each that it was told, in order.
    pub places: Vec<u32>,
    /// Why it lost a seat, was refused one, or stopped.
    pub mishap: Option<String>,
}

impl Guest {
    pub fn arrive(url: &str, options: Options, number: usize) -> Result<Self, Error> {
        let mut client = Client::start(url, options.reconnect_for(PATIENCE))?;
        client.request_join("balls", Role::Player)?;
        Ok(Self { client, heading: number as f64, steered_at: Instant::now(), places: Vec::new(), mishap: None })
    }

    pub fn turn(&mut self) {
        if let Err(error) = self.client.update() {
            self.mishap.get_or_insert_with(|| error.to_string());
        }
        while let Some(news) = self.client.next_news() {
            match news {
                News::Queued { place } => self.places.push(place),
                News::SeatLost { reason } | News::Refused { reason } => self.mishap = Some(reason.text),
                _ => {}
            }
        }
        if self.playing().is_some() && self.steered_at.elapsed() >= STEER_INTERVAL {
            (self.heading, self.steered_at) = (self.heading + 2.4, Instant::now());
            drop(
                self.client.send(Input::Steer(Vec2::from_units(10.0 * self.heading.cos(), 10.0 * self.heading.sin()))),
            );
        }
    }

    /// Its mirror, if it is connected and has had a whole view.
    pub fn playing(&self) -> Option<&Mirror> {
        self.client.mirror().filter(|mirror| self.client.is_connected() && mirror.whole_ticks() > 0)
    }
}

/// Does the work, and rests for what is left of a round.
pub fn paced(work: impl FnOnce()) {
    let began = Instant::now();
    work();
    std::thread::sleep(ROUND.saturating_sub(began.elapsed()));
}

pub fn round(guests: &mut [Guest]) {
    paced(|| guests.iter_mut().for_each(Guest::turn));
}

/// Returns once all are playing.
pub fn gather(url: &str, count: usize, options: impl Fn(usize) -> Options) -> anyhow::Result<Vec<Guest>> {
    let (mut guests, began) = (Vec::<Guest>::new(), Instant::now());
    while guests.len() < count || guests.iter().any(|guest| guest.playing().is_none()) {
        for number in (guests.len()..count).take(JOINS_A_ROUND) {
            guests.push(Guest::arrive(url, options(number), number)?);
        }
        round(&mut guests);
        let mishap = guests.iter().find_map(|guest| guest.mishap.as_ref());
        ensure!(mishap.is_none() && began.elapsed() < PATIENCE, "not all {count} clients got in: {mishap:?}");
    }
    Ok(guests)
}

/// Plays on while `work` runs on another thread.
pub fn play_during<T: Send>(guests: &mut [Guest], work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let worker = scope.spawn(work);
        while !worker.is_finished() {
            round(guests);
        }
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// For [`gather`].
pub fn over_udp(_: usize) -> Options {
    Server::options()
}
