//! Parties, which guests can be in too. A note of the kind `Party` or `PartyInvitation` tells of each change.

use super::{Parties, Service};
use crate::Error;
use serde_json::json;

impl Service {
    /// The user's party, with where each member is, and who has invited the user to one.
    pub fn parties(&self) -> Result<Parties, Error> {
        self.get("party")
    }

    /// Invites an account, a character or a guest who is online. Whoever has no party leads a new one once that is accepted.
    pub fn invite_to_party(&self, name: &str) -> Result<(), Error> {
        self.send_only("POST", "party/invitations", json!({"name": name}))
    }

    /// Takes the `id` of a [`PartyInvitation`](super::PartyInvitation).
    pub fn accept_party(&self, inviter: u64) -> Result<(), Error> {
        self.send_only("POST", &format!("party/invitations/{inviter}/acceptance"), json!({}))
    }

    pub fn decline_party(&self, inviter: u64) -> Result<(), Error> {
        self.delete(&format!("party/invitations/{inviter}"))
    }

    /// A leader who leaves is succeeded by the senior member.
    pub fn leave_party(&self) -> Result<(), Error> {
        self.delete("party")
    }

    /// Only the leader can expel a member.
    pub fn expel_from_party(&self, member: u64) -> Result<(), Error> {
        self.delete(&format!("party/members/{member}"))
    }

    /// Makes another member the leader. Only the leader can do so.
    pub fn hand_over_party(&self, member: u64) -> Result<(), Error> {
        self.send_only("PUT", "party/leader", json!({"id": member}))
    }
}
