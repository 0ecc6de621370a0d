//! Passing on chat and other notes: to the gate for those who are connected, and to everyone's inbox. None is stored.

use crate::ToGate;
use crate::presence::{Group, Presence, State, Visitor};
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;
use vivarium_api::Inbox;
use vivarium_base::error::{ErrorKind, OrNotFound, ServerResult, require};
use vivarium_base::lock;
use vivarium_base::names::{fold, is_spelt_alike};
use vivarium_base::rate::TokenBuckets;
use vivarium_sync::UserId;
use vivarium_sync::chat::{Channel, Note, check_chat};
use vivarium_sync::refusal::RefusalCode;

const INBOX_NOTES: usize = 50;

pub(super) struct Chat {
    /// It starts at the time in microseconds, so that a number from before a restart is lower than any after it.
    last_number: u64,
    speakers: TokenBuckets<UserId>,
    world_speakers: TokenBuckets<UserId>,
    /// `None` is the world. A line costs as much as it has listeners, so a channel has a limit of its own: one for
    /// guests, who come cheap, and one for accounts.
    channels: TokenBuckets<(Option<Group>, bool)>,
    /// What one address may say to the world, so that it leaves room for the others.
    world_addresses: TokenBuckets<IpAddr>,
}

impl Chat {
    pub fn new(now: Duration) -> Self {
        Self {
            last_number: now.as_micros() as u64,
            speakers: TokenBuckets::new(5, Duration::from_secs(5)),
            world_speakers: TokenBuckets::new(3, Duration::from_secs(15)),
            channels: TokenBuckets::new(100, Duration::from_secs(10)),
            world_addresses: TokenBuckets::new(50, Duration::from_secs(10)),
        }
    }

    pub fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }
}

impl Visitor {
    /// For a name that folds like the visitor's. If another's does too, only the right spelling will do.
    fn answers_to(&self, name: &str) -> bool {
        let mut own = [self.user.name.as_str(), self.user.seat_name()].into_iter();
        !self.profile.shares_name || own.any(|own| is_spelt_alike(own, name))
    }
}

impl State {
    fn deliver(&mut self, listeners: Vec<UserId>, note: Note) {
        let (note, mut by_gate) = (Arc::new(note), BTreeMap::<u64, Vec<UserId>>::new());
        let number = self.chat.next_number();
        for user in listeners {
            let Some(visitor) = self.visitors.get_mut(&user) else { continue };
            if visitor.inbox.len() == INBOX_NOTES {
                visitor.inbox.pop_front();
            }
            visitor.inbox.push_back((number, note.clone()));
            visitor.bell.notify_waiters();
            visitor.connection.into_iter().for_each(|it| by_gate.entry(it.gate).or_default().push(user));
        }
        by_gate.into_iter().for_each(|(gate, users)| self.gates.send(gate, ToGate::Tell(users, note.clone())));
    }

    fn hears(&self, listener: UserId, speaker: UserId) -> bool {
        self.visitors.get(&listener).is_some_and(|it| !it.is_unread && !it.profile.blocked.contains(&speaker))
    }
}

