//! Where the last board goes, and in which format.

use super::name;
use anyhow::{Context, bail, ensure};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;
use vivarium_cells::pattern::{Bounds, Pattern, ReadOptions};

const MAX_PRINTED_CELLS: u64 = 2048 * 2048;

pub struct Format {
    extension: &'static str,
    /// Of a format that spends bytes on dead cells too.
    bytes_per_cell: Option<u64>,
    write: fn(&Pattern, &mut BufWriter<&File>) -> io::Result<()>,
}

static FORMATS: [Format; 3] = [
    Format { extension: "rle", bytes_per_cell: None, write: |board, out| out.write_all(board.to_rle().as_bytes()) },
    Format { extension: "cells", bytes_per_cell: Some(1), write: |board, out| board.write_plaintext(out) },
    Format { extension: "txt", bytes_per_cell: Some(3), write: |board, out| board.write_text(out) },
];

pub enum Destination {
    Printed,
    File { path: PathBuf, format: &'static Format },
}

impl Destination {
    /// Checks that the file can be written, and leaves it as it is.
    pub fn file(path: &Path) -> anyhow::Result<Self> {
        let extension = path.extension().unwrap_or_default();
        let Some(format) = FORMATS.iter().find(|format| extension.eq_ignore_ascii_case(format.extension)) else {
            let known = Vec::from_iter(FORMATS.iter().map(|format| format!(".{}", format.extension))).join(", ");
            bail!("cannot tell which format to write from the name {}: end it with one of {known}", name(path));
        };
        Draft::beside(path).with_context(|| format!("cannot write {}", name(path)))?;
        Ok(Self::File { path: path.into(), format })
    }

    pub fn check_size(&self, Bounds { width, height, .. }: Bounds) -> anyhow::Result<()> {
        match self {
            Self::Printed => ensure!(
                width.saturating_mul(height) <= MAX_PRINTED_CELLS,
                "the board is {width}x{height}, too large to print: the limit is {MAX_PRINTED_CELLS} cells, as in \
                 2048x2048. Add --out FILE.rle for its cells, or --json for its figures"
            ),
            Self::File { format: Format { extension, bytes_per_cell: Some(bytes), .. }, .. } => {
                // No more is written than can be read again.
                let limit = ReadOptions::default().max_bytes as u64;
                ensure!(
                    width.saturating_mul(*bytes).saturating_add(1).saturating_mul(height) < limit,
                    "the board is {width}x{height}, too large for a .{extension} file: the limit is {} MiB. \
                     Write a .rle file",
                    limit >> 20
                );
            }
            Self::File { .. } => {}
        }
        Ok(())
    }

    pub fn write(&self, board: &Pattern) -> anyhow::Result<()> {
        self.check_size(board.extent())?;
        match self {
            Self::Printed => {
                let mut out = BufWriter::new(io::stdout().lock());
                board.write_text(&mut out)?;
                Ok(out.flush()?)
            }
            Self::File { path, format } => Draft::beside(path)
                .and_then(|draft| draft.finish(board, format))
                .with_context(|| format!("cannot write {}", name(path))),
        }
    }
}

/// A file that takes the place of `target` only once it is whole, so a failure leaves the old one, which may be the
/// pattern itself.
struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    fn beside(path: &Path) -> anyhow::Result<Self> {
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

    fn finish(self, board: &Pattern, format: &Format) -> anyhow::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, self.file.as_file());
        (format.write)(board, &mut out)?;
        out.into_inner().map_err(io::IntoInnerError::into_error)?.sync_all()?;
        self.file.persist(self.target).map_err(|failure| failure.error)?;
        Ok(())
    }
}
