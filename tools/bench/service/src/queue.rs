//! More guests at once than the server has places.
//!
//! Nobody leaves until each has a seat or a number, so the numbers must be 1, 2, 3 and on. Then the seated leave one by
//! one. Service is in order if number N never gets in before N have left.

use crate::Findings;
use crate::crowd::{self, Guest, PATIENCE};
use crate::server::Server;
use anyhow::ensure;
use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant};

const LEAVE_INTERVAL: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Plan {
    #[arg(long, default_value_t = 2000)]
    pub guests: usize,
    #[arg(long, default_value_t = 500)]
    pub seats: usize,
}

pub fn run(program: &Path, plan: &Plan) -> anyhow::Result<Findings> {
    ensure!((1..plan.guests).contains(&plan.seats), "there must be a seat, and more guests than seats");
    let server =
        Server::start(program, &format!("[login]\nmax_online = {}\n{}", plan.seats, crowd::room_for(plan.seats)))?;
    let (ticks, began, mut findings) = (server.ticks()?, Instant::now(), Findings::default());
    let arrive = |number| Guest::arrive(&server.url, Server::options(), number);
    let mut guests = (0..plan.guests).map(arrive).collect::<Result<Vec<_>, _>>()?;
    let is_answered = |it: &Guest| it.playing().is_some() || !it.places.is_empty() || it.mishap.is_some();
    while began.elapsed() < PATIENCE && !guests.iter().all(is_answered) {
        crowd::round(&mut guests);
    }
    let (seated, waiting): (Vec<_>, Vec<_>) = guests.into_iter().partition(|guest| guest.playing().is_some());
    findings
        .figure("at once", format!("{} seated and {} queued, in {:.2?}", seated.len(), waiting.len(), began.elapsed()));
    findings.require(seated.len() == plan.seats, format!("{} were seated, not {}", seated.len(), plan.seats));
    let mut numbers = Vec::from_iter(waiting.iter().map(|guest| guest.places.first().copied()));
    numbers.sort();
    findings
        .require(numbers.into_iter().zip(1..).all(|(told, due)| told == Some(due)), "the numbers were not 1, 2, 3…");

    let served = serve(seated.into(), waiting, &mut findings);
    findings.figure("served", format!("{served} of {}, in {:.2?}", plan.guests, began.elapsed()));
    findings.require(served == plan.guests, format!("{} were lost", plan.guests - served));
    server.require_no_late_tick(ticks, &mut findings)?;
    findings.figure("peak memory", format!("{:.0} MB", server.usage()?.peak_mb));
    server.finish(findings)
}

/// Lets the seated leave, longest seated first, until nobody waits. Returns how many have had a seat.
fn serve(mut seated: VecDeque<Guest>, mut waiting: Vec<Guest>, findings: &mut Findings) -> usize {
    let (mut leaving, mut left, mut out_of_turn) = (Vec::new(), 0, 0);
    let (mut left_at, mut served_at) = (Instant::now(), Instant::now());
    while !waiting.is_empty() && served_at.elapsed() < PATIENCE {
        crowd::paced(|| {
            seated.iter_mut().chain(&mut waiting).for_each(Guest::turn);
            leaving.retain_mut(|guest: &mut Guest| guest.client.update().is_ok());
        });
        for guest in waiting.extract_if(.., |guest| guest.playing().is_some() || guest.mishap.is_some()) {
            if let Some(mishap) = &guest.mishap {
                findings.miss(format!("a guest in the queue gave up: {mishap}"));
                continue;
            }
            out_of_turn += usize::from(guest.places.first().is_none_or(|&number| number as usize > left));
            findings
                .require(guest.places.is_sorted_by(|a, b| a >= b), format!("a place fell back: {:?}", guest.places));
            served_at = Instant::now();
            seated.push_back(guest);
        }
        if left_at.elapsed() >= LEAVE_INTERVAL
            && let Some(mut guest) = seated.pop_front()
        {
            guest.client.begin_close();
            (left, left_at) = (left + 1, Instant::now());
            guest.mishap.iter().for_each(|mishap| findings.miss(format!("a seated guest was put out: {mishap}")));
            leaving.push(guest);
        }
    }
    findings.figure("out of turn", out_of_turn);
    findings.require(out_of_turn == 0, format!("{out_of_turn} got in before their turn"));
    left + seated.len()
}
