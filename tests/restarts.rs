//! A server that is killed or stopped, and started again on its data.

use crate::live::program::{Served, run};
use crate::live::{Data, Running, until, wait_for};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::fs;
use vivarium_client::{Client, Input, News, Options, Transport, Vec2};

const ROOMS: &str = "[clients]
timeout = '1s'
[replays]
snapshot_interval = '1s'
[rooms.balls]
game = 'balls'
bots.grazer = 2
rules = { world = 200, eat_ratio = 10 }
[rooms.duel]
game = 'snake'
max_players = 2
on_demand = true
rules = { walls = 0, move_time = 3 }";

struct Machine {
    data: Data,
    server: Served,
}

impl Machine {
    fn start() -> Self {
        let data = Data::new();
        let server =
            Served::start_with(&data, &["--http", "127.0.0.1:0", "--config", &data.write("config.toml", ROOMS)]);
        Self { data, server }
    }

    fn connect(&self, transport: Transport) -> Client {
        Client::connect(&self.server.url, Options::default().transport(transport)).unwrap()
    }

    fn kill(&mut self) {
        self.server.child.kill().and_then(|()| self.server.child.wait()).unwrap();
    }

    /// On the same HTTP port, as that is all that clients know.
    fn start_again(&mut self) {
        let (http, config) = (self.server.url.replace("http://", ""), self.data.path("config.toml"));
        self.server = Served::start_with(
            &self.data,
            &["--http", &http, "--quic", "127.0.0.1:0", "--udp", "127.0.0.1:0", "--config", &config],
        );
    }

    fn stop_and_verify(self) -> Data {
        drop(self.server);
        let verified = run(&["replay", "verify", &self.data.path("replays")]);
        assert!(verified.status == 0 && !verified.out.contains("unrecorded"), "{verified:?}");
        self.data
    }
}

fn epoch(client: &Client) -> u32 {
    client.mirror().unwrap().run().epoch
}

#[test]
fn after_each_kill_clients_are_back_in_their_seats_and_no_tick_that_they_saw_is_lost() {
    let (mut machine, mut dice) = (Machine::start(), ChaCha8Rng::seed_from_u64(1));
    let mut clients = [Transport::Udp, Transport::Quic, Transport::Ws].map(|transport| machine.connect(transport));
    clients.iter_mut().for_each(|client| client.join("balls").unwrap());
    let seats =
        |clients: &[Client; 3]| clients.each_ref().map(|it| it.mirror().map(|it| (it.run().instance, it.player())));
    let first_seats = seats(&clients);
    for kills in 1..=3 {
        let moment = clients[0].mirror().unwrap().tick() + dice.random_range(5..40);
        until(&mut clients.each_mut(), |it| it[0].mirror().unwrap().tick() >= moment);
        machine.kill();
        let seen = clients.iter().map(|client| client.mirror().unwrap().tick()).max().unwrap();
        // An input made while the server is away is applied when it is back.
        clients[0].send(Input::Steer(Vec2::from_units(kills.into(), 0.0))).unwrap();
        machine.start_again();
        let last = machine.data.logs("balls").into_iter().nth(kills as usize - 1).unwrap();
        assert_eq!(run(&["replay", "show", last.to_str().unwrap(), "--tick", &seen.to_string()]).status, 0);
        until(&mut clients.each_mut(), |it| it.iter().all(|it| epoch(it) == kills && it.waiting_inputs() == 0));
        assert_eq!(seats(&clients), first_seats);
    }
    assert!(
        clients
            .iter_mut()
            .all(|it| std::iter::from_fn(|| it.next_news()).all(|news| !matches!(news, News::SeatLost { .. })))
    );

    // The bots start afresh in their old seats, and are obeyed.
    let courses = |client: &Client| {
        let bots = client.mirror().unwrap().bodies().into_iter().filter(|body| body.owner.is_some_and(|it| it.0 <= 2));
        Vec::from_iter(bots.map(|body| body.velocity).filter(|velocity| velocity.x != 0 && velocity.y != 0))
    };
    let before = courses(&clients[0]);
    until(&mut clients.each_mut(), |it| courses(it[0]).iter().any(|course| !before.contains(course)));
    drop(clients);
    let data = machine.stop_and_verify();
    assert_eq!(run(&["replay", "events", &data.path("replays")]).out.matches(" joined").count(), 5);
}

