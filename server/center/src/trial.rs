//! Tries a version of a game before it comes into play: in new rooms, and on copies of the open ones.

use crate::Directory;
use anyhow::{anyhow, bail, ensure};
use std::time::{Duration, Instant};
use vivarium_bus::center::RoomRoute;
use vivarium_bus::message::{self, RoomCopy, RoomRequest, RoomRequests};
use vivarium_bus::{Bus, Topic};
use vivarium_scene::RoomCatalog;
use vivarium_scene::rules_over;
use vivarium_sim::try_reload;

/// Once a trial has taken this long, it tries no more open rooms. Each of those still refuses what it cannot take.
const LONGEST_TRIAL: Duration = Duration::from_secs(4);
/// The bus may lose a request for a copy, so it is made this often, until `PATIENCE` runs out.
const REPEAT: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(4);

pub struct Trial<'a> {
    pub game: &'a str,
    pub now: &'a RoomCatalog,
    pub next: &'a RoomCatalog,
    pub may_drop: bool,
    pub directory: &'a Directory,
    pub bus: &'a Bus,
}

impl Trial<'_> {
    /// It blocks.
    pub fn run(&self) -> anyhow::Result<()> {
        self.check_tables()?;
        for plan in self.next.plans.iter().filter(|plan| plan.spec.game == self.game) {
            // An error that the version in play has too does not count, so the trial needs that version.
            let old = self.now.plans.iter().find(|old| old.name == plan.name).unwrap_or(plan);
            try_reload(&self.next.games, &old.spec, None, &plan.spec.rules, self.may_drop)
                .map_err(|why| anyhow!("a new room {} fails its trial: {}", plan.name, why.trim_end()))?;
        }
        let began = Instant::now();
        let rooms = self.directory.rooms_of(self.game).into_iter().filter(|room| !room.is_rated);
        for room in rooms.take_while(|_| began.elapsed() < LONGEST_TRIAL) {
            let Some((wanted, _)) = self.next.scripted_rules(&room.family) else { continue };
            let Some(RoomCopy { spec, snapshot }) = self.copy_of(&room.route)? else { continue };
            let rules = &rules_over(&self.next.games, wanted, &room.own_rules);
            let attempt = |may_drop| try_reload(&self.next.games, &spec, Some(&snapshot), rules, may_drop);
            if let Err(why) = attempt(self.may_drop) {
                let advice =
                    if !self.may_drop && attempt(true).is_ok() { ". With --drop, that state is dropped" } else { "" };
                bail!("the room {} cannot take this version: {}{advice}", room.route.name, why.trim_end());
            }
        }
        Ok(())
    }

    /// Refuses the changes to `rooms.toml` that open rooms cannot take.
    fn check_tables(&self) -> anyhow::Result<()> {
        for (name, old) in self.now.config.rooms.iter().filter(|(_, room)| room.is_of(self.game)) {
            let Some(new) = self.next.config.rooms.get(name) else {
                ensure!(self.may_drop, "this version has no room {name}: to close that room, reload with --drop");
                continue;
            };
            if let Some(key) = old.changed_key(new).filter(|_| !(old.on_demand && new.on_demand)) {
                bail!("rooms.toml: `{key}` of the room {name} cannot change while the server runs: restart it");
            }
        }
        Ok(())
    }

    /// Returns `None` if the room has closed meanwhile.
    fn copy_of(&self, route: &RoomRoute) -> anyhow::Result<Option<RoomCopy>> {
        let request = self.directory.random_id();
        let (mailbox, answers) = vivarium_bus::inbox();
        let _subscription = self.bus.subscribe(Topic::Frames, &message::copy_address(request), &mailbox);
        let post = message::seal(&RoomRequests { run: None, asks: vec![RoomRequest::Copy(request)] });
        let began = Instant::now();
        while self.directory.is_open(&route.name, route.id) {
            ensure!(began.elapsed() < PATIENCE, "the room {} is not answering: try again", route.name);
            self.bus.publish(Topic::Posts, &route.name, post.clone());
            if let Ok(answer) = answers.recv_timeout(REPEAT) {
                return Ok(Some(message::open(&answer.bytes)?));
            }
        }
        Ok(None)
    }
}
