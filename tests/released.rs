//! What a release wrote or sent is still understood. The files in `fixtures` never change, as they stand for what people
//! have. The database's is tried in `service/database.rs`, and the replay's in the crate `replay`.

use crate::harness::puppet::at;
use crate::harness::{BOTS, Harness, games, ms};
use crate::live::program::run;
use crate::live::{Data, Running, until};
use std::fs;
use std::time::Duration;
use vivarium_base::user::User;
use vivarium_bots::Bot;
use vivarium_bus::message::{Applicant, RoomRequest, RoomRequests, open};
use vivarium_client::internal::Session;
use vivarium_client::{Conditions, Event, Input, News, Note, Role, Transport, Vec2};
use vivarium_config::Config;
use vivarium_replay::Record;
use vivarium_sim::Entry;
use vivarium_sync::{Advance, Frame, UserId, World};

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Each line has a time in milliseconds, a direction, and a message in hexadecimal.
fn recorded(name: &str, direction: &str) -> Vec<(Duration, Vec<u8>)> {
    let read = |line: &str| {
        let (time, message) = line.split_once(&format!(" {direction} "))?;
        Some((ms(time.parse().unwrap()), hex::decode(message).unwrap()))
    };
    fs::read_to_string(fixture(name)).unwrap().lines().filter_map(read).collect()
}

#[test]
fn a_client_follows_a_server_of_protocol_2() {
    let (mut session, mut last) = (Session::default(), None);
    session.open(ms(0), Vec::new());
    session.join("stage", Role::Player).unwrap();
    for (time, packet) in recorded("protocol-2.txt", "down") {
        session.receive(time, &packet);
        last = session
            .mirror()
            .map(|it| (it.bodies(), it.seat().clone(), it.name_of(it.player()).map(String::from)))
            .or(last);
    }
    let (bodies, seat, name) = last.unwrap();
    assert_eq!((&seat.values[..], seat.top_speed, name.as_deref()), (&[3][..], 5, Some("ada")));
    let bodies = Vec::from_iter(
        bodies.iter().map(|it| (it.kind, it.position.y, it.velocity, it.data.as_deref().map_or(0, <[u8]>::len))),
    );
    assert_eq!(bodies, [(1, at(0, 300).y, Vec2::new(7, 0), 0), (2, at(0, 330).y, Vec2::ZERO, 1500)]);
    let news = Vec::from_iter(std::iter::from_fn(|| session.next_news()));
    assert!(news.iter().any(|it| matches!(it, News::Event { event: Event::Game { text, .. }, .. } if text == "hear")));
    assert!(news.iter().any(|it| matches!(it, News::Note(Note::Chat { text, .. }) if text == "hello")));
    assert!(
        matches!(news[..], [News::Joined { .. }, .., News::Left] | [_, News::Joined { .. }, .., News::Left]),
        "{news:?}"
    );
}

/// A ticket means nothing to a client, and only the process that made it can read it. So the one in the recorded first
/// packet is replaced, with the two lengths that cover it.
fn with_ticket(first: &[u8], ticket: &[u8]) -> Vec<u8> {
    let hello = [&first[7..9], &[ticket.len() as u8], ticket].concat();
    let length = 0x4000 | hello.len() as u16;
    [&first[..6], &length.to_be_bytes(), &hello, &first[7 + usize::from(first[6])..]].concat()
}

#[test]
fn a_server_serves_a_client_of_protocol_2() {
    let mut it = Harness::stage(0, "");
    let (peer, began) = (it.open_path(Conditions::default()), it.now());
    let mut packets = recorded("protocol-2.txt", "up");
    packets[0].1 = with_ticket(&packets[0].1, &it.ticket(&User::guest(UserId(1000), "ada".into())));
    for (time, packet) in packets {
        it.run((began + time).saturating_sub(it.now()));
        it.inject(peer, &packet);
    }
    it.run(ms(100));
    let log = it.log("stage");
    let ticks =
        log.iter().filter_map(|(_, it)| if let Record::Tick { entries, .. } = it { Some(entries) } else { None });
    let entries = Vec::from_iter(ticks.flatten());
    assert!(matches!(entries[..], [Entry::Join { name, .. }, .., Entry::Leave { .. }] if name == "ada"), "{entries:?}");
    let inputs = Vec::from_iter(
        entries.iter().filter_map(|it| if let Entry::Input { input, .. } = it { Some(input.clone()) } else { None }),
    );
    assert!(inputs.ends_with(&[Input::Act { action: 3, step: None }, Input::Steer(Vec2::splat(5))]), "{inputs:?}");
    assert_eq!(it.metrics.dropped.malformed.get(), 0);
}

