//! Bringing two accounts to a duel: by their ratings, or by a challenge.

use crate::{Directory, Presence};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use vivarium_api::{Challenge, GameKind, Matching};
use vivarium_base::error::{ErrorKind, OrNotFound, ServerResult, require};
use vivarium_base::lock;
use vivarium_scene::BotSeat;
use vivarium_scene::Pairing;
use vivarium_store::Competitor;
use vivarium_sync::UserId;
use vivarium_sync::chat::Note;
use vivarium_sync::refusal::NoteKind;

/// The gap in rating that each second of the shorter wait allows.
const GAP_A_SECOND: f64 = 10.0;
/// Whoever has not asked for this long has gone.
const LAPSE: Duration = Duration::from_secs(10);
const CHALLENGE_LIFE: Duration = Duration::from_secs(120);
/// The most accounts that wait, and the most open challenges.
const MAX_WAITING: usize = 4096;
/// The most compiled code that the waiting bots may hold.
const MAX_CODE_BYTES: usize = 1 << 30;
const MAX_CHALLENGES_AN_ACCOUNT: usize = 5;
pub(super) const BOT_DELETED: &str = "your bot has been deleted";

/// An account that wants a game.
#[derive(Clone, Serialize, Deserialize)]
pub struct MatchRequest {
    pub user: UserId,
    pub name: String,
    pub rating: f64,
    /// The id of the bot that is to play for it, and its seat.
    pub bot: Option<(u64, BotSeat)>,
    /// The version of the bot that the seat holds.
    pub version: Option<u64>,
}

impl MatchRequest {
    fn plays_by(&self, bot: u64) -> bool {
        self.bot.as_ref().is_some_and(|(id, _)| *id == bot)
    }
}

struct Waiting {
    seeker: MatchRequest,
    since: Duration,
    asked_at: Duration,
}

struct Offer {
    from: MatchRequest,
    to: (UserId, String),
    made_at: Duration,
}

#[derive(Default)]
struct State {
    /// Those who have asked to wait, and have not cancelled, while their bot is loaded.
    coming: HashSet<UserId>,
    waiting: HashMap<UserId, Waiting>,
    offers: BTreeMap<u64, Offer>,
}

/// Its lock is held while a room is opened, so nobody gets two games, or one after cancelling.
pub struct Matchmaker {
    /// The template that its rooms are made from.
    room: String,
    directory: Arc<Directory>,
    presence: Arc<Presence>,
    state: Mutex<State>,
}

/// Takes each one's rating and wait, longest wait first. Each gets the nearest in rating that the rule allows.
fn pairs(waiting: &[(f64, Duration)]) -> Vec<[usize; 2]> {
    let mut is_paired = vec![false; waiting.len()];
    let mut pairs = Vec::new();
    for (a, (rating, _)) in waiting.iter().enumerate() {
        let gap = |b: usize| (waiting[b].0 - rating).abs();
        let may_meet =
            |b: &usize| !is_paired[a] && !is_paired[*b] && gap(*b) <= GAP_A_SECOND * waiting[*b].1.as_secs() as f64;
        if let Some(b) = (a + 1..waiting.len()).filter(may_meet).min_by(|b, c| gap(*b).total_cmp(&gap(*c))) {
            is_paired[a] = true;
            is_paired[b] = true;
            pairs.push([a, b]);
        }
    }
    pairs
}

impl State {
    fn require_space_for(&self, seeker: &MatchRequest) -> ServerResult<()> {
        let all = self
            .waiting
            .values()
            .map(|waiting| &waiting.seeker)
            .chain(self.offers.values().map(|offer| &offer.from))
            .chain([seeker]);
        let code_bytes =
            all.flat_map(|seeker| &seeker.bot).flat_map(|(_, seat)| &seat.program).map(|program| program.code_bytes());
        require!(
            seeker.bot.is_none() || code_bytes.sum::<usize>() <= MAX_CODE_BYTES,
            Busy,
            "too many bots are waiting for a game: try again soon"
        );
        Ok(())
    }
}

