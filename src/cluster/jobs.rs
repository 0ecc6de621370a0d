//! The work queue of the bot workers: `vivarium.jobs.builds` and `vivarium.jobs.games` in JetStream.
//!
//! A worker keeps saying that it is at work. If it stops, NATS gives the job to another. A job's text and component are
//! objects, as they can be large; the message is only their name, to which the worker also sends the answer.

use super::calls;
use super::objects::Objects;
use super::streams::{jetstream, thrice};
use super::{RETRY, Registry};
use crate::bus::Nats;
use crate::ladder::{Job, Workers};
use crate::random;
use crate::refused::{Answer, Ground, require};
use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::stream::{self, DiscardPolicy, RetentionPolicy};
use async_nats::jetstream::{AckKind, Context, Message};
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

const ACK_WAIT: Duration = Duration::from_secs(4);
const PROGRESS: Duration = Duration::from_secs(1);
/// A job that has been the end of this many workers is given up.
const MAX_DELIVERIES: i64 = 3;
const MAX_WAITING_JOBS: i64 = 4096;
/// After this long a job is forgotten, by the queue and by whoever waits for it.
const JOB_LIFE: Duration = Duration::from_secs(900);
/// For the node that waits, which may be connecting again.
const ANSWER_TRIES: usize = 10;

#[derive(Clone)]
pub struct Jobs {
    nats: Nats,
    context: Context,
    registry: Arc<Registry>,
    parcels: Objects,
    builds: PullConsumer,
    games: PullConsumer,
}

fn answer_subject(id: &str) -> String {
    format!("vivarium.answers.{id}")
}

impl Jobs {
    pub async fn open(nats: &Nats, registry: &Arc<Registry>) -> anyhow::Result<Self> {
        let config = stream::Config {
            name: "vivarium-jobs".into(),
            subjects: vec!["vivarium.jobs.*".into()],
            retention: RetentionPolicy::WorkQueue,
            max_messages: MAX_WAITING_JOBS,
            discard: DiscardPolicy::New,
            max_age: JOB_LIFE,
            num_replicas: nats.replicas,
            ..Default::default()
        };
        let context = jetstream(nats);
        let stream = thrice(|| async { Ok(context.get_or_create_stream(config.clone()).await?) }).await?;
        let consumer = async |name: &str| {
            let (durable_name, filter_subject) = (Some(name.into()), format!("vivarium.jobs.{name}"));
            let config = pull::Config { durable_name, filter_subject, ack_wait: ACK_WAIT, ..Default::default() };
            thrice(|| async { Ok(stream.get_or_create_consumer(name, config.clone()).await?) }).await
        };
        let (builds, games) = (consumer("builds").await?, consumer("games").await?);
        let parcels = Objects::open(nats, "vivarium-parcels", JOB_LIFE).await?;
        Ok(Self { nats: nats.clone(), context, registry: registry.clone(), parcels, builds, games })
    }

    async fn submit(&self, job: Job, component: Bytes) -> Answer<Value> {
        drop(timeout(ACK_WAIT, self.registry.settled()).await);
        require!(self.count() > 0, Unavailable, "the server has no bot worker just now: try again soon");
        let (id, (sender, mut answers)) = (random::number().to_string(), mpsc::channel::<Answer<Value>>(1));
        let queue = if matches!(job, Job::Round { .. }) { "games" } else { "builds" };
        let take = move |answer| std::future::ready(Ok(sender.try_send(answer).is_ok().into()));
        let wait = async {
            let parcel = [&calls::seal(&job), &b"\n"[..], &component].concat();
            self.parcels.put(&id, &parcel).await?;
            drop((parcel, component));
            self.context.publish(format!("vivarium.jobs.{queue}"), id.clone().into()).await?.await?;
            // A worker deletes the parcel once it has answered, or failed to, and NATS does once it is too old.
            loop {
                match timeout(ACK_WAIT, answers.recv()).await {
                    Ok(answer) => return anyhow::Ok(answer),
                    Err(_) if matches!(self.parcels.size(&id).await, Ok(None)) => return Ok(answers.try_recv().ok()),
                    Err(_) => {}
                }
            }
        };
        let listening =
            AbortOnDropHandle::new(tokio::spawn(calls::serve(self.nats.clone(), answer_subject(&id), take)));
        let answer = wait.await.inspect_err(|why| tracing::warn!("a job is lost: {why:#}")).ok().flatten();
        // It has yet to tell the worker that the answer came.
        tokio::spawn(async move { drop((sleep(PROGRESS).await, listening)) });
        answer.unwrap_or_else(|| Err(Ground::Unavailable.because("no bot worker has done this: try again soon")))
    }

    /// Does builds, or else games, one at a time, until it is `stopping`.
    pub async fn work(self, is_for_builds: bool, crew: impl Workers, stopping: CancellationToken) {
        let consumer = if is_for_builds { &self.builds } else { &self.games };
        while !stopping.is_cancelled() {
            let next = async { consumer.batch().max_messages(1).expires(PROGRESS).messages().await.ok()?.next().await };
            let Ok(Some(Ok(message))) = timeout(2 * PROGRESS, next).await else {
                sleep(RETRY).await;
                continue;
            };
            let keep = async {
                loop {
                    sleep(PROGRESS).await;
                    drop(message.ack_with(AckKind::Progress).await);
                }
            };
            tokio::select! {
                done = self.carry_out(&message, &crew) => {
                    done.unwrap_or_else(|why| tracing::warn!("a job is left to another worker: {why:#}"));
                }
                () = keep => {}
            }
        }
    }

    async fn carry_out(&self, message: &Message, crew: &impl Workers) -> anyhow::Result<()> {
        let id = str::from_utf8(&message.payload)?;
        // With none, it was done by a worker that stopped just before it said so.
        if let Some(parcel) = self.parcels.get(id).await?.map(Bytes::from) {
            let end = parcel.iter().position(|byte| *byte == b'\n').unwrap_or(parcel.len());
            let answer = match calls::open(&parcel[..end]) {
                _ if message.info().is_ok_and(|info| info.delivered > MAX_DELIVERIES) => {
                    Err(Ground::Unavailable.because("several bot workers have stopped while they did this"))
                }
                Ok(job) => crew.run(job, parcel.slice(parcel.len().min(end + 1)..)).await,
                Err(refused) => return Err(refused.into()),
            };
            for _ in 0..ANSWER_TRIES {
                if let Ok(Ok(_)) = timeout(PROGRESS, calls::ask::<Value>(&self.nats, answer_subject(id), &answer)).await
                {
                    break;
                }
                sleep(RETRY).await;
                while !self.nats.is_connected() {
                    sleep(RETRY).await;
                }
            }
            drop(self.parcels.delete(id).await);
        }
        message.ack().await.map_err(anyhow::Error::from_boxed)
    }
}

impl Workers for Jobs {
    fn run(&self, job: Job, component: Bytes) -> BoxFuture<'_, Answer<Value>> {
        Box::pin(self.submit(job, component))
    }

    fn count(&self) -> usize {
        self.registry.live().iter().filter(|(_, node)| node.roles.bots && node.is_open).count()
    }

    /// Any worker may get a build, so all must be able to.
    fn editor_fault(&self) -> BoxFuture<'_, Option<String>> {
        let fault = match self.count() {
            0 => Some("the server has no bot worker just now".into()),
            _ => self.registry.live().into_iter().find_map(|(_, node)| node.editor_fault),
        };
        Box::pin(std::future::ready(fault))
    }
}
