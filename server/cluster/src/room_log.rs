//! The NATS side of the commit path. It appends one room's records to JetStream, which is durable once it has answered,
//! and moves each finished segment to the object store.

use crate::ClusterReplays;
use crate::log::{Content, Piece, Tail};
use async_trait::async_trait;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use prometheus_client::metrics::histogram::Histogram;
use std::collections::BTreeMap;
use std::sync::Arc;
use tokio::runtime::Handle;
use tokio::time::Instant;
use vivarium_base::retry::retry;
use vivarium_replay::{Encoder, Header, Record};
use vivarium_scene::{Batch, Marker, RoomInfo, bot_log_name, cut_to_fit, file_name};
use vivarium_scene::{Done, LostRoom, RoomLog, TaskChain};
use vivarium_sync::{Run, Tick};

/// A host that takes a room over reads all of its open segment first.
const MAX_SEGMENT_BYTES: u64 = 2 << 20;
/// The most that is kept of what all of one room's bots print.
const MAX_PRINTED_BYTES: usize = 16 << 20;

struct Segment {
    run: Run,
    number: u32,
    encoder: Encoder,
    bytes: Vec<u8>,
    /// How many of those bytes JetStream has.
    written: usize,
}

pub struct StreamLog {
    replays: ClusterReplays,
    marker: Marker,
    tail: Tail,
    segment_bytes: u64,
    open: Option<Segment>,
    /// The instance, its next segment, and its last tick.
    next: Option<(u64, u32, Tick)>,
    /// Files that are whole, and not yet on their way to the object store.
    finished: Vec<(String, Vec<u8>)>,
    printed: BTreeMap<String, String>,
    /// Each upload waits for the one before, and none holds up the room.
    uploads: TaskChain,
    append_seconds: Histogram,
}

impl StreamLog {
    /// `found` is what earlier hosts left in the log.
    pub fn new(
        replays: ClusterReplays,
        marker: Marker,
        tail: Tail,
        segment_bytes: u64,
        found: Vec<Piece>,
        append_seconds: Histogram,
    ) -> Self {
        Self {
            replays,
            marker,
            tail,
            segment_bytes: segment_bytes.min(MAX_SEGMENT_BYTES),
            open: None,
            next: None,
            finished: found.into_iter().map(|piece| (file_name(piece.instance, piece.segment), piece.bytes)).collect(),
            printed: BTreeMap::new(),
            uploads: TaskChain::new(Handle::current()),
            append_seconds,
        }
    }

    pub fn uploads_done(&self) -> Done {
        self.uploads.done()
    }

    /// Encodes a batch's records. They are safe once [`flush`](Self::flush) has returned.
    async fn take(&mut self, room: &RoomInfo, batch: &mut Batch) -> Result<(), LostRoom> {
        for record in &batch.records {
            let has_room = |open: &Segment| open.run == batch.run && (open.bytes.len() as u64) < self.segment_bytes;
            let is_opening = matches!(record, Record::Snapshot { .. }) && !self.open.as_ref().is_some_and(has_room);
            if is_opening {
                self.flush().await?;
                self.begin_segment(room, batch.run);
            }
            let Some(segment) = &mut self.open else { continue };
            if let Err(error) = segment.encoder.append(record, &mut segment.bytes) {
                // No client may see this tick, so the room starts again from the one before.
                tracing::error!(room = &*room.name, %error, "a record cannot be written");
                return Err(LostRoom);
            }
            if let Record::Snapshot { tick, .. } | Record::Tick { tick, .. } = *record {
                self.next = Some((batch.run.instance, segment.number + 1, tick));
            }
            if is_opening {
                // Until now, a successor would have needed the segment before.
                let before = self.tail.sequence + 1;
                self.flush().await?;
                self.upload_finished(Some(before));
            }
        }
        for printed in batch.printed.drain(..) {
            let has_space = self.printed.values().map(String::len).sum::<usize>() < MAX_PRINTED_BYTES;
            let bot_log = self.printed.entry(bot_log_name(batch.run.instance, printed.place as u32 + 1)).or_default();
            bot_log.extend(cut_to_fit(printed.text, bot_log.len()).filter(|_| has_space));
        }
        Ok(())
    }