impl Offer {
    fn shown(&self, id: u64, to_whom: UserId) -> Challenge {
        let Self { from, to, .. } = self;
        Challenge {
            id,
            from: from.name.clone(),
            to: to.1.clone(),
            is_mine: from.user == to_whom,
            by_bot: from.bot.is_some(),
        }
    }

    fn concerns(&self, user: UserId) -> bool {
        self.from.user == user || self.to.0 == user
    }
}

impl Matchmaker {
    pub fn new(room: String, directory: Arc<Directory>, presence: Arc<Presence>) -> Self {
        Self { room, directory, presence, state: Mutex::default() }
    }

    fn require_free(&self, seeker: &MatchRequest) -> ServerResult<()> {
        require!(
            self.directory.appointment(seeker.user).is_none(),
            Conflict,
            "{} is in a game that has not ended",
            seeker.name
        );
        Ok(())
    }

    /// Call it before the work of making a [`MatchRequest`], so that a cancellation meanwhile counts.
    pub fn expect(&self, user: UserId) {
        lock(&self.state).coming.insert(user);
    }

    /// Asking again changes the bot, and keeps the time waited.
    pub fn seek(&self, now: Duration, seeker: MatchRequest) -> ServerResult<()> {
        let mut state = lock(&self.state);
        if !state.coming.remove(&seeker.user) {
            return Ok(());
        }
        self.require_free(&seeker)?;
        state.require_space_for(&seeker)?;
        self.directory.template(&self.room)?;
        let since = state.waiting.remove(&seeker.user).map_or(now, |earlier| earlier.since);
        require!(state.waiting.len() < MAX_WAITING, Busy, "too many are waiting for a game: try again soon");
        state.waiting.insert(seeker.user, Waiting { seeker, since, asked_at: now });
        Ok(())
    }

    pub fn status(&self, now: Duration, user: UserId) -> Matching {
        let mut state = lock(&self.state);
        let waited_seconds = state.waiting.get_mut(&user).map(|waiting| {
            waiting.asked_at = now;
            now.saturating_sub(waiting.since).as_secs()
        });
        Matching { waited_seconds, game: self.directory.appointment(user) }
    }

    pub fn cancel(&self, user: UserId) {
        let mut state = lock(&self.state);
        state.coming.remove(&user);
        state.waiting.remove(&user);
    }

    /// Drops the wait and the challenges of an account that is banned or deleted.
    pub fn forget(&self, user: UserId) {
        self.cancel(user);
        lock(&self.state).offers.retain(|_, offer| !offer.concerns(user));
    }

    /// Drops the challenges between two accounts.
    pub fn part(&self, one: UserId, other: UserId) {
        lock(&self.state).offers.retain(|_, offer| !(offer.concerns(one) && offer.concerns(other)));
    }

    /// Stops a bot's owner from waiting, tells them `why`, and takes back the bot's challenges.
    pub fn withdraw_bot(&self, bot: u64, why: &str) {
        let mut state = lock(&self.state);
        state.offers.retain(|_, offer| !offer.from.plays_by(bot));
        for (owner, _) in state.waiting.extract_if(|_, waiting| waiting.seeker.plays_by(bot)) {
            let text = format!("{why}, so you are no longer waiting for a game");
            self.presence.tell(owner, Note::personal(NoteKind::MatchingCancelled, text));
        }
    }

    /// Puts this version of a bot wherever the bot waits.
    pub fn replace_bot(&self, bot: u64, seat: &BotSeat, version: u64) {
        let State { waiting, offers, .. } = &mut *lock(&self.state);
        let seekers = waiting.values_mut().map(|waiting| &mut waiting.seeker);
        for seeker in
            seekers.chain(offers.values_mut().map(|offer| &mut offer.from)).filter(|seeker| seeker.plays_by(bot))
        {
            seeker.bot = Some((bot, seat.clone()));
            seeker.version = Some(version);
        }
    }

