//! The bots of one room: seats them, puts the room's questions to them, and makes entries of their answers. It runs
//! none of them: each goes out with its question, and comes back with its answer.

use crate::{BotCode, BotPlan, RoomPlan};
use std::sync::Arc;
use std::time::Duration;
use vivarium_bots::{Answer, Cause, Claim, Failure, Instance, Pool, ProcessBot, ProcessPermit};
use vivarium_sim::{Entry, Room, RoomSpec};
use vivarium_sync::{Input, Manifest, Perception, PlayerId, Role, UserId};

/// A bot that has failed is seated again after this long, and twice as long after each further failure.
const FIRST_REST: Duration = Duration::from_secs(5);
const LONGEST_REST: Duration = Duration::from_secs(600);
/// Bots' users count down from the largest number, far from any login's.
const FIRST_USER: u64 = u64::MAX;
/// An owner with a larger number is a bot of the configuration, and no user.
const LAST_USER: u64 = i64::MAX as u64;

/// Says whom an answer is from.
#[derive(Debug, Clone, Copy)]
pub struct BotId {
    /// The room's instance.
    instance: u64,
    place: usize,
}

/// A bot in one game.
pub enum LiveBot {
    Component(Instance),
    Process(ProcessBot),
}

pub struct Question {
    pub id: BotId,
    pub owner: u64,
    pub bot: LiveBot,
    pub perception: Perception,
}

pub enum Reply {
    /// A bot that failed need not come back.
    Answered(Option<LiveBot>, Answer),
    /// There was no room in the queue.
    Unasked(LiveBot),
}

/// Runs bots, off the tick threads.
pub trait BotRunner: Send + Sync {
    /// Calls `done` with the answer. It gives the bot back if too many are waiting.
    fn submit(&self, owner: u64, bot: Instance, perception: Perception, done: Answered) -> Result<(), Box<Instance>>;
}

pub type Answered = Box<dyn FnOnce(Instance, Answer) + Send>;

impl BotRunner for Pool {
    fn submit(&self, owner: u64, bot: Instance, perception: Perception, done: Answered) -> Result<(), Box<Instance>> {
        Pool::submit(self, owner, bot, perception, done)
    }
}

/// What a bot printed, and why it failed if it did.
#[derive(Debug)]
pub struct Printed {
    /// The bot's place in the room's plan.
    pub place: usize,
    pub text: String,
}

enum State {
    /// It is not asked until this time, when it joins unless it still has its seat.
    Away(Duration),
    /// With no instance, it starts afresh at its next question.
    Ready(Option<Box<LiveBot>>),
    /// It has been asked about this tick of a room with this manifest.
    Thinking(u64, Arc<Manifest>),
    /// It is thinking about a manifest that a reload has replaced, so its answer will not count.
    Outdated,
    /// It has failed in a game of turns or in a contest, or that game is over.
    Out,
}

struct SeatedBot {
    plan: BotPlan,
    state: State,
    player: PlayerId,
    last_input: u64,
    asked_turn: Option<u64>,
    next_rest: Duration,
}

pub struct RoomBots {
    instance: u64,
    bots: Vec<SeatedBot>,
    /// The room's claim on the bots' memory lasts from the first question until a game of turns is over.
    claim: Option<Claim>,
    /// It covers all of the room's bots that are processes, and lasts as long as the claim.
    permit: Option<ProcessPermit>,
    /// True in a contest that has a limit of time. A bot that fails in one leaves for good.
    is_timed_contest: bool,
    entries: Vec<Entry>,
    printed: Vec<Printed>,
}

impl RoomBots {
    pub fn new(instance: u64, room: &RoomPlan) -> Self {
        let seated = |plan: &BotPlan| SeatedBot {
            plan: plan.clone(),
            state: State::Away(Duration::ZERO),
            player: PlayerId(0),
            last_input: 0,
            asked_turn: None,
            next_rest: FIRST_REST,
        };
        Self {
            instance,
            bots: room.bots.iter().map(seated).collect(),
            claim: None,
            permit: None,
            is_timed_contest: room.pairing().is_some_and(|pairing| pairing.terms.limit.is_some()),
            entries: Vec::new(),
            printed: Vec::new(),
        }
    }

