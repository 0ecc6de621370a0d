//! One fault for each cluster, under every kind of load.
//!
//! `vivarium soak` checks its clients' mirrors against the log. Probes, one for each transport on each gate, time the
//! pause. Users sign up, upload bots and get matched while the ladder plays, and at the end all that they were told
//! must still be so.

mod strikes;

use super::clients::{Account, apart, outline};
use super::doorbell::VISITOR;
use super::fixture::{self, Cluster, Role, Services};
use super::outages;
use super::probe::Probe;
use super::soak::{Crowd, Soak};
use crate::users::{self, Ledger, Notes};
use crate::wait::wait_until;
use crate::{Findings, crowd};
use clap::ValueEnum;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;
use vivarium_client::Transport;

const TRANSPORTS: [Transport; 3] = [Transport::Udp, Transport::Quic, Transport::Ws];
/// The soak plays this long before the fault, so that the log has ticks past its last snapshot.
const LEAD: Duration = Duration::from_secs(1);
/// The soak plays this long after the fault is over, which takes in the recovery.
const AFTERMATH: Duration = Duration::from_secs(9);
/// Longer than a lease.
const BUS_OUTAGE: Duration = Duration::from_secs(4);
const RECOVERY_GOAL: Duration = Duration::from_secs(5);
/// NATS takes from 4 to 9 s to elect a stream's next leader, and a tie takes a second round.
const NATS_RECOVERY_GOAL: Duration = Duration::from_secs(20);
/// A pause that players take for a slow network.
const UNNOTICED: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Fault {
    /// SIGKILL to the scene host of the room
    KillHost,
    /// SIGSTOP to it until the other has the room, and then SIGCONT
    FreezeHost,
    /// SIGKILL to a gate
    KillGate,
    /// SIGKILL to the leading center
    KillCenter,
    /// SIGKILL to a bot worker, in the middle of a job
    KillWorker,
    /// SIGKILL to NATS, which starts again after the leases have run out
    RestartBus,
    /// PostgreSQL stops in immediate mode, and starts again later
    StopStore,
    /// SIGTERM to the scene host of the room
    DrainHost,
    /// SIGKILL to each of three NATS servers in turn, which starts again once work goes on without it
    KillEachNats,
    /// The same with SIGSTOP, so that no connection is closed
    FreezeEachNats,
    /// SIGKILL to NATS, which starts again with an empty store; this one has no load
    EmptyBus,
}

impl Fault {
    fn needs_three_nats(self) -> bool {
        matches!(self, Self::KillEachNats | Self::FreezeEachNats)
    }
}

#[derive(clap::Args)]
pub struct Load {
    /// Of the soak
    #[arg(long, default_value_t = 200)]
    pub clients: usize,
    /// How many at once sign up, upload a bot and get matched
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u64).range(2..))]
    pub members: u64,
    /// For how many seconds PostgreSQL is stopped
    #[arg(long, default_value_t = 30, value_name = "SECONDS")]
    pub outage: u64,
    /// Run on three NATS servers, which must be of version 2.10 or later
    #[arg(long)]
    pub three_nats: bool,
}

#[derive(clap::Args)]
pub struct Plan {
    /// By default, all that suit the number of NATS servers
    faults: Vec<Fault>,
    #[command(flatten)]
    load: Load,
}

/// Each fault in turn, with the goals for time enforced.
pub fn run(program: &Path, plan: &Plan) -> anyhow::Result<Findings> {
    let mut findings = Findings::default();
    let suited = Fault::value_variants().iter().filter(|fault| plan.load.three_nats || !fault.needs_three_nats());
    for fault in if plan.faults.is_empty() { suited.copied().collect() } else { plan.faults.clone() } {
        let name = fault.to_possible_value().unwrap_or_default();
        eprintln!("{}", name.get_name());
        findings.absorb(name.get_name(), check(program, fault, &plan.load)?.with_time_goals());
    }
    Ok(findings)
}

/// A client learns that its gate is dead only from the silence, so `clients.timeout` is most of its pause. That fault
/// gets one that is shorter than the goal, and longer than the dead gate's lease.
fn config(fault: Fault, load: &Load) -> String {
    format!(
        "udp_clients = {}
        {}
        ladder = {{ plays = true, rest = '100ms' }}
        {}
        {}",
        load.clients + 256,
        if fault == Fault::KillGate { "clients.timeout = '3s'" } else { "" },
        users::DUEL_ROOM,
        crowd::room_for(load.clients + 2 * TRANSPORTS.len())
    )
}

/// Times are measured, and are no reason for a miss.
pub fn check(program: &Path, fault: Fault, load: &Load) -> anyhow::Result<Findings> {
    let has_three = load.three_nats || fault.needs_three_nats();
    let services = if has_three { Services::with_three_nats_servers()? } else { Services::start()? };
    if fault == Fault::EmptyBus {
        return outages::emptied_bus(program, services);
    }
    fixture::check_on(services, program, &config(fault, load), |cluster, findings| {
        let (url, ledger) = (&cluster.url.clone(), &Arc::new(Ledger::with_outages()));
        Account::sign_up(url, VISITOR)?;
        let probes = place_probes(cluster, ledger)?;
        thread::scope(|scope| {
            let opening = ledger.open();
            let users = users::start(scope, url, ledger, load.members, 1);
            let outcome = Trial { cluster, probes, ledger, findings }.run(fault, load);
            drop(opening);
            let outcome = outcome
                .and_then(|()| wait_until("each user has an answer", || Ok(users.iter().all(|it| it.is_finished()))));
            // That ends any request that hangs.
            outcome.inspect_err(|_| drop(cluster.node(Role::Login, 0).kill()))
        })?;
        audit(cluster, &ledger.notes(), findings)
    })
}

