//! Junk, cut, repeated and oversized packets are dropped and counted, and play goes on.

use crate::harness::{Harness, each_seed, ms, weather};
use crate::live::relay::Relay;
use crate::live::{Running, until};
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::net::UdpSocket;
use vivarium_client::internal::Session;
use vivarium_client::{Input, Transport, Vec2};
use vivarium_sync::codec;
use vivarium_sync::link::Link;
use vivarium_sync::message::{Report, Request};
use vivarium_sync::stream::Ack;

fn unreliable(message: &[u8]) -> Vec<u8> {
    [&[8], message].concat()
}

fn mangled(random: &mut ChaCha8Rng, packet: &[u8]) -> Vec<u8> {
    let mut packet = packet.to_vec();
    let at = random.random_range(0..packet.len());
    match random.random_range(0..4) {
        0 => packet.truncate(at),
        1 => packet[at] ^= 1 << random.random_range(0..8),
        2 => packet[at..].fill(0xff),
        _ => random.fill_bytes(&mut packet[at..]),
    }
    packet
}

#[test]
fn each_kind_of_bad_packet_from_a_client_with_a_ticket_is_counted_and_its_connection_lives() {
    let mut it = Harness::stage(0, "chaos = 2");
    let who = it.join("stage", weather(0, 0));
    let lying_ack = Report { stream: 1, ack: Ack { next: u64::MAX, ..Ack::default() }, inputs: Vec::new() };
    let packets = [
        ("empty", vec![]),
        ("of no kind", vec![9, 1, 2, 3]),
        ("a reliable slice past its count", vec![2, 1, 0, 0, 9, 2, 1, 7]),
        ("an unreliable slice past its count", vec![3, 1, 1, 0, 9, 2, 1, 7]),
        ("on no channel", vec![0, 1, 9, 0, 1, 60, 1, 7]),
        ("renet's own unreliable kind", vec![1, 1, 1, 0, 1, 1, 7]),
        ("an empty reliable message", vec![0, 1, 0, 0, 1, 60, 0]),
        ("an ack that runs backwards", vec![4, 1, 2, 9, 0]),
        ("cut", vec![0, 1, 0, 0, 1, 60, 20, 1, 1, 1]),
        ("oversized", unreliable(&[0; 1200])),
        ("not a report", unreliable(&[0xff; 30])),
        ("a report of endless inputs", unreliable(&[1, 0, 0, 0, 0xfd, 255, 255, 255, 255, 255, 255, 255, 127])),
        ("an ack of what was never sent", unreliable(&codec::encode(&lying_ack))),
    ];
    let peer = it.client(who).peer;
    for (count, (what, packet)) in (1..).zip(packets) {
        it.inject(peer, &packet);
        assert_eq!(it.metrics.dropped.malformed.get(), count, "{what}");
    }
    it.apply(who, Input::Steer(Vec2::splat(5)));
    assert_eq!(it.mirror(who).seat().top_speed, 5);
}

#[test]
fn a_flood_of_mangled_packets_is_cut_to_the_rate_limit_and_harms_nobody_else() {
    each_seed(6, |seed| {
        let mut it = Harness::new(seed, "");
        let (rogue, honest) = (it.join("balls", weather(0, 0)), it.join("balls", weather(0, 0)));
        let (peer, mut random) = (it.client(rogue).peer, ChaCha8Rng::seed_from_u64(seed));
        it.client(rogue).frozen = true;
        let inputs = vec![
            (9, Input::Steer(Vec2::splat(9))),
            (10, Input::Act { action: 1, step: Some(3) }),
            (11, Input::Look(Vec2::ZERO)),
        ];
        let report = codec::encode(&Report { stream: 1, ack: Ack::default(), inputs });
        let join = codec::encode(&Request::Join { request: 9, room: "classic".into(), role: Default::default() });
        let before = it.mirror(honest).whole_ticks();
        for round in 0..500 {
            let reliable =
                [&[0, 50, 0, 0, 1, 2 + (round / 10) as u8, join.len() as u8], &mangled(&mut random, &join)[..]]
                    .concat();
            for packet in [
                unreliable(&mangled(&mut random, &report)),
                mangled(&mut random, &unreliable(&report)),
                reliable,
                vec![4, 3, 9, 2, 0],
            ] {
                it.inject(peer, &packet);
            }
            it.step();
        }
        assert!(it.metrics.dropped.over_limit.get() > 1000 && it.metrics.dropped.malformed.get() > 100);
        assert!(it.mirror(honest).whole_ticks() - before >= 59);
    });
}

