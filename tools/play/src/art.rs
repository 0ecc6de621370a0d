//! Fetches a room's art on another thread. Until it has come, the room is drawn in shapes.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use vivarium_client::Error;
use vivarium_draw::Art;
use vivarium_sync::{ArtId, Manifest};

/// How long to wait before asking again for a file that did not come.
const RETRY: Duration = Duration::from_secs(15);

type Fetched = (ArtId, Result<Vec<u8>, Error>);

pub struct Fetcher {
    pub art: Art,
    url: String,
    fetching: Option<JoinHandle<Fetched>>,
    /// The files that did not come, each with the time at which to ask again.
    failed: Vec<(ArtId, Instant)>,
    has_complained: bool,
}

impl Fetcher {
    pub fn new(url: &str) -> Self {
        Self { art: Art::default(), url: url.into(), fetching: None, failed: Vec::new(), has_complained: false }
    }

    /// Takes a file that has come, and asks for the next. It returns the first failure, for the player to read.
    pub fn update(&mut self, manifest: &Manifest) -> Option<String> {
        let fetched = self.fetching.take_if(|thread| thread.is_finished()).and_then(|thread| thread.join().ok());
        let failure = fetched.and_then(|(id, file)| match file {
            Ok(bytes) => self.art.add(id, &bytes).err(),
            Err(error) => {
                self.failed.push((id, Instant::now() + RETRY));
                Some(error.to_string())
            }
        });
        self.failed.retain(|(_, retry_at)| Instant::now() < *retry_at);
        if self.fetching.is_none() {
            let is_due = |id: &ArtId| self.failed.iter().all(|(failed, _)| failed != id);
            if let Some(id) = self.art.missing(manifest).into_iter().find(is_due) {
                let url = self.url.clone();
                self.fetching = Some(std::thread::spawn(move || (id, vivarium_client::art(&url, id))));
            }
        }
        let failure = failure.filter(|_| !std::mem::replace(&mut self.has_complained, true))?;
        Some(format!("Some art is missing, so shapes stand in for it: {failure}"))
    }
}
