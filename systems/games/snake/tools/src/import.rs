//! `vivarium replay import`, which turns King of Bots records into replays.

use crate::Imported;
use anyhow::{Context, bail, ensure};
use serde_json::json;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use vivarium_sim::Games;
use vivarium_snake::Snake;
use vivarium_sync::message::Printable;

const MAX_LINE_BYTES: usize = 1 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(clap::Args)]
pub struct Arguments {
    /// King of Bots records, one JSON object to a line, each with map, a_steps and b_steps
    #[arg(value_name = "FILE.jsonl")]
    file: PathBuf,
    /// The folder for the replays, which are named after the file and the line
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Print one JSON object for each record, one to a line
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, out: &mut impl Write) -> anyhow::Result<()> {
    let Arguments { file, out: folder, json } = &arguments;
    let unreadable = || format!("cannot read {}", file.display());
    let mut reader = open(file).with_context(unreadable)?;
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let games = Games::new().with::<Snake>();
    let unix_ms = vivarium_base::clock::wall_time().as_millis() as u64;

    let mut line = Vec::new();
    let mut number = 0_u64;
    let mut records = 0;
    let mut bad = 0;
    while next_line(&mut reader, &mut line).with_context(unreadable)? {
        number += 1;
        // Files that were joined have a byte-order mark at each seam.
        let record = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line).trim_ascii_end();
        let judged = match record {
            _ if line.len() > MAX_LINE_BYTES => Err(anyhow::anyhow!("it is longer than {MAX_LINE_BYTES} bytes")),
            [] => continue,
            _ => Imported::judge(&games, record, unix_ms),
        };
        records += 1;
        match judged {
            Ok(imported) => {
                let path = folder.join(format!("{stem}-{number:04}.replay"));
                let replay = imported.ending.replay.as_deref().unwrap_or_default();
                fs::write(&path, replay).with_context(|| format!("cannot write {}", path.display()))?;
                write_verdict(number, &imported, &path, *json, out)?;
            }
            Err(error) => {
                bad += 1;
                if *json {
                    writeln!(out, "{}", json!({"line": number, "error": error.to_string()}))?;
                } else {
                    writeln!(out, "line {number}: not imported: {}", Printable(&error.to_string()))?;
                }
            }
        }
    }
    out.flush()?;
    ensure!(records > 0, "{} has no records", file.display());
    ensure!(bad == 0, "{bad} of {} in {} could not be imported", counted(records, "record"), file.display());
    Ok(())
}

fn open(file: &Path) -> anyhow::Result<impl BufRead + use<>> {
    let mut reader = BufReader::new(File::open(file)?);
    let start = reader.fill_buf()?;
    match start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start).trim_ascii_start() {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] | [0, b'{', ..] => bail!("it is UTF-16; save it as UTF-8"),
        [b'[', ..] => bail!("it is a JSON array; give one object to a line, as `jq -c '.[]'` writes"),
        text if text.windows(3).any(|bytes| bytes == b"}\r{") => {
            bail!("its lines end in CR alone; save it with LF or CRLF")
        }
        _ => {}
    }
    Ok(reader)
}

/// If a line is too long, this keeps just enough of it to show that.
fn next_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    reader.take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', line)?;
    if line.len() > MAX_LINE_BYTES && !line.ends_with(b"\n") {
        reader.skip_until(b'\n')?;
    }
    Ok(!line.is_empty())
}

fn write_verdict(line: u64, imported: &Imported, path: &Path, json: bool, out: &mut impl Write) -> io::Result<()> {
    let Imported { ending, recorded_loser, unplayed } = imported;
    let loser = imported.loser();
    let path = path.to_string_lossy();
    if json {
        let verdict = json!({
            "line": line,
            "loser": loser,
            "steps": ending.ticks,
            "reason": ending.reason,
            "recorded_loser": recorded_loser,
            "unplayed": unplayed,
            "file": path,
        });
        return writeln!(out, "{verdict}");
    }
    let mut text = format!("line {line}: loser {loser}, {}: {}", counted(ending.ticks, "step"), ending.reason);
    if let Some(recorded) = recorded_loser.as_ref().filter(|recorded| !recorded.trim().eq_ignore_ascii_case(&loser)) {
        text += &format!("; the record says loser {recorded}");
    }
    if *unplayed > 0 {
        text += &format!("; the record has {} after the end", counted(*unplayed, "step"));
    }
    writeln!(out, "{}", Printable(&format!("{text}; {path}")))
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
