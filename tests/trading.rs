//! Gold in characters' progress is neither made nor lost by a trade, a transfer, a dropped connection or a crash. Each
//! test has a real server that runs [`market`], and plays it through the client library.

mod market;
mod panics;
mod recovery;
mod seats;
mod test_room;
mod transfer_time;
mod travel;

use crate::live::{ADMIN_TOKEN, Data, Running, until, wait_for};
use market::{Market, Order, SEAT_VALUES};
use vivarium_bots::Host;
use vivarium_client::service::Service;
use vivarium_client::{Client, Input, Options, Transport};
use vivarium_config::Config;
use vivarium_node::Server;
use vivarium_sim::Games;
use vivarium_sync::{PlayerId, codec};

/// Nothing is saved or given up merely because time has passed.
const CONFIG: &str = "clients.grace = '1h'
login.save_interval = '1h'
ladder.plays = false
rooms.square.game = 'market'
rooms.yard.game = 'market'
rooms.inn.game = 'market'
rooms.booth = { game = 'market', max_players = 1, lines = 1 }";

/// Lets a test leave a client unattended.
const LONG_TIMEOUT: &str = "clients.timeout = '10m'";

fn parse_config(more: &str) -> Config {
    Config::parse("the test's configuration", &format!("{CONFIG}\n{more}"), &Games::new().with::<Market>()).unwrap()
}

fn start_with(data: Data, config: Config) -> Running {
    start_games(&Games::new().with::<Market>(), data, config)
}

fn start_games(games: &Games, data: Data, mut config: Config) -> Running {
    config.data = data.0.path().into();
    config.admin_token = Some(ADMIN_TOKEN.into());
    config.http.set_port(0);
    let bots = Host::in_process(config.bots.limits()).unwrap();
    let server = Server::start(games, config, bots).unwrap();
    Running { url: format!("http://{}", server.http), server, data }
}

fn start() -> Running {
    start_in(Data::new(), "")
}

/// `rules` are the keys of the square's `rules` table.
fn start_in(data: Data, rules: &str) -> Running {
    start_with(data, parse_config(&format!("{LONG_TIMEOUT}\nrooms.square.rules = {{ {rules} }}")))
}

fn admin(server: &Running) -> Service {
    Service::new(&server.url).unwrap().with_admin_token(ADMIN_TOKEN)
}

fn players(server: &Running, room: &str) -> i64 {
    let rooms = vivarium_client::rooms(&server.url).unwrap();
    rooms.iter().find(|listed| listed.name == room).unwrap().players
}

/// An account with a character. Its login outlasts a restart.
struct Account {
    token: String,
}

impl Account {
    fn new(server: &Running, character: &str) -> Self {
        let token = admin(server).vouch_for(character, &format!("owner of {character}")).unwrap().token;
        let account = Self { token };
        account.service(server).create_character(character).unwrap();
        account
    }

    fn service(&self, server: &Running) -> Service {
        Service::new(&server.url).unwrap().with_token(&self.token)
    }

    /// One of a character's numbers, as its owner is shown it.
    fn progress(&self, server: &Running, character: &str, name: &str) -> Option<i64> {
        let characters = self.service(server).characters().unwrap();
        let character = characters.iter().find(|other| other.name == character).unwrap();
        character.progress.get("market")?.get(name).copied()
    }

    #[track_caller]
    fn connect(&self, server: &Running) -> Trader {
        let options = Options::default().token(&self.token).transport(Transport::Udp);
        Trader(Client::connect(&server.url, options).unwrap())
    }

    #[track_caller]
    fn enter(&self, server: &Running, room: &str) -> Trader {
        let mut trader = self.connect(server);
        trader.join(room);
        trader
    }

    /// Enters the square, and earns 100 gold there.
    #[track_caller]
    fn enter_with_gold(&self, server: &Running) -> Trader {
        let mut trader = self.enter(server, "square");
        trader.order(Order::Work);
        assert_eq!(trader.value("gold"), 100);
        trader
    }
}

/// A client that plays the market.
struct Trader(Client);

impl Trader {
    #[track_caller]
    fn until(&mut self, mut is_so: impl FnMut(&Self) -> bool) {
        wait_for(|| {
            self.0.update().unwrap();
            is_so(self)
        });
    }

    #[track_caller]
    fn join(&mut self, room: &str) {
        self.0.join(room).unwrap();
        self.until(|trader| trader.is_in(room));
    }

    fn is_in(&self, room: &str) -> bool {
        self.0.mirror().is_some_and(|mirror| mirror.room() == room && !mirror.seat().values.is_empty())
    }

    fn send(&mut self, order: Order) {
        self.0.send(Input::Game(codec::encode(&order))).unwrap();
    }

    /// Returns once the room has applied the order.
    #[track_caller]
    fn order(&mut self, order: Order) {
        self.send(order);
        self.until(|trader| trader.0.waiting_inputs() == 0);
    }

    /// `None` while the client is between two seats.
    fn shown(&self, name: &str) -> Option<i64> {
        let place = SEAT_VALUES.iter().position(|value| *value == name).unwrap();
        self.0.mirror()?.seat().values.get(place).copied()
    }

    #[track_caller]
    fn value(&self, name: &str) -> i64 {
        self.shown(name).unwrap()
    }

    fn player(&self) -> PlayerId {
        self.0.mirror().unwrap().player()
    }

    fn instance(&self) -> u64 {
        self.0.mirror().unwrap().run().instance
    }

    #[track_caller]
    fn pay(&mut self, other: &mut Self, gold: i64) {
        let before = other.value("gold");
        self.order(Order::Offer { to: other.player(), gold });
        other.order(Order::Accept { from: self.player() });
        assert_eq!(other.value("gold"), before + gold);
    }
}
