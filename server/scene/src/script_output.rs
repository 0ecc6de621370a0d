//! Sends what a room's script prints, and its errors, to the server's log, at a bounded rate.

use std::collections::VecDeque;
use std::time::Duration;
use vivarium_api::ScriptError;
use vivarium_base::rate::TokenBucket;
use vivarium_sim::{Outcome, Room, script_version};
use vivarium_sync::Event;
use vivarium_sync::message::Printable;

/// An error that keeps coming is shown once in this time.
const QUIET: Duration = Duration::from_secs(10);
/// A room shows at most this many different errors in that time.
const MAX_ERRORS: usize = 10;
/// Printed lines at once, and the time in which they are earned back.
const LINES: TokenBucket = TokenBucket::new(200, Duration::from_secs(5));

pub struct ScriptOutput {
    lines: TokenBucket,
    dropped_lines: u64,
    /// The errors that were shown lately, oldest first.
    shown: VecDeque<(Duration, String)>,
}

impl Default for ScriptOutput {
    fn default() -> Self {
        Self { lines: LINES, dropped_lines: 0, shown: VecDeque::new() }
    }
}

impl ScriptOutput {
    /// Returns the errors that it has shown, for admins. Their times of day are left for the center to fill in.
    pub fn show(&mut self, now: Duration, name: &str, room: &Room, outcome: &Outcome) -> Vec<ScriptError> {
        for line in outcome.printed.iter().flat_map(|text| text.split('\n')) {
            self.print(now, name, line);
        }
        let mut errors = Vec::new();
        for event in &outcome.events {
            match event {
                // The new version's errors are news, even if the old one had them too.
                Event::Reload { .. } => self.shown.clear(),
                Event::ScriptError { handler, message, stack } if self.is_news(now, message) => {
                    let tick = room.tick();
                    let frames: String =
                        stack.lines().map(|line| format!("\n    {}", Printable(line.trim()))).collect();
                    tracing::warn!("{name}, tick {tick}, in {}: {}{frames}", Printable(handler), Printable(message));
                    errors.push(ScriptError {
                        room: name.into(),
                        version: script_version(room.rules()).unwrap_or_default().into(),
                        tick,
                        at: 0,
                        handler: handler.clone(),
                        message: message.clone(),
                        stack: stack.clone(),
                    });
                }
                _ => {}
            }
        }
        errors
    }

    fn print(&mut self, now: Duration, name: &str, line: &str) {
        if !self.lines.spend(now, 1) {
            self.dropped_lines += 1;
            return;
        }
        let text = line.replace('\t', "  ");
        match std::mem::take(&mut self.dropped_lines) {
            0 => tracing::info!("{name}: {}", Printable(&text)),
            dropped => tracing::info!("{name}: {} (after {dropped} lines that came too fast)", Printable(&text)),
        }
    }

    fn is_news(&mut self, now: Duration, message: &str) -> bool {
        while self.shown.pop_front_if(|(at, _)| now >= *at + QUIET).is_some() {}
        let is_news = self.shown.len() < MAX_ERRORS && self.shown.iter().all(|(_, shown)| shown != message);
        self.shown.extend(is_news.then(|| (now, message.into())));
        is_news
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_shown_once_in_ten_seconds_and_a_flood_of_others_is_cut_short() {
        let mut output = ScriptOutput::default();
        let shown = (0..25).filter(|second| output.is_news(Duration::from_secs(*second), "game.luau:3: no"));
        assert_eq!(Vec::from_iter(shown), [0, 10, 20]);
        let others = (0..100).filter(|number| output.is_news(Duration::from_secs(60), &number.to_string()));
        assert_eq!(others.count(), MAX_ERRORS);
    }
}