#[test]
fn a_peer_whose_packet_numbers_fall_breaks_its_link_before_they_pile_up() {
    let mut link = Link::new(ms(0));
    for sequence in (0..1000u16).rev().map(|it| 0x4000 | (2 * it)) {
        link.receive(ms(0), &[&[4], &sequence.to_be_bytes()[..], &[0; 3]].concat()).unwrap();
        link.flush(ms(0), None, |_| {});
    }
    assert!(link.is_broken());
}

#[test]
fn a_connection_that_never_shows_a_ticket_is_dropped_however_much_it_talks() {
    let mut it = Harness::new(0, "");
    let peer = it.open_path(weather(0, 0));
    for _ in 0..60 {
        it.inject(peer, &[4, 1, 0, 0, 0]);
        it.run(ms(100));
    }
    assert!(it.network.paths[&peer].hung_up);
}

#[test]
fn a_client_survives_mangled_packets_from_its_server() {
    let mut it = Harness::stage(0, "chaos = 8");
    let who = it.join("stage", weather(0, 0));
    it.run(ms(1500));
    let (packets, now) = (std::mem::take(&mut it.path(who).sent), it.now());
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut noticed = 0;
    for _ in 0..1500 {
        let mut session = Session::default();
        session.open(now, Vec::new());
        let victim = random.random_range(0..packets.len());
        for (index, packet) in packets.iter().enumerate() {
            session.receive(now, &if index == victim { mangled(&mut random, packet) } else { packet.clone() });
        }
        drop(session.mirror().map(|mirror| mirror.bodies()));
        noticed += usize::from(session.ending(now, ms(1)).is_some());
    }
    assert!(noticed > 300, "{noticed}");
}

#[test]
fn junk_from_strangers_is_counted_while_ticks_and_clients_go_on() {
    let server = Running::start("");
    let (mut udp, mut quic) = (server.join("balls", Transport::Udp), server.join("balls", Transport::Quic));
    let (stranger, mut random) = (UdpSocket::bind("127.0.0.1:0").unwrap(), ChaCha8Rng::seed_from_u64(0));
    let (tick, mut prefix) = (udp.mirror().unwrap().tick(), 0u8);
    until(&mut [&mut udp, &mut quic], |clients| {
        for length in [0, 1, 17, 18, 19, 25, 300, 1078, 1200, 1401, 9000] {
            let mut junk = vec![0; length];
            random.fill_bytes(&mut junk);
            prefix = prefix.wrapping_add(1);
            junk.iter_mut().take(1).for_each(|first| *first = prefix);
            [server.server.udp, server.server.quic]
                .iter()
                .flatten()
                .for_each(|port| drop(stranger.send_to(&junk, port)));
        }
        clients.iter().all(|client| client.mirror().unwrap().tick() > tick + 45)
    });
    assert!(server.metric("vivarium_dropped_packets_total{reason=\"junk\"}") > 200.0);
    assert!(udp.is_connected() && quic.is_connected() && server.server.is_healthy());
}

#[test]
fn repeated_and_cut_datagrams_from_a_clients_own_address_change_nothing() {
    let relay = Relay::start();
    let server = Running::start(&format!("public = \"127.0.0.1:{}\"", relay.port));
    relay.route().inner = server.server.udp;
    relay.route().extra_copies = 50;
    let mut client = server.join("stage", Transport::Udp);
    for action in 0..5 {
        client.send(Input::Act { action, step: None }).unwrap();
        until(&mut [&mut client], |it| it[0].waiting_inputs() == 0);
    }
    assert_eq!(client.mirror().unwrap().seat().values, [0, 1, 2, 3, 4]);
    assert!(server.metric("vivarium_dropped_packets_total{reason=\"junk\"}") > 200.0);
}

#[test]
fn a_link_breaks_once_too_many_messages_wait_for_its_peer() {
    let mut link = Link::new(ms(0));
    for count in 0..=1024 {
        link.send_reliable(vec![0; 900].into());
        assert_eq!(link.is_broken(), count == 1024);
    }
}
