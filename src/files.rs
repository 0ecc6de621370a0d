//! Writing files: those that hold secrets, and those that a restart depends on.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

/// For a file that only its owner can read.
pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Writes a private file, which takes its name only once it is whole.
pub fn put(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(bytes).and_then(|()| draft.as_file().sync_all())?;
    draft.persist(path)?;
    Ok(())
}

/// A file whose writes the fault simulator can fail or tear.
pub struct Fallible<'a>(pub &'a File);

impl Fallible<'_> {
    pub fn sync(&self) -> io::Result<()> {
        if_simulated!(|_| Ok(()));
        self.0.sync_data()
    }
}

impl Write for Fallible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if_simulated!(|machine| machine.write(self.0, bytes));
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
