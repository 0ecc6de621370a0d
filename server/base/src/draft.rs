//! Writing a file that a user named.

use anyhow::{Context, ensure};
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// A file that takes the place of `target` only once it is whole, so a failure leaves the old one.
pub struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    pub fn beside(path: &Path) -> anyhow::Result<Self> {
        // A link stays a link, and the file behind it is replaced.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let old = fs::metadata(&target).ok();
        ensure!(old.as_ref().is_none_or(fs::Metadata::is_file), "it is not a plain file");
        ensure!(old.as_ref().is_none_or(|old| !old.permissions().readonly()), "it is read-only");
        let folder = target.parent().filter(|folder| folder.is_dir()).context("its folder does not exist")?;
        // Made as any new file is: a temporary one would be private to its owner.
        let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self { file, target })
    }

    /// Flush it before [`finish`](Self::finish).
    pub fn writer(&self) -> BufWriter<&File> {
        BufWriter::with_capacity(1 << 16, self.file.as_file())
    }

    pub fn finish(self) -> anyhow::Result<()> {
        self.file.as_file().sync_all()?;
        self.file.persist(self.target).map_err(|failure| failure.error)?;
        Ok(())
    }

    /// Fills it, and finishes it.
    pub fn write(self, fill: impl FnOnce(&mut BufWriter<&File>) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let mut writer = self.writer();
        fill(&mut writer)?;
        writer.into_inner().map_err(std::io::IntoInnerError::into_error)?;
        self.finish()
    }
}