impl Presence {
    pub fn say(&self, now: Duration, user: UserId, mut channel: Channel, text: &str) -> ServerResult<()> {
        check_chat(text).map_err(|why| ErrorKind::Invalid.because(why))?;
        let state = &mut *lock(&self.state);
        let speaker = state.visitors.get(&user).or_not_found("such user")?;
        require!(!speaker.is_unread, Unavailable, "chat is starting again: try again in a moment");
        if let Some((left, why)) = &speaker.profile.mute {
            require!(now >= speaker.read_at.unwrap_or(now) + *left, Forbidden as Muted, "{why}");
        }
        require!(state.chat.speakers.spend(now, user), Busy as TooFast, "you are writing too fast: wait a second");
        let lack = |what| ErrorKind::Conflict.because(format!("you are in no {what}"));
        let mut recipient = None;
        let group = match &mut channel {
            Channel::Room => {
                Some(Group::Room(speaker.room.clone().ok_or_else(|| lack("room").with_code(RefusalCode::NotInRoom))?))
            }
            Channel::Guild => Some(Group::Guild(speaker.profile.guild.ok_or_else(|| lack("guild"))?)),
            Channel::Private(name) => {
                let group = Group::Account(fold(name));
                let named = state.members(&group).map(|id| &state.visitors[&id]);
                let found = named.filter(|visitor| visitor.is_online(now)).find(|visitor| visitor.answers_to(name));
                let other = &found.or_not_found("account of that name online")?.user;
                recipient = Some(other.id);
                require!(state.hears(other.id, user), Forbidden, "{} does not accept that from you", other.name);
                name.clone_from(&other.name);
                Some(group)
            }
            _ => {
                require!(
                    state.chat.world_speakers.spend(now, user),
                    Busy as TooFast,
                    "you are writing to everyone too fast: wait five seconds"
                );
                let has_share =
                    speaker.user.address.is_none_or(|address| state.chat.world_addresses.spend(now, address));
                require!(
                    has_share,
                    Busy as TooFast,
                    "your network is writing to everyone too fast: try again in a moment"
                );
                None
            }
        };
        require!(
            state.chat.channels.spend(now, (group.clone(), speaker.user.is_guest())),
            Busy as TooFast,
            "this channel is too busy: try again in a moment"
        );
        let mut listeners: Vec<UserId> = match &group {
            Some(Group::Account(_)) => recipient.into_iter().collect(),
            Some(group) => state.members(group).collect(),
            None => state.visitors.keys().copied().collect(),
        };
        listeners.retain(|listener| *listener != user && state.hears(*listener, user));
        listeners.push(user);
        let (from, is_guest) = (speaker.user.name.clone(), speaker.user.is_guest());
        state.deliver(listeners, Note::Chat { channel, from, is_guest, text: text.trim().into() });
        Ok(())
    }

    /// It is lost on a user who is not here.
    pub fn tell(&self, user: UserId, note: Note) {
        lock(&self.state).deliver(vec![user], note);
    }

    pub fn announce(&self, text: &str) {
        let mut state = lock(&self.state);
        let everyone = state.visitors.keys().copied().collect();
        state.deliver(everyone, Note::Announcement { text: text.trim().into() });
    }

    /// Refuses a reader of the inbox who has not heard from it since the user was kicked.
    pub fn require_no_kick(&self, user: UserId, after: Option<u64>) -> ServerResult<()> {
        match lock(&self.state).visitors.get(&user).and_then(|visitor| visitor.kicked.as_ref()) {
            Some((number, why)) if after.is_some_and(|after| after < *number) => Err(ErrorKind::Forbidden.because(why)),
            _ => Ok(()),
        }
    }

    /// Counts the user as online `until` then. What it returns is rung at each note.
    pub fn listen(&self, user: UserId, until: Duration) -> Arc<Notify> {
        lock(&self.state).visitors.get_mut(&user).map_or_else(Arc::default, |visitor| {
            visitor.polls_until = until;
            visitor.bell.clone()
        })
    }

    pub fn inbox(&self, user: UserId, after: u64) -> Inbox {
        let state = lock(&self.state);
        let notes = state.visitors.get(&user).into_iter().flat_map(|visitor| &visitor.inbox);
        let notes = notes.filter(|(number, _)| *number > after).map(|(_, note)| Note::clone(note)).collect();
        Inbox { notes, last: state.chat.last_number }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vivarium_base::user::User;

    #[test]
    fn one_address_leaves_the_world_channel_to_others_too() {
        let now = Duration::from_secs(1000);
        let hub = Presence::new(now, &Default::default());
        let speaks = |id, last| {
            let user = User { address: Some([192, 0, 2, last].into()), ..User::guest(UserId(id), "guest".into()) };
            hub.meet(now, &user).and_then(|_| hub.say(now, user.id, Channel::World, "hello")).is_ok()
        };
        assert_eq!(((0..200).filter(|id| speaks(*id, 1)).count(), speaks(200, 2)), (50, true));
    }

    #[test]
    fn many_speakers_cannot_flood_a_channel_and_an_inbox_keeps_the_newest_lines() {
        let now = Duration::from_secs(1000);
        let hub = Presence::new(now, &Default::default());
        (0..300).for_each(|id| _ = hub.meet(now, &User::guest(UserId(id), "guest".into())).unwrap());
        let said = (0..300).filter(|id| hub.say(now, UserId(*id), Channel::World, &id.to_string()).is_ok()).count();
        let notes = hub.inbox(UserId(299), 0).notes;
        assert_eq!((said, notes.len(), notes[49].to_string()), (100, 50, "[world] guest (guest): 99".into()));
    }
}
