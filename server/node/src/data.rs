//! The data folder: one server uses it at a time, and only that server's user can read what is in it.

use anyhow::{Context, bail};
use std::fs::{File, TryLockError};
use std::path::Path;
use vivarium_base::files;

const LOCK_FILE: &str = "lock";

/// Two servers in one folder would delete each other's open logs. The lock goes with the process.
pub struct DataLock(File);

impl DataLock {
    pub fn take(data: &Path) -> anyhow::Result<Self> {
        let file = files::make_private_folder(data)
            .and_then(|()| files::private().create(true).write(true).open(data.join(LOCK_FILE)));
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

/// Makes private all that this process writes from now on, and all that a server has left in `data`. The folder itself
/// and any other file in it are the operator's, and keep their modes.
pub fn make_data_private(data: &Path) {
    files::keep_new_files_private();
    #[cfg(unix)]
    tighten_modes(data);
}

#[cfg(unix)]
fn tighten_modes(data: &Path) {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;
    use vivarium_login as login;
    use vivarium_store as store;

    const OF_OTHERS: u32 = 0o077;
    let tighten = |path: &Path| {
        let mode = fs::metadata(path)?.permissions().mode();
        if mode & OF_OTHERS == 0 {
            Ok(())
        } else {
            fs::set_permissions(path, Permissions::from_mode(mode & !OF_OTHERS))
        }
    };
    let database = ["", "-wal", "-shm"].map(|suffix| data.join(format!("{}{suffix}", store::FILE)));
    let others =
        [LOCK_FILE, login::ADMIN_TOKEN_FILE, "open", "replays", "backups", "cache"].map(|name| data.join(name));
    // Compiled bots that others could have written are refused by their modes, which must therefore stay.
    let compiled = data.join("cache").join("compiled");
    for root in database.into_iter().chain(others) {
        // A link in the data folder itself may lead to another disk. One further down is not the server's.
        let entries = walkdir::WalkDir::new(&root).into_iter().filter_entry(|entry| entry.path() != compiled);
        let ours = entries.flatten().filter(|entry| entry.depth() == 0 || !entry.path_is_symlink());
        let mut failures = ours.filter_map(|entry| Some((tighten(entry.path()).err()?, entry.into_path())));
        if let Some((error, path)) = failures.next() {
            let more = failures.count();
            tracing::warn!(?path, more, %error, "cannot make this private: give it to the server's user with chown");
        }
    }
}
