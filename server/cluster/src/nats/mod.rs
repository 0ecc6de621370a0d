//! The broker on NATS and JetStream.

mod bucket;
mod log;
mod objects;
mod queue;
mod streams;

use super::broker::{Broker, Bucket, Log, Objects, Queue, Reply, Unanswered};
use async_nats::StatusCode;
use async_trait::async_trait;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream, StreamExt};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;
use vivarium_bus::Nats;
use vivarium_bus::parts::Reassembler;

#[async_trait]
impl Broker for Nats {
    fn is_connected(&self) -> bool {
        Nats::is_connected(self)
    }

    fn own_address(&self) -> Option<IpAddr> {
        self.client.server_info().client_ip.parse().ok()
    }

    fn reconnected(&self) -> BoxFuture<'static, ()> {
        let mut connections = self.connections.clone();
        connections.mark_unchanged();
        Box::pin(async move {
            if connections.changed().await.is_err() {
                std::future::pending().await
            }
        })
    }

    async fn ask(&self, subject: String, call: Bytes) -> Result<Bytes, Unanswered> {
        let inbox = self.client.new_inbox();
        let mut answers = self.client.subscribe(inbox.clone()).await.map_err(|_| Unanswered::Undelivered)?;
        self.metrics.call_bytes.inc_by(call.len() as u64);
        if !self.send(subject.into(), Some(inbox.into()), &call).await {
            return Err(Unanswered::Undelivered);
        }
        let mut reassembler = Reassembler::default();
        loop {
            let message = answers.next().await.ok_or(Unanswered::Unknown)?;
            if message.status == Some(StatusCode::NO_RESPONDERS) {
                return Err(Unanswered::Undelivered);
            }
            if let Some(answer) = reassembler.take(&message) {
                return Ok(answer);
            }
        }
    }

    async fn listen(&self, subject: String) -> BoxStream<'static, (Bytes, Reply)> {
        let messages = self.client.subscribe(subject).await;
        let nats = self.clone();
        let mut reassembler = Reassembler::default();
        let mut take = move |message: async_nats::Message| {
            let (call, inbox) = reassembler.take(&message).zip(message.reply)?;
            let nats = nats.clone();
            let reply: Reply = Box::new(move |answer| {
                nats.metrics.call_bytes.inc_by(answer.len() as u64);
                Box::pin(async move { _ = nats.send(inbox, None, &answer).await })
            });
            Some((call, reply))
        };
        stream::iter(messages.ok()).flatten().filter_map(move |message| std::future::ready(take(message))).boxed()
    }

    async fn bucket(&self, name: &str) -> anyhow::Result<Arc<dyn Bucket>> {
        Ok(Arc::new(bucket::open(self, name).await?))
    }

    async fn log(&self) -> anyhow::Result<Arc<dyn Log>> {
        Ok(Arc::new(log::LogStream::open(self).await?))
    }

    async fn objects(&self, name: &'static str, max_age: Duration) -> anyhow::Result<Arc<dyn Objects>> {
        Ok(Arc::new(objects::ObjectBucket::open(self, name, max_age).await?))
    }

    async fn queue(&self, name: &'static str) -> anyhow::Result<Arc<dyn Queue>> {
        Ok(Arc::new(queue::WorkQueue::open(self, name).await?))
    }
}