#[test]
fn a_client_of_protocol_1_is_told_to_upgrade() {
    let mut harness = Harness::stage(0, "");
    let peer = harness.open_path(Conditions::default());
    harness.inject(peer, &recorded("protocol-1.txt", "up")[0].1);
    harness.run(ms(100));
    let mut session = Session::default();
    session.open(ms(0), Vec::new());
    harness.network.paths[&peer].sent.iter().for_each(|packet| session.receive(ms(0), packet));
    let ending = session.ending(ms(0), ms(1)).unwrap();
    assert!(ending.reason.ends_with("upgrade the client") && !ending.is_temporary, "{ending:?}");
}

#[test]
fn bus_messages_of_version_1_are_refused_by_name() {
    let error = open::<Frame>(&recorded("bus-1.txt", "frame")[0].1).unwrap_err();
    assert!(error.to_string().contains("another version"), "{error}");
}

#[test]
fn bus_messages_of_version_2_are_read() {
    let frames = Vec::from_iter(recorded("bus-2.txt", "frame").iter().map(|(_, bytes)| open::<Frame>(bytes).unwrap()));
    let mut world = World::from_keyframe(&frames[0]).unwrap();
    assert!(frames[1..].iter().all(|frame| world.apply(frame) == Ok(Advance::Moved)));
    assert_eq!(world.seat(world.player_of(UserId(7)).unwrap()).unwrap().0.seat.values, [9, 3]);
    let asks =
        Vec::from_iter(recorded("bus-2.txt", "post").iter().flat_map(|(_, it)| open::<RoomRequests>(it).unwrap().asks));
    assert!(matches!(
        &asks[..],
        [
            RoomRequest::Keyframe,
            RoomRequest::Join(Applicant { character: Some(_), .. }),
            RoomRequest::Inputs { .. },
            RoomRequest::Present(_),
            RoomRequest::Leave { .. },
            RoomRequest::Tune(_),
            RoomRequest::Close,
            RoomRequest::Displace(_),
            RoomRequest::Disconnected(_),
            RoomRequest::Arrive { .. },
            RoomRequest::Recall { .. },
        ]
    ));
}

#[test]
fn rooms_that_were_open_under_marker_1_go_on() {
    let data = Data::new();
    for entry in walkdir::WalkDir::new(fixture("data-1")).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        let copy = data.0.path().join(entry.path().strip_prefix(fixture("data-1")).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).and_then(|()| fs::copy(entry.path(), copy)).unwrap();
    }
    let server = Running::start_in(data, &fs::read_to_string(fixture("data-1/vivarium.toml")).unwrap());
    for room in ["balls", "annex", "life"] {
        let mut client = server.join(room, Transport::Ws);
        until(&mut [&mut client], |it| it[0].mirror().is_some());
        assert_eq!(client.mirror().unwrap().run().epoch, 1, "{room}");
    }
    let data = server.stop();
    assert_eq!(run(&["replay", "verify", &data.path("replays")]).status, 0);
}

#[test]
fn a_configuration_with_every_key_of_the_first_release_is_read() {
    let config = Config::parse("", &fs::read_to_string(fixture("configuration-1.toml")).unwrap(), &games()).unwrap();
    assert_eq!(Vec::from_iter(config.rooms.keys()), ["balls", "classic", "duel", "life"]);
    assert_eq!(config.udp_clients, 32 * 128);
    assert_eq!((config.clients.grace, config.replays.segment_mb), (Duration::from_secs(20), 64));
}

#[test]
fn bots_of_each_released_world_play() {
    let mut it = Harness::new(0, "");
    for (room, file) in [("duel", "duel-1.wasm"), ("balls", "scene-1.wasm"), ("balls", "room-2.wasm")] {
        let [who, _] = [(); 2].map(|()| it.join(room, Conditions::default()));
        it.until("its turn", |it| room != "duel" || it.mirror(who).seat().turn.is_some());
        let mut bot = BOTS.load(&fs::read(fixture(file)).unwrap()).unwrap().instance(0);
        assert!(!bot.ask(&it.mirror(who).perception()).inputs.unwrap().is_empty(), "{file}");
    }
}
