//! What users keep when the server is stopped or killed, and started again.

use super::{Site, as_user, beside};
use crate::live::{until, wait_for};
use vivarium_client::service::Service;
use vivarium_client::{Client, News, Options, Transport};

fn visits(service: &Service) -> Option<i64> {
    service.characters().unwrap()[0].progress.get("balls")?.get("visits").copied()
}

#[test]
fn after_sigterm_clients_are_back_in_their_seats_and_progress_was_saved() {
    // So that nothing but stopping can have saved it.
    let mut site = Site::start("login.save_interval = '1h'");
    let [ada, bob] = ["ada", "bob"].map(|name| site.sign_up(name));
    [(&ada, "Athena"), (&bob, "Boreas")].iter().for_each(|(it, name)| drop(it.create_character(name).unwrap()));
    let options =
        [as_user(&ada), as_user(&bob).transport(Transport::Quic), Options::default().transport(Transport::Ws)];
    let mut clients = options.map(|options| site.join(options, "balls"));
    let seat = |client: &Client| client.mirror().map(|it| (it.run().instance, it.player(), client.name().to_owned()));
    let seats = clients.each_ref().map(seat);
    beside(&mut clients.each_mut(), || {
        wait_for(|| visits(&ada) == Some(1) && visits(&bob) == Some(1));
        site.server.signal("TERM");
        wait_for(|| site.server.child.try_wait().unwrap().is_some());
    });
    assert!(site.server.child.wait().unwrap().success());

    // A copy that does not resume the room has only what is in the database.
    let copy = crate::live::Data::new();
    std::fs::remove_dir(copy.0.path()).unwrap();
    super::succeeded(&site.run(&["backup", &copy.path(""), "--data", &site.data.path("")], ""));
    let copy = Site::start_in(copy, "scene.resume = false");
    assert_eq!([&ada, &bob].map(|it| visits(&copy.stranger().with_token(it.token().unwrap()))), [Some(1); 2]);

    site.start_again();
    until(&mut clients.each_mut(), |it| it.iter().all(|it| it.mirror().unwrap().run().epoch == 1));
    assert_eq!(clients.each_ref().map(seat), seats);
    let mut news = clients.iter_mut().flat_map(|client| std::iter::from_fn(|| client.next_news()));
    assert!(news.all(|news| !matches!(news, News::SeatLost { .. })));
    assert_eq!(visits(&ada), Some(1));
}

#[test]
fn after_sigkill_nobody_shows_as_online_until_they_are_back() {
    let mut site = Site::start("clients.timeout = '2s'");
    let [ada, bob] = ["ada", "bob"].map(|name| site.sign_up(name));
    ada.befriend("bob").and_then(|()| bob.befriend("ada")).unwrap();
    let presence = || ada.friends().unwrap().pop().map(|bob| (bob.is_online, bob.room)).unwrap();
    let mut client = site.join(as_user(&bob), "balls");
    until(&mut [&mut client], |_| presence() == (true, Some("balls".into())));

    site.server.child.kill().and_then(|()| site.server.child.wait()).unwrap();
    site.start_again();
    assert_eq!(presence(), (false, None));
    assert_eq!(site.admin_json(&["users", "bob"])[0]["is_online"], false);
    until(&mut [&mut client], |_| presence() == (true, Some("balls".into())));
}
