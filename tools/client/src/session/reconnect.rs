//! When to connect, when to wait in a full server's queue, and when to give up. It does no I/O: the Rust client drives it
//! with sockets, and the page with `fetch` and a WebSocket.
//!
//! ```text
//! Resting --on_ticket--> Dialling --on_open--> Open
//!    ^                      |                   |
//!    +----------------------+-------------------+--> Stopped      after on_failure, or when poll gives false
//! ```

use super::{Ending, News, Session};
use crate::Error;
use std::time::Duration;

const FIRST_REST: Duration = Duration::from_millis(100);
const LONGEST_REST: Duration = Duration::from_secs(2);
const LONGEST_QUEUE_REST: Duration = Duration::from_secs(60);

enum State {
    /// From `until` on, the driver asks for a ticket.
    Resting {
        until: Duration,
    },
    /// The transport's handshake is under way. If it takes longer than `timeout`, it fails with `unanswered`.
    Dialling {
        since: Duration,
        timeout: Duration,
        ticket: Vec<u8>,
        unanswered: Error,
    },
    Open {
        timeout: Duration,
    },
    Stopped(Error),
}

pub struct Reconnector {
    state: State,
    /// How long to keep trying, from the first failure in a row.
    patience: Duration,
    give_up_at: Option<Duration>,
    /// How long to rest after the next failure. It doubles each time.
    rest: Duration,
    last_failure: Option<Error>,
}

impl Reconnector {
    pub fn new(patience: Duration) -> Self {
        let state = State::Resting { until: Duration::ZERO };
        Self { state, patience, give_up_at: None, rest: FIRST_REST, last_failure: None }
    }

    /// Makes a failure final, until the client has been welcomed or queued.
    pub fn try_only_once(&mut self) {
        self.give_up_at = Some(Duration::ZERO);
    }

    /// How long to wait before asking for a ticket. It is `None` while there is a transport, and after the end.
    pub fn rest_left(&self, now: Duration) -> Option<Duration> {
        match self.state {
            State::Resting { until } => Some(until.saturating_sub(now)),
            _ => None,
        }
    }

    /// The driver has a ticket, and begins the transport's handshake. `unanswered` is the error if that times out.
    pub fn on_ticket(&mut self, now: Duration, ticket: Vec<u8>, timeout: Duration, unanswered: Error) {
        if let State::Resting { .. } = self.state {
            self.state = State::Dialling { since: now, timeout, ticket, unanswered };
        }
    }

    /// The transport's handshake is done. Saying so again does nothing.
    pub fn on_open(&mut self, now: Duration, session: &mut Session) {
        if let State::Dialling { timeout, ticket, .. } = &mut self.state {
            session.open(now, std::mem::take(ticket));
            self.state = State::Open { timeout: *timeout };
        }
    }

    /// Whether the transport is still wanted. If not, the driver closes it. `broken` is its own error, if it has one.
    pub fn poll(&mut self, now: Duration, session: &mut Session, broken: Option<Error>) -> bool {
        if session.is_welcomed() {
            self.forget_failures();
            self.last_failure = None;
        }
        let failure = match &self.state {
            State::Dialling { since, timeout, unanswered, .. } => {
                broken.or_else(|| (now.saturating_sub(*since) > *timeout).then(|| unanswered.clone()))
            }
            State::Open { timeout } => match session.ending(now, *timeout) {
                Some(Ending { reason, is_temporary: false }) => {
                    self.stop(session, Error::closed(reason));
                    return false;
                }
                Some(Ending { reason, .. }) => Some(Error::closed(reason)),
                None => broken,
            },
            State::Resting { .. } | State::Stopped(_) => return false,
        };
        let Some(error) = failure else { return true };
        self.on_failure(now, session, error);
        false
    }

