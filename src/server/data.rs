//! Two servers in one folder would delete each other's open logs. The lock goes with the process.

use anyhow::{Context, bail};
use std::fs::{self, File, TryLockError};
use std::path::Path;

pub struct DataLock(File);

impl DataLock {
    pub fn take(data: &Path) -> anyhow::Result<Self> {
        let file = fs::create_dir_all(data).and_then(|()| File::create(data.join("lock")));
        let file =
            file.with_context(|| format!("cannot write in {}; choose another folder with --data", data.display()))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another server is using {}; stop it, or choose another folder with --data", data.display())
            }
            // Some file systems have no locks.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Self(file)),
        }
    }
}

impl Drop for DataLock {
    /// Closing the file is not enough while a child process that is starting still has a copy of it.
    fn drop(&mut self) {
        drop(self.0.unlock());
    }
}
