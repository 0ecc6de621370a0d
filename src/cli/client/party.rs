//! Parties, in the text client.

use super::screen::Screen;
use serde_json::json;
use std::io;
use vivarium_base::names::fold;
use vivarium_client::service::{Parties, PartyMember};
use vivarium_client::{Client, Error, RefusalCode};

#[derive(Debug, PartialEq)]
pub enum PartyCommand {
    Show,
    Invite(String),
    Accept(String),
    Decline(String),
    Leave,
    Expel(String),
    Promote(String),
}

impl PartyCommand {
    /// `verb` and `name` are what follows the word `party`.
    pub fn parse(verb: &str, name: &str) -> Result<Self, String> {
        let with_name = match verb {
            "" => return Ok(Self::Show),
            "leave" if name.is_empty() => return Ok(Self::Leave),
            "invite" => Self::Invite,
            "accept" => Self::Accept,
            "decline" => Self::Decline,
            "expel" => Self::Expel,
            "promote" => Self::Promote,
            _ => return Err("party takes say, invite, accept, decline, expel, promote or leave; see `help`".into()),
        };
        if name.is_empty() {
            return Err(format!("party {verb} takes a name, like `party {verb} ada`"));
        }
        Ok(with_name(name.into()))
    }

    /// Returns how things stand afterwards.
    pub fn run(self, client: &Client) -> Result<Parties, Error> {
        let service = client.service();
        let missing = |text: String| Error::Refused { reason: RefusalCode::NotFound.because(text) };
        let inviter = |name: &str| {
            let found =
                service.parties()?.invitations.into_iter().find(|invitation| fold(&invitation.name) == fold(name));
            found.map(|invitation| invitation.id).ok_or_else(|| missing(format!("{name} has not invited you")))
        };
        let member = |name: &str| {
            let mut members = service.parties()?.mine.into_iter().flat_map(|party| party.members);
            let found = members.find(|member| !member.is_own && fold(&member.name) == fold(name));
            found.map(|member| member.id).ok_or_else(|| missing(format!("your party has no other member {name}")))
        };
        match self {
            Self::Show => {}
            Self::Invite(name) => service.invite_to_party(&name)?,
            Self::Accept(name) => service.accept_party(inviter(&name)?)?,
            Self::Decline(name) => service.decline_party(inviter(&name)?)?,
            Self::Leave => service.leave_party()?,
            Self::Expel(name) => service.expel_from_party(member(&name)?)?,
            Self::Promote(name) => service.hand_over_party(member(&name)?)?,
        }
        service.parties()
    }
}

pub fn show(screen: &mut Screen, parties: &Parties) -> io::Result<()> {
    let describe = |member: &PartyMember| {
        let place = match &member.room {
            Some(room) => format!("in {room}"),
            None => if member.is_online { "online" } else { "offline" }.into(),
        };
        format!("{}{} is {place}", member.name, if member.is_leader { " (leader)" } else { "" })
    };
    let mut parts =
        parties.mine.as_ref().map_or(vec!["none".into()], |party| party.members.iter().map(describe).collect());
    parts.extend(parties.invitations.iter().map(|invitation| format!("{} invites you", invitation.name)));
    screen.line("party", json!(parties), &format!("party: {}", parts.join("; ")))
}
