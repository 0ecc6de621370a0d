//! Rooms' logs in JetStream, on the subject `vivarium.log.FAMILY.ROOM`. A message is a version byte, a [`Head`] in
//! bincode, and then a piece of a segment's file.
//!
//! Each append names the sequence of the room's last message, and NATS refuses it if that is not so. A host begins with
//! an empty message, its claim; from then on every append of an earlier host fails.

use super::insist;
use super::streams::{self, jetstream, thrice};
use crate::bus::Nats;
use crate::random;
use anyhow::Context as _;
use async_nats::jetstream::Context;
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::stream::{self, Stream};
use serde::{Deserialize, Serialize};
use vivarium_sync::codec::{self, SMALL};

const VERSION: u8 = 1;
/// More than a version byte and a head take.
const HEAD_BYTES: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Claim,
    Bytes {
        instance: u64,
        segment: u32,
        offset: u64,
    },
    /// The room has closed.
    End,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Head {
    /// The revision of the charter that gave the room to its writer.
    term: u64,
    door: u64,
    /// These two tell a writer whether an append counted whose answer was lost.
    writer: u64,
    number: u64,
    content: Content,
}

/// A segment's file, as far as it was written.
pub struct Piece {
    pub door: u64,
    pub instance: u64,
    pub segment: u32,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Written {
    /// Oldest first.
    pub pieces: Vec<Piece>,
    /// The doors of the rooms that have closed.
    pub ended: Vec<u64>,
}

/// Another host has claimed the room.
#[derive(Debug)]
pub struct Deposed;

#[derive(Clone)]
pub struct Logs {
    nats: Nats,
    context: Context,
    stream: Stream,
}

/// The end of one room's log, for the host that has claimed it.
pub struct Tail {
    logs: Logs,
    subject: String,
    head: Head,
    /// Of the last message.
    pub sequence: u64,
}

fn subject(family: &str, room: &str) -> String {
    format!("vivarium.log.{family}.{room}")
}

fn open(message: &[u8]) -> anyhow::Result<(Head, &[u8])> {
    let mut rest = message.strip_prefix(&[VERSION]).context("a newer version of the program has written its log")?;
    Ok((codec::take::<Head, SMALL>(&mut rest)?, rest))
}

impl Logs {
    pub async fn open(nats: &Nats) -> anyhow::Result<Self> {
        let (name, subjects) = ("vivarium-log".into(), vec![subject("*", ">")]);
        let config = stream::Config { name, subjects, num_replicas: nats.replicas, ..Default::default() };
        let context = jetstream(nats);
        let stream = thrice(|| async { Ok(context.get_or_create_stream(config.clone()).await?) }).await;
        Ok(Self {
            nats: nats.clone(),
            stream: stream.context("cannot use JetStream; is nats-server running with -js?")?,
            context,
        })
    }

    /// With its sequence.
    async fn last(&self, subject: &str) -> anyhow::Result<Option<(u64, Head)>> {
        streams::last(&self.stream, subject).await?.map(|it| Ok((it.sequence, open(&it.payload)?.0))).transpose()
    }

    /// Also says whether the log had anything before. It is refused if a host of a later term has written.
    pub async fn claim(&self, family: &str, room: &str, door: u64, term: u64) -> Result<(Tail, bool), Deposed> {
        let head = Head { term, door, writer: random::number(), number: 0, content: Content::Claim };
        let mut tail = Tail { logs: self.clone(), subject: subject(family, room), head, sequence: 0 };
        loop {
            let last = insist("read a room's log", || self.last(&tail.subject)).await;
            if last.is_some_and(|(_, head)| head.term > term) {
                return Err(Deposed);
            }
            tail.sequence = last.map_or(0, |(sequence, _)| sequence);
            if tail.append(Content::Claim, &[]).await.is_ok() {
                return Ok((tail, last.is_some()));
            }
        }
    }

    /// With no `room`, those of the whole family.
    pub async fn read(&self, family: &str, room: Option<&str>) -> anyhow::Result<Written> {
        let take = |written: &mut Written, message: &[u8]| open(message).map(|(head, bytes)| written.take(head, bytes));
        streams::read(&self.nats, &self.stream, &subject(family, room.unwrap_or(">")), take).await
    }

    /// Deletes a room's messages that come before this one.
    pub async fn forget(&self, family: &str, room: &str, before: u64) -> anyhow::Result<()> {
        Ok(self.stream.purge().filter(subject(family, room)).sequence(before).await.map(drop)?)
    }
}

impl Written {
    fn take(&mut self, Head { door, content, .. }: Head, bytes: &[u8]) {
        match content {
            Content::Claim => {}
            Content::End => self.ended.push(door),
            Content::Bytes { instance, segment, offset } => {
                let is_it = |piece: &Piece| (piece.instance, piece.segment) == (instance, segment);
                if offset == 0 {
                    // One that was cut off in its opening is begun again.
                    self.pieces.retain(|piece| !is_it(piece));
                    self.pieces.push(Piece { door, instance, segment, bytes: Vec::new() });
                }
                let piece = self.pieces.iter_mut().rev().find(|piece| is_it(piece));
                piece.filter(|it| it.bytes.len() as u64 == offset).into_iter().for_each(|it| it.bytes.extend(bytes));
            }
        }
    }
}

impl Tail {
    /// Adds `bytes` to a segment that has `offset` already. It returns once JetStream has them, however long that takes.
    pub async fn write(&mut self, instance: u64, segment: u32, mut offset: u64, bytes: &[u8]) -> Result<(), Deposed> {
        for part in bytes.chunks(self.logs.nats.part_bytes() - HEAD_BYTES) {
            self.append(Content::Bytes { instance, segment, offset }, part).await?;
            offset += part.len() as u64;
        }
        Ok(())
    }

    pub async fn append(&mut self, content: Content, bytes: &[u8]) -> Result<(), Deposed> {
        self.head = Head { number: self.head.number + 1, content, ..self.head };
        let mut message = vec![VERSION];
        codec::encode_into(&self.head, &mut message);
        message.extend(bytes);
        self.logs.nats.metrics.log_bytes.inc_by(message.len() as u64);
        let message = PublishMessage::build().payload(message.into()).expected_last_subject_sequence(self.sequence);
        self.sequence = insist("write a room's log", || self.attempt(message.clone())).await.ok_or(Deposed)?;
        Ok(())
    }

    /// The message's sequence, or `None` if another has taken its place.
    async fn attempt(&self, message: PublishMessage) -> anyhow::Result<Option<u64>> {
        let Logs { nats, context, .. } = &self.logs;
        anyhow::ensure!(nats.is_connected(), "NATS cannot be reached");
        match context.send_publish(self.subject.clone(), message).await?.await {
            Ok(ack) => Ok(Some(ack.sequence)),
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => {
                Ok(self.logs.last(&self.subject).await?.filter(|(_, head)| *head == self.head).map(|(it, _)| it))
            }
            Err(error) => Err(error.into()),
        }
    }
}
