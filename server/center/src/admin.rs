//! Showing the rooms, and closing and tuning them for an admin.

use crate::{CenterService, Listing};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use vivarium_api::{GameKind, Overview, RoomStatus};
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_base::lock;
use vivarium_bots::house_bots_for;
use vivarium_bus::Topic;
use vivarium_bus::message::{self, RoomRequest, RoomRequests};
use vivarium_store::AuditRecord;
use vivarium_sync::login::RoomListing;

const MAX_ROOMS_SHOWN: usize = 200;
/// The bus may lose an ask, so it is repeated until it shows, or for this long.
const REPEAT: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(10);

pub type Rules = BTreeMap<String, f64>;

impl CenterService {
    pub(super) fn rooms(&self) -> Vec<RoomListing> {
        let room = |it: Listing| RoomListing {
            name: it.name.to_string(),
            from: it.from.to_string(),
            house_bots: house_bots_for(&it.game).map(String::from).collect(),
            players: it.sum(|room| room.players.get()),
            bots: it.sum(|room| room.bots.get()),
            max_players: it.max_players,
            tick: it.rooms.first().filter(|_| !it.is_template).map_or(0, |room| room.tick.get()),
            recorded: it.sum(|room| room.unrecorded.get()) == 0,
            on_demand: it.is_template,
            copies: it.copies,
            line: it.line,
            game: it.game,
        };
        self.directory.listings(false).into_iter().map(room).collect()
    }

    pub(super) fn overview(&self) -> Overview {
        let status = |it: Listing| {
            let recent = it.rooms.first().filter(|_| !it.is_template).map(|room| lock(&room.recent));
            RoomStatus {
                name: it.name.to_string(),
                from: it.from.to_string(),
                game: it.game.clone(),
                is_template: it.is_template,
                listed: it.is_listed,
                players: it.sum(|room| room.players.get()) as u64,
                bots: it.sum(|room| room.bots.get()) as u64,
                recorded: it.sum(|room| room.unrecorded.get()) == 0,
                late_ticks: recent.as_ref().map_or(0, |recent| recent.late_ticks),
                tick_ms: recent.iter().flat_map(|recent| &recent.slowest).map(|(_, ms)| *ms).collect(),
            }
        };
        let (mut rooms, (online, queued)) = (self.directory.listings(true), self.hub.counts(self.clock.now()));
        rooms.sort_by_key(|room| room.name != room.from);
        let rooms = rooms.into_iter().take(MAX_ROOMS_SHOWN).map(status).collect();
        Overview { online: online as u64, queued: queued as u64, rooms, closed: self.directory.dismissed() }
    }

    async fn insist(&self, room: &Arc<str>, ask: RoomRequest, is_done: impl Fn() -> bool) -> ServerResult<()> {
        let (post, began) = (message::seal(&RoomRequests { run: None, asks: vec![ask] }), self.clock.now());
        while !is_done() {
            require!(self.clock.now() < began + PATIENCE, Unavailable, "{room} is not answering");
            self.bus.publish(Topic::Posts, room, post.clone());
            tokio::time::sleep(REPEAT).await;
        }
        Ok(())
    }

    pub(super) async fn close_room(&self, by: Option<&str>, name: &str) -> ServerResult<()> {
        let doors = self.directory.dismiss(name)?;
        let noted = self.store.note(AuditRecord { by, action: "close room", detail: name.trim().into() }).await;
        for door in doors {
            self.insist(&door.name, RoomRequest::Close, || !self.directory.is_open(&door.name, door.id)).await?;
        }
        noted
    }

    pub(super) fn rules(&self, name: &str) -> ServerResult<Rules> {
        let (plan, metrics) = self.directory.room(name)?;
        let rules = self.games.live_rules(&plan.spec, &lock(&metrics.recent).changed_rules);
        let rules = rules.map_err(|why| ErrorKind::Failed.because(why))?;
        let number = |value: toml::Value| value.as_float().or(value.as_integer().map(|whole| whole as f64));
        Ok(rules.into_iter().filter_map(|(key, value)| Some((key, number(value)?))).collect())
    }

    pub(super) async fn change_rules(&self, by: Option<&str>, name: &str, wanted: Rules) -> ServerResult<Rules> {
        let (_alone, (plan, metrics)) = (self.tuning.lock().await, self.directory.room(name)?);
        let is_rated = plan.stakes().is_some_and(|stakes| stakes.kind == GameKind::Match);
        require!(!is_rated, Conflict, "the rules of a rated game cannot change");
        // A rule that takes any number takes a whole one too.
        let value = |it: f64| if it as i64 as f64 == it { toml::Value::Integer(it as i64) } else { it.into() };
        let more: toml::Table = wanted.into_iter().map(|(key, it)| (key, value(it))).collect();
        let detail = format!("{}: {}", plan.name, Vec::from_iter(more.to_string().lines()).join(", "));
        let logged = || lock(&metrics.recent).changed_rules.clone();
        let changes =
            self.games.change_rules(&plan.spec, &logged(), more).map_err(|why| ErrorKind::Invalid.because(why))?;
        self.store.note(AuditRecord { by, action: "change rules", detail }).await?;
        self.insist(&plan.name, RoomRequest::Tune(changes.clone()), || logged() == changes).await?;
        self.rules(name)
    }
}