    /// Forgets those who have gone, and says who may play whom. Call it once a second.
    pub fn pairs(&self, now: Duration) -> Vec<[MatchRequest; 2]> {
        let mut state = lock(&self.state);
        state.waiting.retain(|_, waiting| now < waiting.asked_at + LAPSE);
        state.offers.retain(|_, offer| now < offer.made_at + CHALLENGE_LIFE);
        let mut waiting: Vec<&Waiting> = state.waiting.values().collect();
        waiting.sort_by_key(|entry| (entry.since, entry.seeker.user));
        let pairs =
            pairs(&Vec::from_iter(waiting.iter().map(|entry| (entry.seeker.rating, now.saturating_sub(entry.since)))));
        pairs.into_iter().map(|pair| pair.map(|at| waiting[at].seeker.clone())).collect()
    }

    /// Begins the game of two who still wait. If no room can be opened, they go on waiting.
    pub fn begin_match(&self, users: [UserId; 2]) {
        let mut state = lock(&self.state);
        if let [Some(a), Some(b)] = users.map(|user| state.waiting.get(&user).map(|waiting| waiting.seeker.clone())) {
            drop(self.begin(&mut state, GameKind::Match, [a, b]));
        }
    }

    fn begin(&self, state: &mut State, kind: GameKind, seekers: [MatchRequest; 2]) -> ServerResult<()> {
        seekers.iter().try_for_each(|seeker| self.require_free(seeker))?;
        let sides = seekers.each_ref().map(|MatchRequest { user, name, bot, .. }| Competitor {
            name: bot.as_ref().map_or(name, |(_, seat)| &seat.name).clone(),
            account: Some(user.0),
            bot: bot.as_ref().map(|(id, _)| *id),
        });
        let bots = seekers.iter().filter_map(|seeker| Some(seeker.bot.clone()?.1)).collect();
        let route = self.directory.open_duel(
            &self.room,
            Pairing { instance: self.directory.random_id(), kind, sides },
            bots,
        )?;
        for MatchRequest { user, bot, .. } in seekers {
            state.waiting.remove(&user);
            self.presence.tell(user, Note::Matched { room: route.name.to_string(), by_bot: bot.is_some() });
        }
        Ok(())
    }

    /// It takes the place of an earlier one to the same account.
    pub fn challenge(&self, now: Duration, from: MatchRequest, to: (UserId, String)) -> ServerResult<Challenge> {
        let mut state = lock(&self.state);
        let user = from.user;
        let is_new = state.offers.extract_if(.., |_, offer| (offer.from.user, offer.to.0) == (user, to.0)).count() == 0;
        let theirs = state.offers.values().filter(|offer| offer.from.user == user).count();
        require!(theirs < MAX_CHALLENGES_AN_ACCOUNT, Busy, "you have {theirs} challenges open: take one back first");
        require!(state.offers.len() < MAX_WAITING, Busy, "too many challenges are open: try again soon");
        state.require_space_for(&from)?;
        if is_new {
            self.presence
                .tell(to.0, Note::personal(NoteKind::Challenge, format!("{} challenges you to a duel", from.name)));
        }
        let id = self.directory.random_id();
        Ok(state.offers.entry(id).or_insert(Offer { from, to, made_at: now }).shown(id, user))
    }

    pub fn challenges(&self, user: UserId) -> Vec<Challenge> {
        lock(&self.state)
            .offers
            .iter()
            .filter(|(_, offer)| offer.concerns(user))
            .map(|(id, offer)| offer.shown(*id, user))
            .collect()
    }

    /// Who has made this challenge to this user.
    pub fn challenger(&self, id: u64, to: UserId) -> Option<MatchRequest> {
        lock(&self.state).offers.get(&id).filter(|offer| offer.to.0 == to).map(|offer| offer.from.clone())
    }

