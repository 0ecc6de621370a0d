//! Counts the time, bytes and memory of one system's ticks.

use crate::trajectory::{TICK_RATE, Trajectory};
use cpu_time::ProcessTime;
use serde::Serialize;
use std::time::{Duration, Instant};

#[derive(Debug, Serialize)]
pub struct Figures {
    pub cpu_ms_per_tick: f64,
    pub bytes_per_client_s: f64,
    pub framed_bytes_per_client_s: f64,
    /// What the process has grown by, on Linux.
    pub memory_mb: Option<f64>,
    pub checked_views: usize,
}

/// Bytes made for all clients.
#[derive(Default)]
pub struct Sent {
    pub payload: usize,
    /// With whatever makes them arrive in order over a link that loses some.
    pub framed: usize,
}

pub struct Meter<'a> {
    trajectory: &'a Trajectory,
    resident_mb: Option<f64>,
    cpu: Duration,
    sent: Sent,
}

fn resident_mb() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next())?;
    Some(kib.parse::<f64>().ok()? * 1024.0 / 1e6)
}

impl<'a> Meter<'a> {
    pub fn new(trajectory: &'a Trajectory) -> Self {
        Self { trajectory, resident_mb: resident_mb(), cpu: Duration::ZERO, sent: Sent::default() }
    }

    pub fn tick(&mut self, tick: usize, work: impl FnOnce() -> anyhow::Result<Sent>) -> anyhow::Result<()> {
        let began = ProcessTime::now();
        let sent = work()?;
        if tick >= self.trajectory.warm_up {
            self.cpu += began.elapsed();
            self.sent.payload += sent.payload;
            self.sent.framed += sent.framed;
        }
        Ok(())
    }

    /// Call it while the system still has its memory. `check` returns how many views it checked.
    pub fn finish(self, check: impl FnOnce() -> anyhow::Result<usize>) -> anyhow::Result<Figures> {
        let ticks = self.trajectory.measured_ticks() as f64;
        let rate = |bytes| bytes as f64 / ticks * f64::from(TICK_RATE) / self.trajectory.balls.len() as f64;
        Ok(Figures {
            cpu_ms_per_tick: 1e3 * self.cpu.as_secs_f64() / ticks,
            bytes_per_client_s: rate(self.sent.payload),
            framed_bytes_per_client_s: rate(self.sent.framed),
            memory_mb: resident_mb().zip(self.resident_mb).map(|(now, before)| now - before),
            checked_views: check()?,
        })
    }
}

/// The wall time of `work`, in milliseconds, and its result.
pub fn wall_ms<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let began = Instant::now();
    let result = work();
    (1e3 * began.elapsed().as_secs_f64(), result)
}
