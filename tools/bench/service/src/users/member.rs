//! Users who sign up, upload a bot, and get matched, and who carry on whatever becomes of the server.

use super::{Ledger, is_put_off};
use crate::server::{SECRET, Server};
use crate::{COMPONENT, PASSWORD, crowd};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::thread;
use std::time::Duration;
use vivarium_client::service::{Appointment, GamesOf, Outcome, Service};
use vivarium_client::{Client, Error, Input, Mirror, News, Role};

const POLL: Duration = Duration::from_millis(200);
/// A longer wait means that its rating is far from the others', so the member starts again with a new account.
const LONGEST_WAIT_SECONDS: u64 = 3;
const BY_BOT: f64 = 0.3;
/// The chance of a random move, in place of one straight across the board.
const SLIP: f64 = 0.15;
const UP: u16 = 0;
const DOWN: u16 = 2;

pub struct Member<'a> {
    url: &'a str,
    ledger: &'a Ledger,
    dice: ChaCha8Rng,
    number: u64,
    sign_ups: u64,
}

/// `None` if the server was away. Any other refusal is a fault.
fn heard<T>(ledger: &Ledger, what: &str, answer: Result<T, Error>) -> Option<T> {
    match answer {
        Ok(value) => return Some(value),
        Err(Error::Unreachable { .. }) => {}
        Err(error) if ledger.allows_outages && is_put_off(&error) => {}
        Err(error) => ledger.notes().faults.push(format!("{what}: {error}")),
    }
    thread::sleep(POLL);
    None
}

pub fn follow_the_ladder(url: &str, ledger: &Ledger) {
    while ledger.is_open() {
        let games = Service::new(url).and_then(|service| service.games(GamesOf::Ladder, None));
        for game in heard(ledger, "listing games", games).unwrap_or_default() {
            ledger.notes().ladder_games.entry(game.id.clone()).or_insert(game);
        }
        thread::sleep(POLL);
    }
}

impl<'a> Member<'a> {
    pub fn new(url: &'a str, ledger: &'a Ledger, seed: u64, number: u64) -> Self {
        let mut dice = ChaCha8Rng::seed_from_u64(seed);
        dice.set_stream(1 + number);
        Self { url, ledger, dice, number, sign_ups: 0 }
    }

    pub fn keep_signing_up(mut self) {
        while self.ledger.is_open() {
            self.sign_up();
            thread::sleep(POLL);
        }
    }

    pub fn keep_playing(mut self) {
        while self.ledger.is_open() {
            let Some((name, service, bot)) = self.sign_up() else { continue };
            while let Some(game) = self.get_matched(&service, bot) {
                let played = self.play(&name, &service, &game);
                heard(self.ledger, "playing", played);
            }
        }
    }

    /// Returns the account's name, the service as that account, and its bot.
    fn sign_up(&mut self) -> Option<(String, Service, u64)> {
        self.sign_ups += 1;
        let (name, ledger) = (format!("user {}-{}", self.number, self.sign_ups), self.ledger);
        let mut service = heard(ledger, "the URL", Service::new(self.url))?.with_admin_token(SECRET);
        let token = heard(ledger, "signing up", service.sign_up(&name, PASSWORD, None))?;
        ledger.notes().accounts.insert(name.clone(), token);
        let bot = heard(ledger, "creating a bot", service.create_bot("Snake", ""))?.id;
        ledger.notes().bots.insert(bot, (name.clone(), None));
        let version = heard(ledger, "uploading", service.upload_component(bot, COMPONENT.into()))?;
        ledger.notes().bots.insert(bot, (name.clone(), Some(version.number)));
        Some((name, service, bot))
    }

    fn get_matched(&mut self, service: &Service, bot: u64) -> Option<Appointment> {
        let bot = self.dice.random_bool(BY_BOT).then_some(bot);
        while self.ledger.is_open() {
            let Some(matching) = heard(self.ledger, "asking for a game", service.matching()) else { continue };
            let next = match (matching.game, matching.waited_seconds) {
                (Some(game), _) => return Some(game),
                // A crash forgets who was waiting.
                (None, None) => service.start_matching(bot),
                (None, Some(..LONGEST_WAIT_SECONDS)) => {
                    thread::sleep(POLL);
                    continue;
                }
                (None, Some(_)) => return heard(self.ledger, "cancelling", service.cancel_matching())?.game,
            };
            heard(self.ledger, "matching", next);
        }
        None
    }

    /// Until the result, or until the room is gone, as one with a bot in it is after a crash.
    fn play(&mut self, name: &str, service: &Service, game: &Appointment) -> Result<(), Error> {
        let options = Server::options().token(service.token().unwrap_or_default()).reconnect_for(Duration::MAX);
        let mut client = Client::start(self.url, options)?;
        client.request_join(&game.room, if game.by_bot { Role::Spectator } else { Role::Player })?;
        let (mut ahead, mut moved_in) = (None, None);
        while self.ledger.is_open() {
            crowd::paced(|| {});
            client.update()?;
            let is_gone = |news| matches!(news, News::Refused { .. } | News::SeatLost { .. });
            if std::iter::from_fn(|| client.next_news()).any(is_gone) {
                break;
            }
            let Some(mirror) = client.mirror() else { continue };
            self.ledger.see(mirror);
            if let Some(finish) = mirror.result() {
                let outcome = match &finish.winners[..] {
                    [] => Outcome::Draw,
                    winners if winners.contains(&mirror.player()) => Outcome::Win,
                    _ => Outcome::Loss,
                };
                let seen = (name.into(), (!game.by_bot).then_some(outcome));
                self.ledger.notes().results.entry(game.id.clone()).or_default().push(seen);
                break;
            }
            let step = mirror.seat().turn;
            ahead = ahead.or_else(|| across(mirror));
            if let Some(ahead) = ahead.filter(|_| step > moved_in) {
                let action = if self.dice.random_bool(SLIP) { self.dice.random_range(0..4) } else { ahead };
                moved_in = step;
                client.send(Input::Act { action, step })?;
            }
        }
        client.close();
        Ok(())
    }
}

/// The way from where the player's snake is to the far side.
fn across(mirror: &Mirror) -> Option<u16> {
    let own = mirror.bodies().into_iter().find(|body| body.owner == Some(mirror.player()))?;
    Some(if own.position.y > mirror.manifest().world.y / 2 { UP } else { DOWN })
}
