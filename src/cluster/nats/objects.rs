//! A bucket of NATS's object store.

use super::streams::{self, jetstream, thrice};
use crate::bus::Nats;
use crate::cluster::PATIENCE;
use crate::cluster::broker::Objects;
use async_nats::jetstream::object_store::{self, GetErrorKind, InfoErrorKind, ObjectInfo, ObjectMetadata, ObjectStore};
use async_nats::jetstream::stream::Stream;
use async_trait::async_trait;
use base64::prelude::*;
use std::collections::HashSet;
use std::time::Duration;
use tokio::io::AsyncReadExt;
use tokio::time::timeout;

pub struct ObjectBucket {
    nats: Nats,
    name: &'static str,
    store: ObjectStore,
    stream: Stream,
}

impl ObjectBucket {
    pub async fn open(nats: &Nats, name: &'static str, max_age: Duration) -> anyhow::Result<Self> {
        let config =
            object_store::Config { bucket: name.into(), max_age, num_replicas: nats.replicas, ..Default::default() };
        let context = jetstream(nats);
        let store = thrice(|| async {
            match context.get_object_store(name).await {
                Ok(store) => Ok(store),
                Err(_) => Ok(context.create_object_store(config.clone()).await?),
            }
        });
        let store = store.await?;
        Ok(Self { nats: nats.clone(), name, store, stream: context.get_stream(format!("OBJ_{name}")).await? })
    }
}

#[async_trait]
impl Objects for ObjectBucket {
    async fn put(&self, name: &str, mut bytes: &[u8]) -> anyhow::Result<()> {
        let facts =
            ObjectMetadata { name: name.into(), chunk_size: Some(self.nats.part_bytes()), ..Default::default() };
        Ok(self.store.put(facts, &mut bytes).await.map(drop)?)
    }

    async fn size(&self, name: &str) -> anyhow::Result<Option<usize>> {
        match self.store.info(name).await {
            Err(error) if error.kind() == InfoErrorKind::NotFound => Ok(None),
            info => Ok(Some(info?).filter(|info| !info.deleted).map(|info| info.size)),
        }
    }

    async fn get(&self, name: &str) -> anyhow::Result<Option<Vec<u8>>> {
        let mut object = match self.store.get(name).await {
            Err(error) if error.kind() == GetErrorKind::NotFound => return Ok(None),
            object => object?,
        };
        let mut bytes = Vec::with_capacity(object.info.size + 1);
        // The library waits for ever for the chunks of an object that has been replaced meanwhile.
        while timeout(PATIENCE, object.read_buf(&mut bytes)).await?? > 0 {}
        Ok(Some(bytes))
    }

    async fn list(&self) -> anyhow::Result<Vec<(String, u64)>> {
        let facts = streams::read(&self.nats, &self.stream, &format!("$O.{}.M.>", self.name)).await?;
        let mut all =
            facts.iter().rev().map(|it| serde_json::from_slice(it)).collect::<Result<Vec<ObjectInfo>, _>>()?;
        // One that is being replaced can come twice.
        let mut seen = HashSet::new();
        all.retain(|object| seen.insert(object.name.clone()) && !object.deleted);
        Ok(all.into_iter().rev().map(|object| (object.name, object.size as u64)).collect())
    }

    async fn bytes(&self) -> anyhow::Result<u64> {
        Ok(self.stream.get_info().await?.state.bytes)
    }

    /// With the mark that the library leaves, which every listing would have to read.
    async fn delete(&self, name: &str) -> anyhow::Result<()> {
        self.store.delete(name).await?;
        Ok(self
            .stream
            .purge()
            .filter(format!("$O.{}.M.{}", self.name, BASE64_URL_SAFE.encode(name)))
            .await
            .map(drop)?)
    }
}
