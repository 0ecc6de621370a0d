//! Events as sentences, the same wherever a person reads them. They are safe to print, whoever wrote their parts.

use crate::message::Printable;
use crate::{Event, Finish, PlayerId, Role};

/// Finds a player's name.
pub type NameOf<'a> = &'a dyn Fn(PlayerId) -> Option<String>;

/// A player's name, or number if the name is not known.
pub fn player_text(player: PlayerId, name_of: NameOf) -> String {
    name_of(player).map_or_else(|| format!("player {player}"), |name| Printable(&name).to_string())
}

/// Gives text such as `ada and bob`, or `ada, bob and 5 others`.
pub fn team_text(players: &[PlayerId], name_of: NameOf) -> String {
    let who = |player: &PlayerId| player_text(*player, name_of);
    match players {
        [first, second, third] => format!("{}, {} and {}", who(first), who(second), who(third)),
        [first, second, rest @ ..] if !rest.is_empty() => {
            format!("{}, {} and {} others", who(first), who(second), rest.len())
        }
        _ => Vec::from_iter(players.iter().map(who)).join(" and "),
    }
}

/// Gives text such as `ada was killed by bob (eaten)`.
pub fn event_text(event: &Event, name_of: NameOf) -> String {
    let who = |player: &PlayerId| player_text(*player, name_of);
    let text = match event {
        Event::Joined { name, role: Role::Spectator, .. } => format!("{name} joined as a spectator"),
        Event::Joined { name, role: Role::Bot, .. } => format!("{name} joined as a bot"),
        Event::Joined { name, .. } => format!("{name} joined"),
        Event::Left { player } => format!("{} left", who(player)),
        Event::Death { victim, killer: Some(killer), cause } if killer != victim => {
            format!("{} was killed by {} ({cause})", who(victim), who(killer))
        }
        Event::Death { victim, cause, .. } => format!("{} died ({cause})", who(victim)),
        Event::Refused { reason } | Event::NotAdmitted { reason } => format!("refused: {reason}"),
        Event::Game { name, player, text } => {
            let about = player.as_ref().map(|player| format!(" ({})", who(player))).unwrap_or_default();
            format!("{name}{about}{}{text}", if text.is_empty() { "" } else { ": " })
        }
        Event::Result(Finish { winners, reason }) if winners.is_empty() => format!("a draw: {reason}"),
        Event::Result(Finish { winners, reason }) => {
            format!("{} won: {reason}", team_text(winners, name_of))
        }
        Event::Reload { version } => format!("reloaded: version {version}"),
        Event::ReloadRefused { version, reason } => format!("version {version} was refused: {reason}"),
        Event::ScriptError { handler, message, .. } => format!("{handler} failed: {message}"),
        Event::BotFailed { player, cause } => format!("the bot {} failed ({cause})", who(player)),
    };
    Printable(&text).to_string()
}
