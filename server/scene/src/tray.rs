//! Results on their way to the store.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use tokio::sync::mpsc;
use vivarium_store::GameResult;

const MAX_WAITING_RESULTS: usize = 8192;

/// Says whether a result is in the store yet.
#[derive(Clone, Default)]
pub struct Receipt(pub Arc<AtomicBool>);

impl Receipt {
    pub fn is_stored(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

pub struct Filed {
    pub room: Arc<str>,
    pub report: GameResult,
    pub receipt: Receipt,
}

/// Where results are put for the clerk.
pub struct Tray(mpsc::Sender<Filed>);

impl Tray {
    pub fn new() -> (Self, mpsc::Receiver<Filed>) {
        let (sender, receiver) = mpsc::channel(MAX_WAITING_RESULTS);
        (Self(sender), receiver)
    }

    /// `None` if it is full.
    pub fn file(&self, room: &Arc<str>, report: &GameResult) -> Option<Receipt> {
        let receipt = Receipt::default();
        self.0.try_send(Filed { room: room.clone(), report: report.clone(), receipt: receipt.clone() }).ok()?;
        Some(receipt)
    }
}
