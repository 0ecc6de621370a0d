//! Running a server. Rooms, sanctions, announcements and the audit are open to game masters too; the rest needs the
//! admin secret.

use super::Service;
use crate::Error;
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

shapes! {
    pub struct Overview {
        /// Users who have one of the server's places.
        pub online: u64,
        pub queued: u64,
        /// Up to 200: those of the configuration first.
        pub rooms: Vec<RoomStatus>,
        /// Rooms of the configuration that an admin has closed.
        pub closed: Vec<String>,
    }

    pub struct RoomStatus {
        pub name: String,
        pub from: String,
        pub game: String,
        /// A template has no ticks of its own.
        pub is_template: bool,
        pub listed: bool,
        pub players: u64,
        pub bots: u64,
        pub recorded: bool,
        pub late_ticks: u64,
        /// The slowest tick in each of the last 60 seconds in which it ran, oldest first.
        pub tick_ms: Vec<f32>,
    }

    /// A login that a backend has asked for.
    pub struct Vouched {
        /// The account's, as rooms and the other routes know it.
        pub id: u64,
        pub name: String,
        /// For the user's client, which asks for its tickets with it.
        pub token: String,
    }

    /// An account, or a guest who is online or under a sanction.
    pub struct Person {
        pub id: u64,
        pub name: String,
        pub is_guest: bool,
        pub is_master: bool,
        pub is_online: bool,
        pub room: Option<String>,
        pub is_banned: bool,
        pub is_muted: bool,
    }

    #[derive(Copy, Eq)]
    pub enum Sanction {
        Ban,
        Mute,
    }

    pub struct Password {
        pub password: String,
    }

    /// What became of one row of a list of accounts.
    pub struct Enrolment {
        pub name: String,
        /// `None` if the name was taken already, in which case nothing changed.
        pub password: Option<String>,
    }

    pub struct AuditEntry {
        pub number: u64,
        pub at: u64,
        /// A game master's name; `None` for the holder of the admin secret.
        pub by: Option<String>,
        pub action: String,
        pub detail: String,
    }
}

fn route_of(sanction: Sanction, user: u64) -> String {
    format!("admin/users/{user}/{}", if sanction == Sanction::Ban { "ban" } else { "mute" })
}

impl Service {
    pub fn overview(&self) -> Result<Overview, Error> {
        self.get("admin/rooms")
    }

    /// Opens a room like `from` of the configuration, which lasts until it is closed. With `from` as its name, opens
    /// that room again.
    pub fn open_lasting_room(&self, from: &str, name: &str) -> Result<(), Error> {
        self.order("POST", "admin/rooms", json!({"from": from, "name": name}))
    }

    pub fn close_room(&self, name: &str) -> Result<(), Error> {
        self.delete(&format!("admin/rooms/{name}"))
    }

    /// The rules that can change while the room runs.
    pub fn rules(&self, room: &str) -> Result<BTreeMap<String, f64>, Error> {
        self.get(&format!("admin/rooms/{room}/rules"))
    }

    /// Returns once the room has logged the change.
    pub fn change_rules(&self, room: &str, rules: &BTreeMap<String, f64>) -> Result<BTreeMap<String, f64>, Error> {
        self.send("PATCH", &format!("admin/rooms/{room}/rules"), json!(rules))
    }

    /// Up to 50 whose names begin so.
    pub fn people(&self, name: &str) -> Result<Vec<Person>, Error> {
        let name: String = name.bytes().map(|byte| format!("%{byte:02x}")).collect();
        self.get(&format!("admin/users?name={name}"))
    }

    pub fn kick(&self, user: u64, reason: &str) -> Result<(), Error> {
        self.order("POST", &format!("admin/users/{user}/kick"), json!({"reason": reason}))
    }

    /// With no `length`, until it is lifted.
    pub fn impose(&self, sanction: Sanction, user: u64, length: Option<Duration>, reason: &str) -> Result<(), Error> {
        let seconds = length.map(|length| length.as_secs().max(1));
        self.order("PUT", &route_of(sanction, user), json!({"seconds": seconds, "reason": reason}))
    }

    pub fn lift(&self, sanction: Sanction, user: u64) -> Result<(), Error> {
        self.delete(&route_of(sanction, user))
    }

    pub fn announce(&self, text: &str) -> Result<(), Error> {
        self.order("POST", "admin/announcements", json!({"text": text}))
    }

    /// Ends the account's sessions, and returns its new password.
    pub fn reset_password(&self, account: u64) -> Result<String, Error> {
        self.call("POST", &format!("admin/users/{account}/password")).slow().answer().map(|it: Password| it.password)
    }

    /// For a studio's backend: a login of the user whom it knows by this id, whose token is for that user's client. The
    /// first call makes an account with this `name`.
    pub fn vouch_for(&self, user: &str, name: &str) -> Result<Vouched, Error> {
        self.send("POST", "admin/logins", json!({"user": user, "name": name}))
    }

    /// With its characters, bots and ratings.
    pub fn delete_user(&self, account: u64) -> Result<(), Error> {
        self.delete(&format!("admin/users/{account}"))
    }

    pub fn set_master(&self, account: u64, is_master: bool) -> Result<(), Error> {
        self.order("PUT", &format!("admin/users/{account}/master"), json!({"on": is_master}))
    }

    /// Makes an account for each row of a CSV file with a column `name`, and perhaps one `password`.
    pub fn enrol(&self, csv: Vec<u8>) -> Result<Vec<Enrolment>, Error> {
        self.call("POST", "admin/accounts").bytes("text/csv", csv).slow().answer()
    }

    /// Each code lets `uses` people sign up.
    pub fn make_codes(&self, count: u32, uses: u32) -> Result<Vec<String>, Error> {
        self.send("POST", "admin/codes", json!({"count": count, "uses": uses}))
    }

    /// While a contest is frozen, no bot can be changed.
    pub fn freeze(&self, is_frozen: bool) -> Result<(), Error> {
        self.order("PUT", "admin/contest/freeze", json!({"on": is_frozen}))
    }

    /// Writes a zip file of the version of each bot that plays.
    pub fn export_entries(&self, to: &mut impl Write) -> Result<(), Error> {
        let mut body = self.call("GET", "admin/contest/entries").slow().send()?;
        io::copy(&mut body.as_reader(), to).map(drop).map_err(Error::closed)
    }

    /// Up to 50, newest first.
    pub fn audit(&self, before: Option<u64>) -> Result<Vec<AuditEntry>, Error> {
        self.get(&before.map_or("admin/audit".into(), |number| format!("admin/audit?before={number}")))
    }
}