    fn begin_segment(&mut self, room: &RoomInfo, run: Run) {
        self.close_segment(self.open.as_ref().is_some_and(|open| open.run.instance != run.instance));
        let earlier = self.next.or(room.resumed).filter(|(instance, ..)| *instance == run.instance);
        let (segment, follows) = earlier.map_or((0, None), |(_, segment, tick)| (segment, Some(tick)));
        let header = Header { room: room.name.to_string(), run, segment, spec: room.spec.clone(), follows };
        let mut bytes = Vec::new();
        self.open =
            Some(Segment { run, number: segment, encoder: Encoder::new(&header, &mut bytes), bytes, written: 0 });
    }

    fn close_segment(&mut self, ends_game: bool) {
        // What users' bots print is kept with the result or not at all, as only a game's record leads to its deletion.
        if ends_game && !self.marker.has_users_bots() {
            self.finished.extend(std::mem::take(&mut self.printed).into_iter().map(|(name, text)| (name, text.into())));
        }
        self.finished.extend(self.open.take().map(|open| (file_name(open.run.instance, open.number), open.bytes)));
    }

    async fn flush(&mut self) -> Result<(), LostRoom> {
        let Some(open) = &mut self.open else { return Ok(()) };
        self.tail.write(open.run.instance, open.number, open.written as u64, &open.bytes[open.written..]).await?;
        open.written = open.bytes.len();
        Ok(())
    }

    /// Copies what there is so far, so that a game can be watched as soon as it has a record.
    fn upload_game(&mut self) {
        self.finished.extend(self.printed.iter().map(|(name, text)| (name.clone(), text.clone().into())));
        self.finished
            .extend(self.open.iter().map(|open| (file_name(open.run.instance, open.number), open.bytes.clone())));
        self.upload_finished(None);
    }

    /// Moves the finished files to the object store, and then deletes the log's messages that come `before` that sequence.
    fn upload_finished(&mut self, before: Option<u64>) {
        let files = std::mem::take(&mut self.finished);
        let replays = self.replays.clone();
        let marker = self.marker.clone();
        if files.is_empty() {
            return;
        }
        self.uploads.push(async move {
            for (name, bytes) in files.iter().filter(|(_, bytes)| !bytes.is_empty()) {
                retry("keep a segment", || replays.store(&marker.family, name, bytes)).await;
            }
            if let Some(before) = before {
                retry("shorten a log", || replays.logs.forget(&marker.family, &marker.room, before)).await;
            }
        });
    }

    /// Marks the room as closed, and waits until all of it is in the object store. Returns the sequence after its last.
    pub async fn end(&mut self) -> Result<u64, LostRoom> {
        self.tail.append(Content::End, &[]).await?;
        self.close_segment(true);
        self.upload_finished(None);
        self.uploads.done().await;
        Ok(self.tail.sequence + 1)
    }
}

#[async_trait]
impl RoomLog for StreamLog {
    async fn append(&mut self, room: &Arc<RoomInfo>, batches: &mut [Batch]) -> Result<(), LostRoom> {
        let began = Instant::now();
        for batch in batches.iter_mut() {
            self.take(room, batch).await?;
        }
        self.flush().await?;
        if batches.iter().any(|batch| !batch.records.is_empty()) {
            self.append_seconds.observe(began.elapsed().as_secs_f64());
        }
        Ok(())
    }

    fn make_durable(&mut self, has_result: bool) -> BoxFuture<'static, ()> {
        if !has_result {
            return std::future::ready(()).boxed();
        }
        self.upload_game();
        self.uploads.done().boxed()
    }

    /// The instance's messages are deleted by a later upload, which then waits for this.
    fn retire(&mut self, settled: Done) -> BoxFuture<'static, ()> {
        self.uploads.push(settled);
        std::future::ready(()).boxed()
    }
}
