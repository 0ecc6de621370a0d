//! UDP and QUIC on real sockets.

use crate::live::relay::Relay;
use crate::live::{Running, until, wait_for};
use vivarium_client::{Client, Error, Input, News, Options, Transport, Vec2};

fn sees_moving(watcher: &Client, mover: &Client) -> bool {
    let owner = Some(mover.mirror().unwrap().player());
    watcher.mirror().unwrap().bodies().iter().any(|body| body.owner == owner && body.velocity != Vec2::ZERO)
}

fn see_each_other_move(mut one: Client, mut other: Client) {
    [&mut one, &mut other]
        .into_iter()
        .for_each(|client| _ = client.send(Input::Steer(Vec2::from_units(0.5, -0.5))).unwrap());
    until(&mut [&mut one, &mut other], |it| sees_moving(it[0], it[1]) && sees_moving(it[1], it[0]));
}

/// A server that clients reach only through these relays, for netcode and for QUIC.
fn behind_relays(config: &str) -> (Running, Relay, Relay) {
    let (udp, quic) = (Relay::start(), Relay::start());
    let public =
        format!("public = \"localhost:{}\"\npublic_quic_port = {}\nudp_ports = 1\n{config}", udp.port, quic.port);
    let server = Running::start(&public);
    (udp.route().inner, quic.route().inner) = (Some(server.server.udp), Some(server.server.quic));
    (server, udp, quic)
}

#[test]
fn a_udp_client_and_a_quic_client_see_each_other_move() {
    let server = Running::start("");
    see_each_other_move(server.join("classic", Transport::Udp), server.join("classic", Transport::Quic));
}

#[test]
fn clients_play_through_a_relay_that_remaps_ports() {
    let (server, udp, quic) = behind_relays("");
    see_each_other_move(server.join("classic", Transport::Udp), server.join("classic", Transport::Quic));
    assert!(udp.route().seen.len() > 3 && quic.route().seen.len() > 3);
}

#[test]
fn a_client_whose_udp_is_blocked_says_so_and_names_the_port() {
    let (server, udp, quic) = behind_relays("[clients]\ntimeout = \"1s\"");
    for (transport, relay) in [(Transport::Udp, udp), (Transport::Quic, quic)] {
        relay.route().inner = None;
        let error = Client::connect(&server.url, Options::default().transport(transport)).err().unwrap();
        assert!(
            error.to_string().starts_with(&format!("no answer from UDP port {} of localhost", relay.port)),
            "{error}"
        );
    }
}

#[test]
fn a_client_that_is_cut_off_comes_back_to_its_seat_by_itself() {
    let (server, udp, quic) = behind_relays("[clients]\ntimeout = \"2s\"\ngrace = \"60s\"");
    for (transport, relay) in [(Transport::Udp, udp), (Transport::Quic, quic)] {
        let mut client = server.join("classic", transport);
        let (player, inner) = (client.mirror().unwrap().player(), relay.route().inner.take());
        until(&mut [&mut client], |it| matches!(it[0].next_news(), Some(News::Reconnecting { .. })));
        relay.route().inner = inner;
        until(&mut [&mut client], |it| it[0].next_news() == Some(News::Resumed));
        assert_eq!(client.mirror().unwrap().player(), player);
    }
}

#[test]
fn one_client_more_than_a_port_holds_goes_to_the_next_and_past_the_last_is_refused_clearly() {
    let server = Running::start("udp_ports = 2\nclients_per_port = 2\n[clients]\ntimeout = \"60s\"");
    let mut clients: Vec<Client> = (0..4).map(|_| server.join("balls", Transport::Udp)).collect();
    let connect = || Client::connect(&server.url, Options::default());
    let full = Error::Denied { status: 503, message: "the server is full: it takes 4 clients over UDP".into() };
    assert_eq!(connect().err(), Some(full));
    clients.pop().unwrap().close();
    wait_for(|| connect().is_ok());
}

#[test]
fn closing_or_dropping_a_client_frees_its_seat_without_the_grace_time() {
    let server = Running::start("[clients]\ngrace = \"1h\"\ntimeout = \"10m\"");
    let players = || server.metric("vivarium_room_players{room=\"balls\"}");
    for transport in [Transport::Udp, Transport::Quic] {
        for end in [Client::close, drop] {
            let client = server.join("balls", transport);
            assert_eq!(players(), 1.0);
            end(client);
            wait_for(|| players() == 0.0);
        }
    }
}

#[test]
fn a_missing_server_and_a_wrong_address_are_told_apart() {
    let url = Running::start("").url.clone();
    assert!(matches!(Client::connect(&url, Options::default()), Err(Error::Unreachable { .. } | Error::Denied { .. })));
    for url in ["", "ftp://127.0.0.1", "http://", "not a url"] {
        assert_eq!(Client::connect(url, Options::default()).err(), Some(Error::Address { url: url.into() }));
    }
}
