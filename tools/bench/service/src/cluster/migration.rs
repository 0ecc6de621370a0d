//! `vivarium migrate`: what a single process kept is all there in the cluster, which goes on from it.

use super::clients::*;
use super::fixture::{Services, check_on, segments};
use super::{SMALL_ROOMS, small_config};
use crate::logs::SeenTicks;
use crate::server::Server;
use crate::wait::wait_until;
use crate::{COMPONENT, Findings};
use anyhow::ensure;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Output;
use vivarium_client::Client;
use vivarium_client::service::{Board, GameRecord, GamesOf, Service};

const NAMES: [&str; 2] = ["ada", "bob"];

/// Two people play a rated game.
fn play(url: &str, [a, b]: [&Account; 2]) -> anyhow::Result<GameRecord> {
    let mut clients = [connect(url, a.options())?, connect(url, b.options())?];
    let record = play_match([a, b], &mut clients, None);
    clients.into_iter().for_each(Client::close);
    record
}

/// Leaves it stopped, with a character, a bot, and games of players and of bots.
fn live_on(server: &mut Server) -> anyhow::Result<GameRecord> {
    let [ada, bob] = [Account::sign_up(&server.url, NAMES[0])?, Account::sign_up(&server.url, NAMES[1])?];
    ada.service.create_character("Aria")?;
    ada.service.befriend("bob").and_then(|()| bob.service.befriend("ada"))?;
    let (bot, record) = (bob.push(COMPONENT)?, play(&server.url, [&ada, &bob])?);
    wait_until("the bot has played on the ladder", || Ok(!bob.service.games(GamesOf::Bot(bot), None)?.is_empty()))?;
    server.stop().map(|()| record)
}

/// All that the two accounts can ask for, by a name for each part.
fn view(url: &str) -> anyhow::Result<BTreeMap<String, Value>> {
    let mut view = BTreeMap::new();
    for name in NAMES {
        let Account { id, service } = Account::log_in(url, name)?;
        let bots = service.bots()?;
        let versions = bots.iter().map(|bot| service.versions(bot.id)).collect::<Result<Vec<_>, _>>()?;
        let friends = Vec::from_iter(service.friends()?.into_iter().map(|friend| (friend.id, friend.bond)));
        let parts = [
            ("account", json!([service.me()?, service.characters()?, friends])),
            ("bots", json!([bots, versions])),
            ("rating", json!(service.rating(id)?)),
        ];
        view.extend(parts.map(|(part, value)| (format!("the {part} of {name}"), value)));
    }
    let service = Service::new(url)?;
    for board in [Board::Players, Board::Bots] {
        view.insert(format!("the rankings of {board:?}"), json!(service.rankings(board, 1)?));
    }
    for game in [service.games(GamesOf::Rooms, None)?, service.games(GamesOf::Ladder, None)?].concat() {
        view.insert(format!("game {}", game.id), json!([game, outline(url, &game.id)?]));
    }
    Ok(view)
}

fn migrate(server: &Server, services: &Services) -> anyhow::Result<Output> {
    let mut command = server.command();
    command.args(["migrate", "--json", "--bus", &services.nats.url(), "--store", &services.postgres.url()]);
    Ok(command.arg("--data").arg(server.data()).output()?)
}

pub fn check(program: &Path) -> anyhow::Result<Findings> {
    let mut server = Server::start(program, &format!("ladder.rest = '100ms'\n{SMALL_ROOMS}"))?;
    let old_game = live_on(&mut server)?;
    server.configure(&small_config())?;
    server.start_again()?;
    let before = view(&server.url)?;
    server.stop()?;

    let services = Services::start()?;
    let first = migrate(&server, &services)?;
    ensure!(first.status.success() && serde_json::from_slice::<Value>(&first.stdout).is_ok(), "migrate gave {first:?}");
    let second = migrate(&server, &services)?;
    let says_why = String::from_utf8_lossy(&second.stderr).contains("account");
    ensure!(second.status.code() == Some(2) && says_why, "migrating into a store with accounts gave {second:?}");

    check_on(services, program, &small_config(), |cluster, findings| {
        let after = view(&cluster.url)?;
        findings.require(before.keys().eq(after.keys()), format!("{:?} became {:?}", before.keys(), after.keys()));
        for (part, value) in &before {
            findings
                .require(after.get(part) == Some(value), format!("{part} was {value}, and is {:?}", after.get(part)));
        }
        let (served, file) =
            (segments(cluster.login(), "duel")?, |path: &Path| path.extension() == Some("replay".as_ref()));
        for entry in fs::read_dir(server.data().join("replays/duel"))?.flatten().filter(|it| file(&it.path())) {
            let name = entry.file_name().display().to_string();
            findings.require(served.get(&name) == Some(&fs::read(entry.path())?), format!("{name} is lost or changed"));
        }

        // New ids and numbers come after those that were copied, and a copied bot plays.
        let [cy, di] = [Account::sign_up(&cluster.url, "cy")?, Account::sign_up(&cluster.url, "di")?];
        let new_game = play(&cluster.url, [&cy, &di])?;
        findings.require(new_game.number > old_game.number, format!("{new_game:?} comes before {old_game:?}"));
        let bob = Account::log_in(&cluster.url, NAMES[1])?;
        for bot in bob.service.bots()? {
            outline(&cluster.url, &bob.service.try_bot(bot.id, "random")?.game)?;
        }
        cluster.audit_logs(&["duel"], &SeenTicks::new(), findings)
    })
}
