//! Which services a node gets into, and which it refuses.

use super::clients::{Account, connect, join, steer};
use super::fixture::{Cluster, Role, Services, check, check_on};
use super::small_config;
use crate::Findings;
use crate::logs::SeenTicks;
use crate::services::{Certificates, Nats, Postgres, percent_encoded};
use anyhow::ensure;
use std::path::Path;

/// A URL has to escape some of it. Its first word is the same either way, and shows wherever it is printed.
const RIGHT: &str = "swordfish @/:?";
const WRONG: &str = "marlinspike";
const TELLTALES: [&str; 2] = ["swordfish", WRONG];

/// Starts a node that must give up, and say one of these words. Returns what it printed.
fn refusal(cluster: &Cluster, name: &str, [bus, store]: [&str; 2], words: &[&str]) -> anyhow::Result<String> {
    let mut node = cluster.spawn(name, Role::Login, bus, store)?;
    let (status, said) = (node.await_end()?, node.log());
    ensure!(status.code() == Some(2), "{name} ended with {status}, and not with 2:\n{said}");
    let reason = said.split_once("error:").map_or("", |(_, reason)| reason).to_lowercase();
    ensure!(words.iter().any(|word| reason.contains(word)), "the error of {name} has none of {words:?}:\n{said}");
    Ok(said)
}

/// A cluster plays on services that ask for TLS and a password. A wrong one is a clear error. No node prints either.
pub fn passwords(program: &Path) -> anyhow::Result<Findings> {
    let certificates = Certificates::new()?;
    let nats = Nats::start_secured(&certificates, RIGHT)?;
    let postgres = Postgres::start_secured(&certificates, RIGHT)?;
    let (bus, store) = (nats.url(), postgres.url());
    check_on(Services { nats, postgres }, program, &small_config(), |cluster, findings| {
        let mut client = connect(&cluster.url, Account::sign_up(&cluster.url, "ada")?.options())?;
        join(&mut client, "hall").and_then(|()| steer(&mut client))?;
        cluster.audit_logs(&["hall"], &SeenTicks::new(), findings)?;

        let [bad_bus, bad_store] = [&bus, &store].map(|url| url.replace(&percent_encoded(RIGHT), WRONG));
        let words = ["password", "authoriz", "authentic"];
        let mut printed = Vec::from_iter(cluster.living().map(|node| node.log()));
        printed.push(refusal(cluster, "turned-away-by-nats", [&bad_bus, &store], &words)?);
        printed.push(refusal(cluster, "turned-away-by-postgres", [&bus, &bad_store], &words)?);
        for line in printed.iter().flat_map(|text| text.lines()) {
            findings.require(!TELLTALES.iter().any(|it| line.contains(it)), format!("a password is printed: {line}"));
        }
        Ok(())
    })
}

/// A node whose store is not the cluster's is refused, and the cluster goes on.
pub fn second_store(program: &Path) -> anyhow::Result<Findings> {
    check(program, &small_config(), |cluster, _| {
        let (bus, store) = (cluster.services.nats.url(), cluster.services.postgres.new_database()?);
        refusal(cluster, "stranger", [&bus, &store], &["store", "database"])?;
        let mut client = connect(&cluster.url, Account::sign_up(&cluster.url, "ada")?.options())?;
        join(&mut client, "hall").and_then(|()| steer(&mut client))
    })
}
