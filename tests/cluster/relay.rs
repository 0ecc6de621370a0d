//! Pages that came by HTTPS, and gates that have no TLS.

use crate::harness::games;
use crate::live::{Data, Running, wait_for};
use base64::prelude::*;
use serde_json::{Value, json};
use std::net::SocketAddr;
use std::time::Instant;
use vivarium_checks::services::Nats;
use vivarium_client::internal::Session;
use vivarium_config::Config;
use vivarium_sync::{PROTOCOL, Role};

#[test]
#[ignore = "needs nats-server"]
fn login_relays_a_websocket_to_its_tickets_gate_and_to_nothing_else() {
    assert_relayed_to("127.0.0.1:0".parse().unwrap());
}

#[test]
#[ignore = "needs nats-server"]
fn login_finds_a_gate_that_listens_everywhere_and_was_told_no_public_address() {
    assert_relayed_to("0.0.0.0:0".parse().unwrap());
}

fn assert_relayed_to(gate_address: SocketAddr) {
    let nats = Nats::start().unwrap();
    let node = |roles: &str, http| {
        let config = Config::parse("", "trusted_proxies = ['127.0.0.1']", &games()).unwrap();
        Running::start_with(Data::new(), Config { http, roles: roles.parse().ok(), bus: Some(nats.url()), ..config })
    };
    let mut gate = node("gate", gate_address);
    gate.url = format!("http://127.0.0.1:{}", gate.server.http.port());
    let login = node("login, center, scene", "127.0.0.1:0".parse().unwrap());
    let guest: Value = login.api().post("/api/v1/guests", None, &json!({})).unwrap();
    let ticket = |proxys_scheme: Option<&str>| -> Value {
        let mut request = ureq::post(format!("{}/api/v1/tickets", login.url));
        if let Some(scheme) = proxys_scheme {
            request = request.header("x-forwarded-proto", scheme);
        }
        let request = request.header("authorization", format!("Bearer {}", guest["token"].as_str().unwrap()));
        request.send_json(json!({"protocol": PROTOCOL, "transport": "ws"})).unwrap().body_mut().read_json().unwrap()
    };
    if gate_address.ip().is_loopback() {
        assert_eq!(ticket(None)["socket"], format!("ws://{}/api/v1/socket", gate.server.http));
    }
    let (ticket, route) = (ticket(Some("https")), format!("{}/api/v1/socket?gate=", login.server.http));
    let id = ticket["socket"].as_str().unwrap().strip_prefix(&format!("wss://{route}")).unwrap();
    let refusal = tungstenite::connect(format!("ws://{route}1")).unwrap_err();
    assert!(matches!(refusal, tungstenite::Error::Http(answer) if answer.status() == 404));

    let (mut socket, _) = tungstenite::connect(format!("ws://{route}{id}")).unwrap();
    let (mut session, began) = (Session::default(), Instant::now());
    session.open(began.elapsed(), BASE64_STANDARD.decode(ticket["ticket"].as_str().unwrap()).unwrap());
    session.join("balls", Role::Player).unwrap();
    while !session.mirror().is_some_and(|mirror| mirror.is_whole()) {
        assert!(began.elapsed().as_secs() < 60, "{:?}", session.refusal());
        session.flush(began.elapsed(), |packet| socket.send(packet.to_vec().into()).unwrap());
        session.receive(began.elapsed(), &socket.read().unwrap().into_data());
    }
    wait_for(|| gate.metric("vivarium_clients") == 1.0);
}
