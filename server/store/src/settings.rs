//! Named values that the servers of one store share, such as keys and certificates.

use crate::sql::sql;
use crate::{Store, now};
use std::time::Duration;
use vivarium_base::error::ServerResult;

impl Store {
    pub async fn setting(&self, name: &str) -> ServerResult<Option<String>> {
        sql!("SELECT value FROM settings WHERE name = $1", name).scalar(&mut *self.read().await?).await
    }

    /// Returns the value that is kept under this name. If there is none, `first` is stored and returned.
    pub async fn setting_or(&self, name: &str, first: &str) -> ServerResult<String> {
        let mut db = self.write().await?;
        sql!("INSERT INTO settings VALUES ($1, $2) ON CONFLICT DO NOTHING", name, first).run(&mut db).await?;
        let value = sql!("SELECT value FROM settings WHERE name = $1", name).scalar(&mut db).await?;
        db.commit().await?;
        Ok(value.unwrap_or_default())
    }

    pub async fn set_setting(&self, name: &str, value: &str) -> ServerResult<()> {
        let mut db = self.write().await?;
        let upsert =
            sql!("INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2", name, value);
        upsert.run(&mut db).await?;
        Ok(db.commit().await?)
    }

    /// Takes the lease of this name for a time. Returns false if another server still holds it.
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
