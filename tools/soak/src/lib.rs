//! Internal to Vivarium: real clients on real sockets, and then proof of what they saw.
//!
//! A soak has four parts: the clients join; they play for the time asked, while their mirrors are sampled and the
//! server's metrics read; they leave; and the room's log is replayed, and scanned by brute force at each sampled tick.

mod accounts;
mod books;
mod crowd;
mod logs;
mod oracle;
mod own_server;
mod playbook;
mod player;
mod plots;
mod report;
mod scrape;

pub use logs::family_of;
pub use oracle::{Findings, Oracle, Sample};
pub use playbook::{Counts, Playbook, Strategy};
pub use plots::Series;
pub use report::{Report, Requirement};

use anyhow::Context;
use books::Bags;
use crowd::Crowd;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use own_server::OwnServer;
use scrape::Scraper;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use vivarium_client::internal::Api;
use vivarium_client::service::Service;
use vivarium_client::{Conditions, Transport};
use vivarium_sim::Games;

/// The server to load.
#[derive(Debug, Clone)]
pub enum Target {
    Running {
        url: String,
        admin_token: Option<String>,
    },
    /// One that the soak starts from its own executable, with this configuration and admin secret.
    Own {
        config: String,
        admin_token: String,
        /// The folders of scripted games.
        folders: Vec<PathBuf>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Steering {
    /// A new heading about once a second.
    Turn,
    /// Up to 3 degrees every tick.
    Always,
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub target: Target,
    pub room: String,
    pub clients: u32,
    pub duration: Duration,
    /// Clients take these in turn.
    pub transports: Vec<Transport>,
    pub steering: Steering,
    pub conditions: Conditions,
    /// The share of clients replaced each second.
    pub churn: f64,
    pub seed: u64,
    /// The side of the box that each client must see, if not the one that the room's manifest promises.
    pub view: Option<i32>,
    /// Where to leave the logs.
    pub keep: Option<PathBuf>,
    /// The one for the room's game is used, if there is one.
    pub playbooks: &'static [Playbook],
}

fn progress(what: &'static str, length: u64, unit: &str) -> ProgressBar {
    let template = format!("{{msg:9}} {{wide_bar}} {{pos}}/{{len}} {unit}");
    let style = ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(length).with_style(style).with_message(what).with_finish(ProgressFinish::AndClear)
}

/// An error means that the soak could not begin. What goes wrong later is in the report's `failures`.
pub fn run(games: &Games, plan: &Plan) -> anyhow::Result<Report> {
    let needed = 2 * u64::from(plan.clients) + 256;
    let allowed = rlimit::increase_nofile_limit(needed).unwrap_or(needed);
    anyhow::ensure!(
        allowed >= needed,
        "{} clients need {needed} open files, and the limit is {allowed}: raise `ulimit -n`",
        plan.clients
    );
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let folder = plan.keep.as_deref().unwrap_or(scratch.path());
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;

    let (mut own_server, url, admin_token) = match &plan.target {
        Target::Running { url, admin_token } => (None, url.clone(), admin_token.clone()),
        Target::Own { config, admin_token, folders } => {
            let (server, url) = OwnServer::start(config, folders, scratch.path(), folder, admin_token)?;
            (Some(server), url, Some(admin_token.clone()))
        }
    };
    let api = Api::new(&url, admin_token.clone())?;
    let listings = logs::rooms(&api)?;
    let game = logs::game_of(&listings, &plan.room)?;
    let playbook = plan.playbooks.iter().find(|playbook| playbook.game == game);
    let admin = admin_token.iter().fold(Service::new(&url)?, Service::with_admin_token);
    let accounts = playbook.map(|playbook| accounts::make(&url, &admin, plan, playbook.tokens)).transpose()?;
    let mut bags = accounts.as_ref().map(|accounts| Bags::of(accounts.iter().map(|account| account.character)));

    let mut crowd = Crowd::new(plan, url, admin_token, playbook.zip(accounts));
    let mut server_lives = || own_server.as_mut().is_none_or(OwnServer::is_alive);
    crowd.gather(&mut server_lives)?;
    let scraper = Scraper::start(api.clone(), playbook.is_none().then_some(&plan.room));
    let began = Instant::now();
    crowd.play(&mut server_lives);
    let played = began.elapsed();
    let server = scraper.stop();
    let mut tally = crowd.disperse(&mut server_lives);

    let mut failures = Vec::new();
    let mut oracle = Oracle::new(std::mem::take(&mut tally.samples), plan.view);
    let rooms = match playbook {
        Some(_) => tally.rooms.iter().map(|room| logs::family_of(room)).collect(),
        None => BTreeSet::from([plan.room.as_str()]),
    };
    // A server must run for its books to be checked. Any other is stopped first, which leaves the machine to the replay.
    let is_own = own_server.is_some();
    let stop = |server: OwnServer| server.stop().err().map(|error| error.to_string());
    failures.extend(own_server.take_if(|_| playbook.is_none()).and_then(stop));
    let replay = |room| {
        let files = if is_own { logs::find(folder, room, &oracle) } else { logs::fetch(&api, folder, room, &oracle) };
        logs::replay(games, &files?, &mut oracle, bags.as_mut())
    };
    let findings = match rooms.into_iter().try_for_each(replay) {
        Ok(()) => oracle.finish(),
        Err(error) => {
            failures.push(format!("the mirrors could not be checked: {error:#}"));
            Findings::default()
        }
    };
    if let Some(bags) = bags {
        let checks = [bags.check(&admin, game, &mut tally.counts), books::check_ledger(&admin, &mut tally.counts)];
        failures.extend(checks.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")));
    }
    failures.extend(own_server.and_then(stop));
    Ok(Report::new(plan, played, &tally, &server(), &findings, failures))
}
