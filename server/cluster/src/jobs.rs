//! The work queue of the bot workers: `vivarium.jobs.builds` and `vivarium.jobs.games` in JetStream.
//!
//! A worker keeps saying that it is at work. If it stops, NATS gives the job to another. A job's text and component are
//! objects, as they can be large; the message is only their name, to which the worker also sends the answer.

use crate::broker::{Broker, Delivery, Objects, Queue};
use crate::{RETRY, Registry, calls};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use vivarium_api::Language;
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_contest::{Job, Workers};

/// A job whose worker has been silent this long goes to another.
pub const ACK_WAIT: Duration = Duration::from_secs(4);
const PROGRESS: Duration = Duration::from_secs(1);
/// A job that has been the end of this many workers is given up.
const MAX_DELIVERIES: i64 = 3;
/// After this long a job is forgotten, by the queue and by whoever waits for it.
pub const JOB_LIFE: Duration = Duration::from_secs(900);
/// An answer is sent this many times at most, as the node that waits for it may be connecting again.
const ANSWER_TRIES: usize = 10;

#[derive(Clone)]
pub struct Jobs {
    broker: Arc<dyn Broker>,
    registry: Arc<Registry>,
    payloads: Arc<dyn Objects>,
    builds: Arc<dyn Queue>,
    games: Arc<dyn Queue>,
}

fn answer_subject(id: &str) -> String {
    format!("vivarium.answers.{id}")
}

/// Deletes a job's payload if whoever asked for it stops waiting, which tells its worker to stop.
struct PayloadGuard(Option<(Arc<dyn Objects>, String)>);

impl Drop for PayloadGuard {
    fn drop(&mut self) {
        if let (Some((payloads, id)), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move { payloads.delete(&id).await });
        }
    }
}

impl Jobs {
    pub async fn open(broker: &Arc<dyn Broker>, registry: &Arc<Registry>) -> anyhow::Result<Self> {
        let builds = broker.queue("builds").await?;
        let games = broker.queue("games").await?;
        let payloads = broker.objects("vivarium-parcels", JOB_LIFE).await?;
        Ok(Self { broker: broker.clone(), registry: registry.clone(), payloads, builds, games })
    }

    async fn submit(&self, job: Job, component: Bytes) -> ServerResult<Value> {
        drop(timeout(ACK_WAIT, self.registry.settled()).await);
        require!(self.count() > 0, Unavailable, "the server has no bot worker just now: try again soon");
        let id = self.registry.platform.random_number().to_string();
        let (sender, mut answers) = mpsc::channel::<ServerResult<Value>>(1);
        let queue = if matches!(job, Job::Round { .. }) { &self.games } else { &self.builds };
        let mut guard = PayloadGuard((!matches!(job, Job::Round { .. })).then(|| (self.payloads.clone(), id.clone())));
        let take = move |answer| std::future::ready(Ok(sender.try_send(answer).is_ok().into()));
        let wait = async {
            let payload = [&calls::seal(&job), &b"\n"[..], &component].concat();
            self.payloads.put(&id, &payload).await?;
            drop(payload);
            drop(component);
            queue.push(&id).await?;
            // A worker deletes the payload once it has answered, or failed to, and NATS does once it is too old.
            loop {
                match timeout(ACK_WAIT, answers.recv()).await {
                    Ok(answer) => return anyhow::Ok(answer),
                    Err(_) if matches!(self.payloads.size(&id).await, Ok(None)) => return Ok(answers.try_recv().ok()),
                    Err(_) => {}
                }
            }
        };
        let listening =
            AbortOnDropHandle::new(tokio::spawn(calls::serve(self.broker.clone(), answer_subject(&id), take)));
        let answer = wait.await.inspect_err(|why| tracing::warn!("a job is lost: {why:#}")).ok().flatten();
        guard.0 = None;
        // The listener has yet to tell the worker that the answer came.
        tokio::spawn(async move {
            sleep(PROGRESS).await;
            drop(listening);
        });
        answer.unwrap_or_else(|| Err(ErrorKind::Unavailable.because("no bot worker has done this: try again soon")))
    }

    /// Does builds, or else games, one at a time, until it is `stopping`.
    pub async fn work(self, is_for_builds: bool, workers: impl Workers, stopping: CancellationToken) {
        let queue = if is_for_builds { &self.builds } else { &self.games };
        while !stopping.is_cancelled() {
            let Ok(Some(delivery)) = timeout(2 * PROGRESS, queue.next(PROGRESS)).await else {
                sleep(RETRY).await;
                continue;
            };
            let keep = async {
                loop {
                    sleep(PROGRESS).await;
                    delivery.keep().await;
                }
            };
            tokio::select! {
                biased;
                done = self.carry_out(&*delivery, &workers) => {
                    done.unwrap_or_else(|why| tracing::warn!("a job is left to another worker: {why:#}"));
                }
                () = keep => {}
            }
        }
    }

    async fn until_unwanted(&self, id: &str) {
        sleep(PROGRESS).await;
        while !matches!(self.payloads.size(id).await, Ok(None)) {
            sleep(PROGRESS).await;
        }
    }

    async fn carry_out(&self, delivery: &dyn Delivery, workers: &impl Workers) -> anyhow::Result<()> {
        let (ref id, deliveries) = delivery.job();
        // If the payload is gone, the job was done by a worker that stopped just before it said so.
        if let Some(payload) = self.payloads.get(id).await?.map(Bytes::from) {
            let end = payload.iter().position(|byte| *byte == b'\n').unwrap_or(payload.len());
            let answer = match calls::open(&payload[..end]) {
                _ if deliveries > MAX_DELIVERIES => {
                    Err(ErrorKind::Unavailable.because("several bot workers have stopped while they did this"))
                }
                Ok(job) => tokio::select! {
                    biased;
                    answer = workers.run(job, payload.slice(payload.len().min(end + 1)..)) => answer,
                    () = self.until_unwanted(id) => return delivery.finish().await,
                },
                Err(refused) => return Err(refused.into()),
            };
            for _ in 0..ANSWER_TRIES {
                if let Ok(Ok(_)) =
                    timeout(PROGRESS, calls::ask::<Value>(&*self.broker, answer_subject(id), &answer)).await
                {
                    break;
                }
                sleep(RETRY).await;
                while !self.broker.is_connected() {
                    sleep(RETRY).await;
                }
            }
            drop(self.payloads.delete(id).await);
        }
        delivery.finish().await
    }
}

impl Workers for Jobs {
    fn run(&self, job: Job, component: Bytes) -> BoxFuture<'_, ServerResult<Value>> {
        Box::pin(self.submit(job, component))
    }

    fn count(&self) -> usize {
        self.registry.live().iter().filter(|(_, node)| node.roles.bots && node.is_open).count()
    }

    /// Any worker may get a build, and any scene host a game in Java, so all must be able to.
    fn fault(&self, language: Language) -> BoxFuture<'_, Option<String>> {
        let mut faults = self.registry.live().into_iter().flat_map(|(_, node)| node.language_faults);
        let fault = match self.count() {
            0 => Some("the server has no bot worker just now".into()),
            _ => faults.find(|(theirs, _)| *theirs == language).map(|(_, why)| why),
        };
        Box::pin(std::future::ready(fault))
    }
}
