//! The roles of one process, at work.

use crate::local::LocalRoles;
use crate::member::Member;
use crate::{GateSockets, ladder};
use anyhow::Context;
use futures_util::future::join_all;
use std::sync::Arc;
use vivarium_api::Language;
use vivarium_center::{Center, LocalCenterLink};
use vivarium_cluster::{Broker, Jobs, Registry, RemoteCenterLink};
use vivarium_contest::{Contests, Loader, LocalWorkers, Workers};
use vivarium_gate::{GateThread, Sockets};
use vivarium_http::Tickets;
use vivarium_scene::Services;
use vivarium_scene::replays::Replays;

/// Where the other roles are.
pub enum Backend {
    /// All are in this process, and rooms' logs are files.
    Local,
    /// They are reached through NATS, even those that share this process.
    Cluster {
        broker: Arc<dyn Broker>,
        /// It is the same for all the nodes that use one database.
        store_id: String,
    },
}

enum Roles {
    Local(LocalRoles),
    Member(Box<Member>),
}

/// Call [`stop`](Self::stop) to end it in good order.
pub struct Node {
    pub center: Center,
    pub tickets: Tickets,
    pub replays: Replays,
    /// A node that takes no bots has none.
    pub contests: Option<Arc<Contests>>,
    gate: Option<GateThread>,
    roles: Roles,
}

/// Why a node cannot do its part for each language that it cannot. A bot worker builds them all, and a scene host runs Java.
async fn language_faults(loader: &Loader, roles: vivarium_config::Roles) -> Vec<(Language, String)> {
    let needed = Language::ALL.into_iter().filter(|language| roles.bots || roles.scene && *language == Language::Java);
    let faults = join_all(needed.map(async |language| Some((language, loader.fault(language).await?)))).await;
    faults.into_iter().flatten().collect()
}

impl Node {
    /// Starts the roles that the configuration names. A gate needs `sockets`. In one process, it returns once the rooms
    /// are built or recovered. A node of a cluster takes no rooms or clients until it is [opened](Self::opener).
    pub async fn start(
        services: &Services,
        backend: Backend,
        sockets: Option<GateSockets<impl Sockets>>,
    ) -> anyhow::Result<Self> {
        let Services { config, catalog, bots, store, takes_bots, platform, .. } = services;
        if config.roles().need_store() {
            catalog.start().await?;
        }
        let loader = Loader::new(config, bots, store, tokio::runtime::Handle::current());
        let start_workers = |replays: &Replays| LocalWorkers::start(services, loader.clone(), replays.clone());
        let Backend::Cluster { broker, store_id } = backend else {
            let sockets = sockets.context("a server that is one process has a gate")?;
            let recovered = LocalRoles::recover(services).await?;
            let replays = recovered.replays();
            let contests = takes_bots
                .then(|| Contests::new(services, start_workers(&replays)?, Some(loader.clone())))
                .transpose()?;
            let (roles, center) = recovered.start(services, ladder::for_center(contests.as_ref()))?;
            let tickets = Tickets::Local(sockets.issuer.clone());
            let gate = sockets
                .start_gate(services, LocalCenterLink::new(center.directory.clone(), center.presence.clone()))?;
            let center = Center::Local(center);
            return Ok(Self { center, tickets, replays, contests, gate: Some(gate), roles: Roles::Local(roles) });
        };
        let mut member = Member::join(services, broker, store_id).await?;
        let replays = Replays(Arc::new(member.replays.clone()));
        if *takes_bots {
            let faults = language_faults(&loader, config.roles()).await;
            member.registry.change(|me| me.language_faults = faults);
        }
        if *takes_bots && config.roles().bots {
            member.take_jobs(start_workers(&replays)?, LocalWorkers::builds_at_once());
        }
        let contests = takes_bots.then(|| Contests::new(services, member.jobs.clone(), None)).transpose()?;
        member
            .take_roles(
                services,
                sockets.as_ref().map(|sockets| sockets.issuer.clone()),
                ladder::for_center(contests.as_ref()),
            )
            .await?;
        let center = member.center.clone();
        let link = || RemoteCenterLink::start(member.leader(), member.registry.id, *platform);
        let gate = sockets.map(|sockets| sockets.start_gate(services, link())).transpose()?;
        let tickets = Tickets::Remote(member.gates().into());
        Ok(Self { center, tickets, replays, contests, gate, roles: Roles::Member(member.into()) })
    }

    fn member(&self) -> Option<&Member> {
        if let Roles::Member(member) = &self.roles { Some(member) } else { None }
    }

    /// Only a node of a cluster has one.
    pub fn registry(&self) -> Option<&Arc<Registry>> {
        self.member().map(|member| &member.registry)
    }

    /// The cluster's queue of jobs.
    pub fn jobs(&self) -> Option<&Jobs> {
        self.member().map(|member| &member.jobs)
    }

    /// Has these workers do the cluster's jobs: one ladder game at a time, beside so many `builds`.
    pub fn take_jobs(&mut self, workers: impl Workers + Clone + 'static, builds: usize) {
        if let Roles::Member(member) = &mut self.roles {
            member.take_jobs(workers, builds);
        }
    }

    /// Gives what tells the cluster that this node takes rooms and clients.
    pub fn opener(&self) -> Box<dyn FnOnce() + Send> {
        self.member().map_or_else(|| Box::new(|| {}) as Box<dyn FnOnce() + Send>, Member::opener)
    }

    /// Begins to delete the logs that the disk budget or their owners' deletion calls for, which the store decides.
    pub fn start_cleaning(&self, services: &Services) {
        if let Roles::Local(roles) = &self.roles {
            tokio::spawn(roles.sort_replays(services.store.clone()));
        }
        if services.config.roles().center {
            let catalog = services.catalog.clone();
            let is_for_users = move |family: &str| catalog.get().has_only_users_bots(family);
            tokio::spawn(self.replays.clone().keep_deleting_logs(services.store.clone(), is_for_users));
        }
    }

    /// False once one of the node's own threads or tasks has died. A game's panic does not do that.
    pub fn is_healthy(&self) -> bool {
        let is_healthy = match &self.roles {
            Roles::Local(roles) => roles.is_healthy(),
            Roles::Member(member) => member.is_healthy(),
        };
        is_healthy && self.gate.as_ref().is_none_or(GateThread::is_healthy)
    }

    /// Tells the clients, stops or moves the rooms, and gives the store what it still lacks.
    pub async fn stop(self) {
        if let Some(member) = self.member() {
            member.close().await;
        }
        drop(self.gate);
        match self.roles {
            Roles::Local(roles) => roles.stop().await,
            Roles::Member(member) => member.stop().await,
        }
    }
}
