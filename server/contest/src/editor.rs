//! Builds JavaScript, in the sandbox.

use std::sync::Arc;
use std::time::Duration;
use tokio::sync::OnceCell;
use vivarium_base::background::is_abandoned;
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_bots::Host;
use vivarium_config::Config;
use vivarium_workshop::{Bounds, Workshop};

const MAX_SOURCE_BYTES: usize = 256 * 1024;
const BUILD_TIME: Duration = Duration::from_secs(120);
/// A script cannot start a process, so the kernel's limit on the builder's one process is a limit on the whole build.
/// The starter takes a fifth of this.
const BUILD_MEMORY_BYTES: u64 = 1 << 30;
/// The build's files are held in memory too.
const BUILD_DISK_BYTES: u64 = 128 << 20;

pub struct Editor {
    workshop: Arc<Workshop>,
    /// The reason why JavaScript cannot be built, if there is one. It is worked out on first use.
    fault: OnceCell<Option<String>>,
}

/// If the script itself is at fault, this leaves out the builder's account of its own steps.
fn script_error(failure: &str) -> &str {
    failure.rsplit_once("JavaScript module: ").map_or(failure, |(_, fault)| fault)
}

impl Editor {
    pub fn new(host: &Host, config: &Config) -> Self {
        let bounds = Bounds {
            time: BUILD_TIME,
            memory_bytes: BUILD_MEMORY_BYTES,
            disk_bytes: BUILD_DISK_BYTES,
            ..Bounds::default()
        };
        Self {
            workshop: Workshop::new(host.clone(), config.data.join("cache")).with_bounds(bounds).into(),
            fault: OnceCell::new(),
        }
    }

    pub async fn fault(&self) -> Option<String> {
        let workshop = self.workshop.clone();
        let check = async || {
            let checked = tokio::task::spawn_blocking(move || workshop.check_for_scripts()).await;
            checked.map_err(Into::into).flatten().err().map(|why| format!("{why:#}"))
        };
        self.fault.get_or_init(check).await.clone()
    }

    /// Makes the checks that need no thread, so that a refusal does not wait in the queue.
    pub async fn check(&self, source: &str) -> ServerResult<()> {
        if let Some(why) = self.fault().await {
            return Err(ErrorKind::Conflict.because(format!("the editor is off: {why}")));
        }
        let max_kb = MAX_SOURCE_BYTES >> 10;
        require!(source.len() <= MAX_SOURCE_BYTES, TooLarge, "a bot's source has at most {max_kb} KB");
        Ok(())
    }

    /// Builds a component, blocking.
    pub fn build(&self, source: &str) -> ServerResult<Vec<u8>> {
        self.workshop
            .build_script(source, is_abandoned)
            .map_err(|why| ErrorKind::Invalid.because(script_error(&format!("{why:#}"))))
    }
}
