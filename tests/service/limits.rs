//! What one address or one account can make a server do.

use super::*;
use std::io::{Read, Write};
use std::net::TcpStream;

const BEHIND_A_PROXY: &str = "trusted_proxies = ['127.0.0.1']";

fn log_in_from(site: &Site, address: &str, name: &str, password: &str) -> u16 {
    post_for(site, address, "login", json!({"name": name, "password": password}))
}

/// Sends the start of a request, then a byte now and then. Returns what the server said before it hung up.
fn dawdle(site: &Site, start: &str, byte: &[u8]) -> String {
    let (mut stream, mut said) = (TcpStream::connect(site.server.http).unwrap(), Vec::new());
    stream
        .set_read_timeout(Some(Duration::from_millis(500)))
        .and_then(|()| stream.write_all(start.as_bytes()))
        .unwrap();
    wait_for(|| match stream.read_to_end(&mut said) {
        Err(error) if matches!(error.kind(), std::io::ErrorKind::WouldBlock | std::io::ErrorKind::TimedOut) => {
            said.is_empty() && stream.write_all(byte).is_err()
        }
        _ => true,
    });
    String::from_utf8(said).unwrap()
}

#[test]
fn a_class_of_a_hundred_behind_one_address_signs_up_logs_in_and_gets_tickets() {
    let site = Site::start("");
    let url = &site.url;
    let ids = at_once(0..100, |number| {
        let (mut service, name) = (Service::new(url)?, format!("pupil {number}"));
        service.log_in_as_guest(None)?;
        service.sign_up(&name, PASSWORD, None)?;
        let pupil = User::of(url, &Service::new(url)?.log_in(&name, PASSWORD)?);
        pupil.ticket().and_then(|_| pupil.ticket()).map(|_| pupil.id)
    });
    assert_eq!(ids.into_iter().collect::<Result<std::collections::BTreeSet<_>, _>>().unwrap().len(), 100);
}

#[test]
fn guessing_at_a_password_is_stopped_and_locks_out_neither_its_owner_elsewhere_nor_a_neighbour() {
    let site = Site::start(BEHIND_A_PROXY);
    site.accounts(["ada", "bob"]);
    assert!((0..12).all(|_| log_in_from(&site, "192.0.2.1", "ada", PASSWORD) == 200), "right ones do not count");
    let mut statuses = at_once(["ada", "ADA"].repeat(8), |name| log_in_from(&site, "192.0.2.1", name, "a wrong guess"));
    statuses.sort_unstable();
    assert_eq!(statuses, [&[401; 10][..], &[429; 6]].concat());
    assert_eq!(log_in_from(&site, "192.0.2.1", "ada", PASSWORD), 429);
    assert_eq!(
        [("192.0.2.2", "ada"), ("192.0.2.1", "bob")].map(|(from, name)| log_in_from(&site, from, name, PASSWORD)),
        [200; 2]
    );
}

#[test]
fn a_stolen_token_gives_no_more_guesses_at_the_password() {
    let site = Site::start("");
    let ada = site.account("ada");
    for _ in 0..5 {
        assert_denied(ada.change_password("a wrong guess", "battery staple"), 403, "wrong");
        assert_denied(ada.delete_account("a wrong guess"), 403, "wrong");
    }
    assert_denied(ada.delete_account(PASSWORD), 429, "too many wrong passwords");
}

#[test]
fn one_address_makes_only_so_many_guests_and_accounts_unless_it_has_the_admin_secret() {
    let site = Site::start("[login]\nburst = 3\nrequests_per_second = 1");
    (0..3).for_each(|number| drop(site.account(&format!("early {number}"))));
    assert_denied((0..40).try_for_each(|_| site.stranger().log_in_as_guest(None).map(drop)), 429, "address");
    eventually(|| site.stranger().log_in_as_guest(None).ok());
    // Accounts are earned back much more slowly.
    let is_of_accounts =
        |error: &Error| matches!(error, Error::Denied { status: 429, message } if message.contains("accounts"));
    eventually(|| Some(site.stranger().sign_up("late", PASSWORD, None).unwrap_err()).filter(is_of_accounts));
    (0..10).for_each(|_| drop(site.admin().log_in_as_guest(None).unwrap()));
    site.admin().sign_up("late", PASSWORD, None).unwrap();
}

