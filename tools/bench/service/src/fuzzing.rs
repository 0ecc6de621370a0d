//! schemathesis on the OpenAPI document. Made-up ids would all be refused as missing, so the server is first given
//! users, bots and games, and most requests name those.

use crate::crowd::{self, PATIENCE};
use crate::server::{SECRET, Server};
use crate::{COMPONENT, Findings, PASSWORD};
use anyhow::{Context, ensure};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};
use vivarium_client::service::{GamesOf, Service};

/// The limits on one address would turn most requests away unread.
const CONFIG: &str = "login = { burst = 100000, requests_per_second = 10000 }";
const HOOKS: &str =
    "import schemathesis\nschemathesis.serializer.alias('application/wasm', 'application/octet-stream')";
/// What takes away the things that other requests name comes second, and what ends the login last.
const PASSES: [(&str, &str); 3] = [
    ("--exclude-name-regex", "^DELETE |/(logout|deletion)$"),
    ("--include-name-regex", "^DELETE "),
    ("--include-name-regex", "/(logout|deletion)$"),
];

#[derive(clap::Args)]
pub struct Plan {
    /// Random requests for each route and each caller, beside those for the bounds of each value
    #[arg(long, default_value_t = 100)]
    pub examples: u32,
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

pub fn run(program: &Path, plan: &Plan) -> anyhow::Result<Findings> {
    let mut findings = Findings::default();
    for caller in ["a stranger", "an account", "the admin"] {
        let server = Server::start(program, CONFIG)?;
        let account = furnish(&server)?;
        let token = match caller {
            "a stranger" => None,
            "an account" => account.token(),
            _ => Some(SECRET),
        };
        let (admin, began, mut requests) = (server.admin()?, Instant::now(), 0);
        let mut player = crowd::gather(&server.url, 1, crowd::over_udp)?;
        for pass in PASSES {
            let (output, report) =
                with_announcements(&admin, || crowd::play_during(&mut player, || fuzz(&server, plan, token, pass)))?;
            findings.require(output.is_none(), format!("as {caller}:\n{}", output.unwrap_or_default()));
            requests += report["test_cases"]["generated"].as_u64().context("the report has no count of test cases")?;
        }
        findings.figure(&format!("as {caller}"), format!("{requests} requests, in {:.0?}", began.elapsed()));
        findings = server.finish(findings)?;
    }
    Ok(findings)
}

/// Makes one of each thing that a route can name, and tells schemathesis of them. Returns the account that has them.
fn furnish(server: &Server) -> anyhow::Result<Service> {
    let sign_up = |name| {
        let mut service = Service::new(&server.url)?;
        service.sign_up(name, PASSWORD, None).map(|_| service)
    };
    let (ada, bob, eve) = (sign_up("ada")?, sign_up("bob")?, sign_up("eve")?);
    let bot = ada.create_bot("Snake", "")?.id;
    ada.upload_component(bot, COMPONENT.into())?;
    eve.found_guild("Owls").and_then(|()| eve.invite_to_guild("ada")).and_then(|()| bob.befriend("ada"))?;
    let ids = [
        bot,
        ada.me()?.id,
        bob.me()?.id,
        ada.create_character("Athena")?.id,
        bob.challenge("ada", None)?.id,
        ada.guilds()?.invitations.first().context("the invitation is missing")?.id,
    ];
    let began = Instant::now();
    let game = loop {
        match ada.games(GamesOf::Ladder, None)?.pop() {
            Some(game) => break game.id,
            None => ensure!(began.elapsed() < PATIENCE, "the ladder plays no game"),
        }
        thread::sleep(Duration::from_millis(100));
    };
    let dictionaries = [
        ("ids", json!(ids), &["path.id", "query.player", "query.bot", "body.id", "body.bot"][..]),
        ("numbers", json!([1]), &["path.number", "body.number"]),
        ("games", json!([game]), &["path.game"]),
        ("rooms", json!(["balls", "classic", "duel", "life", "balls.2"]), &["path.room", "body.from"]),
        ("names", json!(["ada", "bob", "eve", "Athena"]), &["body.name", "body.opponent"]),
        ("rivals", json!(["random", "grazer"]), &["body.against"]),
    ];
    // A 503 is an answer: the server is full, or a part of it is off.
    let mut text = "checks.not_a_server_error.expected-statuses = ['1xx', '2xx', '3xx', '4xx', '503']\n".to_owned();
    for (name, values, parameters) in dictionaries {
        text += &format!("dictionaries.{name}.values = {values}\n");
        text.extend(
            parameters.iter().map(|it| format!("parameters.'{it}' = {{ dictionary = '{name}', probability = 0.7 }}\n")),
        );
    }
    fs::write(server.path("schemathesis.toml"), text)?;
    fs::write(server.path("hooks.py"), HOOKS)?;
    Ok(ada)
}

/// They end each wait for the inbox.
fn with_announcements<T: Send>(admin: &Service, work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let worker = scope.spawn(work);
        while !worker.is_finished() {
            drop(admin.announce("hello"));
            thread::sleep(Duration::from_millis(200));
        }
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Returns what it printed if it failed, and its report.
fn fuzz(
    server: &Server,
    plan: &Plan,
    token: Option<&str>,
    pass: (&str, &str),
) -> anyhow::Result<(Option<String>, Value)> {
    let mut command = Command::new("schemathesis");
    command.current_dir(server.path("")).env("SCHEMATHESIS_HOOKS", "hooks");
    command.args(["--config-file", "schemathesis.toml", "run"]);
    command.args([&format!("{}/api/v1/openapi.json", server.url), "--url", &server.url, pass.0, pass.1]);
    command.args([format!("--max-examples={}", plan.examples), format!("--seed={}", plan.seed)]);
    command.args(["--checks=not_a_server_error", "--suppress-health-check=all"]);
    command.args(["--request-timeout=60", "--max-redirects=0", "--generation-database=none", "--warnings=off"]);
    command.args(["--no-color", "--report=json", "--report-json-path=report.json"]);
    command.args(token.map(|token| format!("--header=Authorization: Bearer {token}")));
    let output = command.output().context("cannot run schemathesis")?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let report =
        fs::read(server.path("report.json")).with_context(|| format!("schemathesis did not run:\n{printed}"))?;
    Ok(((!output.status.success()).then_some(printed), serde_json::from_slice(&report)?))
}
