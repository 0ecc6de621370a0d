//! Internal to Vivarium: real clients on real sockets, and then proof of what they saw.
//!
//! A soak has four parts: the clients join; they play for the time asked, while their mirrors are sampled and the
//! server's metrics read; they leave; and the room's log is replayed, and scanned by brute force at each sampled tick.

mod crowd;
mod logs;
mod oracle;
mod own_server;
mod player;
mod plots;
mod report;
mod scrape;

pub use oracle::{Findings, Oracle, Sample};
pub use plots::Series;
pub use report::{Report, Requirement};

use anyhow::Context;
use crowd::Crowd;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use own_server::OwnServer;
use scrape::Scraper;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use vivarium_client::internal::Api;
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
    logs::check_room(&api, &plan.room)?;

    let mut crowd = Crowd::new(plan, url, admin_token);
    let mut server_lives = || own_server.as_mut().is_none_or(OwnServer::is_alive);
    crowd.gather(&mut server_lives)?;
    let scraper = Scraper::start(api.clone(), &plan.room);
    let began = Instant::now();
    crowd.play(&mut server_lives);
    let played = began.elapsed();
    let server = scraper.stop();
    let mut tally = crowd.disperse(&mut server_lives);

    let mut failures = Vec::new();
    let mut oracle = Oracle::new(std::mem::take(&mut tally.samples), plan.view);
    let files = match own_server {
        Some(server) => {
            failures.extend(server.stop().err().map(|error| error.to_string()));
            logs::find(folder, &plan.room, &oracle)
        }
        None => logs::fetch(&api, folder, &plan.room, &oracle),
    };
    let findings = match files.and_then(|files| logs::replay(games, &files, &mut oracle)) {
        Ok(()) => oracle.finish(),
        Err(error) => {
            failures.push(format!("the mirrors could not be checked: {error:#}"));
            Findings::default()
        }
    };
    Ok(Report::new(plan, played, &tally, &server(), &findings, failures))
}
