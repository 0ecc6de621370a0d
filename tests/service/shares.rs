//! One address cannot keep from others what the server has little of. The tests play a trusted proxy, which says whom
//! each request is from.

use super::*;

const PROXIED: &str = "trusted_proxies = ['127.0.0.1']\n";
const GREEDY: &str = "192.0.2.1";
const OTHER: &str = "198.51.100.1";

pub fn post(site: &Site, address: &str, user: &User, route: &str, body: Value) -> (u16, Value) {
    let login = format!("Bearer {}", user.token().unwrap());
    let headers = [("x-forwarded-for", address), ("authorization", &login)];
    let (status, answer) = ask(&format!("{}/api/v1/{route}", site.url), "POST", &headers, Some(body.to_string()));
    (status, serde_json::from_str(&answer).unwrap())
}

fn ticket_status(site: &Site, address: &str, user: &User) -> u16 {
    post(site, address, user, "tickets", json!({"protocol": PROTOCOL, "transport": "ws"})).0
}

/// Joins from loopback, and then moves the user's place to this address.
fn enter_from(site: &Site, address: &str, name: &str, role: Role) -> Result<Client, Error> {
    let user = site.guest(name);
    let mut client = user.connect();
    assert_eq!(ticket_status(site, address, &user), 200);
    client.join_as("hall", role)?;
    Ok(client)
}

#[test]
fn one_address_cannot_take_every_private_room() {
    let site = Site::start(&format!("{PROXIED}scene.max_private_rooms = 16"));
    let open_all = |address| {
        let user = site.guest("host");
        (0..16).take_while(|_| post(&site, address, &user, "rooms", json!({"from": "duel"})).0 == 200).count()
    };
    assert_eq!([GREEDY, GREEDY, OTHER, "198.51.100.2"].map(open_all), [8, 0, 2, 2]);
}

#[test]
fn a_class_fills_a_quiet_server_and_its_unused_tickets_keep_nobody_out() {
    let site = Site::start(&format!("{PROXIED}login.max_online = 200"));
    assert!((0..200).all(|_| ticket_status(&site, GREEDY, &site.guest("pupil")) == 200));
    assert_eq!(ticket_status(&site, GREEDY, &site.guest("one too many")), 503);
    assert_eq!((0..30).filter(|_| ticket_status(&site, OTHER, &site.guest("stranger")) == 200).count(), 25);
    assert_eq!(site.admin().overview().unwrap().online, 200);
}

#[test]
fn on_a_full_server_the_newest_of_an_address_over_its_share_makes_way() {
    let site = Site::start(&format!("{PROXIED}login.max_online = 3"));
    let mut greedy = ["a", "b", "c"].map(|name| enter_from(&site, GREEDY, name, Role::Player).unwrap());
    assert_eq!(ticket_status(&site, OTHER, &site.guest("stranger")), 200);
    assert_ends(&mut greedy[2], "more than its share");
    pass_ticks(&mut greedy.each_mut()[..2], 3);
}

#[test]
fn one_address_cannot_keep_every_seat_of_every_line() {
    let site = Site::start(&format!("{PROXIED}rooms.hall = {{ max_players = 2, lines = 2, max_spectators = 2 }}"));
    let mut staying = Vec::new();
    for (role, seats) in [(Role::Player, 4), (Role::Spectator, 2)] {
        let mut greedy = Vec::from_iter((0..seats).map(|_| enter_from(&site, GREEDY, "greedy", role).unwrap()));
        assert!(enter_from(&site, GREEDY, "one too many", role).is_err());
        let stranger = enter_from(&site, OTHER, "stranger", role).unwrap();
        let mut newest = greedy.pop().unwrap();
        notes_up_to(&mut newest, "more than its share of the seats");
        until(&mut [&mut newest], |clients| clients[0].mirror().is_none());
        assert!(enter_from(&site, OTHER, "past their share", role).is_err());
        assert!(
            stranger.mirror().is_some() && greedy.iter_mut().all(|it| it.update().is_ok() && it.mirror().is_some())
        );
        // The players keep their seats while the spectators come.
        staying.push((greedy, stranger));
    }
}

#[test]
fn a_room_is_opened_only_once_its_host_has_a_place() {
    let site = Site::start("login.max_online = 1");
    let (first, host) = (site.guest("first").enter("hall"), site.guest("host"));
    let open = || post(&site, GREEDY, &host, "rooms", json!({"from": "duel", "bots": ["random"]}));
    assert_eq!(open().1["queue"]["place"], 1);
    assert!(vivarium_client::rooms(&site.url).unwrap().iter().all(|room| room.name == room.from));
    first.close();
    let opened = eventually(|| Some(open()).filter(|(status, _)| *status == 200)).1;
    host.enter(opened["name"].as_str().unwrap());
}

#[test]
fn wrong_guesses_from_the_owners_own_address_do_not_lock_out_a_browser_that_has_logged_in() {
    let site = Site::start("");
    let [_, eve] = ["ada", "eve"].map(|name| {
        let signed_up = ureq::post(format!("{}/api/v1/accounts", site.url))
            .send_json(json!({"name": name, "password": PASSWORD}))
            .unwrap();
        signed_up.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned()
    });
    let log_in = |password: &str, cookie: &str| {
        let body = json!({"name": "ada", "password": password}).to_string();
        ask(&format!("{}/api/v1/login", site.url), "POST", &[("cookie", cookie)], Some(body)).0
    };
    let again =
        ureq::post(format!("{}/api/v1/login", site.url)).send_json(json!({"name": "ada", "password": PASSWORD}));
    let ada = again.unwrap().headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned();
    assert!((0..20).any(|_| log_in("a wrong guess", &eve) == 429));
    assert_eq!([log_in(PASSWORD, &eve), log_in(PASSWORD, &format!("other=1; {ada}"))], [429, 200]);
}

#[test]
fn a_kick_reaches_someone_in_a_menu_and_ends_their_wait_for_a_game() {
    let site = Site::start("");
    let ada = site.account("ada");
    let last = ada.inbox(None).unwrap().last;
    ada.start_matching(None).unwrap();
    site.admin().kick(ada.id, "cool off").unwrap();
    assert_denied(ada.inbox(Some(last)), 403, "kicked: cool off");
    assert!(ada.matching().unwrap().waited_seconds.is_none() && !site.admin().people("ada").unwrap()[0].is_online);
    site.admin().kick(ada.id, "").unwrap();
    let audit = site.admin().audit(None).unwrap();
    assert!(audit[0].detail.contains("not online") && !audit[1].detail.contains("not online"), "{audit:?}");
    let last = ada.inbox(None).unwrap().last;
    site.admin().announce("welcome back").unwrap();
    assert_eq!(ada.inbox(Some(last)).unwrap().notes.len(), 1);
}
