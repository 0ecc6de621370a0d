//! Who hears a line of chat, and how many lines anyone can send.

use super::*;

/// What each has been told since the last call. An announcement, which reaches everyone in order, marks the end.
fn heard<const N: usize>(site: &Site, clients: [&mut Client; N]) -> [Vec<String>; N] {
    site.admin().announce("that is all").unwrap();
    clients.map(|client| notes_up_to(client, "that is all").iter().rev().skip(1).rev().map(Note::to_string).collect())
}

/// Says a line over the connection, and returns what came back.
#[track_caller]
fn say(client: &mut Client, channel: Channel, text: &str) -> String {
    client.say(channel, text).unwrap();
    notes_up_to(client, "").remove(0).to_string()
}

fn private(name: &str) -> Channel {
    Channel::Private(name.into())
}

#[test]
fn each_channel_reaches_its_own_people_in_any_room_and_over_any_transport() {
    let site = Site::start("");
    let [ada, bob, cy] = site.accounts(["ada", "Bob", "cy"]);
    ada.found_guild("Owls").and_then(|()| ada.invite_to_guild("cy")).unwrap();
    let over = |user: &User, transport| Client::connect(&site.url, user.options().transport(transport)).unwrap();
    let (mut a, mut b, mut c) = (ada.enter("hall"), over(&bob, Transport::Quic), over(&cy, Transport::Ws));
    let mut guest = site.guest("visitor").enter("hall");
    b.join("yard").unwrap();
    cy.accept_guild(cy.guilds().unwrap().invitations[0].id).unwrap();
    heard(&site, [&mut a, &mut b, &mut c, &mut guest]);

    let [room, world, guild, whisper] =
        ["[room] ada: <b>hi</b>", "[world] ada: 你好", "[guild] ada: hoot", "[to Bob] ada: psst"];
    assert_eq!(say(&mut a, Channel::Room, " <b>hi</b> "), room);
    assert_eq!(say(&mut a, Channel::World, "你好"), world);
    assert_eq!(say(&mut a, Channel::Guild, "hoot"), guild);
    assert_eq!(say(&mut a, private("BOB"), "psst"), whisper);
    assert_eq!(heard(&site, [&mut b, &mut c, &mut guest]), [[world, whisper], [world, guild], [room, world]]);

    assert_eq!(say(&mut c, Channel::Room, "anyone?"), "you are in no room");
    assert_eq!(say(&mut b, Channel::Guild, "anyone?"), "you are in no guild");
    assert_eq!(say(&mut b, private("nobody"), "anyone?"), "there is no account of that name online");
    assert_eq!(say(&mut guest, Channel::Room, "hello"), "[room] visitor (guest): hello");

    ada.remove_from_guild(cy.id).and_then(|()| ada.say(Channel::Guild, "in private")).unwrap();
    assert!(!heard(&site, [&mut c]).concat().concat().contains("in private"));
}

#[test]
fn someone_with_no_connection_chats_through_the_inbox_and_counts_as_online() {
    let site = Site::start("");
    let [ada, bob] = site.accounts(["ada", "bob"]);
    let mut client = ada.enter("hall");
    assert_denied(ada.say(private("bob"), "there?"), 404, "online");
    let start = bob.inbox(None).unwrap();
    assert_eq!(start.notes, []);
    let inbox = std::thread::scope(|scope| {
        let waiting = scope.spawn(|| bob.inbox(Some(start.last)).unwrap());
        eventually(|| site.admin().people("bob").unwrap().pop().filter(|bob| bob.is_online));
        client.say(private("bob"), "there?").unwrap();
        notes_up_to(&mut client, "there?");
        waiting.join().unwrap()
    });
    let line = Note::Chat { channel: private("bob"), from: "ada".into(), is_guest: false, text: "there?".into() };
    assert_eq!(inbox.notes, [line]);

    bob.say(private("ada"), "here").unwrap();
    notes_up_to(&mut client, "[to ada] bob: here");
    assert_eq!([bob.inbox(Some(inbox.last)), bob.inbox(None)].map(|inbox| inbox.unwrap().notes.len()), [1, 2]);
}

