//! `vivarium::Builder`, as a user's program calls it. A doctest of `compile_bot_if_asked` covers the compiler's child
//! process, because that needs a `main` of its own.

use crate::live::Data;
use crate::live::program::run;
use serde_json::{Value, json};
use vivarium::axum::Router;
use vivarium::axum::extract::State;
use vivarium::axum::routing::get;
use vivarium::{AdminOnly, Balls, Builder, Games, LoggedIn};
use vivarium_client::internal::Api;
use vivarium_client::{Client, Error, Options};

fn builder() -> Builder {
    Builder::new(Games::new().with::<Balls>())
}

/// One room, whose `bots` table holds these keys.
fn config(data: &Data, bots: &str) -> String {
    format!(
        "data = '{}'\nhttp = '127.0.0.1:0'\nrooms.pond = {{ game = 'balls', bots = {{ {bots} }} }}",
        data.path("data")
    )
}

/// The text of the answer, or the status of the refusal.
fn fetch(api: &Api, path: &str, token: Option<&str>) -> Result<String, u16> {
    match api.call("GET", path, token).send() {
        Ok(mut body) => Ok(body.read_to_string().unwrap()),
        Err(Error::Denied { status, .. }) => Err(status),
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn an_embedded_server_seats_players_and_house_bots_until_it_is_dropped() {
    let data = Data::new();
    let file = data.write("config.toml", config(&data, "wanderer = 1"));
    let server = builder().start_from_file(&file).unwrap();
    let mut client = Client::connect(server.url(), Options::default().name("ada")).unwrap();
    client.join("pond").unwrap();
    assert!(server.is_healthy() && client.mirror().is_some());

    let refusal = builder().start_from_file(&file).err().unwrap();
    assert!(format!("{refusal:#}").contains("another server is using"), "{refusal:#}");
    drop(server);
    assert!(builder().start_from_file(&file).unwrap().is_healthy());
}

#[test]
fn added_routes_are_served_and_know_who_calls() {
    let data = Data::new();
    let stock = Router::new().route("/api/stock", get(|State(stock): State<&'static str>| async move { stock }));
    let server = builder()
        .route("/api/shop", get(|user: LoggedIn| async move { user.name }))
        .route("/api/till", get(|_: AdminOnly| async { "42" }))
        .routes(stock.with_state("hats"))
        .start(&config(&data, ""))
        .unwrap();
    let stranger = Api::new(server.url(), None).unwrap();
    let admin = Api::new(server.url(), Some(server.admin_token().into())).unwrap();
    let login: Value = stranger.post("/api/v1/guests", None, &json!({"name": "ada"})).unwrap();
    let token = login["token"].as_str();

    assert_eq!(fetch(&stranger, "/api/stock", None), Ok("hats".into()));
    assert_eq!(fetch(&stranger, "/api/shop", token), Ok("ada".into()));
    assert_eq!(fetch(&stranger, "/api/shop", None), Err(401));
    assert_eq!(fetch(&admin, "/api/till", None), Ok("42".into()));
    assert_eq!(fetch(&stranger, "/api/till", token), Err(403));
}

#[tokio::test]
async fn async_code_can_start_and_stop_a_server() {
    let data = Data::new();
    assert!(builder().start(&config(&data, "")).unwrap().is_healthy());
}

#[test]
fn a_program_that_cannot_be_the_compiler_refuses_a_users_bot_and_says_why() {
    let data = Data::new();
    let bot = data.write("mine.wasm", include_bytes!("../systems/bots/built/wanderer.wasm"));
    let refusal = builder().start(&config(&data, &format!("'{bot}' = 1"))).err().unwrap();
    assert!(format!("{refusal:#}").contains("compile_bot_if_asked"), "{refusal:#}");
}

#[test]
fn an_added_command_is_in_the_help_and_the_completions() {
    assert!(run(&["--help"]).out.contains("Run a Life pattern"));
    assert!(run(&["completions", "bash"]).out.contains("--generations"));
}
