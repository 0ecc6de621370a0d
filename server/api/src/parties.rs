//! Parties, which guests can be in too.

json_types! {
    /// A user's party, and who has invited them to one.
    pub struct Parties {
        pub mine: Option<Party>,
        pub invitations: Vec<PartyInvitation>,
    }

    pub struct Party {
        pub id: u64,
        /// Members come in the order they joined.
        pub members: Vec<PartyMember>,
        pub max_members: u32,
    }

    pub struct PartyMember {
        /// The user's id.
        pub id: u64,
        /// The name that their seat shows.
        pub name: String,
        pub is_leader: bool,
        /// True for the user who asks.
        pub is_own: bool,
        pub is_online: bool,
        /// For a private room that is not the party's own, this is the room that it was made from.
        pub room: Option<String>,
        /// True if a client can join `room` to be with them.
        pub can_follow: bool,
    }

    pub struct PartyInvitation {
        /// The id of the user who invites.
        pub id: u64,
        pub name: String,
    }
}
