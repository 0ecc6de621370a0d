//! The parts of the server that one process plays.

use serde::{Deserialize, Serialize};
use std::str::FromStr;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roles {
    pub login: bool,
    pub center: bool,
    pub gate: bool,
    pub scene: bool,
    pub bots: bool,
}

impl Roles {
    pub const ALL: Self = Self { login: true, center: true, gate: true, scene: true, bots: true };
    pub const NAMES: [&str; 5] = ["login", "center", "gate", "scene", "bots"];

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let has = [self.login, self.center, self.gate, self.scene, self.bots];
        Self::NAMES.into_iter().zip(has).filter_map(|(name, has)| has.then_some(name))
    }

    pub fn need_store(self) -> bool {
        self.names().any(|name| name != "gate")
    }
}

impl FromStr for Roles {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_lowercase();
        let named = Vec::from_iter(lower.split([',', ' ']).map(str::trim).filter(|name| !name.is_empty()));
        if named.is_empty() || !named.iter().all(|name| Self::NAMES.contains(name)) {
            return Err(format!("name some of these, with commas between: {}", Self::NAMES.join(", ")));
        }
        let [login, center, gate, scene, bots] = Self::NAMES.map(|name| named.contains(&name));
        Ok(Self { login, center, gate, scene, bots })
    }
}