#[test]
fn uploads_are_bounded_in_size_and_in_rate_for_each_account() {
    let site = Site::start("");
    let [ada, bob] = site.accounts(["ada", "bob"]);
    let bot = ada.create_bot("Slither", "").unwrap().id;
    assert_denied(ada.upload_component(bot, vec![0; (64 << 20) + 1]), 413, "at most");
    assert_denied(bob.upload_component(bot, vec![0; 20 << 20]), 404, "no such bot");
    assert_denied(ada.upload_source(bot, &" ".repeat(4 << 20)), 413, "");
    let answers = Vec::from_iter((0..30).map(|take| ada.upload_component(bot, loser(&format!("take {take}")))));
    assert!(answers[..8].iter().all(Result::is_ok));
    assert_denied(answers.into_iter().find(Result::is_err).unwrap(), 429, "too many");
    assert_denied([7, 8].into_iter().try_for_each(|number| ada.choose_version(bot, number).map(drop)), 429, "too many");
    bob.push("Another's", loser("hello"));
}

#[test]
fn requests_and_challenges_cannot_flood_anyone_with_notes() {
    let site = Site::start("");
    let [ada, bob, cy] = site.accounts(["ada", "bob", "cy"]);
    assert_denied((0..100).try_for_each(|_| ada.befriend("cy").and_then(|()| ada.forget(cy.id))), 429, "");
    assert_denied(
        (0..100).try_for_each(|_| bob.challenge("cy", None).and_then(|it| bob.drop_challenge(it.id))),
        429,
        "",
    );
}

#[test]
fn a_request_that_dawdles_is_cut_off_and_holds_up_nobody() {
    let site = Site::start("");
    let ada = site.account("ada");
    let (bot, token) = (ada.create_bot("Slither", "").unwrap().id, ada.token().unwrap());
    let head = |route: &str| {
        format!(
            "POST /api/v1/{route} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\
             content-type: application/json\r\ncontent-length: 1000\r\n\r\n"
        )
    };
    let starts = [
        (String::new(), &b""[..]),
        ("GET /healthz HTTP/1.1\r\nx-slow: ".into(), b"x"),
        (head("login"), b" "),
        (head(&format!("bots/{bot}/component")), b" "),
    ];
    let said = std::thread::scope(|scope| {
        let dawdlers = scope.spawn(|| at_once(&starts, |(start, byte)| dawdle(&site, start, byte)));
        site.account("bob").push("Another's", loser("hello"));
        assert!(!dawdlers.is_finished());
        dawdlers.join().unwrap()
    });
    assert!(said[..2].iter().all(|said| !said.contains(" 200 ")), "{said:?}");
    assert!(said[2..].iter().all(|said| said.starts_with("HTTP/1.1 408") && said.contains("\"error\"")), "{said:?}");
    ada.upload_component(bot, loser("hello")).unwrap();
}

fn post(site: &Site, route: &str, header: (&str, &str), body: Value) -> (u16, String) {
    ask(&format!("{}/api/v1/{route}", site.url), "POST", &[header], Some(body.to_string()))
}

#[test]
fn a_request_is_bounded_in_size() {
    let site = Site::start("");
    let said = dawdle(&site, &format!("GET /healthz HTTP/1.1\r\nx-long: {}", "x".repeat(66_000)), b"x");
    assert!(said.starts_with("HTTP/1.1 431"), "{said}");
    let token = format!("Bearer {}", site.guest("ada").token().unwrap());
    let open = |bots: Vec<&str>| post(&site, "rooms", ("authorization", &token), json!({"from": "yard", "bots": bots}));
    assert!(open(vec!["grazer"; 17]).1.contains("at most 16"));
    assert_eq!(open(vec!["grazer"; 2000]).0, 413);
}

#[test]
fn what_an_admin_sends_is_bounded() {
    let site = Site::start("");
    let (admin, ada) = (site.admin(), site.account("ada"));
    assert_denied(admin.impose(Sanction::Mute, ada.id, None, &"x".repeat(151)), 400, "150");
    assert_denied(admin.make_codes(5001, 1), 400, "5000");
    let pupils = String::from_iter((0..5001).map(|row| format!("pupil {row}\n")));
    assert_denied(admin.enrol(format!("name\n{pupils}").into()), 413, "5000");
    assert_denied(admin.enrol(vec![b' '; (4 << 20) + 1]), 413, "");
    assert_denied(admin.vouch_for(&"x".repeat(257), "ada"), 400, "256");
}
