//! Connections and transactions that are in use. sqlx waits for ever on a commit, and on the ping with which a pool
//! takes a connection back, so a database whose machine has vanished would keep the connection's place in the pool.
//! Those of PostgreSQL therefore have a time limit, past which the connection is dropped. SQLite cannot vanish.

use crate::sql::Db;
use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyPool, Executor};
use std::ops::{Deref, DerefMut};
use std::time::Duration;
use tokio::time::timeout;

const COMMIT_TIMEOUT: Duration = Duration::from_secs(10);
/// The limit on a rollback, and on the pool's ping.
const RETURN_TIMEOUT: Duration = Duration::from_secs(3);

/// A connection that goes back to its pool when it is dropped.
pub struct PooledConnection {
    /// This is `None` only during `drop`.
    connection: Option<PoolConnection<Any>>,
    is_remote: bool,
    is_in_transaction: bool,
}

/// A transaction, which is rolled back unless it is committed.
pub enum Transaction {
    Local(sqlx::Transaction<'static, Any>),
    /// sqlx's own transaction never gives its connection up, so this one is made of statements.
    Remote(PooledConnection),
}

impl PooledConnection {
    pub async fn acquire(pool: &AnyPool, is_remote: bool) -> sqlx::Result<Self> {
        Ok(Self { connection: Some(pool.acquire().await?), is_remote, is_in_transaction: false })
    }
}

impl Drop for PooledConnection {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take().filter(|_| self.is_remote) else { return };
        let is_in_transaction = self.is_in_transaction;
        tokio::spawn(async move {
            if is_in_transaction && !matches!(timeout(RETURN_TIMEOUT, connection.execute("ROLLBACK")).await, Ok(Ok(_)))
            {
                drop(connection.detach());
                return;
            }
            drop(timeout(RETURN_TIMEOUT, connection.return_to_pool()).await);
        });
    }
}

impl Transaction {
    pub async fn begin(pool: &AnyPool, statement: &'static str, is_remote: bool) -> sqlx::Result<Self> {
        if !is_remote {
            return pool.begin_with(statement).await.map(Self::Local);
        }
        let mut connection = PooledConnection::acquire(pool, true).await?;
        connection.is_in_transaction = true;
        connection.execute(statement).await?;
        Ok(Self::Remote(connection))
    }

    /// A commit that times out may still have taken effect.
    pub async fn commit(self) -> sqlx::Result<()> {
        match self {
            Self::Local(transaction) => transaction.commit().await,
            Self::Remote(mut connection) => {
                timeout(COMMIT_TIMEOUT, connection.execute("COMMIT"))
                    .await
                    .map_err(|elapsed| sqlx::Error::Io(elapsed.into()))??;
                connection.is_in_transaction = false;
                Ok(())
            }
        }
    }
}

impl Deref for PooledConnection {
    type Target = Db;

    fn deref(&self) -> &Db {
        self.connection.as_ref().expect("it has not been dropped")
    }
}

impl DerefMut for PooledConnection {
    fn deref_mut(&mut self) -> &mut Db {
        self.connection.as_mut().expect("it has not been dropped")
    }
}

impl Deref for Transaction {
    type Target = Db;

    fn deref(&self) -> &Db {
        match self {
            Self::Local(transaction) => transaction,
            Self::Remote(connection) => connection,
        }
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Db {
        match self {
            Self::Local(transaction) => transaction,
            Self::Remote(connection) => connection,
        }
    }
}
