//! `vivarium admin`: running a server from a terminal.

mod audit;
mod contest;
mod credentials;
mod games;
mod output;
mod rooms;
mod users;

pub use games::describe_reload;

use super::address::{self, Address};
use credentials::Credentials;
use output::Output;
use std::path::PathBuf;
use std::process::ExitCode;
use users::{SanctionArguments, UserArgument};
use vivarium_client::service::{Sanction, Service};

pub const HELP: &str = "\
It acts with the secret in VIVARIUM_ADMIN_TOKEN; else, for a server on this machine, with the one in \
DIR/admin.token; else as the game master who ran `vivarium login`. A game master can look after rooms and users, \
announce and read the audit. Games, passwords, masters, accounts, codes and the contest need the secret.

Examples:
  vivarium admin rooms
  vivarium admin accounts class.csv --out passwords.csv
  vivarium admin --url https://play.example.org mute bob --for 10m --reason spam";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The server
    #[arg(long, global = true, env = "VIVARIUM_URL", default_value = address::DEFAULT)]
    url: Address,
    /// Its data folder, for the admin secret
    #[arg(long, global = true, env = "VIVARIUM_DATA", value_name = "DIR", default_value = super::DEFAULT_DATA)]
    data: PathBuf,
    /// Print one JSON value
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the open rooms, each with a plot of its slowest tick in each second
    #[command(after_help = "Example:\n  vivarium admin rooms")]
    Rooms,
    /// Open a room that lasts until it is closed, or open a closed one again
    #[command(after_help = "Examples:\n  vivarium admin open class-7b --from balls\n  vivarium admin open life")]
    Open {
        room: String,
        /// The room of the configuration to copy [default: ROOM itself]
        #[arg(long, value_name = "ROOM")]
        from: Option<String>,
    },
    /// Close a room, and unseat whoever is in it
    #[command(after_help = "Example:\n  vivarium admin close life")]
    Close { room: String },
    /// Show or change the rules that can change while a room runs
    #[command(after_help = "Examples:\n  vivarium admin rules balls\n  vivarium admin rules balls speed=15 decay=0")]
    Rules {
        room: String,
        #[arg(value_name = "RULE=NUMBER", value_parser = rooms::change)]
        changes: Vec<(String, f64)>,
    },
    /// List the scripted games, with the version in play, the earlier ones and the latest errors
    #[command(after_help = "Example:\n  vivarium admin games")]
    Games,
    /// Put a new version of a scripted game in play, or go back one, while people play
    #[command(after_help = games::RELOAD_HELP)]
    Reload(games::ReloadArguments),
    /// List up to 50 accounts, and guests who are online or under a sanction
    #[command(after_help = "Example:\n  vivarium admin users ad")]
    Users {
        /// How their names begin
        start: Option<String>,
    },
    /// End a user's connection
    #[command(after_help = "Example:\n  vivarium admin kick bob --reason 'the lesson is over'")]
    Kick {
        #[command(flatten)]
        user: UserArgument,
        /// What the user is told
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Stop a user's chat
    #[command(after_help = "Example:\n  vivarium admin mute bob --for 10m --reason spam")]
    Mute(SanctionArguments),
    /// Let a muted user chat again
    #[command(after_help = "Example:\n  vivarium admin unmute bob")]
    Unmute(UserArgument),
    /// Kick a user, and keep them out
    #[command(after_help = "Example:\n  vivarium admin ban bob --for 7days --reason cheating")]
    Ban(SanctionArguments),
    /// Let a banned user in again
    #[command(after_help = "Example:\n  vivarium admin unban bob")]
    Unban(UserArgument),
    /// Tell everyone who is online
    #[command(after_help = "Example:\n  vivarium admin announce 'Entries close in ten minutes'")]
    Announce {
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Give an account a new password, print it, and end the account's sessions
    #[command(after_help = "Example:\n  vivarium admin reset-password ada")]
    ResetPassword(UserArgument),
    /// Make an account a game master
    #[command(after_help = "Example:\n  vivarium admin grant-master ada")]
    GrantMaster(UserArgument),
    /// Make a game master an ordinary account
    #[command(after_help = "Example:\n  vivarium admin revoke-master ada")]
    RevokeMaster(UserArgument),
    /// Make an account for each row of a CSV file, and print a CSV with their passwords
    #[command(after_help = contest::ACCOUNTS_HELP)]
    Accounts {
        #[arg(value_name = "FILE.csv")]
        file: PathBuf,
        /// Write the passwords to this new, private file instead
        #[arg(long, value_name = "FILE.csv")]
        out: Option<PathBuf>,
    },
    /// Make activation codes, for a server with registration = "code"
    #[command(after_help = "Example:\n  vivarium admin codes --uses 30")]
    Codes {
        /// How many codes
        #[arg(long, value_name = "N", default_value_t = 1)]
        count: u32,
        /// How many people can sign up with each
        #[arg(long, value_name = "N", default_value_t = 1)]
        uses: u32,
    },
    /// Close the contest's entries: no bot can be changed, and the ladder plays on
    #[command(after_help = "Example:\n  vivarium admin freeze")]
    Freeze,
    /// Let bots be changed again
    #[command(after_help = "Example:\n  vivarium admin thaw")]
    Thaw,
    /// Write a zip file of the version of each bot that plays
    #[command(after_help = "Example:\n  vivarium admin export entries.zip")]
    Export {
        #[arg(value_name = "FILE.zip")]
        out: PathBuf,
    },
    /// List what admins and game masters have done, oldest first
    #[command(after_help = "Example:\n  vivarium admin audit --last 200")]
    Audit {
        /// How many of the newest entries
        #[arg(long, value_name = "N", default_value_t = 50)]
        last: usize,
    },
}

pub fn run(Arguments { command, url, data, json }: Arguments) -> anyhow::Result<ExitCode> {
    let credentials = Credentials::find(&url, &data)?;
    let output = execute(command, &credentials.service(&url)?).map_err(|error| credentials.explain(error, &url))?;
    super::print(&if json { format!("{}\n", output.json) } else { output.text })?;
    Ok(ExitCode::SUCCESS)
}

fn execute(command: Command, service: &Service) -> anyhow::Result<Output> {
    match command {
        Command::Rooms => rooms::list(service),
        Command::Open { room, from } => rooms::open(service, &room, from.as_deref()),
        Command::Close { room } => rooms::close(service, &room),
        Command::Rules { room, changes } => rooms::rules(service, &room, changes),
        Command::Games => games::list(service),
        Command::Reload(arguments) => games::reload(service, &arguments),
        Command::Users { start } => users::list(service, &start.unwrap_or_default()),
        Command::Kick { user, reason } => users::kick(service, &user, &reason.unwrap_or_default()),
        Command::Mute(arguments) => users::impose(service, Sanction::Mute, &arguments),
        Command::Unmute(user) => users::lift(service, Sanction::Mute, &user),
        Command::Ban(arguments) => users::impose(service, Sanction::Ban, &arguments),
        Command::Unban(user) => users::lift(service, Sanction::Ban, &user),
        Command::Announce { text } => Ok(service.announce(&text.join(" ")).map(|()| Output::done("announced"))?),
        Command::ResetPassword(user) => users::reset_password(service, &user),
        Command::GrantMaster(user) => users::set_master(service, &user, true),
        Command::RevokeMaster(user) => users::set_master(service, &user, false),
        Command::Accounts { file, out } => contest::accounts(service, &file, out.as_deref()),
        Command::Codes { count, uses } => contest::codes(service, count, uses),
        Command::Freeze => Ok(service.freeze(true).map(|()| Output::done("frozen: no bot can be changed"))?),
        Command::Thaw => Ok(service.freeze(false).map(|()| Output::done("thawed: bots can be changed"))?),
        Command::Export { out } => contest::export(service, &out),
        Command::Audit { last } => audit::list(service, last),
    }
}
