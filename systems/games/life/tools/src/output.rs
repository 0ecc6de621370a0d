//! Where the last board goes, and in which format.

use super::{name, pictures};
use anyhow::{Context, bail, ensure};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use vivarium_base::draft::Draft;
use vivarium_cells::pattern::{Bounds, Pattern, ReadOptions};

const MAX_PRINTED_CELLS: u64 = 2048 * 2048;

pub struct Format {
    extension: &'static str,
    /// This is set for a format that spends bytes on dead cells too.
    bytes_per_cell: Option<u64>,
    write: fn(&Pattern, &mut BufWriter<&File>) -> anyhow::Result<()>,
}

static FORMATS: [Format; 4] = [
    Format {
        extension: "rle",
        bytes_per_cell: None,
        write: |board, out| Ok(out.write_all(board.to_rle().as_bytes())?),
    },
    Format { extension: "cells", bytes_per_cell: Some(1), write: |board, out| Ok(board.write_plaintext(out)?) },
    Format { extension: "txt", bytes_per_cell: Some(3), write: |board, out| Ok(board.write_text(out)?) },
    Format { extension: "png", bytes_per_cell: None, write: |board, out| pictures::png(board, out) },
];

pub enum Destination {
    Printed,
    File {
        path: PathBuf,
        format: &'static Format,
    },
    /// A GIF, which is written while the board runs.
    Gif(PathBuf),
}

impl Destination {
    /// Checks that the file can be written, and leaves it as it is.
    pub fn file(path: &Path) -> anyhow::Result<Self> {
        let extension = path.extension().unwrap_or_default();
        let destination = match FORMATS.iter().find(|format| extension.eq_ignore_ascii_case(format.extension)) {
            Some(format) => Self::File { path: path.into(), format },
            None if extension.eq_ignore_ascii_case("gif") => Self::Gif(path.into()),
            None => {
                let known = Vec::from_iter(FORMATS.iter().map(|format| format!(".{}", format.extension))).join(", ");
                bail!(
                    "cannot tell which format to write from the name {}: end it with one of {known}, .gif",
                    name(path)
                )
            }
        };
        Draft::beside(path).with_context(|| format!("cannot write {}", name(path)))?;
        Ok(destination)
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
            Self::File { .. } | Self::Gif(_) => {}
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
            Self::Gif(_) => Ok(()),
            Self::File { path, format } => Draft::beside(path)
                .and_then(|draft| draft.write(|out| (format.write)(board, out)))
                .with_context(|| format!("cannot write {}", name(path))),
        }
    }
}
