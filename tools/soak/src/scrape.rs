//! Reads the server's `/metrics` once a second, and adds up what changed.

use std::collections::HashMap;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use vivarium_client::internal::Api;

const INTERVAL: Duration = Duration::from_secs(1);

/// What the server did while it was watched.
#[derive(Debug, Default)]
pub struct ServerTally {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub most_resident_bytes: f64,
    pub late_ticks: f64,
    /// Each bucket's upper bound in seconds, and how many ticks took no longer.
    tick_buckets: Vec<(f64, f64)>,
    pub moments: Vec<ServerMoment>,
}

/// The second that ended `at` this many seconds.
#[derive(Debug, Clone)]
pub struct ServerMoment {
    pub at: f64,
    pub tick_ms_p50: Option<f64>,
    pub tick_ms_p99: Option<f64>,
    pub cores: f64,
    pub resident_mb: f64,
}

impl ServerTally {
    /// Interpolated within its bucket, as Prometheus does.
    pub fn tick_seconds(&self, quantile: f64) -> Option<f64> {
        let ticks = self.tick_buckets.last().map(|(_, count)| *count).filter(|count| *count > 0.0)?;
        let at = self.tick_buckets.iter().position(|(_, count)| *count >= quantile * ticks)?;
        let ((low, below), (high, within)) =
            (at.checked_sub(1).map_or((0.0, 0.0), |at| self.tick_buckets[at]), self.tick_buckets[at]);
        Some(if high.is_finite() { low + (high - low) * (quantile * ticks - below) / (within - below) } else { low })
    }

    /// From the mean of the run's second sixth to that of its last. The first is for warming up.
    pub fn resident_growth_mb(&self) -> Option<f64> {
        let sixth = Some(self.moments.len() / 6).filter(|seconds| *seconds > 0)?;
        let sum = |from: usize| self.moments[from..][..sixth].iter().map(|it| it.resident_mb).sum::<f64>();
        Some((sum(self.moments.len() - sixth) - sum(sixth)) / sixth as f64)
    }

    fn note_moment(&mut self, began: Instant, before: &Reading, after: &Reading) {
        let mut second = Self::default();
        second.add(before, after);
        let [tick_ms_p50, tick_ms_p99] = [0.5, 0.99].map(|quantile| Some(1e3 * second.tick_seconds(quantile)?));
        // The last reading comes early, and so short a time says nothing of the processor.
        self.moments.extend((second.seconds > 0.5).then(|| ServerMoment {
            at: (after.at - began).as_secs_f64(),
            tick_ms_p50,
            tick_ms_p99,
            cores: second.cpu_seconds / second.seconds,
            resident_mb: after.resident_bytes / 1e6,
        }));
    }

    fn add(&mut self, before: &Reading, after: &Reading) {
        self.most_resident_bytes = self.most_resident_bytes.max(after.resident_bytes);
        // Counters that went down belong to a server that has restarted.
        if after.cpu_seconds < before.cpu_seconds || after.ticks() < before.ticks() {
            return;
        }
        self.seconds += (after.at - before.at).as_secs_f64();
        self.cpu_seconds += after.cpu_seconds - before.cpu_seconds;
        self.late_ticks += after.late_ticks - before.late_ticks;
        self.tick_buckets.resize(after.tick_buckets.len(), (0.0, 0.0));
        for ((sum, before), after) in self.tick_buckets.iter_mut().zip(&before.tick_buckets).zip(&after.tick_buckets) {
            *sum = (after.0, sum.1 + after.1 - before.1);
        }
    }
}

struct Reading {
    at: Instant,
    cpu_seconds: f64,
    resident_bytes: f64,
    late_ticks: f64,
    tick_buckets: Vec<(f64, f64)>,
}

