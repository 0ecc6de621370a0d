//! `vivarium soak`.

use super::games::GameFolders;
use anyhow::Context;
use clap::ValueEnum;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use toml::{Table, Value};
use vivarium_base::draft::Draft;
use vivarium_base::random;
use vivarium_client::{Conditions, Transport, from_units};
use vivarium_config::{Config, read_file};
use vivarium_script::with_luau;
use vivarium_sim::{Games, rules_without_script};
use vivarium_soak::{Plan, Playbook, Requirement, Steering, Target};

const MAX_CLIENTS: i64 = 20_000;
const PLAYBOOKS: &[Playbook] = &[vivarium_vale_tools::PLAYBOOK];

#[derive(clap::Args)]
pub struct Arguments {
    /// A running server; set VIVARIUM_ADMIN_TOKEN to its secret, for the log and the metrics. Without one, the soak
    /// starts its own
    url: Option<String>,
    #[arg(long)]
    room: String,
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_CLIENTS))]
    clients: u32,
    /// How long to play once all have joined, such as 60s or 2h
    #[arg(long, value_name = "D", value_parser = |text: &str| duration(text, "100ms", "7days"))]
    duration: Duration,
    #[arg(long, default_value = "udp", ignore_case = true)]
    transport: Transports,
    #[arg(long, default_value = "turn", ignore_case = true)]
    steer: Steer,
    /// Datagrams lost, in each direction
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = share)]
    loss: f64,
    /// Delay, in each direction
    #[arg(long, value_name = "D", default_value = "0ms", value_parser = |text: &str| duration(text, "0s", "1m"))]
    latency: Duration,
    /// Each delay is up to this much shorter or longer
    #[arg(long, value_name = "D", default_value = "0ms", value_parser = |text: &str| duration(text, "0s", "1m"))]
    jitter: Duration,
    /// Clients replaced each second
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = share)]
    churn: f64,
    /// Fixes the players' choices, the network's luck and the seed of the soak's own room [default: random]
    #[arg(long, value_name = "S", value_parser = clap::value_parser!(u64).range(..1 << 53))]
    seed: Option<u64>,
    /// The configuration of the soak's own server. Rules that it leaves out are sized for the clients
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    config: Option<PathBuf>,
    #[command(flatten)]
    pub games: GameFolders,
    /// The side of the box that each client must see [default: what the room promises]
    #[arg(long, value_name = "UNITS")]
    view: Option<u32>,
    /// Fail unless a figure meets this, such as 'tick_ms_p99<5'; may be given many times
    #[arg(long, value_name = "CONDITION")]
    require: Vec<Requirement>,
    /// Leave the room's log in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Write the figures, and plots of them over time, as one web page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Transports {
    Udp,
    Quic,
    Ws,
    /// Half UDP, half QUIC
    Mixed,
}

#[derive(Clone, Copy, ValueEnum)]
enum Steer {
    /// A new heading about once a second
    Turn,
    /// Up to 3 degrees every tick
    Always,
}