    /// The server gave no ticket, or the transport could not be made. Time in the queue does not use up the patience.
    pub fn on_failure(&mut self, now: Duration, session: &mut Session, error: Error) {
        if self.final_error().is_some() {
            return;
        }
        let rest = if let Error::Queued { place, retry } = error {
            if !matches!(self.last_failure, Some(Error::Queued { place: known, .. }) if known == place) {
                session.tell(News::Queued { place });
            }
            self.forget_failures();
            retry.clamp(FIRST_REST, LONGEST_QUEUE_REST)
        } else {
            let give_up_at = *self.give_up_at.get_or_insert(now.saturating_add(self.patience));
            if now >= give_up_at || !error.is_temporary() {
                return self.stop(session, error);
            }
            session.interrupt(error.detail());
            // The clock's fine digits spread out the clients that one fault cut off together. The modulus is a prime,
            // because a browser's clock may count whole milliseconds.
            let rest = self.rest / 2 + self.rest * (now.subsec_micros() % 997) / 997;
            self.rest = (self.rest * 2).min(LONGEST_REST);
            rest
        };
        self.last_failure = Some(error);
        self.state = State::Resting { until: now + rest };
    }

    /// Says goodbye, and makes no further connection. One that is open lasts until the server has heard.
    pub fn close(&mut self, session: &mut Session) {
        session.goodbye();
        self.patience = Duration::ZERO;
        self.forget_failures();
        if !session.is_welcomed() {
            self.stop(session, Error::closed("the client closed it"));
        }
    }

    /// While there is no connection: what went wrong last.
    pub fn last_failure(&self) -> Option<&Error> {
        self.last_failure.as_ref()
    }

    /// Why there will be no further connection, once that is so.
    pub fn final_error(&self) -> Option<&Error> {
        match &self.state {
            State::Stopped(error) => Some(error),
            _ => None,
        }
    }

    fn forget_failures(&mut self) {
        self.give_up_at = None;
        self.rest = FIRST_REST;
    }

    fn stop(&mut self, session: &mut Session, error: Error) {
        session.abandon();
        self.state = State::Stopped(error);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RefusalCode;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn rests_grow_to_a_limit_until_the_patience_runs_out() {
        let mut session = Session::default();
        let mut reconnector = Reconnector::new(10 * SECOND);
        let mut now = Duration::ZERO;
        let mut rests = Vec::new();
        while let Some(rest) = reconnector.rest_left(now) {
            rests.push(rest);
            now += rest;
            reconnector.on_failure(now, &mut session, Error::closed("lost"));
        }
        assert!(rests[1] <= FIRST_REST * 3 / 2, "{rests:?}");
        assert!(rests[6..].iter().all(|rest| (LONGEST_REST / 2..=LONGEST_REST * 3 / 2).contains(rest)), "{rests:?}");
        assert!(now >= 10 * SECOND && reconnector.final_error() == Some(&Error::closed("lost")));
    }

    #[test]
    fn the_queue_needs_no_patience_and_each_place_is_told_once() {
        let mut session = Session::default();
        let mut reconnector = Reconnector::new(Duration::ZERO);
        for place in [2, 2, 1] {
            reconnector.on_failure(SECOND, &mut session, Error::Queued { place, retry: 3 * SECOND });
            assert_eq!(reconnector.rest_left(SECOND), Some(3 * SECOND));
        }
        let news = Vec::from_iter(std::iter::from_fn(|| session.next_news()));
        assert_eq!(news, [News::Queued { place: 2 }, News::Queued { place: 1 }]);
    }

    #[test]
    fn a_handshake_that_times_out_is_tried_again_but_a_ban_is_final() {
        let mut session = Session::default();
        let mut reconnector = Reconnector::new(Duration::MAX);
        reconnector.on_ticket(SECOND, Vec::new(), SECOND, Error::closed("no answer"));
        assert!(reconnector.poll(2 * SECOND, &mut session, None));
        assert!(!reconnector.poll(3 * SECOND, &mut session, None));
        assert_eq!(reconnector.last_failure(), Some(&Error::closed("no answer")));

        let ban = Error::Denied { status: 403, message: RefusalCode::Forbidden.because("you are banned") };
        reconnector.on_failure(4 * SECOND, &mut session, ban.clone());
        assert_eq!((reconnector.final_error(), reconnector.rest_left(4 * SECOND)), (Some(&ban), None));
    }
}
