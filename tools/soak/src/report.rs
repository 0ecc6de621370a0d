//! What a soak found, and the conditions that can be put on it.

use crate::crowd::Tally;
use crate::scrape::ServerTally;
use crate::{Findings, Plan, Series};
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

/// The key of each of a playbook's counts begins with this.
const COUNTS: &str = "counts.";

/// A figure that could not be measured is `None`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Report {
    pub ok: bool,
    pub clients: u32,
    pub connected: u64,
    pub disconnects: u64,
    pub reconnects: u64,
    pub lost_seats: u64,
    pub replaced: u64,
    pub commands_sent: u64,
    pub buttons_pressed: u64,
    pub duration_s: f64,
    pub mirror_checks: u64,
    pub mirror_mismatches: u64,
    pub bodies_in_view_mean: Option<f64>,
    pub states_per_client_s: Option<f64>,
    pub stale_ticks_p99: Option<f64>,
    pub tick_ms_p50: Option<f64>,
    pub tick_ms_p99: Option<f64>,
    pub late_ticks: Option<u64>,
    pub input_to_state_ms_p50: Option<f64>,
    pub input_to_state_ms_p99: Option<f64>,
    pub down_bytes_per_client_s: Option<f64>,
    pub server_cpu_cores: Option<f64>,
    pub server_rss_mb: Option<f64>,
    pub server_rss_growth_mb: Option<f64>,
    /// What the clients of a playbook did, and what was checked of the books.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counts: BTreeMap<&'static str, u64>,
    pub seed: u64,
    pub failures: Vec<String>,
    #[serde(skip)]
    pub over_time: Series,
}

/// `amount / per`, to three decimals.
fn ratio(amount: f64, per: f64) -> Option<f64> {
    Some((amount / per * 1e3).round() / 1e3).filter(|ratio| ratio.is_finite())
}

impl Report {
    pub(crate) fn new(
        plan: &Plan,
        played: Duration,
        tally: &Tally,
        server: &ServerTally,
        findings: &Findings,
        failures: Vec<String>,
    ) -> Self {
        let seated = tally.seated.as_secs_f64();
        let quantile = |histogram: &hdrhistogram::Histogram<u64>, quantile, per| {
            ratio(histogram.value_at_quantile(quantile) as f64, per).filter(|_| !histogram.is_empty())
        };
        // The last bucket has no upper bound, but JSON needs a number.
        let tick_ms = |quantile| server.tick_seconds(quantile).and_then(|seconds| ratio(seconds.min(1e3), 1e-3));
        let was_scraped = server.seconds > 0.0;
        let mut report = Self {
            ok: true,
            clients: plan.clients,
            connected: tally.connected,
            disconnects: tally.disconnects,
            reconnects: tally.reconnects,
            lost_seats: tally.lost_seats.len() as u64,
            replaced: tally.replaced,
            commands_sent: tally.commands_sent,
            buttons_pressed: tally.buttons_pressed,
            duration_s: ratio(played.as_secs_f64(), 1.0).unwrap_or_default(),
            mirror_checks: findings.checks,
            mirror_mismatches: findings.mismatches,
            bodies_in_view_mean: ratio(findings.bodies as f64, findings.checks as f64),
            states_per_client_s: ratio(tally.whole_ticks as f64, seated),
            stale_ticks_p99: quantile(&tally.stale_ticks, 0.99, 1.0),
            tick_ms_p50: tick_ms(0.5),
            tick_ms_p99: tick_ms(0.99),
            late_ticks: was_scraped.then_some(server.late_ticks as u64),
            input_to_state_ms_p50: quantile(&tally.input_to_state_us, 0.5, 1e3),
            input_to_state_ms_p99: quantile(&tally.input_to_state_us, 0.99, 1e3),
            down_bytes_per_client_s: ratio(tally.down_bytes as f64, seated),
            server_cpu_cores: ratio(server.cpu_seconds, server.seconds),
            server_rss_mb: ratio(server.most_resident_bytes, 1e6).filter(|_| was_scraped),
            server_rss_growth_mb: server.resident_growth_mb().and_then(|mb| ratio(mb, 1.0)),
            counts: tally.counts.0.clone(),
            seed: plan.seed,
            failures: Vec::new(),
            over_time: Series { clients: tally.moments.clone(), server: server.moments.clone() },
        };
        let explained = !failures.is_empty();
        failures.into_iter().for_each(|failure| report.fail(failure));
        if let missing @ 1.. = u64::from(plan.clients) - tally.connected {
            let why = tally.errors.first().map(|error| format!("; the first said: {error}")).unwrap_or_default();
            report.fail(format!("{missing} of {} clients were not connected at the end{why}", plan.clients));
        }
        if let Some(reason) = tally.lost_seats.first() {
            report.fail(format!("{} seats were lost; the first because {reason:?}", tally.lost_seats.len()));
        }
        findings.problems.iter().for_each(|problem| report.fail(format!("mismatch: {problem}")));
        if findings.checks == 0 && !explained {
            report.fail("no mirror was checked".into());
        }
        report
    }

