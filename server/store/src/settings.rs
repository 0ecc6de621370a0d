//! Named values that the servers of one store share, such as keys and certificates.

use crate::sql::sql;
use crate::{Store, now};
use std::time::Duration;
use vivarium_base::error::ServerResult;

impl Store {
    pub async fn setting(&self, name: &str) -> ServerResult<Option<String>> {
        sql!("SELECT value FROM settings WHERE name = $1", name).first(&mut *self.read().await?).await
    }

    pub async fn set_setting(&self, name: &str, value: &str) -> ServerResult<()> {
        let mut db = self.write().await?;
        let upsert =
            sql!("INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2", name, value);
        upsert.run(&mut db).await?;
        Ok(db.commit().await?)
    }

    /// Takes the lease of this name for a time. False if another server's is still running.
    pub async fn take_lease(&self, name: &str, length: Duration) -> ServerResult<bool> {
        let mut db = self.write().await?;
        let upsert = sql!(
            "INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2"
            "WHERE CAST(settings.value AS BIGINT) <= $3",
            name,
            &(now() + length.as_secs()).to_string(),
            now()
        );
        let is_taken = upsert.run(&mut db).await? == 1;
        db.commit().await?;
        Ok(is_taken)
    }
}