    /// Takes over the seats of a room that was resumed. A bot that is no longer in the plan leaves.
    pub fn adopt(&mut self, room: &Room) {
        for player in room.roster().filter(|player| player.role == Role::Bot) {
            let place = usize::try_from(FIRST_USER - player.user.0).unwrap_or(usize::MAX);
            match self.bots.get_mut(place).filter(|seated| seated.plan.name == player.name) {
                Some(seated) => {
                    seated.state = State::Ready(None);
                    seated.last_input = room.applied(player.id);
                }
                None => self.entries.push(Entry::Leave { player: player.id }),
            }
        }
    }

    /// Returns the entries for the next tick.
    pub fn entries(&mut self, now: Duration) -> Vec<Entry> {
        for (index, seated) in self.bots.iter_mut().enumerate() {
            if matches!(seated.state, State::Away(until) if now >= until) {
                let user = UserId(FIRST_USER - index as u64);
                self.entries.push(Entry::Join { user, name: seated.plan.name.clone(), role: Role::Bot });
                seated.state = State::Ready(None);
            }
        }
        std::mem::take(&mut self.entries)
    }

    /// A bot is told of its game once, as it starts. So each starts again, in its seat, when a reload changes the manifest.
    pub fn start_afresh(&mut self) {
        for seated in &mut self.bots {
            seated.asked_turn = None;
            match seated.state {
                State::Ready(_) => seated.state = State::Ready(None),
                State::Thinking(..) => seated.state = State::Outdated,
                _ => {}
            }
        }
    }

    /// True if the room must not fall asleep, as other games could be left waiting for its bots' memory. A bot that is
    /// thinking may be about to get the reserve.
    pub fn is_pressing(&self) -> bool {
        let is_thinking =
            || self.bots.iter().any(|seated| matches!(seated.state, State::Thinking(..) | State::Outdated));
        self.claim.as_ref().is_some_and(|claim| claim.has_turns() && (is_thinking() || claim.has_reserve()))
    }

    /// Returns the questions of a tick, in which the room `asked` these players. A bot that is still thinking is passed over.
    pub fn questions(&mut self, now: Duration, room: &Room, spec: &RoomSpec, asked: &[PlayerId]) -> Vec<Question> {
        let has_turns = room.manifest().controls.turns;
        // The result stays on show for some seconds, in which other games can use the memory.
        if (has_turns || self.is_timed_contest) && room.result().is_some() {
            self.claim = None;
            self.permit = None;
            for seated in self.bots.iter_mut().filter(|seated| !matches!(seated.state, State::Thinking(..))) {
                seated.state = State::Out;
            }
        }
        let processes = self.bots.iter().filter(|seated| matches!(seated.plan.program, BotCode::Process(..))).count();
        let mut questions = Vec::new();
        for index in 0..self.bots.len() {
            let seated = &mut self.bots[index];
            let State::Ready(bot) = &mut seated.state else { continue };
            let Some(player) = room.players().of_user(UserId(FIRST_USER - index as u64)) else {
                // The room was full, or its game has turned the bot away.
                seated.state = if self.is_timed_contest { State::Out } else { State::Away(now + FIRST_REST) };
                continue;
            };
            seated.player = player;
            let Some(perception) = asked.binary_search(&player).ok().and_then(|_| room.perception(player)) else {
                continue;
            };
            let turn = perception.seat.turn;
            if turn.is_some() && seated.asked_turn == turn {
                self.fail(now, index, room.tick(), Cause::BadMove, "the game found no move in its answer");
                continue;
            }
            let seed = spec.bot_seed(player);
            let bot = match (bot.take(), &seated.plan.program) {
                (Some(bot), _) => *bot,
                (None, BotCode::Component(program)) => {
                    let claim = self.claim.get_or_insert_with(|| program.budget().claim(has_turns));
                    let user = Some(seated.plan.owner).filter(|owner| *owner <= LAST_USER);
                    LiveBot::Component(program.instance_in(claim, user, seed))
                }
                (None, BotCode::Process(factory, budget)) => {
                    self.permit = self.permit.take().or_else(|| ProcessPermit::take(budget, processes));
                    // The game waits until the server can start the process.
                    let started =
                        self.permit.clone().and_then(|permit| ProcessBot::start(factory.clone(), seed, permit).ok());
                    let Some(bot) = started else { continue };
                    LiveBot::Process(bot)
                }
            };
            seated.asked_turn = turn;
            seated.state = State::Thinking(room.tick(), perception.manifest.clone());
            let id = BotId { instance: self.instance, place: index };
            questions.push(Question { id, owner: seated.plan.owner, bot, perception });
        }
        questions
    }

