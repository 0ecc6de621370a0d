//! A cluster on loopback, with each role in processes of its own.

use super::node::Node;
use crate::Findings;
use crate::logs::{self, SeenTicks};
use crate::server::{SECRET, command};
use crate::services::{Nats, Postgres};
use crate::users::patiently;
use crate::wait::{wait_for, wait_until};
use anyhow::Context;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use vivarium_client::service::Service;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Login,
    Center,
    Gate,
    Scene,
    Bots,
}

impl Role {
    pub const ALL: [Self; 5] = [Self::Login, Self::Center, Self::Gate, Self::Scene, Self::Bots];

    /// As `--role` takes it.
    pub fn name(self) -> &'static str {
        ["login", "center", "gate", "scene", "bots"][self as usize]
    }

    fn count(self) -> u64 {
        if self == Self::Login { 1 } else { 2 }
    }
}

/// The bus and the store.
pub struct Services {
    pub nats: Nats,
    pub postgres: Postgres,
}

impl Services {
    pub fn start() -> anyhow::Result<Self> {
        Ok(Self { nats: Nats::start()?, postgres: Postgres::start()? })
    }

    pub fn with_three_nats_servers() -> anyhow::Result<Self> {
        Ok(Self { nats: Nats::start_three()?, postgres: Postgres::start()? })
    }
}

pub struct Cluster {
    nodes: BTreeMap<Role, Vec<Node>>,
    pub services: Services,
    pub program: PathBuf,
    folder: TempDir,
    /// The login node's.
    pub url: String,
}

/// Runs `body` on a new cluster. Its error is a miss, and so is a node that panicked or died. After any miss, the
/// folder with the nodes' logs is kept to be looked at.
pub fn check_on(
    services: Services,
    program: &Path,
    config: &str,
    body: impl FnOnce(&mut Cluster, &mut Findings) -> anyhow::Result<()>,
) -> anyhow::Result<Findings> {
    let folder = tempfile::Builder::new().prefix("vivarium-cluster-").tempdir()?;
    fs::write(folder.path().join("config.toml"), config)?;
    let mut cluster = Cluster { nodes: BTreeMap::new(), services, program: program.into(), folder, url: String::new() };
    let mut findings = Findings::default();
    if let Err(error) = cluster.start().and_then(|()| body(&mut cluster, &mut findings)) {
        findings.miss(format!("{error:#}"));
    }
    for node in cluster.nodes.values_mut().flatten() {
        if !node.is_gone {
            node.require_life().unwrap_or_else(|error| findings.miss(error));
        }
        for line in node.log().lines().filter(|line| line.contains("panicked at")) {
            findings.miss(format!("{} logged: {line}", node.name));
        }
    }
    if !findings.is_ok() {
        cluster.folder.disable_cleanup(true);
        findings.figure("kept in", cluster.folder().display());
    }
    Ok(findings)
}

/// The same, on services with no settings of their own.
pub fn check(
    program: &Path,
    config: &str,
    body: impl FnOnce(&mut Cluster, &mut Findings) -> anyhow::Result<()>,
) -> anyhow::Result<Findings> {
    check_on(Services::start()?, program, config, body)
}

impl Cluster {
    /// The centers come last, so that they have both scene hosts to place the rooms on.
    fn start(&mut self) -> anyhow::Result<()> {
        self.start_roles(&[Role::Login, Role::Gate, Role::Scene, Role::Bots])?;
        self.start_roles(&[Role::Center])?;
        self.leader()?;
        wait_until("the login node is ready", || Ok(self.login().api()?.get("/readyz").is_ok()))?;
        let rooms =
            wait_for("rooms are listed", || Ok(vivarium_client::rooms(&self.url).ok().filter(|it| !it.is_empty())))?;
        rooms.iter().filter(|room| !room.on_demand).try_for_each(|room| self.host_of(&room.name).map(drop))
    }

    /// Starts the nodes of these roles, in place of any that there were.
    pub fn start_roles(&mut self, roles: &[Role]) -> anyhow::Result<()> {
        let (bus, store) = (self.services.nats.url(), self.services.postgres.url());
        for &role in roles {
            let mark = if self.nodes.contains_key(&role) { "-again" } else { "" };
            let name = |at| format!("{}-{at}{mark}", role.name());
            let nodes = (0..role.count()).map(|at| self.spawn(&name(at), role, &bus, &store));
            self.nodes.insert(role, nodes.collect::<Result<_, _>>()?);
        }
        self.nodes.values_mut().flatten().filter(|node| !node.is_gone).try_for_each(Node::await_listening)?;
        self.url = self.login().url.clone();
        roles.iter().try_for_each(|role| {
            let series = format!("vivarium_nodes{{role=\"{}\"}}", role.name());
            wait_until(&format!("{series} is {}", role.count()), || Ok(self.login().metric(&series)? == role.count()))
        })
    }

