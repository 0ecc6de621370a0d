//! How much NATS can lose in a power cut. It acknowledges a write before it has synced it, and unless it is configured
//! otherwise it syncs every two minutes, with replicas too. It tells its interval only on its monitoring port.

use crate::Nats;
use anyhow::{bail, ensure};
use futures_util::future::join_all;
use serde::Deserialize;
use std::time::Duration;

const LONGEST_INTERVAL: Duration = Duration::from_secs(1);
/// That of NATS 2.9, which neither tells it nor lets it be set.
const DEFAULT_INTERVAL: Duration = Duration::from_secs(120);
const PATIENCE: Duration = Duration::from_secs(3);
const REMEDY: &str = "use NATS 2.10 or later, with `jetstream { sync_interval: 1s }` in its configuration";

/// What `/jsz` answers.
#[derive(Deserialize)]
struct Report {
    config: Syncing,
}

#[derive(Deserialize)]
struct Syncing {
    /// In nanoseconds.
    sync_interval: Option<u64>,
    #[serde(default)]
    sync_always: bool,
}

fn interval_at(monitor: &str) -> anyhow::Result<Duration> {
    ensure!(!monitor.contains('/'), "write it as HOST:PORT");
    let config = ureq::Agent::config_builder().timeout_global(Some(PATIENCE)).proxy(None).max_redirects(0);
    let mut answer = config.build().new_agent().get(format!("http://{monitor}/jsz")).call()?;
    Ok(match answer.body_mut().read_json::<Report>()?.config {
        Syncing { sync_always: true, .. } => Duration::ZERO,
        Syncing { sync_interval, .. } => sync_interval.map_or(DEFAULT_INTERVAL, Duration::from_nanos),
    })
}

/// Some servers may be down, so long as one tells.
async fn check(monitors: &[String]) -> anyhow::Result<()> {
    let ask = |monitor: String| tokio::task::spawn_blocking(move || interval_at(&monitor));
    let mut silent = Vec::new();
    for (monitor, answer) in monitors.iter().zip(join_all(monitors.iter().cloned().map(ask)).await) {
        match answer? {
            Ok(interval) if interval <= LONGEST_INTERVAL => {}
            Ok(interval) => {
                bail!("the NATS at {monitor} syncs every {interval:?}, and a power cut would lose that much: {REMEDY}")
            }
            Err(error) => silent.push(format!("cannot ask NATS's monitoring at {monitor}: {error:#}")),
        }
    }
    ensure!(silent.len() < monitors.len(), "{}; correct `monitor` in --bus", silent.join("; "));
    silent.iter().for_each(|why| tracing::warn!("{why}"));
    Ok(())
}

impl Nats {
    /// Fails if a server tells that it syncs less often than once a second.
    pub async fn check_durability(&self) -> anyhow::Result<()> {
        if !self.monitors.is_empty() {
            return check(&self.monitors).await;
        }
        match self.client.is_server_compatible(2, 10, 0) {
            true => tracing::info!("NATS must sync each second; add ?monitor=HOST:PORT to --bus to have that checked"),
            false => tracing::warn!("a power cut could take rooms back by two minutes: {REMEDY}"),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Serves JetStream's configuration in the form that NATS 2.15 and 2.9 do.
    async fn monitor(config: &str) -> String {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let report = format!(r#"{{"streams": 0, "config": {{"max_storage": 1 {config}}}}}"#);
        let router = axum::Router::new().route("/jsz", axum::routing::get(move || std::future::ready(report)));
        tokio::spawn(axum::serve(listener, router).into_future());
        address
    }

    #[tokio::test]
    async fn a_server_that_syncs_less_often_than_each_second_is_refused() {
        let each_second = monitor(r#", "sync_interval": 1000000000"#).await;
        let always = monitor(r#", "sync_interval": 120000000000, "sync_always": true"#).await;
        let broken = monitor("not JSON").await;
        check(&[each_second.clone(), always, broken.clone()]).await.unwrap();
        assert!(check(&[broken]).await.unwrap_err().to_string().contains("correct `monitor`"));
        for config in [r#", "sync_interval": 120000000000"#, ""] {
            let refusal = check(&[each_second.clone(), monitor(config).await]).await.unwrap_err().to_string();
            assert!(refusal.contains("every 120s") && refusal.contains("sync_interval: 1s"), "{refusal}");
        }
    }
}
