//! Reaching and running rooms that are on other nodes.

use super::clients::*;
use super::fixture::{Role, check, segments};
use super::small_config;
use super::soak::players;
use crate::Findings;
use crate::logs::SeenTicks;
use crate::wait::wait_until;
use anyhow::ensure;
use std::collections::BTreeMap;
use std::path::Path;
use vivarium_client::{Client, Error, News, Options, RefusalCode, Transport};

/// Over each transport, two players on different gates steer and see each other.
pub fn transports(program: &Path) -> anyhow::Result<Findings> {
    check(program, &small_config(), |cluster, _| {
        for transport in [Transport::Udp, Transport::Quic, Transport::Ws] {
            let options = Options::default().transport(transport);
            let mut clients = connect_apart(cluster, [options.clone(), options])?;
            clients.iter_mut().try_for_each(|client| join(client, "hall").and_then(|()| steer(client)))?;
            for (one, other) in [(0, 1), (1, 0)] {
                until(&mut clients.each_mut(), &format!("one sees the other over {transport:?}"), |it| {
                    let owner = Some(mirror(it[other])?.player());
                    Ok(mirror(it[one])?.bodies().iter().any(|body| body.owner == owner))
                })?;
            }
            clients.into_iter().for_each(Client::close);
            wait_until("both have left", || Ok(cluster.clients()? == [0, 0]))?;
        }
        Ok(())
    })
}

/// One connection goes to and fro between rooms on different hosts, and has one seat at a time.
pub fn moving(program: &Path) -> anyhow::Result<Findings> {
    check(program, &small_config(), |cluster, _| {
        let (mut client, elsewhere) = (connect(&cluster.url, Options::default())?, room_elsewhere(cluster)?);
        for [room, other] in [["hall", elsewhere], [elsewhere, "hall"]].repeat(2) {
            join(&mut client, room).and_then(|()| steer(&mut client))?;
            until(&mut [&mut client], &format!("its one seat is in {room}"), |_| {
                Ok([room, other].map(|room| players(&cluster.url, room)) == [Some(1), Some(0)])
            })?;
        }
        let is_break = |news: &News| matches!(news, News::Reconnecting { .. } | News::SeatLost { .. });
        let breaks = Vec::from_iter(std::iter::from_fn(|| client.next_news()).filter(is_break));
        ensure!(breaks.is_empty(), "on the way it had {breaks:?}");
        Ok(())
    })
}

/// An admin changes a rule of a room on each host, and closes and opens it. Every node then serves the same log.
pub fn administration(program: &Path) -> anyhow::Result<Findings> {
    check(program, &small_config(), |cluster, findings| {
        let (admin, rooms) = (cluster.admin()?, ["hall", room_elsewhere(cluster)?]);
        let mut client = connect(&cluster.url, Options::default())?;
        for room in rooms {
            join(&mut client, room)?;
            let (before, instance) = (mirror(&client)?.seat().top_speed, mirror(&client)?.run().instance);
            let rules = admin.change_rules(room, &BTreeMap::from([("speed".into(), 25.0)]))?;
            ensure!(rules.get("speed") == Some(&25.0) && admin.rules(room)? == rules, "{room} has {rules:?}");
            until(&mut [&mut client], "the player is slower", |it| Ok(mirror(it[0])?.seat().top_speed < before))?;

            admin.close_room(room)?;
            await_news(&mut client, "the seat is lost", |news| matches!(news, News::SeatLost { .. }).then_some(()))?;
            wait_until("no host runs it", || Ok(cluster.those(Role::Scene, |host| host.runs(room))?.is_empty()))?;
            let answer = client.join(room);
            let is_refused =
                matches!(&answer, Err(Error::Refused { reason }) if reason.code == RefusalCode::RoomClosed);
            ensure!(is_refused, "joining a closed room gave {answer:?}");
            for node in cluster.living() {
                wait_until(&format!("{} serves the log that the login node does", node.name), || {
                    let log = segments(node, room)?;
                    Ok(!log.is_empty() && log == segments(cluster.login(), room)?)
                })?;
            }

            admin.open_lasting_room(room, room)?;
            join(&mut client, room)?;
            ensure!(mirror(&client)?.run().instance != instance, "a room that was closed has gone on");
        }
        cluster.audit_logs(&rooms, &SeenTicks::new(), findings)
    })
}
