//! A studio's backend logs in its own users.

use super::*;

#[test]
fn an_id_always_leads_to_one_account_which_has_no_password() {
    let site = Site::start("[login]\nguests = false\nregistration = 'closed'");
    let first = site.admin().vouch_for("steam:76561", "Ada").unwrap();
    assert_eq!(site.user(&first.token).enter("hall").name(), "Ada");
    assert_denied(site.admin().vouch_for("Steam:76561", "ada"), 409, "taken");
    assert_denied(site.admin().vouch_for("", "Bob"), 400, "`user`");
    for password in ["", PASSWORD] {
        assert!(matches!(site.stranger().log_in("Ada", password), Err(Error::Denied { status: 400 | 401, .. })));
    }

    let site = site.restart("");
    let again = site.admin().vouch_for("steam:76561", "Renamed").unwrap();
    assert_eq!((again.id, &*again.name), (first.id, "Ada"));
    let ids = at_once(0..6, |_| site.admin().vouch_for("steam:2", "Bob").unwrap().id);
    assert!(ids.iter().all(|id| *id == ids[0] && *id != first.id));
}

#[test]
fn a_ticket_from_the_backend_is_its_users_and_not_an_admins() {
    let site = Site::start("");
    let wish = json!({"user": "7", "name": "Ada", "ticket": {"protocol": PROTOCOL, "transport": "ws"}});
    let mint = || Api::new(&site.url, None).unwrap().post::<Value>("/api/v1/admin/logins", Some(ADMIN_TOKEN), &wish);
    let minted = mint().unwrap();
    let ticket: vivarium_sync::login::Ticket = serde_json::from_value(minted["ticket"].clone()).unwrap();

    let (mut socket, _) = tungstenite::connect(format!("{}/api/v1/socket", site.url.replace("http", "ws"))).unwrap();
    let (mut session, began) = (vivarium_client::internal::Session::default(), std::time::Instant::now());
    session.open(began.elapsed(), base64::Engine::decode(&base64::prelude::BASE64_STANDARD, ticket.ticket).unwrap());
    session.join("hall", Role::Player).unwrap();
    wait_for(|| {
        session.flush(began.elapsed(), |packet| socket.send(packet.to_vec().into()).unwrap());
        session.receive(began.elapsed(), &socket.read().unwrap().into_data());
        session.mirror().is_some()
    });
    assert_eq!((session.name(), session.mirror().unwrap().seat().role), ("Ada", Role::Player));

    site.admin().impose(Sanction::Ban, minted["id"].as_u64().unwrap(), None, "cheating").unwrap();
    assert_denied(mint(), 403, "cheating");
}

#[test]
fn a_deleted_user_is_disconnected_and_comes_back_as_a_newcomer() {
    let site = Site::start("");
    let first = site.admin().vouch_for("7", "Ada").unwrap();
    let mut client = site.user(&first.token).enter("hall");
    site.admin().delete_user(first.id).unwrap();
    assert_ends(&mut client, "deleted");
    assert_denied(site.admin().delete_user(first.id), 404, "no");
    assert_ne!(site.admin().vouch_for("7", "Ada").unwrap().id, first.id);
    assert_eq!(site.admin().audit(None).unwrap()[0].action, "delete account");
}
