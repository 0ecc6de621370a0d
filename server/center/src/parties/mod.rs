//! Parties. One task makes all changes, one after another, and stores each before anyone is told. Whatever only reads
//! parties, such as chat or the choice of a room, reads the center's memory and so never waits for the store.

mod book;
mod changes;
mod routes;
mod telling;

pub use book::PartyBook;

use crate::CenterService;
use changes::Change;
use std::time::Duration;
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::time::{MissedTickBehavior, interval, sleep};
use vivarium_base::error::{ErrorKind, Refusal, ServerResult, require};
use vivarium_base::lock;
use vivarium_base::retry::retry;
use vivarium_sync::UserId;
use vivarium_sync::chat::Note;
use vivarium_sync::refusal::NoteKind;
use vivarium_world::PartyRequest;

const MAX_MEMBERS: usize = 8;
const MAX_WAITING_REQUESTS: usize = 4096;
/// A request that has waited this long for its turn is refused, as its user no longer expects it.
const REQUEST_LIFE: Duration = Duration::from_secs(8);
const TIDY_INTERVAL: Duration = Duration::from_secs(5);
/// A center that the store refuses has most likely been replaced. It leaves the parties alone for long enough to learn that.
const STANDING_BACK: Duration = Duration::from_secs(5);
/// Luau and JavaScript hold a party's id exactly.
const ID_BITS: u32 = 53;

pub fn not_ready() -> Refusal {
    ErrorKind::Unavailable.because("parties cannot be reached just now: try again in a moment")
}

struct Waiting {
    user: UserId,
    request: PartyRequest,
    since: Duration,
    /// A game's request has none, so its user is told of a refusal.
    answer: Option<oneshot::Sender<ServerResult<()>>>,
}

pub struct PartyQueue {
    sender: mpsc::Sender<Waiting>,
    receiver: Mutex<mpsc::Receiver<Waiting>>,
}

impl Default for PartyQueue {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel(MAX_WAITING_REQUESTS);
        Self { sender, receiver: Mutex::new(receiver) }
    }
}

impl CenterService {
    /// Takes what games do for their players. It does not block.
    pub fn take_party_requests(&self, requests: Vec<(UserId, PartyRequest)>) {
        for (user, request) in requests {
            if let Err(refusal) = self.enqueue(Waiting { user, request, since: self.clock.now(), answer: None }) {
                self.tell_refusal(user, refusal);
            }
        }
    }

    /// Returns once the store has the change.
    async fn carry_out(&self, user: UserId, request: PartyRequest) -> ServerResult<()> {
        let (answer, answered) = oneshot::channel();
        self.enqueue(Waiting { user, request, since: self.clock.now(), answer: Some(answer) })?;
        // Its turn comes within its life or not at all, and the store then has as long again.
        let answered = tokio::time::timeout(2 * REQUEST_LIFE, answered).await;
        answered.ok().and_then(Result::ok).unwrap_or_else(|| Err(not_ready()))
    }

    fn enqueue(&self, waiting: Waiting) -> ServerResult<()> {
        let is_allowed = lock(&self.presence.state).parties.requesters.spend(waiting.since, waiting.user);
        require!(is_allowed, Busy as TooFast, "you are changing your party too fast: wait a second");
        self.party_queue.sender.try_send(waiting).map_err(|_| not_ready())
    }

    fn tell_refusal(&self, user: UserId, refusal: Refusal) {
        self.presence
            .tell(user, Note::Personal { text: refusal.why, kind: NoteKind::PartyRefusal, code: Some(refusal.code) });
    }

    pub(super) async fn keep_parties(&self) {
        let mut queue = self.party_queue.receiver.lock().await;
        let keeper = self.platform.random_number();
        let mut timer = interval(TIDY_INTERVAL);
        timer.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let parties = retry("read the parties", || self.game_store.take_parties(keeper)).await;
            lock(&self.presence.state).parties.load(parties);
            // A save that has failed may still have counted, so the parties are then read again.
            let failure = loop {
                let saved = tokio::select! {
                    biased;
                    _ = timer.tick() => self.tidy_parties(keeper).await,
                    Some(waiting) = queue.recv() => self.serve(keeper, waiting).await,
                };
                if let Err(failure) = saved {
                    break failure;
                }
            };
            if failure.kind == ErrorKind::Conflict {
                sleep(STANDING_BACK).await;
            }
        }
    }

    async fn tidy_parties(&self, keeper: u64) -> ServerResult<()> {
        let change = lock(&self.presence.state).plan_tidying(self.clock.now())?;
        self.commit(keeper, change).await
    }

    /// It fails only if the store does.
    async fn serve(&self, keeper: u64, Waiting { user, request, since, answer }: Waiting) -> ServerResult<()> {
        let now = self.clock.now();
        let new_id = self.platform.random_number() % (1 << ID_BITS);
        let planned = match now < since + REQUEST_LIFE {
            true => lock(&self.presence.state).plan_change(now, user, request, new_id),
            false => Err(not_ready()),
        };
        let mut saved = Ok(());
        let outcome = match planned {
            Ok(change) => {
                saved = self.commit(keeper, change).await;
                saved.clone().map_err(|_| not_ready())
            }
            Err(refusal) => Err(refusal),
        };
        match (answer, outcome) {
            (Some(answer), outcome) => drop(answer.send(outcome)),
            (None, Err(refusal)) => self.tell_refusal(user, refusal),
            (None, Ok(())) => {}
        }
        saved
    }

    async fn commit(&self, keeper: u64, change: Change) -> ServerResult<()> {
        if !change.parties.is_empty() {
            self.game_store.save_parties(keeper, &change.parties).await?;
        }
        lock(&self.presence.state).apply_change(change);
        Ok(())
    }
}