    fn fail(&mut self, failure: String) {
        self.ok = false;
        self.failures.push(failure);
    }

    /// Each key that is a number, or would be if it had been measured.
    pub(crate) fn figures(&self) -> Vec<(String, Option<f64>)> {
        let Ok(Value::Object(keys)) = serde_json::to_value(self) else { return Vec::new() };
        let numbers = keys.into_iter().filter(|(_, value)| value.is_number() || value.is_null());
        let counts = self.counts.iter().map(|(what, count)| (format!("{COUNTS}{what}"), Some(*count as f64)));
        numbers.map(|(key, value)| (key, value.as_f64())).chain(counts).collect()
    }

    pub fn require(&mut self, requirement: &Requirement) {
        let Requirement { key, sign: (sign, holds), limit } = requirement;
        match self.figures().into_iter().find(|(name, _)| name == key).and_then(|(_, value)| value) {
            Some(value) if holds(&value, limit) => {}
            Some(value) => self.fail(format!("{key}{sign}{limit} is required, but it is {value}")),
            None => self.fail(format!("{key}{sign}{limit} is required, but it could not be measured")),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (key, value) in self.figures() {
            writeln!(f, "{key:24} {}", value.map_or("not measured".into(), |value| value.to_string()))?;
        }
        write!(f, "\n{}", if self.ok { "passed" } else { "FAILED" })?;
        self.failures.iter().try_for_each(|failure| write!(f, "\n  {failure}"))
    }
}

type Sign = (&'static str, fn(&f64, &f64) -> bool);

/// Such as `tick_ms_p99<5`.
#[derive(Debug, Clone)]
pub struct Requirement {
    key: String,
    sign: Sign,
    limit: f64,
}

impl FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const SIGNS: [Sign; 7] = [
            ("<=", f64::le),
            (">=", f64::ge),
            ("==", f64::eq),
            ("!=", f64::ne),
            ("<", f64::lt),
            (">", f64::gt),
            ("=", f64::eq),
        ];
        let parts = SIGNS.into_iter().find_map(|sign| text.split_once(sign.0).map(|(key, limit)| (key, sign, limit)));
        let (key, sign, limit) =
            parts.ok_or("write a key, one of < <= > >= == !=, and a number, like 'tick_ms_p99<5'")?;
        let key = key.trim().to_ascii_lowercase();
        let keys: Vec<String> = Report::default().figures().into_iter().map(|(key, _)| key).collect();
        if !keys.contains(&key) && !key.starts_with(COUNTS) {
            return Err(format!("there is no key {key:?}; there are: {}", keys.join(", ")));
        }
        let number = limit.trim().parse().ok().filter(|limit: &f64| limit.is_finite());
        Ok(Self { key, sign, limit: number.ok_or_else(|| format!("{:?} is not a number", limit.trim()))? })
    }
}