impl Reading {
    fn take(api: &Api, room: Option<&str>) -> Option<Self> {
        let text = api.get("/metrics").ok()?.read_to_string().ok()?;
        let series: HashMap<&str, f64> = text
            .lines()
            .filter_map(|line| line.rsplit_once(' ').and_then(|(name, value)| Some((name, value.parse().ok()?))))
            .collect();
        let label = room.map_or("room=".into(), |room| format!("room=\"{room}\""));
        let bucket = |(name, count): (&&str, &f64)| {
            let labels =
                name.strip_prefix("vivarium_room_tick_seconds_bucket{").filter(|labels| labels.contains(&label))?;
            Some((labels.split_once("le=\"")?.1.split_once('"')?.0.parse().ok()?, *count))
        };
        let mut tick_buckets: Vec<(f64, f64)> = series.iter().filter_map(bucket).collect();
        tick_buckets.sort_by(|a, b| a.0.total_cmp(&b.0));
        let sum = |alike: &[(f64, f64)]| (alike[0].0, alike.iter().map(|(_, count)| count).sum());
        let tick_buckets = tick_buckets.chunk_by(|a, b| a.0 == b.0).map(sum).collect();
        let is_wanted = |name: &str| name.starts_with("vivarium_room_late_ticks_total{") && name.contains(&label);
        let late_ticks = series.iter().filter(|(name, _)| is_wanted(name)).map(|(_, count)| *count);
        Some(Self {
            at: Instant::now(),
            cpu_seconds: *series.get("process_cpu_seconds_total")?,
            resident_bytes: *series.get("process_resident_memory_bytes")?,
            late_ticks: late_ticks.reduce(|sum, count| sum + count)?,
            tick_buckets,
        })
    }

    fn ticks(&self) -> f64 {
        self.tick_buckets.last().map_or(0.0, |(_, count)| *count)
    }
}

pub struct Scraper {
    stop: Sender<()>,
    thread: JoinHandle<ServerTally>,
}

impl Scraper {
    /// With no `room`, it counts the ticks of all.
    pub fn start(api: Api, room: Option<&str>) -> Self {
        let room = room.map(str::to_owned);
        let (stop, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            let (mut tally, mut last) = (ServerTally::default(), Reading::take(&api, room.as_deref()));
            let (began, mut going) = (Instant::now(), true);
            while going {
                going = stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout);
                if let Some(reading) = Reading::take(&api, room.as_deref()) {
                    if let Some(last) = &last {
                        tally.add(last, &reading);
                        tally.note_moment(began, last, &reading);
                    }
                    last = Some(reading);
                }
            }
            tally
        });
        Self { stop, thread }
    }

    /// Takes a last reading, and gives the result when it is asked for, so that the clients need not wait.
    pub fn stop(self) -> impl FnOnce() -> ServerTally {
        drop(self.stop);
        || self.thread.join().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantile_lies_within_the_bucket_that_holds_it() {
        let tick_buckets = vec![(2.0, 40.0), (4.0, 60.0), (8.0, 95.0), (f64::INFINITY, 100.0)];
        let tally = ServerTally { tick_buckets, ..ServerTally::default() };
        assert_eq!([0.2, 0.5, 0.99].map(|it| tally.tick_seconds(it)), [Some(1.0), Some(3.0), Some(8.0)]);
        assert_eq!(ServerTally::default().tick_seconds(0.5), None);
    }

    #[test]
    fn growth_leaves_out_the_warming_up() {
        let growth = |megabytes: &[f64]| {
            let moment =
                |&resident_mb| ServerMoment { at: 0.0, tick_ms_p50: None, tick_ms_p99: None, cores: 0.0, resident_mb };
            ServerTally { moments: megabytes.iter().map(moment).collect(), ..ServerTally::default() }
                .resident_growth_mb()
        };
        assert_eq!(growth(&[10.0, 50.0, 50.0, 51.0, 52.0, 53.0]), Some(3.0));
        assert_eq!(growth(&[10.0, 50.0]), None);
    }
}