#[test]
fn a_line_is_bounded_and_so_is_a_speaker_by_whichever_way() {
    let site = Site::start("");
    let [ada, bob] = site.accounts(["ada", "bob"]);
    let (mut a, mut b) = (ada.enter("hall"), bob.enter("hall"));
    for (text, why) in
        [(" ", "from 1 to 200"), (&*"x".repeat(201), "from 1 to 200"), ("a\u{202e}b", "control"), ("a\nb", "control")]
    {
        assert_denied(ada.say(Channel::Room, text), 400, why);
        assert_refused(a.say(Channel::Room, text), why);
    }
    assert!(say(&mut a, Channel::Room, &"蛇".repeat(200)).ends_with(&"蛇".repeat(200)));

    let began = std::time::Instant::now();
    (0..20).for_each(|_| a.say(Channel::Room, "spam").unwrap());
    notes_up_to(&mut a, "too fast");
    assert_denied((0..20).try_for_each(|_| ada.say(Channel::Room, "spam")), 429, "too fast");
    let passed = heard(&site, [&mut b])[0].len() as u64;
    assert!((5..=6 + began.elapsed().as_secs()).contains(&passed), "{passed}");
    eventually(|| ada.say(Channel::Room, "calmer").ok());

    (0..3).for_each(|_| bob.say(Channel::World, "hear ye").unwrap());
    assert_denied((0..2).try_for_each(|_| bob.say(Channel::World, "hear ye")), 429, "to everyone too fast");
}

#[test]
fn a_muted_user_plays_and_listens_and_is_told_why_nobody_hears_them() {
    let site = Site::start("");
    let (admin, ada, guest) = (site.admin(), site.account("ada"), site.guest("visitor"));
    let (mut a, mut g) = (ada.enter("hall"), guest.enter("hall"));
    admin.impose(Sanction::Mute, ada.id, None, "spam").unwrap();
    admin.impose(Sanction::Mute, guest.id, Some(Duration::from_secs(3)), "").unwrap();
    assert_denied(guest.say(Channel::Room, "hello"), 403, "you are muted until 20");
    heard(&site, [&mut a, &mut g]);
    for channel in [Channel::Room, Channel::World, private("ada")] {
        assert_eq!(say(&mut a, channel, "hello"), "you are muted: spam");
    }
    eventually(|| a.update().and_then(|()| g.update()).and_then(|()| guest.say(Channel::Room, "at last")).ok());
    assert_eq!(heard(&site, [&mut a, &mut g]), [["[room] visitor (guest): at last"]; 2]);

    let site = site.restart("");
    let ada = ada.at(&site);
    assert_denied(ada.say(Channel::World, "hello"), 403, "you are muted: spam");
    site.admin().lift(Sanction::Mute, ada.id).unwrap();
    ada.say(Channel::World, "hello").unwrap();
}

#[test]
fn whoever_is_blocked_cannot_reach_the_blocker_in_any_way() {
    let site = Site::start("");
    let ([ada, bob], guest) = (site.accounts(["ada", "bob"]), site.guest("visitor"));
    bob.found_guild("Owls").and_then(|()| bob.befriend("ada")).and_then(|()| ada.befriend("bob")).unwrap();
    let earlier = bob.challenge("ada", None).unwrap().id;
    let [mut a, mut b, mut g] = [&ada, &bob, &guest].map(|user| user.enter("hall"));
    ["bob", "Visitor"].into_iter().for_each(|name| ada.block(name).unwrap());
    assert_denied(ada.block("ada"), 400, "that is you");
    assert!(
        ada.friends().unwrap().iter().map(|it| (it.id, it.bond)).eq([bob.id, guest.id].map(|id| (id, Bond::Blocked)))
    );
    assert_eq!(bob.friends().unwrap(), []);
    assert!(ada.challenges().unwrap().iter().all(|offer| offer.id != earlier));

    bob.say(Channel::Room, "one").and_then(|()| guest.say(Channel::World, "two")).unwrap();
    let refusals = [
        bob.say(private("ada"), "three"),
        bob.befriend("ada"),
        bob.invite_to_guild("ada"),
        bob.challenge("ada", None).map(drop),
    ];
    refusals.into_iter().for_each(|answer| assert_denied(answer, 403, "does not accept"));
    assert_denied(bob.forget(ada.id), 404, "");
    assert_eq!(heard(&site, [&mut a, &mut b, &mut g]).map(|lines| lines.len()), [0, 2, 2]);

    ada.forget(bob.id).and_then(|()| bob.say(Channel::Room, "four")).unwrap();
    assert_eq!(heard(&site, [&mut a]), [["[room] bob: four"]]);
}
