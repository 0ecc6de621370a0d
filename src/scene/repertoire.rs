//! Makes a room's plan again from its marker: after a restart, or on another node.

use super::{BotPlan, Found, Marker, Purpose, RoomPlan};
use crate::config::{Config, house_bot};
use anyhow::{Context, bail, ensure};
use std::sync::Arc;
use vivarium_bots::Host;
use vivarium_sim::Games;

pub struct Repertoire {
    pub games: Games,
    pub bots: Host,
    /// Those of the configuration.
    pub plans: Vec<RoomPlan>,
}

impl Repertoire {
    pub fn new(games: &Games, config: &Config, bots: &Host) -> anyhow::Result<Self> {
        Ok(Self { games: games.clone(), bots: bots.clone(), plans: config.room_plans(games, bots)? })
    }

    /// With the bots of the configuration alone.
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
        let Some(origin) = plan.origin.as_ref().filter(|origin| origin.stakes().is_none()) else { return Ok(plan) };
        let manifest = self.games.manifest(&plan.spec)?;
        for name in &origin.bots {
            // The second of two is numbered.
            let (_, program) = house_bot(&self.bots, name.split(' ').next().unwrap_or_default(), &manifest)?;
            plan.bots.push(BotPlan { name: name.clone(), program, owner: origin.opener.map_or(0, |user| user.0) });
        }
        Ok(plan)
    }

    pub fn resume(&self, Found { marker, spec, resumed, .. }: Found) -> anyhow::Result<RoomPlan> {
        let mut plan = self.plan(&marker)?;
        match (marker.has_users_bots(), resumed.is_over) {
            (true, true) => bail!("its game is over"),
            (true, false) => bail!("a bot would start afresh in it, so its game is void"),
            (false, _) => {}
        }
        // Resolving them again adds the keys that this version has gained.
        let rules = self.games.spec(&spec.game, &spec.rules)?.rules;
        let family = &plan.family;
        ensure!((&spec.game, &rules) == (&plan.spec.game, &plan.spec.rules), "the rules of {family} have changed");
        (plan.spec.seed, plan.spec.rules_version) = (spec.seed, spec.rules_version);
        Ok(RoomPlan { resumed: Some(Arc::new(resumed)), ..self.with_house_bots(plan)? })
    }
}