fn duration(text: &str, least: &str, most: &str) -> Result<Duration, String> {
    let parse = |text: &str| {
        humantime::parse_duration(text).map_err(|error| format!("{error}; write it like 500ms, 60s or 2h"))
    };
    let duration = parse(text)?;
    if (parse(least)?..=parse(most)?).contains(&duration) {
        Ok(duration)
    } else {
        Err(format!("it must be from {least} to {most}"))
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    let percent =
        text.trim().trim_end_matches('%').parse().ok().filter(|percent: &f64| (0.0..=100.0).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or("it must be a number from 0 to 100")
}

pub fn run(arguments: Arguments, games: &Games) -> anyhow::Result<ExitCode> {
    let room = arguments.room.trim().to_ascii_lowercase();
    let seed = arguments.seed.unwrap_or_else(random::number);
    let file = arguments.config.as_deref();
    let (games, config) = arguments.games.configure_from(file, games)?;
    let target = match arguments.url {
        Some(url) => Target::Running { url, admin_token: super::admin_token() },
        None => Target::Own {
            config: own_config(&games, &config, file, &room, arguments.clients, seed)?,
            admin_token: hex::encode(random::bytes::<16>()),
            folders: arguments.games.folders,
        },
    };
    if matches!(target, Target::Running { admin_token: None, .. }) {
        eprintln!(
            "warning: without VIVARIUM_ADMIN_TOKEN the room's log cannot be fetched, so the soak will fail its check"
        );
    }
    let has_bad_network = arguments.loss > 0.0 || !(arguments.latency + arguments.jitter).is_zero();
    if has_bad_network && matches!(arguments.transport, Transports::Ws) {
        eprintln!("warning: --loss, --latency and --jitter apply to datagrams, so they do nothing to a WebSocket");
    }
    let mut conditions = Conditions::default();
    conditions.loss = arguments.loss;
    conditions.latency = arguments.latency;
    conditions.jitter = arguments.jitter;
    let plan = Plan {
        target,
        room,
        clients: arguments.clients,
        duration: arguments.duration,
        transports: match arguments.transport {
            Transports::Udp => vec![Transport::Udp],
            Transports::Quic => vec![Transport::Quic],
            Transports::Ws => vec![Transport::Ws],
            Transports::Mixed => vec![Transport::Udp, Transport::Quic],
        },
        steering: match arguments.steer {
            Steer::Turn => Steering::Turn,
            Steer::Always => Steering::Always,
        },
        conditions,
        churn: arguments.churn,
        seed,
        view: arguments.view.map(|units| from_units(units.into())),
        keep: arguments.keep,
        playbooks: PLAYBOOKS,
    };
    let cannot_write = |path: &Path| format!("cannot write {}", path.display());
    // The file is tried now, so that a long soak does not end in this error.
    if let Some(path) = &arguments.report {
        Draft::beside(path).with_context(|| cannot_write(path))?;
    }
    let mut report = vivarium_soak::run(&with_luau(games), &plan)?;
    arguments.require.iter().for_each(|requirement| report.require(requirement));
    super::print(&format!("{}\n", if arguments.json { serde_json::to_string(&report)? } else { report.to_string() }))?;
    if let Some(path) = &arguments.report {
        let write = |draft: Draft| draft.write(|out| Ok(out.write_all(report.to_html(&plan)?.as_bytes())?));
        Draft::beside(path).and_then(write).with_context(|| cannot_write(path))?;
    }
    Ok(ExitCode::from(u8::from(!report.ok)))
}

/// The user's configuration, on free loopback ports, with the one room, and with whatever it leaves unsaid sized
/// for the clients.
fn own_config(
    games: &Games,
    config: &Config,
    file: Option<&Path>,
    name: &str,
    clients: u32,
    seed: u64,
) -> anyhow::Result<String> {
    let text = file.map(read_file).transpose()?.unwrap_or_default();
    let (known, spec) = config.room(name)?;
    let mut root: Table = text.parse()?;
    let table = |value: Option<&Value>| value.and_then(Value::as_table).cloned().unwrap_or_default();
    let mut room = table(root.get("rooms").and_then(|rooms| rooms.get(name)));
    room.insert("game".into(), spec.game.clone().into());
    room.entry("seed").or_insert((seed as i64).into());
    // Under churn, those who leave overlap with those who replace them.
    let places = 2 * i64::from(clients) + 16;
    let mut rooms = Table::new();
    if PLAYBOOKS.iter().any(|playbook| playbook.game == spec.game) {
        // Its clients spread over all of the game's rooms and lines, as those are.
        rooms = table(root.get("rooms"));
        rooms.retain(|other, _| config.rooms.get(other).is_some_and(|other| other.is_of(&spec.game)));
        if !rooms.contains_key(name) {
            room.insert("max_players".into(), i64::from(known.max_players).into());
            room.insert("lines".into(), i64::from(known.lines).into());
        }
    } else {
        let sized = games.rules_sized_for(spec, clients).context("the room cannot be sized for so many")?;
        let mut rules: Table = rules_without_script(&sized).parse()?;
        rules.extend(table(room.get("rules")));
        room.insert("rules".into(), rules.into());
        let bots: i64 = table(room.get("bots")).values().filter_map(Value::as_integer).sum();
        let seats = if known.on_demand { known.max_players.into() } else { places + bots };
        room.entry("max_players").or_insert(seats.into());
        room.insert("on_demand".into(), known.on_demand.into());
        // The figures are those of one room.
        room.insert("lines".into(), 1.into());
    }
    rooms.insert(name.into(), room.into());
    let mut login = table(root.get("login"));
    login.entry("max_online").or_insert((2 * places).into());
    login.insert("guests".into(), true.into());
    login.remove("min_client_version");
    root.insert("login".into(), login.into());
    let mut scene = table(root.get("scene"));
    // The folder of `--keep` may hold the room of an earlier soak.
    scene.insert("resume".into(), false.into());
    if known.on_demand {
        // A room stays open for a little after its game, and random players end theirs at once.
        scene.entry("max_rooms").or_insert((8 * places).min(100_000).into());
    }
    root.insert("scene".into(), scene.into());
    root.insert("rooms".into(), rooms.into());
    root.entry("udp_clients").or_insert((2 * places).into());
    root.entry("quic_clients").or_insert((2 * places).into());
    root.entry("ws_clients").or_insert((2 * places).into());
    root.retain(|key, _| {
        !["quic", "udp", "public", "public_quic_port", "public_socket", "tls", "domain"].contains(&key)
    });
    root.insert("http".into(), "127.0.0.1:0".into());
    Ok(root.to_string())
}
