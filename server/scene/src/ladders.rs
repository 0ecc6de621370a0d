//! The games at which a server rates players and bots.

use crate::instance_rules::resolve_instance_rules;
use crate::{InPlay, Terms};
use anyhow::Context;
use std::collections::BTreeMap;
use std::sync::Arc;
use vivarium_api::TimeLimit;
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_bots::house_bots_for;
use vivarium_config::Config;
use vivarium_script::ContestFiles;
use vivarium_sim::{Contest, Games, RoomSpec};
use vivarium_sync::Manifest;
use vivarium_sync::message::{MAX_ROOM_NAME_BYTES, Printable};

/// One game's contest, under the rules of one room of the configuration.
pub struct Ladder {
    pub room: String,
    /// The room's rules, with the contest's over them. Matched games are played by these.
    pub spec: RoomSpec,
    pub contest: Contest,
    pub manifest: Manifest,
    pub files: ContestFiles,
}

#[derive(Clone)]
pub struct Ladders {
    all: Vec<Arc<Ladder>>,
    /// The room that would have a ladder, if the server had it.
    named_room: String,
}

impl Ladder {
    fn of(room: &str, config: &Config, games: &Games, scripted: &BTreeMap<String, InPlay>) -> anyhow::Result<Self> {
        let (_, usual) = config.room(room)?;
        let rules = resolve_instance_rules(games, usual, &games.contest(usual)?.rules)
            .context("its rules do not go with those of its game's contest")?;
        let spec = RoomSpec { rules, ..usual.clone() };
        let mut files = ContestFiles::of_game(games, &spec.game);
        if let Some(package) = scripted.get(&spec.game).and_then(|in_play| in_play.package.as_ref()) {
            files.extend(package.contest_files());
        }
        Ok(Self { room: room.into(), contest: games.contest(&spec)?, manifest: games.manifest(&spec)?, spec, files })
    }

    pub fn game(&self) -> &str {
        &self.spec.game
    }

    /// What people call it.
    pub fn name(&self) -> &str {
        self.contest.name_for(self.game())
    }

    pub fn terms(&self) -> Terms {
        let Contest { teams, ticks, ref rules, lockstep, .. } = self.contest;
        let seconds = ticks as f64 / f64::from(self.manifest.tick_rate);
        Terms { teams, limit: lockstep.is_none().then_some(TimeLimit { ticks, seconds }), rules: rules.clone() }
    }

    /// The game's own house bots, and then those that come with Vivarium, weakest first.
    pub fn house_bots(&self) -> Vec<String> {
        let mut names = Vec::<String>::new();
        for name in self.files.bots().map(|(name, ..)| name).chain(house_bots_for(self.game()).map(|name| name as &str))
        {
            if !names.iter().any(|other| other == name) {
                names.push(name.into());
            }
        }
        names
    }
}

impl Ladders {
    /// It blocks.
    pub(crate) fn of(config: &Config, games: &Games, scripted: &BTreeMap<String, InPlay>) -> anyhow::Result<Self> {
        let mut all = Vec::new();
        for room in config.ladder_rooms(games)? {
            let ladder = Ladder::of(room, config, games, scripted);
            all.push(ladder.with_context(|| format!("the room {room} cannot have a ladder"))?.into());
        }
        Ok(Self { all, named_room: config.named_ladder_room().into() })
    }

    /// The first is the one that is meant when no game is named.
    pub fn all(&self) -> &[Arc<Ladder>] {
        &self.all
    }

    /// Says why there is none, if so.
    pub fn why_none(&self) -> Option<String> {
        let room = &self.named_room;
        self.all.is_empty().then(|| format!("there is no room {room:?}, and no room has `ladder = true`"))
    }

    /// Finds a ladder by its game, its name or its room, in any case.
    pub fn find(&self, wanted: Option<&str>) -> ServerResult<Arc<Ladder>> {
        if let Some(why) = self.why_none() {
            return Err(ErrorKind::Conflict.because(format!("bots and matching are off: {why}")));
        }
        let Some(wanted) = wanted.map(str::trim) else { return Ok(self.all[0].clone()) };
        let by =
            |name_of: fn(&Ladder) -> &str| self.all.iter().find(|ladder| name_of(ladder).eq_ignore_ascii_case(wanted));
        let found = by(Ladder::game).or_else(|| by(Ladder::name)).or_else(|| by(|ladder| &ladder.room));
        found.cloned().ok_or_else(|| {
            let wanted: String = Printable(wanted).to_string().chars().take(MAX_ROOM_NAME_BYTES).collect();
            let names = Vec::from_iter(self.all.iter().map(|ladder| ladder.name())).join(", ");
            ErrorKind::NotFound.because(format!("this server has no ladder for \"{wanted}\"; it has them for: {names}"))
        })
    }
}
