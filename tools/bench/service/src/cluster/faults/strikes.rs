//! What each fault does to a cluster, and what the nodes must then do.

use super::{Fault, RECOVERY_GOAL, Trial};
use crate::cluster::doorbell::Doorbell;
use crate::cluster::fixture::{Role, Services};
use crate::cluster::node::Node;
use crate::cluster::soak::players;
use crate::wait::{wait_for, wait_until};
use anyhow::{Context, bail, ensure};
use std::time::{Duration, Instant};

const ROOM: &str = "balls";
const JOBS: &str = "vivarium_jobs_total";

impl Trial<'_> {
    /// Returns how many connections it may break.
    pub(super) fn strike(&mut self, fault: Fault, outage: Duration) -> anyhow::Result<u64> {
        match fault {
            Fault::KillHost => self.kill_host().map(|()| 0),
            Fault::FreezeHost => self.freeze_host().map(|()| 0),
            Fault::KillGate => self.kill_gate(),
            Fault::KillCenter => self.kill_center().map(|()| 0),
            Fault::KillWorker => self.kill_worker().map(|()| 0),
            Fault::RestartBus => self.interrupt(outage, |it| it.nats.stop(), |it| it.nats.restart()),
            Fault::StopStore => self.interrupt(outage, |it| it.postgres.stop(), |it| it.postgres.restart()),
            Fault::DrainHost => self.unseat_host(Node::stop).map(|_| 0),
            Fault::KillEachNats => self.strike_each_nats("KILL").map(|()| 0),
            Fault::FreezeEachNats => self.strike_each_nats("STOP").map(|()| 0),
            Fault::EmptyBus => bail!("what was acknowledged cannot outlast an empty bus"),
        }
    }

    /// Does the deed to the room's host, and waits until the other plays it on. Returns the first host's place.
    fn unseat_host(&mut self, deed: impl FnOnce(&mut Node) -> anyhow::Result<()>) -> anyhow::Result<usize> {
        let (host, epoch) = (self.cluster.host_of(ROOM)?, self.probes[0][0].seen().epoch());
        deed(self.cluster.node(Role::Scene, host))?;
        wait_until("the other host has the room", || self.cluster.all(Role::Scene)[1 - host].runs(ROOM))?;
        self.await_play()?;
        ensure!(
            self.probes().all(|probe| probe.seen().epoch() > epoch),
            "the room goes on in its old epoch, {epoch:?}"
        );
        Ok(host)
    }

    fn kill_host(&mut self) -> anyhow::Result<()> {
        self.unseat_host(Node::kill)?;
        let taken = self.cluster.sum("vivarium_rooms_taken_over_total")?;
        self.findings.figure("rooms taken over", taken);
        self.findings.require(taken > 0, "no node counts a room as taken over");
        Ok(())
    }

    fn freeze_host(&mut self) -> anyhow::Result<()> {
        let sleeper = self.unseat_host(|host| host.signal("STOP"))?;
        let (host, woken) = (self.cluster.node(Role::Scene, sleeper), Instant::now());
        host.signal("CONT")?;
        wait_until("the woken host stands down", || {
            Ok(host.metric("vivarium_rooms_lost_total")? > 0 && !host.runs(ROOM)?)
        })?;
        self.findings.time("the woken host stood down after", woken.elapsed(), None);
        self.await_play()?;
        ensure!(self.cluster.host_of(ROOM)? != sleeper, "the woken host has taken the room back");
        Ok(())
    }

    fn kill_gate(&mut self) -> anyhow::Result<u64> {
        // Users who play duels come and go, so only the players of the room can be counted on.
        let players = players(&self.cluster.url, ROOM).context("the room is not listed")? as u64;
        let (before, began) = (self.cluster.clients()?, Instant::now());
        let victim = usize::from(before[1] > before[0]);
        self.cluster.node(Role::Gate, victim).kill()?;
        self.findings.figure(
            "clients of the killed gate, and of the other",
            format!("{}, {}", before[victim], before[1 - victim]),
        );
        wait_until("the other gate has them all", || Ok(self.cluster.clients()?[1 - victim] >= players))?;
        self.findings.time("the other gate had them all after", began.elapsed(), Some(RECOVERY_GOAL));
        Ok(before[victim] - self.probes[victim].len() as u64)
    }

    fn kill_center(&mut self) -> anyhow::Result<()> {
        let (leader, began) = (self.cluster.leader()?, Instant::now());
        self.cluster.node(Role::Center, leader).kill()?;
        let doorbell = Doorbell::ring(&self.cluster.url);
        self.cluster.leader()?;
        self.findings.time("the standby led after", began.elapsed(), None);
        doorbell.await_admission(self.findings)
    }

    fn kill_worker(&mut self) -> anyhow::Result<()> {
        let is_busy = |worker: &Node| Ok(worker.metric("vivarium_jobs_running")? > 0);
        let victim =
            wait_for("a worker is in the middle of a job", || Ok(self.cluster.those(Role::Bots, is_busy)?.pop()))?;
        self.cluster.node(Role::Bots, victim).kill()?;
        let (survivor, began) = (&self.cluster.all(Role::Bots)[1 - victim], Instant::now());
        let before = survivor.metric(JOBS)?;
        wait_until("the other worker takes jobs", || Ok(survivor.metric(JOBS)? > before + 1))?;
        self.findings.time("the other worker had two more jobs after", began.elapsed(), None);
        Ok(())
    }

    /// Everything must go on with two servers of the three.
    fn strike_each_nats(&mut self, signal: &str) -> anyhow::Result<()> {
        for at in 0..self.cluster.services.nats.count() {
            self.cluster.services.nats.signal(at, signal)?;
            let began = Instant::now();
            self.await_play()?;
            self.findings.time(&format!("without nats-{at}, play went on after"), began.elapsed(), None);
            Doorbell::ring(&self.cluster.url).await_admission(self.findings)?;
            self.await_work()?;
            self.findings.time(&format!("without nats-{at}, all work had gone on after"), began.elapsed(), None);
            self.cluster.services.nats.restart_one(at)?;
            self.cluster.services.nats.await_health()?;
        }
        self.findings.figure("rooms taken over", self.cluster.sum("vivarium_rooms_taken_over_total")?);
        Ok(())
    }

    fn interrupt(
        &mut self,
        outage: Duration,
        stop: fn(&mut Services) -> anyhow::Result<()>,
        start: fn(&mut Services) -> anyhow::Result<()>,
    ) -> anyhow::Result<u64> {
        stop(&mut self.cluster.services)?;
        let (mut doorbell, began) = (Doorbell::ring(&self.cluster.url), Instant::now());
        doorbell.await_refusal()?;
        std::thread::sleep(outage.saturating_sub(began.elapsed()));
        start(&mut self.cluster.services)?;
        self.findings.time("the outage", began.elapsed(), None);
        doorbell.await_admission(self.findings)?;
        // A client may reconnect, so long as it keeps its seat.
        Ok(u64::MAX)
    }
}
