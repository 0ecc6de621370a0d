//! A burst of password logins, each from a thread of its own, while a room plays.

use crate::crowd::{self, PATIENCE};
use crate::server::Server;
use crate::{Findings, PASSWORD};
use std::path::Path;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};
use vivarium_client::Error;
use vivarium_client::service::Service;

/// A hash takes 20 MB, so with no bound a few dozen logins would pass this.
const GOAL_MB: f64 = 300.0;
const RETRY: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Plan {
    #[arg(long, default_value_t = 1000)]
    pub logins: usize,
    /// How many play meanwhile
    #[arg(long, default_value_t = 200)]
    pub clients: usize,
}

pub fn run(program: &Path, plan: &Plan) -> anyhow::Result<Findings> {
    let mut server = Server::start(program, &crowd::room_for(plan.clients))?;
    let list: String = (0..plan.logins).map(|number| format!("user {number},{PASSWORD}\n")).collect();
    server.admin()?.enrol(format!("name,password\n{list}").into())?;
    // Making the accounts hashes too, and must not count towards the peak.
    server.stop()?;
    server.start_again()?;

    let mut guests = crowd::gather(&server.url, plan.clients, crowd::over_udp)?;
    let (service, ticks, before_mb, began) =
        (server.admin()?, server.ticks()?, server.usage()?.peak_mb, Instant::now());
    let outcomes = crowd::play_during(&mut guests, || {
        let (service, together) = (&service, &Barrier::new(plan.logins));
        thread::scope(|scope| {
            let start = |number| scope.spawn(move || log_in(service.clone(), number, together));
            let threads = Vec::from_iter((0..plan.logins).map(start));
            Vec::from_iter(threads.into_iter().map(|thread| thread.join().expect("a login does not panic")))
        })
    });
    let (mut findings, took, peak_mb) = (Findings::default(), began.elapsed(), server.usage()?.peak_mb);
    findings.figure("logins", format!("{} of {}, in {took:.2?}", outcomes.iter().flatten().count(), plan.logins));
    findings.figure("told to come back", outcomes.iter().flatten().filter(|tries| **tries > 1).count());
    findings.figure("peak memory", format!("{peak_mb:.0} MB, from {before_mb:.0} MB with {} playing", plan.clients));
    findings.require(peak_mb < GOAL_MB, format!("the server took {peak_mb:.0} MB, and the goal is under {GOAL_MB}"));
    server.require_no_late_tick(ticks, &mut findings)?;
    outcomes
        .iter()
        .filter_map(|it| it.as_ref().err())
        .for_each(|error| findings.miss(format!("a login failed: {error}")));
    guests
        .into_iter()
        .filter_map(|guest| guest.mishap)
        .for_each(|it| findings.miss(format!("a player was put out: {it}")));
    server.finish(findings)
}

/// Returns how many tries it took.
fn log_in(mut service: Service, number: usize, together: &Barrier) -> Result<u32, Error> {
    together.wait();
    let (began, mut tries) = (Instant::now(), 1);
    loop {
        match service.log_in(&format!("user {number}"), PASSWORD) {
            Err(Error::Denied { status: 429 | 503, .. }) if began.elapsed() < PATIENCE => thread::sleep(RETRY),
            outcome => return outcome.map(|_| tries),
        }
        tries += 1;
    }
}
