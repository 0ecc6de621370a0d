//! The database of a run. It is the real one, in memory, and takes no virtual time.

use vivarium_base::names::Name;
use vivarium_store::{NewAccount, Store};
use std::sync::LazyLock;
use tokio::runtime::{Builder, Runtime};
use vivarium_sync::UserId;

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_time().build().unwrap());

pub struct Database(pub Store);

impl Database {
    pub fn with_accounts(accounts: impl Iterator<Item = UserId>) -> anyhow::Result<Self> {
        let newcomer =
            |id: UserId| Ok(NewAccount { id, name: Name::new(&format!("user{}", id.0))?, hash: String::new() });
        let newcomers = accounts.map(newcomer).collect::<anyhow::Result<Vec<_>>>()?;
        Self::wait_for(async || {
            let store = Store::absent().await?;
            store.enrol(&newcomers, None).await?;
            Ok(Self(store))
        })
    }

    /// On a thread that is not simulated, as a stopped clock would leap to the query's timeout.
    pub fn wait_for<T: Send>(query: impl AsyncFnOnce() -> T + Send) -> T {
        std::thread::scope(|scope| scope.spawn(|| RUNTIME.block_on(query())).join().unwrap())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        Self::wait_for(async || self.0.close().await);
    }
}
