//! What an admin and a game master can do to rooms and people, and the audit of it.

use super::*;
use std::collections::BTreeMap;

fn status(site: &Site, room: &str) -> Option<RoomStatus> {
    site.admin().overview().unwrap().rooms.into_iter().find(|it| it.name == room)
}

/// Oldest first, each as who did what to what.
fn audit(site: &Site) -> Vec<String> {
    let line = |it: AuditEntry| format!("{}: {}: {}", it.by.as_deref().unwrap_or("admin"), it.action, it.detail);
    site.admin().audit(None).unwrap().into_iter().rev().map(line).collect()
}

#[track_caller]
fn assert_audit(site: &Site, expected: &[&[&str]]) {
    let audit = audit(site);
    let has_words = |(line, words): (&String, &&[&str])| words.iter().all(|word| line.contains(word));
    assert!(audit.len() == expected.len() && audit.iter().zip(expected).all(has_words), "{audit:#?}");
}

fn await_loss_of_seat(client: &mut Client) {
    until(&mut [client], |it| matches!(it[0].next_news(), Some(News::SeatLost { .. })));
}

#[test]
fn rooms_are_shown_with_their_ticks_and_can_be_opened_and_closed() {
    let site = Site::start("");
    let (admin, mut client) = (site.admin(), site.join("hall", Transport::Udp));
    until(&mut [&mut client], |_| status(&site, "hall").unwrap().tick_ms.len() >= 2);
    let hall = status(&site, "hall").unwrap();
    assert!(hall.players == 1 && hall.recorded && hall.tick_ms.iter().all(|ms| *ms > 0.0), "{hall:?}");
    assert!(status(&site, "duel").unwrap().is_template);

    admin.close_room("hall").unwrap();
    await_loss_of_seat(&mut client);
    assert_refused(client.join("hall"), "closed");
    assert_eq!(admin.overview().unwrap().closed, ["hall"]);
    admin.open_lasting_room("hall", "hall").unwrap();
    client.join("hall").unwrap();

    admin.open_lasting_room("hall", "finals").unwrap();
    assert_denied(admin.open_lasting_room("hall", "finals"), 409, "already");
    assert_denied(admin.open_lasting_room("hall", "../finals"), 400, "a to z");
    assert_denied(admin.open_lasting_room("nowhere", "other"), 400, "there is no room");
    assert_denied(admin.close_room("nowhere"), 404, "no such room");
    client.join("finals").unwrap();
    let instance = client.mirror().unwrap().run().instance;

    let site = site.restart("");
    let client = site.join("finals", Transport::Udp);
    assert_eq!(client.mirror().unwrap().run().instance, instance);
    let site = site.restart("[scene]\nresume = false");
    let mut client = site.join("finals", Transport::Udp);
    assert_ne!(client.mirror().unwrap().run().instance, instance);
    site.admin().close_room("finals").unwrap();
    await_loss_of_seat(&mut client);
    let site = site.restart("");
    assert_eq!(status(&site, "finals"), None);
    assert_audit(&site, &[&["close", "hall"], &["open", "hall"], &["open", "finals"], &["close", "finals"]]);
}

#[test]
fn a_rule_that_is_changed_live_holds_at_once_and_after_a_restart_and_is_in_a_log_that_verifies() {
    let site = Site::start("");
    let (master, mut client) = (site.master("gm"), site.join("hall", Transport::Udp));
    let change = |room, key: &str, value| master.change_rules(room, &BTreeMap::from([(key.to_owned(), value)]));
    let top_speed = |client: &Client| client.mirror().unwrap().seat().top_speed;
    let before = top_speed(&client);
    assert_eq!(master.rules("hall").unwrap()["speed"], 50.0);
    assert_denied(change("hall", "world", 200.0), 400, "world");
    assert_denied(change("hall", "speed", -1.0), 400, "speed");
    assert_denied(change("duel", "move_time", 1.0), 409, "template");

    assert_eq!(change("hall", "speed", 25.0).unwrap()["speed"], 25.0);
    let rules = change("hall", "food_limit", 7.0).unwrap();
    assert_eq!([rules["speed"], rules["food_limit"], master.rules("yard").unwrap()["speed"]], [25.0, 7.0, 50.0]);
    until(&mut [&mut client], |it| top_speed(it[0]) < before);
    let after = top_speed(&client);

    let site = site.restart("");
    assert_eq!(site.admin().rules("hall").unwrap(), rules);
    assert_eq!(top_speed(&site.join("hall", Transport::Udp)), after);
    assert_audit(&site, &[&["admin", "gm"], &["gm: ", "hall", "speed", "25"], &["gm: ", "food_limit"]]);
    let data = site.0.stop();
    assert_eq!(run(&["replay", "verify", &data.path("replays")]).status, 0);
    let events = run(&["replay", "events", &data.path("replays/hall")]).out;
    assert!(events.contains("speed = 25") && events.contains("food_limit = 7"), "{events}");
}

#[test]
fn a_rated_games_rules_cannot_be_changed() {
    let site = Site::start("");
    let [ada, bob] = site.accounts(["ada", "bob"]);
    let game = pair([(&ada, None), (&bob, None)]);
    assert_denied(site.admin().change_rules(&game.room, &BTreeMap::from([("step_limit".into(), 1.0)])), 409, "rated");
}

