//! One room on a cluster's scene host, from claiming its log to closing it or handing it over. A frame is published
//! only once JetStream has its tick, so a host that has lost the room shows nobody another history.

use crate::assignments::{Assignment, Hosts};
use crate::host::{House, Lane};
use crate::log::{LostRoom, Outranked, Piece, Written};
use crate::registry::BEAT;
use crate::scribe::Scribe;
use crate::table::Rows;
use std::collections::HashSet;
use std::io::Cursor;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use tokio::runtime::Handle;
use tokio::sync::{SemaphorePermit, mpsc};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use vivarium_base::lock;
use vivarium_base::retry::retry;
use vivarium_bus::Topic;
use vivarium_contest::load_stored;
use vivarium_replay::{Log, Playback};
use vivarium_scene::{Batch, BotPlan, Purpose, RecoveredLog, RoomInfo, RoomPlan};
use vivarium_store::GameResult;

const MAX_BATCHES_AN_APPEND: usize = 64;

#[derive(Clone)]
pub struct Keeper {
    pub house: Arc<House>,
    pub charter: Assignment,
    /// The charter's revision.
    pub revision: u64,
    /// Once the charter has changed.
    pub recalled: CancellationToken,
}

enum Exit<'a> {
    Closed,
    /// With its turn to move.
    Drained(Option<SemaphorePermit<'a>>),
}

impl Keeper {
    /// False if, should the charter still name this host, the room is to be claimed again.
    pub async fn run(self) -> bool {
        let outcome = self.keep().await;
        self.house.news.close(&self.charter.marker.room);
        if outcome.is_err() {
            tracing::warn!(room = self.charter.marker.room, "this host has lost the room, and stands down");
            self.house.metrics.cluster.lost.inc();
            self.house.news.disown(&self.charter.marker.room);
            sleep(BEAT).await;
        }
        outcome.is_ok()
    }

    fn term(&self) -> u64 {
        self.charter.term_base + self.revision
    }

    async fn keep(&self) -> Result<(), LostRoom> {
        let (House { vault, charters, .. }, Assignment { door, marker, .. }) = (&*self.house, &self.charter);
        let (tail, has_past) = match vault
            .logs
            .claim(&marker.family, &marker.room, *door, self.term(), self.house.registry.platform.random_number())
            .await
        {
            Ok(claimed) => claimed,
            Err(Outranked(term_base)) => {
                // If the charter is still this one, NATS has lost later ones, and the term must rise to pass the log's.
                let raised = Assignment { term_base, ..self.charter.clone() };
                drop(charters.swap(&marker.room, Some(self.revision), &raised).await);
                return Err(LostRoom);
            }
        };
        let written = match has_past {
            true => retry("read a room's log", || vault.logs.read(&marker.family, Some(&marker.room))).await,
            false => Written::default(),
        };
        let (keeper, runtime) = (self.clone(), Handle::current());
        let recovered = self.house.registry.platform.blocking(move || keeper.recover(written, &runtime)).await;
        let (pieces, reports, plan) = recovered.ok_or(LostRoom)?;
        let mut scribe = Scribe::new(vault.clone(), marker.clone(), tail, self.house.segment_bytes, pieces);
        let is_settled = !reports.is_empty();
        for report in reports {
            self.record(&mut scribe, report).await;
        }
        let exit = match plan {
            Some(plan) => self.play(plan, is_settled, &mut scribe).await?,
            None => Exit::Closed,
        };
        match exit {
            Exit::Closed => {
                let after = scribe.end().await?;
                retry("close a room", || charters.delete(&marker.room, Some(self.revision))).await;
                // Until now, a successor would have needed the log to know that the room has closed.
                let is_open = |copy: &Rows<Assignment>| copy.rows.get(&marker.room).map(|it| it.revision);
                charters.until(|| charters.read(is_open) != Some(self.revision)).await;
                if charters.read(|copy| copy.rows.get(&marker.room).is_none_or(|row| row.value.door != *door)) {
                    retry("delete a log", || vault.logs.forget(&marker.family, &marker.room, after)).await;
                }
            }
            Exit::Drained(turn) => {
                let (registry, moved) = (&self.house.registry, self.charter.clone());
                let moved = Assignment {
                    host: Hosts::now(registry, charters).without(registry.id).take(&marker.family),
                    ..moved
                };
                retry("move a room", || charters.swap(&marker.room, Some(self.revision), &moved)).await;
                drop(turn);
                scribe.finish_chores().await;
            }
        }
        Ok(())
    }