#[test]
fn a_duel_waits_for_its_player_goes_on_against_its_bot_and_can_be_watched_whole() {
    let mut machine = Machine::start();
    let mut client = machine.connect(Transport::Udp);
    let room = client.open_room("duel", &["flood"]).unwrap();
    client.join(&room).unwrap();
    let play = |client: &mut Client, step, action| {
        until(&mut [client], |it| it[0].mirror().unwrap().seat().turn == Some(step));
        client.send(Input::Act { action, step: Some(step) }).unwrap();
    };
    play(&mut client, 1, 2);
    play(&mut client, 2, 2);
    until(&mut [&mut client], |it| it[0].mirror().unwrap().seat().turn == Some(3));
    machine.kill();
    machine.start_again();

    let tick =
        || vivarium_client::rooms(&machine.server.url).unwrap().into_iter().find(|it| it.name == room).unwrap().tick;
    wait_for(|| tick() > 0);
    let (waiting_at, mut other) = (tick(), machine.connect(Transport::Udp));
    other.join("balls").unwrap();
    until(&mut [&mut other], |it| it[0].mirror().unwrap().tick() > 15);
    assert_eq!(tick(), waiting_at);

    play(&mut client, 3, 1);
    until(&mut [&mut client], |it| it[0].mirror().unwrap().result().is_some());
    assert!(client.mirror().unwrap().result().unwrap().reason.ends_with("ran into a wall at step 3"));
    let api = vivarium_client::internal::Api::new(&machine.server.url, None).unwrap();
    let game = format!("/page/games/{:016x}", client.mirror().unwrap().run().instance);
    let outline: serde_json::Value = api.get(&game).unwrap().read_json().unwrap();
    assert!(outline["first"] == 0 && outline["players"].as_array().unwrap().len() == 2, "{outline}");
    for tick in [1, waiting_at + 1, 1] {
        assert_eq!(crate::page::scene(&api, &format!("{game}/scene?tick={tick}")).1.tick, tick);
    }
    client.close();
    wait_for(|| fs::read_dir(machine.data.path("open")).unwrap().count() == 1);
    machine.stop_and_verify();
}

#[test]
fn a_room_begins_afresh_only_if_it_cannot_go_on() {
    let stage = |more: &str| format!("[rooms.stage]\ngame = 'puppet'\n{more}");
    let instance = |server: &Running| server.join("stage", Transport::Udp).mirror().unwrap().run().instance;
    let newest = |data: &Data| data.logs("stage").pop().unwrap();
    let cases: [(&str, &dyn Fn(&Data), bool); 7] = [
        ("max_players = 7", &|_| {}, true),
        ("", &|data| fs::write(newest(data).to_str().unwrap().replace("000000.", "000001."), "").unwrap(), true),
        ("", &|data| fs::write(newest(data), fs::read(newest(data)).unwrap().split_last().unwrap().1).unwrap(), true),
        ("rules.tick_rate = 10", &|_| {}, false),
        ("[scene]\nresume = false", &|_| {}, false),
        ("", &|data| fs::remove_file(newest(data)).unwrap(), false),
        ("", &|data| fs::write(newest(data), "this is not the log that was here before").unwrap(), false),
    ];
    for (number, (change, mishap, goes_on)) in cases.into_iter().enumerate() {
        let server = Running::start(&stage(""));
        let (first, data) = (instance(&server), server.stop());
        mishap(&data);
        let server = Running::start_in(data, &stage(change));
        assert_eq!(instance(&server) == first, goes_on, "case {number}");
        assert_eq!(fs::read_dir(server.stop().path("open")).unwrap().count(), 1, "case {number}");
    }
}
