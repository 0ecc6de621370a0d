//! A restart under a crowd. The clock starts at the signal, so it counts the time that clients take to notice a crash.

use crate::Findings;
use crate::crowd::{self, Guest, PATIENCE};
use crate::server::Server;
use std::path::Path;
use std::time::{Duration, Instant};

const GOAL: Duration = Duration::from_secs(10);
/// Before each signal, so that the log has ticks past its last snapshot to play again.
const PLAY: Duration = Duration::from_secs(7);

#[derive(clap::Args)]
pub struct Plan {
    #[arg(long, default_value_t = 1000)]
    pub clients: usize,
}

pub fn run(program: &Path, plan: &Plan) -> anyhow::Result<Findings> {
    let mut server = Server::start(program, &crowd::room_for(plan.clients))?;
    let mut guests = crowd::gather(&server.url, plan.clients, crowd::over_udp)?;
    let seat = |guest: &Guest| guest.playing().map(|it| (it.run().instance, it.player()));
    let (seats, mut findings) = (Vec::from_iter(guests.iter().map(seat)), Findings::default());
    findings.figure("clients", plan.clients);
    for (epoch, signal) in [(1, "SIGKILL"), (2, "SIGTERM")] {
        crowd::play_during(&mut guests, || std::thread::sleep(PLAY));
        let began = Instant::now();
        let listening = crowd::play_during(&mut guests, || {
            if signal == "SIGKILL" { server.kill() } else { server.stop() }?;
            server.start_again().map(|()| began.elapsed())
        })?;
        let is_back = |guest: &Guest| guest.playing().is_some_and(|it| it.run().epoch == epoch);
        while began.elapsed() < PATIENCE && !guests.iter().all(|guest| is_back(guest) || guest.mishap.is_some()) {
            crowd::round(&mut guests);
        }
        let took = began.elapsed();
        let back = guests.iter().zip(&seats).filter(|(guest, old)| is_back(guest) && seat(guest) == **old).count();
        findings.figure(signal, format!("listening after {listening:.2?}, and {back} in their seats after {took:.2?}"));
        let mishap = guests.iter().find_map(|guest| guest.mishap.as_ref());
        findings.require(back == plan.clients, format!("after {signal} only {back} had their seats: {mishap:?}"));
        findings.require(took <= GOAL, format!("after {signal} they took {took:.2?}, and the goal is {GOAL:?}"));
    }
    drop(guests);
    server.finish(findings)
}
