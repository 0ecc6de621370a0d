//! What the TypeScript client calls, beyond what the page does. `tools/typescript/src/types.ts` describes the JSON.

use crate::{Engine, time};
use serde_json::Value;
use vivarium_client::internal::Reconnector;
use vivarium_client::{Error, RefusalCode, by_name};
use wasm_bindgen::prelude::*;

/// It is thrown as the JSON of news.
fn thrown(error: Error) -> String {
    by_name::failure("error", &error).to_string()
}

#[wasm_bindgen]
impl Engine {
    /// How long to keep trying after a connection is lost. Call it before connecting, which then gets only one try.
    pub fn reconnect_for(&mut self, milliseconds: f64) {
        self.live.reconnector = Reconnector::new(time(milliseconds.min(1e12)));
        self.live.reconnector.try_only_once();
    }

    /// Whether a join or a leave is still under way.
    pub fn is_waiting(&self) -> bool {
        self.live.session.is_waiting()
    }

    pub fn leave(&mut self) {
        self.live.session.leave();
    }

    /// Takes what `by_name::input` does, with the value as JSON.
    pub fn send(&mut self, now: f64, kind: &str, name: &str, json: &str) -> Result<(), String> {
        let unreadable =
            |error: serde_json::Error| Error::Refused { reason: RefusalCode::Invalid.because(error.to_string()) };
        let value = json.parse::<Value>().map_err(unreadable).map_err(thrown)?;
        let input = by_name::input(self.live.session.mirror(), kind, name, &value).map_err(thrown)?;
        self.live.session.send(time(now), input).map(drop).map_err(thrown)
    }

    pub fn say_on(&mut self, channel: &str, to: &str, text: &str) -> Result<(), String> {
        self.live.session.say(by_name::parse_channel(channel, to).map_err(thrown)?, text).map_err(thrown)
    }

    pub fn next_report(&mut self) -> Option<String> {
        Some(self.live.next_report()?.to_string())
    }

    pub fn game_json(&self) -> Option<String> {
        Some(by_name::game(self.live.session.mirror()?.manifest()).to_string())
    }

    pub fn scene_json(&mut self, now: f64) -> Option<String> {
        let scene = self.live.session.scene(time(now))?;
        Some(by_name::scene_with_bodies(&scene, self.live.session.mirror()?).to_string())
    }

    pub fn health_json(&self) -> String {
        by_name::health(self.live.session.health()).to_string()
    }
}

#[wasm_bindgen]
pub fn scenery_json(file: &[u8]) -> Result<String, String> {
    Ok(by_name::scenery(file).map_err(thrown)?.to_string())
}
