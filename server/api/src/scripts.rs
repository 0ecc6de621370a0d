//! What the routes for scripted games give.

json_types! {
    /// A game that can be reloaded.
    pub struct ScriptedGame {
        pub name: String,
        /// The version in play.
        pub version: String,
        /// The versions that are kept, newest first. The first is the one in play.
        pub history: Vec<GameVersion>,
        /// How many open rooms have the version in play.
        pub rooms: u64,
        /// Up to 20 of the open rooms that do not have it.
        pub behind: Vec<RoomBehind>,
        /// Up to 20 different errors of its scripts, newest first.
        pub errors: Vec<ScriptError>,
    }

    pub struct GameVersion {
        pub version: String,
        /// When it last came into play, in seconds since 1970.
        pub at: u64,
    }

    /// An open room that lacks its game's version in play.
    pub struct RoomBehind {
        pub room: String,
        pub reason: String,
    }

    pub struct ScriptError {
        pub room: String,
        pub version: String,
        pub tick: u64,
        /// In seconds since 1970.
        pub at: u64,
        pub handler: String,
        /// It begins with the file and the line.
        pub message: String,
        pub stack: String,
    }

    /// What came of a reload.
    pub struct Reloaded {
        pub game: String,
        pub version: String,
        /// The version that was in play before. It is the same if nothing had changed.
        pub previous: String,
        /// How many open rooms have the version.
        pub rooms: u64,
        /// Up to 20 of the open rooms that do not have it.
        pub behind: Vec<RoomBehind>,
    }
}
