//! A queue of jobs: the subject `vivarium.jobs.NAME` of a work-queue stream, with a consumer of that name.

use super::streams::{jetstream, try_three_times};
use crate::broker::{Delivery, Queue};
use crate::jobs::{ACK_WAIT, JOB_LIFE};
use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::stream::{self, DiscardPolicy, RetentionPolicy};
use async_nats::jetstream::{AckKind, Context, Message};
use async_trait::async_trait;
use futures_util::StreamExt;
use std::time::Duration;
use vivarium_bus::Nats;

/// This limit is on all the queues together.
const MAX_WAITING_JOBS: i64 = 4096;

pub struct WorkQueue {
    context: Context,
    subject: String,
    consumer: PullConsumer,
}

impl WorkQueue {
    pub async fn open(nats: &Nats, name: &str) -> anyhow::Result<Self> {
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
        let subject = format!("vivarium.jobs.{name}");
        let stream = try_three_times(|| async { Ok(context.get_or_create_stream(config.clone()).await?) }).await?;
        let durable_name = Some(name.into());
        let filter_subject = subject.clone();
        let config = pull::Config { durable_name, filter_subject, ack_wait: ACK_WAIT, ..Default::default() };
        let consumer =
            try_three_times(|| async { Ok(stream.get_or_create_consumer(name, config.clone()).await?) }).await?;
        Ok(Self { context, subject, consumer })
    }
}

#[async_trait]
impl Queue for WorkQueue {
    async fn push(&self, id: &str) -> anyhow::Result<()> {
        Ok(self.context.publish(self.subject.clone(), id.to_owned().into()).await?.await.map(drop)?)
    }

    async fn next(&self, patience: Duration) -> Option<Box<dyn Delivery>> {
        let mut messages = self.consumer.batch().max_messages(1).expires(patience).messages().await.ok()?;
        Some(Box::new(messages.next().await?.ok()?))
    }
}

#[async_trait]
impl Delivery for Message {
    fn job(&self) -> (String, i64) {
        (String::from_utf8_lossy(&self.payload).into(), self.info().map_or(1, |info| info.delivered))
    }

    async fn keep(&self) {
        drop(self.ack_with(AckKind::Progress).await);
    }

    async fn finish(&self) -> anyhow::Result<()> {
        self.ack().await.map_err(anyhow::Error::from_boxed)
    }
}
