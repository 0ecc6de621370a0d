//! Parties as the HTTP routes show and change them.

use super::MAX_MEMBERS;
use crate::presence::{Group, State};
use crate::service::ONLINE_FOR;
use crate::{CenterService, Presence};
use std::time::Duration;
use vivarium_api::{Parties, Party, PartyInvitation, PartyMember};
use vivarium_base::error::{OrNotFound, ServerResult, require};
use vivarium_base::lock;
use vivarium_base::names::fold;
use vivarium_base::user::User;
use vivarium_sync::UserId;
use vivarium_world::PartyRequest;

impl State {
    /// Whom `asker` means by a name. An account comes first. Guests' names are not unique, so of those the one in the asker's room does.
    fn online_named(&self, now: Duration, asker: UserId, name: &str) -> ServerResult<UserId> {
        let online = |group| {
            self.members(&group).map(|id| &self.users[&id]).filter(|known| known.is_online(now)).collect::<Vec<_>>()
        };
        let mut found = online(Group::Account(fold(name)));
        found.retain(|known| known.answers_to(name));
        if found.is_empty() {
            found = online(Group::Guest(fold(name)));
        }
        let room = self.users.get(&asker).and_then(|known| known.room.as_ref());
        if found.iter().any(|known| known.user.id != asker) {
            found.retain(|known| known.user.id != asker);
        }
        if found.len() > 1 && found.iter().any(|known| known.room.as_ref() == room) {
            found.retain(|known| known.room.as_ref() == room);
        }
        require!(found.len() < 2, Conflict, "several guests have that name: meet yours in a room, and ask again");
        found.first().map(|known| known.user.id).or_not_found("user of that name online")
    }
}

impl Presence {
    /// Ends the invitations between two users.
    pub(crate) fn part(&self, one: UserId, other: UserId) {
        let parties = &mut lock(&self.state).parties;
        parties.withdraw(one, |invitation| invitation.inviter == other);
        parties.withdraw(other, |invitation| invitation.inviter == one);
    }
}

impl CenterService {
    /// Whoever uses these routes is online, even with no connection.
    async fn greet(&self, user: &User) -> ServerResult<()> {
        self.meet(user).await?;
        self.presence.listen(user.id, self.clock.now() + ONLINE_FOR);
        Ok(())
    }

    pub(crate) async fn party(&self, user: &User) -> ServerResult<Parties> {
        self.greet(user).await?;
        lock(&self.presence.state).parties.require_loaded()?;
        let view = self.view_of(user.id);
        let mine = view.party.map(|party| {
            let members = party.members.into_iter().map(|member| PartyMember {
                id: member.user.0,
                name: member.name,
                is_leader: member.user == party.leader,
                is_own: member.user == user.id,
                is_online: member.is_online,
                room: member.room,
                can_follow: member.can_follow,
            });
            Party { id: party.id, members: members.collect(), max_members: MAX_MEMBERS as u32 }
        });
        let invitations = view.inviters.into_iter().map(|(inviter, name)| PartyInvitation { id: inviter.0, name });
        Ok(Parties { mine, invitations: invitations.collect() })
    }

    pub(crate) async fn change_party(&self, user: &User, request: PartyRequest) -> ServerResult<()> {
        self.greet(user).await?;
        self.carry_out(user.id, request).await
    }

    pub(crate) async fn invite_to_party(&self, user: &User, name: &str) -> ServerResult<()> {
        let other = lock(&self.presence.state).online_named(self.clock.now(), user.id, name)?;
        self.change_party(user, PartyRequest::Invite(other)).await
    }

    pub(crate) async fn answer_party_invitation(
        &self,
        user: &User,
        inviter: UserId,
        accepts: bool,
    ) -> ServerResult<()> {
        let invitation = self.view_of(user.id).inviters.into_iter().find(|(other, _)| *other == inviter);
        let (_, name) = invitation.or_not_found("such invitation, or it has lapsed")?;
        self.change_party(user, if accepts { PartyRequest::Accept(name) } else { PartyRequest::Decline(name) }).await
    }
}
