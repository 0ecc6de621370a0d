//! The HTTP routes.

use crate::live::{ADMIN_TOKEN, Running};
use serde_json::{Value, json};
use vivarium_client::internal::Api;
use vivarium_client::{Error, Transport};

#[track_caller]
fn denial<T>(answer: Result<T, Error>) -> (u16, String) {
    match answer {
        Err(Error::Denied { status, message }) => (status, message.text),
        _ => panic!("not denied"),
    }
}

fn guest(api: &Api, body: Value) -> Result<String, Error> {
    api.post::<Value>("/api/v1/guests", None, &body).map(|login| login["token"].as_str().unwrap().into())
}

#[test]
fn health_readiness_and_rooms_answer() {
    let server = Running::start("");
    let text = |path| server.api().get(path).unwrap().read_to_string().unwrap();
    assert_eq!([text("/healthz"), text("/readyz")], ["ok\n", "ready\n"]);
    let client = server.join("balls", Transport::Udp);
    let rooms = server.get("/api/v1/rooms");
    assert_eq!(
        [&rooms[0]["name"], &rooms[0]["game"], &rooms[0]["players"], &rooms[1]["players"]],
        [&json!("balls"), &json!("balls"), &json!(1), &json!(0)]
    );
    assert!(rooms[0]["tick"].as_u64().unwrap() >= client.mirror().unwrap().tick());
}

#[test]
fn every_get_route_in_the_openapi_document_is_served() {
    let server = Running::start("");
    let document = server.get("/api/v1/openapi.json");
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.len() >= 10);
    for (path, _) in paths.iter().filter(|(_, methods)| methods.get("get").is_some()) {
        let answer = server.api().get(&path.replace(['{', '}'], ""));
        let is_missing = |message: &str| message.contains("no such route") || message.contains("is it a Vivarium");
        assert!(
            answer.is_ok()
                || matches!(answer, Err(Error::Denied { status: 400..500, message }) if !is_missing(&message)),
            "{path}"
        );
    }
    assert_eq!(denial(server.api().get("/nothing")).0, 404);
}

#[test]
fn a_guest_is_known_by_its_token_and_a_bad_name_is_refused() {
    let server = Running::start("");
    let name_of = |token: &str| {
        let request = ureq::get(format!("{}/api/v1/me", server.url)).header("authorization", format!("Bearer {token}"));
        request
            .call()
            .ok()
            .map(|mut answer| answer.body_mut().read_json::<Value>().unwrap()["name"].as_str().unwrap().to_owned())
    };
    let token = guest(&server.api(), json!({"name": " <b>小明</b> "})).unwrap();
    assert_eq!(name_of(&token).unwrap(), "<b>小明</b>");
    assert_eq!([name_of(&token[2..]), name_of("")], [None, None]);
    assert!(name_of(&guest(&server.api(), json!({})).unwrap()).unwrap().starts_with("guest-"));
    for name in [json!(""), json!("x".repeat(33)), json!("a\nb"), json!("\u{1b}[2J"), json!("\u{202e}x"), json!(7)] {
        assert_eq!(denial(guest(&server.api(), json!({"name": name}))).0, 400, "{name}");
    }
    assert_eq!(denial(guest(&server.api(), json!({"name": "x".repeat(20_000)}))).0, 413);
}

#[test]
fn a_ticket_names_the_host_that_was_asked_and_a_wrong_protocol_is_refused_by_name() {
    let server = Running::start("");
    let api = Api::new(&format!("localhost:{}", server.server.http.port()), None).unwrap();
    let token = guest(&api, json!({})).unwrap();
    let ask = |token, body| api.post::<Value>("/api/v1/tickets", token, &body);
    let ticket = ask(Some(&token), json!({"protocol": 2, "transport": "quic"})).unwrap();
    assert_eq!([&ticket["host"], &ticket["port"]], [&json!("localhost"), &json!(server.server.quic.unwrap().port())]);
    assert_eq!(ticket["fingerprint"].as_str().unwrap().len(), 64);
    let (status, message) = denial(ask(Some(&token), json!({"protocol": 9})));
    assert_eq!(
        (status, message.as_str()),
        (400, "the client speaks protocol version 9, and this server version 2: upgrade the server")
    );
    assert_eq!(denial(ask(None, json!({"protocol": 2}))).0, 401);
}

#[test]
fn asking_for_tickets_again_and_again_fills_no_port() {
    let server = Running::start("udp_clients = 2");
    let token = guest(&server.api(), json!({})).unwrap();
    (0..10).for_each(|_| {
        drop(server.api().post::<Value>("/api/v1/tickets", Some(&token), &json!({"protocol": 2})).unwrap())
    });
    assert!(server.join("balls", Transport::Udp).is_connected());
}

#[test]
fn one_address_is_limited_unless_it_has_the_admin_secret() {
    let server = Running::start("[login]\nburst = 3\nrequests_per_second = 1");
    let admin = Api::new(&server.url, Some(ADMIN_TOKEN.into())).unwrap();
    let answers: Vec<_> = (0..40).map(|_| guest(&server.api(), json!({}))).collect();
    assert!(answers[..3].iter().all(Result::is_ok));
    assert_eq!(denial(answers.into_iter().find(Result::is_err).unwrap()).0, 429);
    assert!((0..40).all(|_| guest(&admin, json!({})).is_ok()));
}

#[test]
fn a_rooms_log_is_for_the_admin_alone_and_no_other_file_is_served() {
    let server = Running::start("");
    drop(server.join("balls", Transport::Udp));
    let api = |token: &str| Api::new(&server.url, Some(token.into())).unwrap();
    let listing: Value = api(ADMIN_TOKEN).get("/api/v1/rooms/balls/replays").unwrap().read_json().unwrap();
    let route = format!("/api/v1/rooms/balls/replays/{}", listing[0]["file"].as_str().unwrap());
    assert!(api(ADMIN_TOKEN).get(&route).unwrap().read_to_vec().unwrap().len() > 1000);
    for stranger in [server.api(), api("a guess"), api("")] {
        assert_eq!([denial(stranger.get(&route)).0, denial(stranger.get("/api/v1/rooms/balls/replays")).0], [401; 2]);
    }
    for route in ["/api/v1/rooms/balls/replays/..%2F..%2Flock", "/api/v1/rooms/%2E%2E/replays"] {
        assert_eq!(denial(api(ADMIN_TOKEN).get(route)).0, 404);
    }
}
