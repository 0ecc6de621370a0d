//! Tokens, tickets and connections, and what ends them.

use super::*;
use base64::prelude::*;
use std::time::Instant;
use tungstenite::Message;
use tungstenite::stream::MaybeTlsStream;
use vivarium_client::internal::Session;

/// Connects with a ticket that was got earlier. An error is the reason that the server gave.
fn greet(site: &Site, ticket: &Value) -> Result<(), String> {
    let (mut socket, _) = tungstenite::connect(format!("{}/api/v1/socket", site.url.replace("http", "ws"))).unwrap();
    let MaybeTlsStream::Plain(tcp) = socket.get_ref() else { unreachable!() };
    tcp.set_nonblocking(true).unwrap();
    let (mut session, began) = (Session::default(), Instant::now());
    session.open(began.elapsed(), BASE64_STANDARD.decode(ticket["ticket"].as_str().unwrap()).unwrap());
    eventually(|| {
        session.flush(began.elapsed(), |packet| drop(socket.send(Message::binary(packet.to_vec()))));
        while let Ok(message) = socket.read() {
            session.receive(began.elapsed(), &message.into_data());
        }
        let ending = session.ending(began.elapsed(), Duration::from_secs(600));
        ending.map(|ending| Err(ending.reason)).or(session.is_welcomed().then_some(Ok(())))
    })
}

#[test]
fn a_second_login_takes_over_the_seat_and_the_first_is_told_why() {
    let site = Site::start("");
    let mut first = site.account("ada").enter("hall");
    let seat = first.mirror().unwrap().player();
    let mut second = Client::connect(&site.url, site.log_in("ada").options().transport(Transport::Ws)).unwrap();
    assert_ends(&mut first, "from somewhere else");
    second.join("hall").unwrap();
    drop(first);
    pass_ticks(&mut [&mut second], 5);
    assert_eq!((second.mirror().unwrap().player(), site.players("hall")), (seat, 1));
    assert_eq!(site.admin().overview().unwrap().online, 1);
}

#[test]
fn a_revoked_session_loses_its_connection_and_the_others_keep_theirs() {
    let site = Site::start("");
    let (here, lost, spare) = (site.account("ada"), site.log_in("ada"), site.log_in("ada"));
    let id_of = |user: &User| user.sessions().unwrap().into_iter().find(|it| it.is_this).unwrap().id;
    let sessions = here.sessions().unwrap();
    assert_eq!((sessions.len(), sessions.iter().filter(|it| it.is_this).count()), (3, 1));
    assert!(sessions.iter().all(|it| it.agent.starts_with("vivarium-client/") && it.expires_at > it.created_at));

    let (mut client, lost_id) = (lost.enter("hall"), id_of(&lost));
    here.revoke_session(id_of(&spare)).unwrap();
    pass_ticks(&mut [&mut client], 10);
    here.revoke_session(lost_id).unwrap();
    assert_ends(&mut client, "revoked");
    [&lost, &spare].into_iter().for_each(|user| assert_denied(user.me(), 401, ""));
    assert_denied(here.revoke_session(lost_id), 404, "no such session");
    here.enter("hall");
}

#[test]
fn an_expired_session_is_a_strangers() {
    let site = Site::start("");
    let ada = site.account("ada");
    sql(&site.data, "UPDATE sessions SET expires_at = created_at");
    assert_denied(ada.me(), 401, "");
    assert_eq!(site.log_in("ada").sessions().unwrap().len(), 1);
}

#[test]
fn after_a_logout_the_connection_ends_and_neither_the_token_nor_an_earlier_ticket_works() {
    let site = Site::start("");
    let tokens = [site.account("ada"), site.guest("visitor")].map(|mut user| {
        assert_eq!(greet(&site, &user.ticket().unwrap()), Ok(()));
        let (mut client, ticket, copy) = (user.enter("hall"), user.ticket().unwrap(), user.at(&site));
        user.log_out().unwrap();
        assert_eq!(user.token(), None);
        assert_ends(&mut client, "logged out");
        wait_for(|| site.players("hall") == 0);
        assert_denied(copy.me(), 401, "");
        assert_denied(copy.ticket(), 401, "");
        assert!(greet(&site, &ticket).is_err());
        copy.token().unwrap().to_owned()
    });
    site.log_in("ada").enter("hall");
    let site = site.restart("");
    tokens.into_iter().for_each(|token| assert_denied(site.stranger().with_token(token).me(), 401, ""));
}

#[test]
fn after_a_ban_the_connection_ends_and_neither_the_token_nor_an_earlier_ticket_works() {
    let site = Site::start("");
    for mut user in [site.account("ada"), site.guest("visitor")] {
        let (mut client, ticket) = (user.enter("hall"), user.ticket().unwrap());
        site.admin().impose(Sanction::Ban, user.id, None, "cheating").unwrap();
        assert_ends(&mut client, "you are banned: cheating");
        wait_for(|| site.players("hall") == 0);
        assert_denied(user.ticket(), 403, "you are banned: cheating");
        assert!(greet(&site, &ticket).is_err());
        assert_denied(user.sign_up("someone else", PASSWORD, None), 403, "banned");
    }
    assert_denied(site.stranger().log_in("ada", PASSWORD), 403, "you are banned: cheating");
    assert_denied(site.stranger().log_in("ada", "incorrect horse"), 401, "");
}

#[test]
fn a_spare_ticket_does_not_get_anyone_past_the_queue() {
    let site = Site::start("[login]\nmax_online = 1\nticket_life = '10m'");
    let [ada, bob] = ["ada", "bob"].map(|name| site.guest(name));
    let spare = ada.ticket().unwrap();
    ada.connect().close();
    let admitted = [bob.ticket().is_ok(), greet(&site, &spare).is_ok()];
    assert_eq!((admitted.iter().filter(|it| **it).count(), site.admin().overview().unwrap().online), (1, 1));
}
