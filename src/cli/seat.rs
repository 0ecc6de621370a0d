//! Where to play: the arguments that the text client and `bot run` share.

use super::TransportName;
use vivarium_client::{Client, Error, Options, Role};

/// In place of a bot's name: leave the seat for someone who is told the room's name.
const FRIEND: &str = "friend";

#[derive(clap::Args)]
pub struct Place {
    #[arg(default_value = "http://127.0.0.1:7700")]
    url: String,
    #[arg(long)]
    room: String,
    /// With a room on demand, such as duel: a house bot, or `friend`; twice, to watch two bots [default: whoever
    /// comes next]
    #[arg(long, value_name = "WHO")]
    against: Vec<String>,
    /// Open a copy of the room, as its host
    #[arg(long)]
    own: bool,
    /// What others see you as
    #[arg(long)]
    pub name: Option<String>,
    #[arg(long, default_value = "udp", ignore_case = true)]
    transport: TransportName,
}

impl Place {
    pub fn connect(&self, options: Options) -> Result<Client, Error> {
        let options = super::admin_token().into_iter().fold(options, Options::admin_token);
        Client::connect(&self.url, self.name.iter().fold(options.transport(self.transport.into()), Options::name))
    }

    /// The room to join. With opponents, each call opens a new one.
    pub fn room(&self, client: &mut Client) -> Result<String, Error> {
        if self.against.is_empty() && !self.own {
            return Ok(self.room.clone());
        }
        let bots: Vec<&str> = self.against.iter().map(|who| who.trim()).filter(|who| !is_friend(who)).collect();
        client.open_room(&self.room, &bots)
    }

    /// What to tell a friend, if one is awaited.
    pub fn invitation(&self, room: &str) -> Option<String> {
        let awaited = self.own || self.against.iter().any(|who| is_friend(who));
        awaited.then(|| format!("your friend joins with: vivarium client {} --room {room}", self.url))
    }

    /// Two bots leave no seat to play in.
    pub fn role(&self, watch: bool) -> Role {
        let bots = self.against.iter().filter(|who| !is_friend(who)).count();
        if watch || bots > 1 { Role::Spectator } else { Role::Player }
    }
}

fn is_friend(who: &str) -> bool {
    who.trim().eq_ignore_ascii_case(FRIEND)
}
