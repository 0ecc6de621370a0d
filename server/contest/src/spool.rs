//! Holds components on disk as they arrive, so that a sender who is slow, or stops, keeps nobody else waiting.

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use std::io;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
use tokio::time::{Instant, timeout_at};
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_bots::MAX_COMPONENT_BYTES;

/// A component of up to this size is small. JavaScript's are 1.4 MB, and Python's 18 MB.
pub const SMALL_BYTES: usize = 4 << 20;
/// The limit on all uploads together. Large ones can fill only half of it.
const MAX_BYTES: usize = 4 << 30;
/// A sender's deadline moves a second later for each so many bytes, but is never more than `MAX_STALL` away.
const MIN_BYTES_PER_SECOND: u32 = 64 * 1024;
const MAX_STALL: Duration = Duration::from_secs(10);

pub struct Spool {
    folder: PathBuf,
    max_bytes: usize,
    used_bytes: AtomicUsize,
}

/// A component in a file that has no name, and so is gone when this is dropped or the server dies.
pub struct Spooled<'a> {
    spool: &'a Spool,
    file: File,
    pub bytes: usize,
}

fn disk_refusal(error: io::Error) -> vivarium_base::error::Refusal {
    tracing::error!(%error, "cannot keep an upload on disk");
    ErrorKind::Unavailable.because("the server cannot keep an upload on its disk just now: try again later")
}

fn require_size(bytes: u64) -> ServerResult<()> {
    require!(bytes <= MAX_COMPONENT_BYTES as u64, TooLarge, "a component has at most {} MB", MAX_COMPONENT_BYTES >> 20);
    Ok(())
}

impl Spool {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, max_bytes: MAX_BYTES, used_bytes: AtomicUsize::new(0) }
    }

    /// The sender has said that it will send at least `announced_bytes`.
    pub async fn receive(
        &self,
        announced_bytes: u64,
        body: impl Stream<Item = ServerResult<Bytes>>,
    ) -> ServerResult<Spooled<'_>> {
        require_size(announced_bytes)?;
        let folder = self.folder.clone();
        let create = move || std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder));
        let file =
            tokio::task::spawn_blocking(create).await.map_err(io::Error::from).flatten().map_err(disk_refusal)?;
        let mut spooled = Spooled { spool: self, file: file.into(), bytes: 0 };
        let mut body = pin!(body);
        let mut deadline = Instant::now() + MAX_STALL;
        let too_slow = |_| ErrorKind::TooSlow.because("the upload came too slowly, or stopped");
        while let Some(chunk) = timeout_at(deadline, body.next()).await.map_err(too_slow)?.transpose()? {
            let came_at = Instant::now();
            spooled.append(&chunk).await?;
            let earned = Duration::from_secs(chunk.len() as u64) / MIN_BYTES_PER_SECOND;
            // The time that the disk took is not the sender's.
            deadline = (deadline + earned).min(came_at + MAX_STALL) + came_at.elapsed();
        }
        spooled.file.flush().await.map_err(disk_refusal)?;
        Ok(spooled)
    }
}

impl Spooled<'_> {
    async fn append(&mut self, chunk: &[u8]) -> ServerResult<()> {
        self.bytes += chunk.len();
        let used_bytes = self.spool.used_bytes.fetch_add(chunk.len(), Relaxed) + chunk.len();
        require_size(self.bytes as u64)?;
        let limit = if self.bytes <= SMALL_BYTES { self.spool.max_bytes } else { self.spool.max_bytes / 2 };
        require!(used_bytes <= limit, Busy, "too many uploads are under way: try again soon");
        self.file.write_all(chunk).await.map_err(disk_refusal)
    }

    pub async fn read(mut self) -> ServerResult<Bytes> {
        let mut component = vec![0; self.bytes];
        self.file.rewind().await.map_err(disk_refusal)?;
        self.file.read_exact(&mut component).await.map_err(disk_refusal)?;
        Ok(component.into())
    }
}

impl Drop for Spooled<'_> {
    fn drop(&mut self) {
        self.spool.used_bytes.fetch_sub(self.bytes, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures_util::stream;

    fn megabytes(count: usize) -> impl Stream<Item = ServerResult<Bytes>> {
        stream::repeat(Ok(Bytes::from(vec![7; 1 << 20]))).take(count)
    }

    #[tokio::test]
    async fn uploads_on_disk_have_a_total_of_which_large_ones_leave_half() {
        let folder = tempfile::tempdir().unwrap();
        let spool = Spool { max_bytes: 12 << 20, ..Spool::new(folder.path().into()) };
        let receive = async |count| spool.receive(0, megabytes(count)).await.map_err(|refusal| refusal.kind);
        let large = receive(6).await.unwrap();
        assert_eq!(receive(5).await.err(), Some(ErrorKind::Busy));
        let _small = receive(4).await.unwrap();
        assert_eq!(receive(3).await.err(), Some(ErrorKind::Busy));
        assert!(large.read().await.unwrap() == vec![7; 6 << 20]);
        assert!(receive(3).await.is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn a_sender_that_stops_is_cut_off_however_much_it_has_sent() {
        let folder = tempfile::tempdir().unwrap();
        let spool = Spool::new(folder.path().into());
        let began = Instant::now();
        let stalled = spool.receive(0, megabytes(8).chain(stream::pending())).await;
        assert_eq!(stalled.err().unwrap().kind, ErrorKind::TooSlow);
        assert_eq!((began.elapsed().as_secs(), spool.used_bytes.load(Relaxed)), (10, 0));
    }
}
