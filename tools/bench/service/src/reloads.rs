//! Reloads and SIGKILLs under one soak. Each version has other fields, other commands or another speed than the last.

use crate::server::Server;
use crate::wait::wait_until;
use crate::{Findings, logs};
use anyhow::Context;
use serde_json::Value;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

const GAME: &str = "orchard";
/// The soak is made long enough for these, and for the time that clients take to come back after each kill.
const PER_RELOAD: Duration = Duration::from_millis(400);
const PER_KILL: Duration = Duration::from_secs(4);
const MARGIN: Duration = Duration::from_secs(5);
/// The rooms play this long under each version.
const PLAY: Duration = Duration::from_millis(150);

#[derive(clap::Args)]
pub struct Plan {
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub reloads: u32,
    /// Each comes right after a reload
    #[arg(long, default_value_t = 10)]
    pub kills: u32,
    /// Of the soak
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(i64).range(1..=200))]
    pub clients: i64,
}

/// Only `shake` takes an argument that can be 9, and its handler fails on any other, as it would if a command were misread.
fn source(version: u32) -> String {
    let speed = 15 + version % 20;
    let field = format!("mood{}", version / 2);
    let command = if version.is_multiple_of(3) {
        r#"game.command("ask", { "int", min = 1, max = 8 }, function() end)"#
    } else {
        ""
    };
    format!(
        r#"local game = vivarium.game {{ name = "{GAME}", size = vector.create(400, 400, 0) }}
game.kind("picker", {{ speed = {speed}, fields = {{ apples = "int", {field} = {{ "int", seen_by = "owner" }} }} }})
game.kind("apple", {{}})
{command}
game.command("shake", {{ "int", min = 9, max = 9 }}, function(room, player, nine)
    assert(nine == 9)
    player.body.{field} += 1
end)
function game.start(room)
    for _ = 1, 300 do room:spawn("apple", room:free_spot()) end
end
function game.joined(room, player) room:spawn("picker", room:free_spot(), {{ owner = player }}) end
game.touch("picker", "apple", function(room, picker, apple)
    picker.apples += 1
    apple.position = room:free_spot()
    room:score(picker.owner, picker.apples)
end)
"#
    )
}

pub fn run(program: &Path, plan: &Plan) -> anyhow::Result<Findings> {
    let scratch = tempfile::tempdir()?;
    // The server's own folder stays as it is, so each restart must find the version in play in the store.
    let [first, edited] = ["first", "edited"].map(|name| scratch.path().join(name).join(GAME));
    for folder in [&first, &edited] {
        fs::create_dir_all(folder)?;
        fs::write(folder.join("game.luau"), source(0))?;
    }
    let config = "clients.timeout = '1s'\nreplays.snapshot_interval = '2s'";
    let mut server = Server::start_as(program, config, &["serve", "--game", &first.to_string_lossy()])?;
    let mut findings = Findings::default();

    let length = PER_RELOAD * plan.reloads + PER_KILL * plan.kills + MARGIN;
    let mut soak = server.command();
    soak.args(["soak", &server.url, "--room", GAME, "--transport", "mixed", "--json"]);
    soak.args([format!("--clients={}", plan.clients), format!("--duration={}ms", length.as_millis())]);
    let mut soak = soak.stdout(Stdio::piped()).spawn()?;
    let struck = reload_and_kill(&mut server, &edited, plan, &mut findings);
    struck.inspect_err(|_| drop(soak.kill().and_then(|()| soak.wait())))?;
    findings.require(soak.try_wait()?.is_none(), "the soak was over before the last reload");

    let report: Value = serde_json::from_slice(&soak.wait_with_output()?.stdout).context("the soak gave no report")?;
    for key in ["mirror_checks", "mirror_mismatches", "lost_seats", "reconnects", "commands_sent"] {
        findings.figure(key, &report[key]);
    }
    findings.require(report["ok"] == true, format!("the soak failed: {}", report["failures"]));
    server.stop()?;
    logs::audit(program, &server.data().join("replays"), &Default::default(), &mut findings)?;
    let events = logged_events(&server)?;
    let count = |kind: &str| events.iter().filter(|event| event["type"] == kind).count();
    findings.figure("reloads in the log", count("reload"));
    findings.require(count("reload") == plan.reloads as usize, "the log has another number of reloads than were made");
    findings.require(count("script_error") == 0, "a handler failed");
    server.finish(findings)
}

fn reload_and_kill(server: &mut Server, folder: &Path, plan: &Plan, findings: &mut Findings) -> anyhow::Result<()> {
    let players = |server: &Server| {
        let rooms = vivarium_client::rooms(&server.url).unwrap_or_default();
        rooms.iter().find(|room| room.name == GAME).map_or(0, |room| room.players)
    };
    wait_until("the soak has joined", || Ok(players(server) >= plan.clients))?;
    let mut times = Vec::new();
    let mut kills = 0;
    for version in 1..=plan.reloads {
        fs::write(folder.join("game.luau"), source(version))?;
        let mut reload = server.command();
        reload.args(["admin", "--url", &server.url, "reload", GAME, "--drop"]).arg(folder);
        let began = Instant::now();
        let output = reload.output()?;
        times.push(began.elapsed());
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        findings.require(said.ends_with("in 1 room\n"), format!("reload {version}: {said}"));
        if kills < version * plan.kills / plan.reloads {
            kills += 1;
            server.kill()?;
            server.start_again()?;
            wait_until("the clients are back", || Ok(server.metric("vivarium_clients")? >= plan.clients as f64))?;
        }
        thread::sleep(PLAY);
    }
    times.sort();
    findings.figure("kills", kills);
    findings.figure(
        "`admin reload` took",
        format!("{:.0?} at the median, and {:.0?} at most", times[times.len() / 2], times[times.len() - 1]),
    );
    Ok(())
}

fn logged_events(server: &Server) -> anyhow::Result<Vec<Value>> {
    let mut events = Vec::new();
    for file in fs::read_dir(server.data().join("replays").join(GAME))? {
        let output = server.command().args(["replay", "events", "--json"]).arg(file?.path()).output()?;
        for event in serde_json::Deserializer::from_slice(&output.stdout).into_iter() {
            events.push(event?);
        }
    }
    Ok(events)
}
