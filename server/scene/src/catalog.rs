//! Makes a room's plan again from its marker: after a restart, or on another node.

use crate::recovery::Resumed;
use crate::{BotPlan, Marker, Purpose, RoomPlan};
use anyhow::{Context, bail, ensure};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use vivarium_base::random;
use vivarium_bots::{Host, Program};
use vivarium_config::{Config, RoomConfig, fit_for, house_bot, is_component_file};
use vivarium_sim::Room;
use vivarium_sim::{Games, RoomSpec};
use vivarium_sync::Manifest;

pub struct RoomCatalog {
    pub games: Games,
    pub bots: Host,
    /// The plans of the rooms of the configuration.
    pub plans: Vec<RoomPlan>,
}

impl RoomCatalog {
    pub fn new(games: &Games, config: &Config, bots: &Host) -> anyhow::Result<Self> {
        Ok(Self { games: games.clone(), bots: bots.clone(), plans: RoomPlan::all(config, games, bots)? })
    }

    /// Returns the plan that a marker stands for. It has only the bots of the configuration.
    pub fn plan(&self, Marker { room, family, origin, .. }: &Marker) -> anyhow::Result<RoomPlan> {
        let configured = self.plans.iter().find(|plan| *plan.name == **family);
        let plan = configured.with_context(|| format!("{family:?} is no longer configured"))?.clone();
        let is_allowed = match origin.as_ref().map(|origin| &origin.purpose) {
            None => !plan.on_demand,
            Some(Purpose::Line(line)) => *line <= plan.lines,
            Some(Purpose::Lasting) => self.plans.iter().all(|other| *other.name != **room),
            Some(_) => plan.on_demand || plan.copies,
        };
        ensure!(is_allowed, "`on_demand`, `copies` or `lines` of {} has changed", plan.name);
        Ok(match origin.clone() {
            Some(origin) => RoomPlan { name: room.as_str().into(), ..plan.made_for(origin) },
            None => plan,
        })
    }

    /// Adds the house bots that the room's opener asked for.
    pub fn with_house_bots(&self, mut plan: RoomPlan) -> anyhow::Result<RoomPlan> {
        let Some(origin) = plan.origin.as_ref().filter(|origin| origin.pairing().is_none()) else { return Ok(plan) };
        let manifest = self.games.manifest(&plan.spec)?;
        for name in &origin.bots {
            // The second of two is numbered.
            let (_, program) = house_bot(&self.bots, name.split(' ').next().unwrap_or_default(), &manifest)?;
            plan.bots.push(BotPlan { name: name.clone(), program, owner: origin.opener.map_or(0, |user| user.0) });
        }
        Ok(plan)
    }

    /// The plan of a room that goes on from the `end` of a log which was written under `logged`.
    pub(crate) fn resume(&self, marker: &Marker, logged: &RoomSpec, mut end: Resumed) -> anyhow::Result<RoomPlan> {
        let mut plan = self.plan(marker)?;
        if marker.has_users_bots() {
            bail!(if end.is_over { "its game is over" } else { "a bot would start afresh in it, so its game is void" });
        }
        end.changed_keys = self.games.changed_keys(&vivarium_config::with_art_of(logged, &plan.spec)?, &plan.spec)?;
        let is_rated = marker.rated_instance().is_some();
        ensure!(end.changed_keys.is_empty() || !is_rated, "its rules have changed, which a rated game's cannot");
        plan.spec.seed = logged.seed;
        plan.spec.rules_version = logged.rules_version;
        if !end.changed_keys.is_empty() {
            // A game may be wrong in saying that it can go on.
            Room::restore(&self.games, &plan.spec, None, &end.snapshot)
                .context("it cannot go on under its new rules")?;
        }
        Ok(RoomPlan { resumed: Some(Arc::new(end)), ..self.with_house_bots(plan)? })
    }
}

fn load(host: &Host, bot: &str, manifest: &Manifest) -> anyhow::Result<(String, Program)> {
    if !is_component_file(bot) {
        return house_bot(host, bot, manifest).map(|(name, program)| (name.into(), program));
    }
    let path = Path::new(bot);
    if !path.is_file() {
        bail!("there is no such file");
    }
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let program = fit_for(host.load(&std::fs::read(path)?)?, &name, manifest)?;
    Ok((name, program))
}

impl RoomPlan {
    /// Loads the rooms' bots. A room with no seed of its own gets a new one at each call.
    pub fn all(config: &Config, games: &Games, host: &Host) -> anyhow::Result<Vec<RoomPlan>> {
        let mut plans = Vec::new();
        let mut owners = BTreeMap::new();
        for (name, room) in &config.rooms {
            let RoomConfig { max_players, max_spectators, lines, sleeps, on_demand, copies, seed, .. } = *room;
            let spec = room.spec.clone().context("the configuration was not checked")?;
            let spec = RoomSpec { max_players, max_spectators, seed: seed.unwrap_or_else(random::number), ..spec };
            let mut bots = Vec::new();
            for (bot, &count) in room.bots.iter().filter(|(_, count)| **count > 0) {
                let (title, program) = load(host, bot, &games.manifest(&spec)?)
                    .with_context(|| format!("cannot seat the bot {bot:?} in the room {name}"))?;
                // Each bot of the configuration counts as an owner, with a number far from any login's.
                let next = u64::MAX - owners.len() as u64;
                bots.extend(BotPlan::many(&title, &program, *owners.entry(bot).or_insert(next), count));
            }

            plans.push(RoomPlan {
                name: name.as_str().into(),
                family: name.as_str().into(),
                spec,
                bots,
                on_demand,
                copies,
                lines: if on_demand { 1 } else { lines },
                sleeps,
                grace: config.clients.grace,
                snapshot_interval: config.replays.snapshot_interval,
                save_interval: config.login.save_interval,
                origin: None,
                resumed: None,
            });
        }
        Ok(plans)
    }
}