    /// A node with this cluster's configuration. It does not wait for it to listen.
    pub fn spawn(&self, name: &str, role: Role, bus: &str, store: &str) -> anyhow::Result<Node> {
        let arguments = ["serve", "--role", role.name(), "--bus", bus, "--store", store];
        Node::serving(name, self.folder(), self.command().args(arguments))
    }

    /// Kills a node with SIGKILL, and starts another at its address. The `number` tells that one's log from the others.
    pub fn kill_and_replace(&mut self, role: Role, at: usize, number: usize) -> anyhow::Result<()> {
        self.node(role, at).kill()?;
        let address = self.all(role)[at].url.trim_start_matches("http://");
        let mut command = self.command();
        command.args(["serve", "--role", role.name()]);
        command.args(["--bus", &self.services.nats.url(), "--store", &self.services.postgres.url()]);
        let name = format!("{}-{at}-after-kill-{number}", role.name());
        let node = Node::serving_at(address, &name, self.folder(), &mut command)?;
        let dead = std::mem::replace(self.node(role, at), node);
        anyhow::ensure!(!dead.log().contains("panicked at"), "{} has panicked", dead.name);
        self.node(role, at).await_listening()
    }

    pub fn command(&self) -> Command {
        command(&self.program)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn admin(&self) -> anyhow::Result<Service> {
        Ok(Service::new(&self.url)?.with_admin_token(SECRET))
    }

    pub fn login(&self) -> &Node {
        &self.nodes[&Role::Login][0]
    }

    /// Those that are gone keep their places.
    pub fn all(&self, role: Role) -> &[Node] {
        &self.nodes[&role]
    }

    pub fn node(&mut self, role: Role, at: usize) -> &mut Node {
        &mut self.nodes.entry(role).or_default()[at]
    }

    pub fn living(&self) -> impl Iterator<Item = &Node> {
        self.nodes.values().flatten().filter(|node| !node.is_gone)
    }

    /// Over the living nodes.
    pub fn sum(&self, series: &str) -> anyhow::Result<u64> {
        self.living().map(|node| node.metric(series)).sum()
    }

    /// The places of the living nodes of a role that pass a test.
    pub fn those(&self, role: Role, test: impl Fn(&Node) -> anyhow::Result<bool>) -> anyhow::Result<Vec<usize>> {
        let living = self.all(role).iter().enumerate().filter(|(_, node)| !node.is_gone);
        living.filter_map(|(at, node)| test(node).map(|passes| passes.then_some(at)).transpose()).collect()
    }

    fn await_one(&self, role: Role, what: &str, test: impl Fn(&Node) -> anyhow::Result<bool>) -> anyhow::Result<usize> {
        wait_for(&format!("just one node {what}"), || {
            Ok(<[usize; 1]>::try_from(self.those(role, &test)?).ok().map(|[at]| at))
        })
    }

    /// Waits until one center leads, and gives its place.
    pub fn leader(&self) -> anyhow::Result<usize> {
        self.await_one(Role::Center, "leads", |center| Ok(center.metric("vivarium_center_leads")? == 1))
    }

    /// Waits until one scene host runs the room, and gives its place.
    pub fn host_of(&self, room: &str) -> anyhow::Result<usize> {
        self.await_one(Role::Scene, &format!("runs {room}"), |host| host.runs(room))
    }

    /// How many each gate has.
    pub fn clients(&self) -> anyhow::Result<[u64; 2]> {
        let count = |gate: &Node| if gate.is_gone { Ok(0) } else { gate.metric("vivarium_clients") };
        Ok([count(&self.all(Role::Gate)[0])?, count(&self.all(Role::Gate)[1])?])
    }

    /// Downloads the logs of these rooms through the login node, and audits them.
    pub fn audit_logs(&self, rooms: &[&str], seen: &SeenTicks, findings: &mut Findings) -> anyhow::Result<()> {
        let folder = self.folder().join("fetched");
        fs::create_dir_all(&folder)?;
        for room in rooms {
            segments(self.login(), room)?.iter().try_for_each(|(file, bytes)| fs::write(folder.join(file), bytes))?;
        }
        logs::audit(&self.program, &folder, seen, findings)
    }
}

/// A room's log as this node serves it, by the names of its files.
pub fn segments(node: &Node, room: &str) -> anyhow::Result<BTreeMap<String, Vec<u8>>> {
    let (api, route) = (node.api()?, format!("/api/v1/rooms/{room}/replays"));
    let get = |route: &str| patiently(&format!("{} serves {route}", node.name), || api.get(route));
    let listing: Vec<Value> = get(&route)?.read_json()?;
    let download = |segment: &Value| {
        let (file, mut bytes) = (segment["file"].as_str().context("a segment has no name")?, Vec::new());
        get(&format!("{route}/{file}"))?.as_reader().read_to_end(&mut bytes)?;
        Ok((file.into(), bytes))
    };
    listing.iter().map(download).collect()
}
