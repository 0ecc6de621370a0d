//! One file of a room's log, while it is being written.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use vivarium_base::files;
use vivarium_base::platform::Platform;
use vivarium_replay::{Encoder, Header, OutOfOrder, Record};
use vivarium_sync::{Run, Tick};

pub struct Segment {
    pub run: Run,
    pub number: u32,
    pub path: PathBuf,
    /// The first write creates it.
    pub file: Option<Arc<File>>,
    encoder: Encoder,
    /// Encoded, but not yet in the file.
    unwritten: Vec<u8>,
    /// The last tick that is in the file, or in `unwritten`.
    pub tick: Option<Tick>,
    /// Whether its header and first snapshot are in the file. Without them it is of no use to anyone.
    pub is_opened: bool,
    /// True if the next snapshot is to begin a new segment, whatever the size of this one.
    pub is_ending: bool,
    pub bytes: u64,
    pub unsynced: bool,
}

impl Segment {
    pub fn new(path: PathBuf, header: &Header) -> Self {
        let mut unwritten = Vec::new();
        Self {
            run: header.run,
            number: header.segment,
            path,
            file: None,
            encoder: Encoder::new(header, &mut unwritten),
            unwritten,
            tick: None,
            is_opened: false,
            is_ending: false,
            bytes: 0,
            unsynced: false,
        }
    }

    /// Encodes a record, for [`flush`](Self::flush) to write.
    pub fn append(&mut self, record: &Record) -> Result<(), OutOfOrder> {
        self.encoder.append(record, &mut self.unwritten)?;
        if let Record::Snapshot { tick, .. } | Record::Tick { tick, .. } = *record {
            self.tick = Some(tick);
        }
        Ok(())
    }

    pub fn unwritten_bytes(&self) -> u64 {
        self.unwritten.len() as u64
    }

    /// After an error it can be called again, and goes on where it stopped.
    pub fn flush(&mut self, platform: Platform) -> io::Result<()> {
        let file = match &self.file {
            Some(file) => file,
            None => {
                self.path.parent().map_or(Ok(()), files::make_private_folder)?;
                self.file.insert(files::private().create_new(true).write(true).open(&self.path)?.into())
            }
        };
        while !self.unwritten.is_empty() {
            match platform.writer(file).write(&self.unwritten) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(count) => {
                    self.bytes += count as u64;
                    self.unsynced = true;
                    self.unwritten.drain(..count);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        // A snapshot may have made the buffer large.
        self.unwritten = Vec::new();
        self.is_opened = self.tick.is_some();
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::io::Read;
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;
    use vivarium_sim::Games;

    /// A socket that does not block takes part of a write and then fails, as a disk does that fills.
    #[test]
    fn a_write_that_fails_part_way_goes_on_where_it_stopped() {
        let (disk, mut reader) = UnixStream::pair().unwrap();
        disk.set_nonblocking(true).unwrap();
        let spec = Games::new().with::<vivarium_snake::Snake>().spec("snake", "").unwrap();
        let header =
            Header { room: "duel".into(), run: Run { instance: 1, epoch: 0 }, segment: 0, spec, follows: None };
        let mut segment = Segment::new(PathBuf::new(), &header);
        segment.file = Some(File::from(OwnedFd::from(disk)).into());
        segment.tick = Some(0);
        segment.unwritten.extend((0..1_000_000_u32).flat_map(u32::to_le_bytes));
        let whole = segment.unwritten.clone();
        let mut written = Vec::new();
        let mut failures = 0;
        while written.len() < whole.len() {
            failures += u32::from(segment.flush(Platform::OS).is_err());
            (&mut reader).take(segment.bytes - written.len() as u64).read_to_end(&mut written).unwrap();
        }
        assert!(failures > 0 && segment.is_opened && written == whole);
    }
}