#[test]
fn a_kick_ends_a_connection_and_a_ban_lasts_until_it_runs_out_or_is_lifted() {
    let site = Site::start("");
    let (master, ada, guest) = (site.master("gm"), site.account("ada"), site.guest("Adam"));
    let (mut a, mut g) = (ada.enter("hall"), guest.enter("yard"));
    let found = master.people("AD").unwrap().into_iter().map(|it| (it.id, it.is_guest, it.is_online, it.room.unwrap()));
    assert_eq!(Vec::from_iter(found), [(ada.id, false, true, "hall".into()), (guest.id, true, true, "yard".into())]);
    master.announce("Finals at noon").unwrap();
    for client in [&mut a, &mut g] {
        assert_eq!(notes_up_to(client, "Finals"), [Note::Announcement { text: "Finals at noon".into() }]);
    }

    master.kick(ada.id, "cool off").unwrap();
    assert_ends(&mut a, "cool off");
    wait_for(|| site.players("hall") == 0);
    ada.enter("hall");
    master.impose(Sanction::Ban, ada.id, Some(Duration::from_secs(3)), "rude").unwrap();
    assert_denied(ada.me(), 403, "you are banned until 20");
    master.impose(Sanction::Ban, guest.id, None, "ruder").unwrap();
    eventually(|| ada.me().ok());

    let site = site.restart("");
    let master = master.at(&site);
    assert_denied(site.stranger().with_token(guest.token().unwrap()).me(), 403, "ruder");
    assert!(
        master.people("ad").unwrap().iter().map(|it| (it.id, it.is_banned)).eq([(ada.id, false), (guest.id, true)])
    );
    master.lift(Sanction::Ban, guest.id).unwrap();
    guest.at(&site).enter("hall");
    assert_denied(master.kick(12345, ""), 404, "");
    assert_audit(
        &site,
        &[
            &["admin: ", "gm"],
            &["gm: announce", "Finals at noon"],
            &["gm: kick", "ada", "cool off"],
            &["gm: ban", "ada", "rude"],
            &["gm: ban", "Adam", "ruder"],
            &["gm: unban", "Adam"],
        ],
    );
}

#[test]
fn only_the_admin_can_sanction_a_master_and_one_who_is_dismissed_has_no_power_left() {
    let site = Site::start("");
    let (admin, one, other) = (site.admin(), site.master("one"), site.master("other"));
    assert!(one.me().unwrap().is_master);
    admin.impose(Sanction::Mute, one.id, None, "").unwrap();
    for answer in
        [one.kick(other.id, ""), one.impose(Sanction::Ban, other.id, None, ""), one.lift(Sanction::Mute, one.id)]
    {
        assert_denied(answer, 403, "master");
    }
    admin.set_master(one.id, false).unwrap();
    assert_denied(one.overview(), 403, "");
    let guest = site.guest("visitor");
    let _online = guest.connect();
    assert_denied(admin.set_master(guest.id, true), 409, "guest");
}

#[test]
fn a_reset_password_replaces_the_old_one_and_ends_every_session_and_is_not_in_the_audit() {
    let site = Site::start("");
    let ada = site.account("ada");
    let mut client = ada.enter("hall");
    let password = site.admin().reset_password(ada.id).unwrap();
    assert_ends(&mut client, "password");
    assert_denied(ada.me(), 401, "");
    assert_denied(site.stranger().log_in("ada", PASSWORD), 401, "");
    site.stranger().log_in("ada", &password).unwrap();
    assert_audit(&site, &[&["admin: reset", "ada"]]);
    assert!(!audit(&site)[0].contains(&password));
}

#[test]
fn a_spreadsheets_list_becomes_accounts_and_a_bad_row_makes_none() {
    let site = Site::start("[login]\nregistration = 'closed'");
    let admin = site.admin();
    assert_denied(admin.enrol("name,password\nZoë,\nbob,short\n".into()), 400, "row 3: a password has");
    assert_eq!(admin.people("").unwrap(), []);
    site.admin().sign_up("ada", PASSWORD, None).unwrap();

    let rows = admin
        .enrol(
            "\u{feff}Class;Name;Password\r\n7b;Zoë;\r\n7b;Li, Wei;battery staple\r\n7a;ADA;another one\r\n;;\r\n"
                .into(),
        )
        .unwrap();
    assert!(rows.iter().map(|row| &row.name).eq(["Zoë", "Li, Wei", "ADA"]));
    assert_eq!([rows[1].password.as_deref(), rows[2].password.as_deref()], [Some("battery staple"), None]);
    rows[..2].iter().for_each(|row| drop(site.stranger().log_in(&row.name, row.password.as_ref().unwrap()).unwrap()));
    site.log_in("ada");
}

#[test]
fn the_audit_has_each_deed_and_is_read_in_pages() {
    let site = Site::start("");
    let admin = site.admin();
    let code = admin.make_codes(1, 1).unwrap().remove(0);
    admin.enrol("name\nada\n".into()).and_then(|_| admin.freeze(true)).unwrap();
    admin.export_entries(&mut Vec::new()).unwrap();
    assert_audit(&site, &[&["code"], &["accounts"], &["freeze"], &["export"]]);
    assert!(!audit(&site)[0].contains(&code));

    (0..50).for_each(|number| admin.announce(&format!("number {number}")).unwrap());
    let newest = admin.audit(None).unwrap();
    assert!(newest.len() == 50 && newest[0].detail.contains("number 49"));
    assert!(admin.audit(Some(newest[49].number)).unwrap().iter().map(|entry| entry.number).eq([4, 3, 2, 1]));
}
