//! The memory of a room of the starter that nobody is in: that of a server with many, less that of a server with one.

use super::{GAME, Game};
use crate::Findings;
use crate::server::Server;
use crate::wait::wait_until;
use std::path::Path;

const MORE_ROOMS: u32 = 200;
const GOAL_MB: f64 = 2.0;
/// The rooms do not sleep, and make this many ticks each, so that their scripts have run and left their garbage.
const TICKS: u32 = 150;

pub(super) fn run(program: &Path, game: &Game) -> anyhow::Result<Findings> {
    let mut findings = Findings::default();
    let mut sizes = Vec::new();
    for rooms in [1, 1 + MORE_ROOMS] {
        let config = String::from_iter(
            (0..rooms).map(|number| format!("rooms.idle{number} = {{ game = '{GAME}', sleeps = false }}\n")),
        );
        let server = Server::start_as(program, &config, &["serve", "--game", &game.folder])?;
        wait_until("the rooms have run", || {
            Ok(server.totals(["vivarium_room_tick_seconds_count"])?[0] >= f64::from(rooms * TICKS))
        })?;
        let peak_mb = server.usage()?.peak_mb;
        findings.figure(&format!("a server with {rooms}"), format!("{peak_mb:.1} MB"));
        sizes.push(peak_mb);
        findings = server.finish(findings)?;
    }
    let each = (sizes[1] - sizes[0]) / f64::from(MORE_ROOMS);
    findings.figure("a room", format!("{each:.2} MB"));
    findings.require(each < GOAL_MB, format!("a room takes {each:.2} MB, and the goal is under {GOAL_MB}"));
    Ok(findings)
}
