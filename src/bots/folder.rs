//! Compiled bots on disk. They are machine code that we run, so only this user may be able to write them.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use vivarium_bots::CodeCache;

/// Past this, the entries used longest ago are deleted.
const MAX_BYTES: u64 = 1 << 30;
/// The names of entries end in this, as do those of the temporary files that a crash may leave. No other file is ever
/// deleted.
const SUFFIX: &str = ".code";

pub struct Folder {
    path: PathBuf,
    max_bytes: u64,
}

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(path)?;
        require_private(&fs::metadata(path)?)?;
        Ok(Self { path: path.into(), max_bytes: MAX_BYTES })
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let file = File::open(self.path.join(format!("{name}{SUFFIX}")))?;
        // Whoever can write to a folder above ours could have swapped it since it was opened.
        require_private(&file.metadata()?)?;
        drop(file.set_modified(SystemTime::now()));
        let mut entry = Vec::new();
        file.take(self.max_bytes).read_to_end(&mut entry)?;
        Ok(entry)
    }

    /// The file is not synced: an entry torn by a crash fails its checksum, and is compiled again.
    fn write(&self, name: &str, entry: &[u8]) -> io::Result<()> {
        self.trim_to(self.max_bytes.checked_sub(entry.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?)?;
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.path)?;
        file.write_all(entry)?;
        file.persist(self.path.join(format!("{name}{SUFFIX}")))?;
        Ok(())
    }

    fn trim_to(&self, bytes: u64) -> io::Result<()> {
        let ours =
            fs::read_dir(&self.path)?.flatten().filter(|file| file.file_name().to_string_lossy().ends_with(SUFFIX));
        let describe = |file: fs::DirEntry| {
            let metadata = file.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), file.path()))
        };
        let mut files: Vec<_> = ours.filter_map(describe).collect();
        files.sort();
        let mut total = 0;
        for (_, size, path) in files.into_iter().rev() {
            total += size;
            if total > bytes {
                // Another process may be trimming too.
                drop(fs::remove_file(path));
            }
        }
        Ok(())
    }
}

impl CodeCache for Folder {
    fn get(&self, name: &str) -> Option<Vec<u8>> {
        self.read(name).ok()
    }

    fn put(&self, name: &str, entry: &[u8]) {
        if let Err(error) = self.write(name, entry) {
            tracing::warn!("cannot keep a compiled bot in {}: {error}", self.path.display());
        }
    }

    #[cfg(target_os = "linux")]
    fn spill(&self, code: &[u8]) -> Option<Box<dyn AsRef<Path>>> {
        use std::os::fd::AsRawFd;

        /// A file that has no name in any folder, and its path by way of the descriptor.
        struct Nameless {
            _file: File,
            path: PathBuf,
        }

        impl AsRef<Path> for Nameless {
            fn as_ref(&self) -> &Path {
                &self.path
            }
        }

        let mut file = tempfile::tempfile_in(&self.path).ok()?;
        file.write_all(code).ok()?;
        Some(Box::new(Nameless { path: format!("/proc/self/fd/{}", file.as_raw_fd()).into(), _file: file }))
    }
}

#[cfg(unix)]
fn require_private(metadata: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    if metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0 {
        return Ok(());
    }
    Err(io::Error::other("other users can write to it; make it yours alone (chmod 700), or delete it"))
}

/// A user's own folders are private there already.
#[cfg(not(unix))]
fn require_private(_: &Metadata) -> io::Result<()> {
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn a_full_folder_loses_the_entry_used_longest_ago_and_no_other_file() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = Folder { max_bytes: 250, ..Folder::open(&temporary.path().join("compiled")).unwrap() };
        fs::write(folder.path.join("notes.txt"), [0; 500]).unwrap();
        for (age, name) in [(1, "a"), (2, "b")] {
            folder.put(name, &[0; 100]);
            let file = File::options().write(true).open(folder.path.join(format!("{name}{SUFFIX}"))).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(age)).unwrap();
        }
        folder.get("a").unwrap();
        folder.put("c", &[0; 100]);
        folder.put("too-large", &[0; 251]);
        assert_eq!(["a", "b", "c", "too-large"].map(|name| folder.get(name).is_some()), [true, false, true, false]);
        assert!(folder.path.join("notes.txt").exists());
    }
}