    /// Begins the game, with the challenger as side A.
    pub fn accept(&self, id: u64, seeker: MatchRequest) -> ServerResult<()> {
        let mut state = lock(&self.state);
        let offer =
            state.offers.get(&id).filter(|offer| offer.to.0 == seeker.user).or_not_found("such challenge to you")?;
        let challenger = offer.from.clone();
        self.begin(&mut state, GameKind::Challenge, [challenger, seeker])?;
        state.offers.remove(&id);
        Ok(())
    }

    pub fn drop_challenge(&self, id: u64, user: UserId) -> ServerResult<()> {
        let dropped = lock(&self.state).offers.extract_if(id..=id, |_, offer| offer.concerns(user)).next();
        dropped.map(drop).ok_or_else(|| ErrorKind::NotFound.because("you have no such challenge"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_has_five_challenges_open_and_each_lapses_after_two_minutes() {
        let config = vivarium_config::Config::default();
        let second = Duration::from_secs;
        let directory =
            Directory::new(Vec::new(), Vec::new(), &config.scene, vivarium_base::platform::Platform::OS, |_, _| {
                Default::default()
            });
        let matchmaker = Matchmaker::new("duel".into(), directory.into(), Presence::new(second(0), &config).into());
        let ada = MatchRequest { user: UserId(0), name: "ada".into(), rating: 1500.0, bot: None, version: None };
        let challenge = |to| matchmaker.challenge(second(to), ada.clone(), (UserId(to), to.to_string())).is_ok();
        assert_eq!([1, 2, 3, 4, 5, 6, 5].map(challenge), [true, true, true, true, true, false, true]);
        matchmaker.pairs(second(122));
        assert_eq!([0, 2, 3].map(|user| matchmaker.challenges(UserId(user)).len()), [3, 0, 1]);
    }

    #[test]
    fn two_pair_once_the_shorter_wait_covers_their_gap() {
        let paired = |waiting: &[(f64, u64)]| {
            pairs(&Vec::from_iter(waiting.iter().map(|&(rating, wait)| (rating, Duration::from_secs(wait)))))
        };
        assert!(paired(&[(1500.0, 1000)]).is_empty());
        assert!(paired(&[(1500.0, 1000), (1600.0, 9)]).is_empty());
        assert_eq!(paired(&[(1500.0, 1000), (1600.0, 10)]), [[0, 1]]);
        assert_eq!(paired(&[(1500.0, 60), (1900.0, 50), (1490.0, 40), (1495.0, 0), (1800.0, 10)]), [[0, 2], [1, 4]]);
    }

    #[test]
    fn only_so_many_wait_for_a_game_or_have_challenges_open() {
        let games = vivarium_sim::Games::new().with::<vivarium_snake::Snake>();
        let now = Duration::ZERO;
        let config = vivarium_config::Config::parse("", "", &games).unwrap();
        let plans = vivarium_scene::RoomPlan::all(
            &config,
            &games,
            &vivarium_bots::Host::in_process(config.bots.limits()).unwrap(),
        )
        .unwrap();
        let directory =
            Directory::new(plans, Vec::new(), &config.scene, vivarium_base::platform::Platform::OS, |_, _| {
                Default::default()
            });
        let matchmaker = Matchmaker::new("duel".into(), directory.into(), Presence::new(now, &config).into());
        for id in 0..=4096 {
            let seeker =
                MatchRequest { user: UserId(id), name: "ada".into(), rating: 1500.0, bot: None, version: None };
            matchmaker.expect(seeker.user);
            assert_eq!(matchmaker.seek(now, seeker.clone()).is_ok(), id < 4096);
            assert_eq!(matchmaker.challenge(now, seeker, (UserId(9999), "bob".into())).is_ok(), id < 4096);
        }
    }
}