    pub fn take_reply(&mut self, now: Duration, id: BotId, reply: Reply) {
        let Some(seated) = self.bots.get_mut(id.place).filter(|_| id.instance == self.instance) else { return };
        if matches!(seated.state, State::Outdated) {
            seated.state = State::Ready(None);
        }
        let State::Thinking(tick, ref manifest) = seated.state else { return };
        let manifest = manifest.clone();
        let (bot, Answer { inputs, log, .. }) = match reply {
            Reply::Answered(bot, answer) => (bot, answer),
            Reply::Unasked(bot) => {
                seated.state = State::Ready(Some(bot.into()));
                seated.asked_turn = None;
                return;
            }
        };
        let text: String = log.lines().map(|line| format!("tick {tick}: {line}\n")).collect();
        self.printed.extend((!text.is_empty()).then_some(Printed { place: id.place, text }));
        match inputs {
            Ok(inputs) => {
                seated.state = State::Ready(bot.map(Box::new));
                let timed =
                    |input: Input| input.is_timed(&manifest).then_some(Input::Saw(tick)).into_iter().chain([input]);
                for input in inputs.into_iter().flat_map(timed) {
                    seated.last_input += 1;
                    self.entries.push(Entry::Input { player: seated.player, number: seated.last_input, input });
                }
            }
            Err(Failure::Bot { cause, detail }) => self.fail(now, id.place, tick, cause, &detail),
            Err(Failure::Host(why)) if self.is_timed_contest || matches!(seated.plan.program, BotCode::Process(..)) => {
                tracing::warn!(bot = seated.plan.name, why, "a bot could not be run, and starts afresh in a while");
                seated.state = State::Away(now + FIRST_REST);
                seated.asked_turn = None;
            }
            Err(Failure::Host(why)) if !manifest.controls.turns => {
                tracing::warn!(bot = seated.plan.name, why, "a bot could not be run, and leaves its seat for a while");
                self.send_away(now, id.place);
            }
            Err(Failure::Host(why)) => {
                tracing::warn!(bot = seated.plan.name, why, "a bot could not be run, and starts afresh");
                seated.state = State::Ready(None);
                seated.asked_turn = None;
            }
        }
    }

    fn fail(&mut self, now: Duration, index: usize, tick: u64, cause: Cause, detail: &str) {
        let seated = &mut self.bots[index];
        let cause = cause.name();
        tracing::info!(bot = seated.plan.name, cause, "a bot has failed");
        self.printed.push(Printed { place: index, text: format!("tick {tick}: failed ({cause}): {detail}\n") });
        self.entries.push(Entry::Fault { player: seated.player, cause: cause.into() });
        if self.is_timed_contest {
            self.entries.push(Entry::Leave { player: seated.player });
            seated.state = State::Out;
        } else if seated.asked_turn.is_some() {
            seated.state = State::Out;
        } else {
            self.send_away(now, index);
        }
    }

    fn send_away(&mut self, now: Duration, index: usize) {
        let seated = &mut self.bots[index];
        self.entries.push(Entry::Leave { player: seated.player });
        seated.state = State::Away(now + seated.next_rest);
        seated.next_rest = (seated.next_rest * 2).min(LONGEST_REST);
    }

    /// Takes note of a tick that panicked, and so lost its entries. Those that the bots' seats depend on are made again.
    pub fn discard(&mut self, entries: &[Entry]) {
        for entry in entries {
            let (Entry::Input { player, .. } | Entry::Fault { player, .. } | Entry::Leave { player }) = entry else {
                continue;
            };
            match (self.bots.iter_mut().find(|seated| seated.player == *player), entry) {
                (Some(seated), Entry::Input { .. }) => seated.asked_turn = None,
                (Some(_), _) => self.entries.push(entry.clone()),
                (None, _) => {}
            }
        }
    }

    pub fn take_printed(&mut self) -> Vec<Printed> {
        std::mem::take(&mut self.printed)
    }
}