/// By gate.
fn place_probes(cluster: &Cluster, ledger: &Arc<Ledger>) -> anyhow::Result<[Vec<Probe>; 2]> {
    let mut probes = [Vec::new(), Vec::new()];
    for transport in TRANSPORTS {
        let ([first, second], gate) = apart(cluster, |_| Probe::start(&cluster.url, transport, ledger))?;
        probes[gate].push(first);
        probes[1 - gate].push(second);
    }
    Ok(probes)
}

/// A cluster under load.
struct Trial<'a> {
    cluster: &'a mut Cluster,
    /// By gate.
    probes: [Vec<Probe>; 2],
    ledger: &'a Ledger,
    findings: &'a mut Findings,
}

impl Trial<'_> {
    fn run(mut self, fault: Fault, load: &Load) -> anyhow::Result<()> {
        wait_until("each kind of work is under way", || Ok(self.ledger.has_each_kind()))?;
        let outage = match fault {
            Fault::RestartBus => BUS_OUTAGE,
            Fault::KillEachNats | Fault::FreezeEachNats => 3 * NATS_RECOVERY_GOAL,
            Fault::StopStore => Duration::from_secs(load.outage),
            _ => Duration::ZERO,
        };
        let duration = LEAD + outage + AFTERMATH;
        let crowd = Crowd { room: "balls", clients: load.clients, transport: "mixed", duration };
        let mut soak = Soak::start(&self.cluster.program, &self.cluster.url, &crowd, self.probes().count())?;
        thread::sleep(LEAD);
        self.probes().for_each(Probe::begin_counting);
        let cut_off = self.strike(fault, outage)?;
        self.await_play()?;
        let soak_outlasted = soak.is_running()?;
        self.await_work()?;
        let report = soak.finish(self.findings)?;
        self.await_play()?;

        self.findings.figure("the soak outlasted the recovery", soak_outlasted);
        let reconnects = report["reconnects"].as_u64().unwrap_or_default();
        let miss = format!("the soak's clients lost {reconnects} connections, and the fault excuses {cut_off}");
        self.findings.require(reconnects <= cut_off, miss);
        self.judge_probes(fault);
        Ok(())
    }

    fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.probes.iter().flatten()
    }

    fn await_play(&self) -> anyhow::Result<()> {
        self.probes().try_for_each(Probe::await_play)
    }

    /// Waits until more of each kind of work has been done.
    fn await_work(&self) -> anyhow::Result<()> {
        let counts = |it: &Notes| [it.accounts.len(), it.uploads(), it.results.len(), it.ladder_games.len()];
        let before = counts(&self.ledger.notes());
        // One of each may have been done before the fault, and noted since.
        ["sign-ups", "uploads", "matched games", "ladder games"].iter().enumerate().try_for_each(|(at, kind)| {
            wait_until(&format!("{kind} go on"), || Ok(counts(&self.ledger.notes())[at] > before[at] + 1))
        })
    }

    fn judge_probes(&mut self, fault: Fault) {
        for (gate, probes) in self.cluster.all(Role::Gate).iter().zip(&self.probes) {
            let goal = match fault {
                Fault::RestartBus | Fault::StopStore => None,
                Fault::KillHost | Fault::FreezeHost => Some(RECOVERY_GOAL),
                Fault::KillEachNats | Fault::FreezeEachNats => Some(NATS_RECOVERY_GOAL),
                _ if gate.is_gone => Some(RECOVERY_GOAL),
                _ => Some(UNNOTICED),
            };
            let pause = probes.iter().map(|probe| probe.seen().longest_pause).max().unwrap_or_default();
            self.findings.time(&format!("longest pause of the probes from {}", gate.name), pause, goal);
            let reconnects: u32 = probes.iter().map(|probe| probe.seen().reconnects).sum();
            let miss = format!("the probes on {} lost {reconnects} connections", gate.name);
            self.findings.require(reconnects == 0 || gate.is_gone || goal.is_none(), miss);
        }
    }
}

fn audit(cluster: &mut Cluster, notes: &Notes, findings: &mut Findings) -> anyhow::Result<()> {
    // The rankings must stand still to be read.
    for worker in cluster.those(Role::Bots, |_| Ok(true))? {
        cluster.node(Role::Bots, worker).stop()?;
    }
    notes.report(findings);
    users::audit(&cluster.admin()?, notes, findings)?;
    for game in notes.results.keys().chain(notes.ladder_games.keys()) {
        outline(&cluster.url, game)?;
    }
    cluster.audit_logs(&["balls", "duel"], &notes.ticks, findings)
}
