//! The time from saving a file under `vivarium dev` until a client sees what the new code does, and the ticks that this loses.

use super::{GAME, Game};
use crate::Findings;
use crate::server::Server;
use crate::wait::PATIENCE;
use anyhow::{Context, ensure};
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};
use vivarium_client::{Client, Mirror};

const SAVES: u32 = 20;
const GOAL: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(1);

pub(super) fn run(program: &Path, game: &Game) -> anyhow::Result<Findings> {
    let source = fs::read_to_string(game.file("game.luau"))?;
    let config = format!("rooms.{GAME} = {{ game = '{GAME}' }}");
    let server = Server::start_as(program, &config, &["dev", &game.folder])?;
    let mut client = Client::connect(&server.url, Server::options())?;
    client.join(GAME)?;
    let first_tick = play_until(&mut client, Mirror::is_whole)?;
    let began = Instant::now();
    let [late_before] = server.totals(["vivarium_room_late_ticks_total"])?;

    let mut times = Vec::new();
    for number in 1..=SAVES {
        // Each pause is longer than the last, so that the saves fall at all moments between two looks at the folder.
        let save_at = Instant::now() + Duration::from_millis(300) + Duration::from_millis(13) * number;
        play_until(&mut client, |_| Instant::now() >= save_at)?;
        let edit =
            format!("game.room_fields {{ saves = 'int' }}\nfunction game.changed(room) room.saves = {number} end");
        let saved = Instant::now();
        fs::write(game.file("game.luau"), format!("{source}\n{edit}\n"))?;
        play_until(&mut client, |mirror| mirror.room_fields().get("saves").is_some_and(|saves| *saves == number))?;
        times.push(saved.elapsed());
    }

    let rate = client.mirror().context("the client lost its seat")?.manifest().tick_rate;
    let seen = client.mirror().map(Mirror::tick);
    let made = play_until(&mut client, |mirror| Some(mirror.tick()) > seen)? - first_tick;
    let due = (began.elapsed().as_secs_f64() * f64::from(rate)).round() as u64;
    let [late] = server.totals(["vivarium_room_late_ticks_total"])?;
    client.close();

    let mut findings = Findings::default();
    times.sort();
    findings.time("a save to the change in a client, median", times[times.len() / 2], None);
    findings.time(&format!("the slowest of {SAVES}"), times[times.len() - 1], Some(GOAL));
    findings.figure("ticks", format!("{made} made of {due} due, and {} late", late - late_before));
    // The client learns of the first tick and the last a little after they are made.
    findings.require(made + 1 >= due && late == late_before, "ticks were lost or late");
    server.finish(findings.with_time_goals())
}

/// Returns the tick at which this is first so.
fn play_until(client: &mut Client, is_so: impl Fn(&Mirror) -> bool) -> anyhow::Result<u64> {
    let began = Instant::now();
    loop {
        client.update()?;
        while client.next_news().is_some() {}
        if let Some(mirror) = client.mirror().filter(|mirror| is_so(mirror)) {
            return Ok(mirror.tick());
        }
        ensure!(began.elapsed() < PATIENCE, "the client never saw the change");
        std::thread::sleep(POLL);
    }
}