    /// The segments to be shelved, results that may not be stored, and the plan, unless the room is to close. It blocks.
    fn recover(
        &self,
        Written { mut pieces, ended }: Written,
        runtime: &Handle,
    ) -> (Vec<Piece>, Vec<GameResult>, Option<RoomPlan>) {
        let (Assignment { door, marker, .. }, repertoire) = (&self.charter, &self.house.repertoire);
        let (mut games, mut seen) = (Vec::new(), HashSet::new());
        // Newest first: the last segment of each game that the room has had.
        for at in (0..pieces.len()).rev() {
            let Piece { door: its_door, instance, ref bytes, .. } = pieces[at];
            if its_door != *door || seen.contains(&instance) {
                continue;
            }
            let playback = Log::new(Cursor::new(bytes)).and_then(|log| Playback::new(&repertoire.games, log));
            // Its host stopped while it was opening this one, so no client saw anything that is in it.
            if playback.as_ref().is_err_and(|error| error.fault.is_unwritten()) {
                drop(playback);
                pieces.remove(at);
                continue;
            }
            seen.insert(instance);
            games
                .push(playback.map_err(Into::into).and_then(|playback| RecoveredLog::at_end(marker.clone(), playback)));
        }
        let reports = games.iter_mut().rev().flatten().filter_map(|game| game.report.take()).collect();
        if ended.contains(door) {
            return (pieces, reports, None);
        }
        let is_lasting = marker.origin.as_ref().is_none_or(|origin| matches!(origin.purpose, Purpose::Lasting));
        let plan = match games.into_iter().next().map(|found| repertoire.resume(found?)) {
            None => self.fresh(runtime),
            Some(Ok(plan)) => Ok(plan).inspect(|_| _ = self.house.metrics.cluster.taken_over.inc()),
            Some(Err(error)) if is_lasting => {
                tracing::warn!(room = marker.room, "the room begins anew: {error:#}");
                self.fresh(runtime)
            }
            Some(Err(error)) => Err(error),
        };
        (pieces, reports, plan.inspect_err(|why| tracing::warn!(room = marker.room, "the room closes: {why:#}")).ok())
    }

    fn fresh(&self, runtime: &Handle) -> anyhow::Result<RoomPlan> {
        let House { repertoire, store, .. } = &*self.house;
        let mut plan = repertoire.with_house_bots(repertoire.plan(&self.charter.marker)?)?;
        plan.spec.seed = self.charter.seed;
        for side in plan.stakes().map(|stakes| stakes.sides.clone()).into_iter().flatten() {
            if let Some(bot) = side.bot {
                let program =
                    load_stored(&repertoire.bots, &repertoire.games.manifest(&plan.spec)?, store, runtime, bot)?;
                plan.bots.push(BotPlan { name: side.name, program, owner: side.account.unwrap_or_default() });
            }
        }
        Ok(plan)
    }

    async fn play(&self, plan: RoomPlan, is_settled: bool, scribe: &mut Scribe) -> Result<Exit<'_>, LostRoom> {
        let (house, name) = (&*self.house, plan.name.clone());
        let ((sender, mut lane), waiting) = (mpsc::unbounded_channel(), Arc::<AtomicUsize>::default());
        lock(&house.lanes.0).insert(name.clone(), Lane { batches: sender, waiting: waiting.clone() });
        let (metrics, hand_over) = house.stage.open(plan);
        house.news.open(name, (self.charter.door, self.term()), metrics.clone(), is_settled);
        let mut stop = std::pin::pin!(async {
            let drained = async {
                house.draining.cancelled().await;
                match self.charter.marker.has_users_bots() {
                    true => std::future::pending().await,
                    false => house.moves.acquire().await.ok(),
                }
            };
            self.recalled.run_until_cancelled(drained).await.map(Exit::Drained).ok_or(LostRoom)
        });
        let (mut exit, mut batches, mut is_over) = (None, Vec::new(), true);
        loop {
            tokio::select! {
                biased;
                reason = &mut stop, if exit.is_none() => (exit, ()) = (Some(reason), hand_over()),
                count = lane.recv_many(&mut batches, MAX_BATCHES_AN_APPEND) => if count == 0 { break },
            }
            let Some((book, last)) = batches.last().map(|(book, batch)| (book.clone(), batch.is_last)) else {
                continue;
            };
            let (count, batches) = (batches.len(), std::mem::take(&mut batches));
            if !matches!(exit, Some(Err(LostRoom))) && self.write(scribe, batches).await.is_err() {
                (exit, ()) = (Some(Err(LostRoom)), hand_over());
            }
            is_over = last;
            waiting.fetch_sub(count, Ordering::Relaxed);
            book.set_paused(false);
        }
        _ = (metrics.players.set(0), metrics.bots.set(0));
        exit.unwrap_or(Ok(Exit::Closed)).map(|exit| if is_over { Exit::Closed } else { exit })
    }

    async fn write(&self, scribe: &mut Scribe, mut batches: Vec<(Arc<RoomInfo>, Batch)>) -> Result<(), LostRoom> {
        let (house, began) = (&*self.house, Instant::now());
        for (book, batch) in &mut batches {
            scribe.take(book, batch).await?;
            if let Some(report) = batch.finished.take() {
                scribe.flush().await?;
                self.record(scribe, report).await;
                if book.stakes.is_some() {
                    house.news.settle(&book.room).await;
                }
            }
        }
        scribe.flush().await?;
        house.metrics.cluster.append_seconds.observe(began.elapsed().as_secs_f64());
        for (book, batch) in batches {
            batch.show_in(&book.metrics);
            if batch.seated.is_some() || batch.rules.is_some() {
                house.news.change(&book.room, batch.seated);
            }
            house.news.save(&book.room, self.term(), &book.spec.game, batch.saves);
            batch.frames.into_iter().for_each(|frame| house.bus.publish(Topic::Frames, &book.room, frame));
        }
        Ok(())
    }

    /// A game between two known sides waits until the store has its result, so nobody sees one that could be lost.
    async fn record(&self, scribe: &mut Scribe, report: GameResult) {
        let (store, has_stakes) = (self.house.store.clone(), report.sides.is_some());
        scribe.shelve_game();
        scribe.later(async move { retry("store a result", || store.record(std::slice::from_ref(&report))).await });
        if has_stakes {
            scribe.finish_chores().await;
        }
    }
}
