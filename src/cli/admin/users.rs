//! Finding users, and what can be done to one.

use super::output::{Output, marks, table};
use anyhow::bail;
use serde_json::json;
use std::time::Duration;
use vivarium_base::names::fold;
use vivarium_client::service::{Person, Sanction, Service};

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct UserArgument {
    /// An account, one of its characters, or a guest
    name: Option<String>,
    /// In place of a name that several guests share
    #[arg(long)]
    id: Option<u64>,
}

#[derive(clap::Args)]
pub struct SanctionArguments {
    #[command(flatten)]
    user: UserArgument,
    /// How long, such as 10m or 7days [default: until it is lifted]
    #[arg(long = "for", value_name = "D", value_parser = humantime::parse_duration)]
    length: Option<Duration>,
    /// What the user is told
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl UserArgument {
    /// The id, and what to call the user. Only a whole name counts, so a slip cannot hit someone else.
    pub fn find(&self, service: &Service) -> anyhow::Result<(u64, String)> {
        if let Some(id) = self.id {
            return Ok((id, format!("user {id}")));
        }
        let name = self.name.as_deref().unwrap_or_default();
        // One whose name does not begin so was found by the whole name of a character.
        let is_meant = |person: &Person| fold(&person.name).strip_prefix(&fold(name)).is_none_or(str::is_empty);
        let (same, near): (Vec<_>, Vec<_>) = service.people(name)?.into_iter().partition(is_meant);
        // An account's name may also begin with that of its character.
        if same.is_empty()
            && let Ok(character) = service.find_character(name)
            && let Some(owner) = near.iter().find(|person| person.id == character.account)
        {
            return Ok((owner.id, owner.name.clone()));
        }
        match (&same[..], &near[..]) {
            ([only], _) => Ok((only.id, only.name.clone())),
            ([], []) => bail!("there is no account, and no guest online, called {name:?}"),
            ([], _) => bail!("nobody is called {name:?}; these names begin so:\n{}", people(&near).trim_end()),
            _ => bail!("several are called {name:?}; choose one with --id:\n{}", people(&same).trim_end()),
        }
    }
}

fn people(people: &[Person]) -> String {
    let row = |person: &Person| {
        let state = marks([
            (person.is_guest, "guest"),
            (person.is_master, "master"),
            (person.is_online, "online"),
            (person.is_muted, "muted"),
            (person.is_banned, "banned"),
        ]);
        [person.id.to_string(), state, person.room.clone().unwrap_or_default(), person.name.clone()]
    };
    table(["id", "state", "room", "name"], people.iter().map(row))
}

pub fn list(service: &Service, start: &str) -> anyhow::Result<Output> {
    const PAGE: usize = 50;
    let found = service.people(start)?;
    if found.len() >= PAGE {
        eprintln!("note: these are the first {PAGE}; for others, give the start of a name");
    }
    Ok(Output { text: people(&found), json: json!(found) })
}

pub fn kick(service: &Service, user: &UserArgument, reason: &str) -> anyhow::Result<Output> {
    let (id, name) = user.find(service)?;
    service.kick(id, reason)?;
    Ok(Output::done(&format!("kicked {name}")))
}

fn state(sanction: Sanction) -> &'static str {
    if sanction == Sanction::Ban { "banned" } else { "muted" }
}

pub fn impose(service: &Service, sanction: Sanction, arguments: &SanctionArguments) -> anyhow::Result<Output> {
    let (id, name) = arguments.user.find(service)?;
    service.impose(sanction, id, arguments.length, arguments.reason.as_deref().unwrap_or_default())?;
    let length =
        arguments.length.map(|length| format!(" for {}", humantime::format_duration(length))).unwrap_or_default();
    Ok(Output::done(&format!("{name} is {}{length}", state(sanction))))
}

pub fn lift(service: &Service, sanction: Sanction, user: &UserArgument) -> anyhow::Result<Output> {
    let (id, name) = user.find(service)?;
    service.lift(sanction, id)?;
    Ok(Output::done(&format!("{name} is not {}", state(sanction))))
}

pub fn reset_password(service: &Service, user: &UserArgument) -> anyhow::Result<Output> {
    let (id, name) = user.find(service)?;
    let password = service.reset_password(id)?;
    Ok(Output::line(&format!("the password of {name} is now {password}"), json!({"id": id, "password": password})))
}

pub fn set_master(service: &Service, user: &UserArgument, is_master: bool) -> anyhow::Result<Output> {
    let (id, name) = user.find(service)?;
    service.set_master(id, is_master)?;
    Ok(Output::done(&format!("{name} is {}a game master", if is_master { "" } else { "not " })))
}
