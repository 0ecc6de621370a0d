//! Joining and leaving parties, and their chat.

use super::*;
use crate::live::program::run_with_input;
use vivarium_client::Channel;
use vivarium_client::service::Sanction;

#[test]
fn a_party_is_formed_led_and_left_through_the_routes_and_its_rooms_follow() {
    let project = Project::new();
    let server = project.start();
    let mut players = server.guests(["ada", "bob", "cy", "dee"]);
    let [ada, bob, cy, dee] = [0, 1, 2, 3].map(|who| players.0[who].client.service());
    let [ada_id, bob_id, cy_id] = [0, 1, 2].map(|who| players.0[who].id());
    assert_eq!(code(ada.invite_to_party("nobody")), Some(RefusalCode::NotFound));
    assert_eq!(code(ada.invite_to_party("ada")), Some(RefusalCode::Invalid));
    assert_eq!(code(bob.accept_party(ada_id)), Some(RefusalCode::NotFound));
    assert_eq!(code(ada.leave_party()), Some(RefusalCode::NotInParty));

    ada.invite_to_party("DEE").unwrap();
    players.sees(3, "inviters", "ada");
    dee.decline_party(ada_id).unwrap();
    players.hears(0, "dee has declined");
    players.sees(3, "inviters", "");
    players.enlist(0, 1);
    players.enlist(0, 2);
    assert_eq!(code(bob.invite_to_party("dee")), Some(RefusalCode::Forbidden));
    assert_eq!(code(bob.expel_from_party(cy_id)), Some(RefusalCode::Forbidden));
    assert_eq!(code(dee.invite_to_party("bob")), Some(RefusalCode::Conflict));

    players.command(2, "go vault");
    players.command(1, "go hall");
    for who in 0..3 {
        players.sees(who, "members", "ada*@town bob@hall cy@vault");
    }
    let members = ada.parties().unwrap().mine.unwrap().members;
    assert_eq!(
        Vec::from_iter(members.iter().map(|member| (member.is_own, member.can_follow))),
        [(true, true), (false, true), (false, false)]
    );
    players.0[2].client.say(Channel::Party, "over here").unwrap();
    for who in 0..3 {
        players.hears(who, "[party] cy (guest): over here");
    }
    assert_eq!(code(dee.say(Channel::Party, "and me")), Some(RefusalCode::NotInParty));
    assert!(dee.inbox(None).unwrap().notes.iter().all(|note| !matches!(note, Note::Chat { .. })));

    ada.hand_over_party(cy_id).unwrap();
    cy.leave_party().unwrap();
    players.sees(1, "members", "ada*@town bob@hall");
    players.sees(2, "members", "");
    ada.expel_from_party(bob_id).unwrap();
    players.hears(1, "bob was put out of the party");
    players.sees(0, "members", "");
    assert_eq!(ada.parties().unwrap().mine, None);
}

#[test]
fn a_game_forms_a_party_and_its_player_learns_why_the_center_refuses() {
    let project = Project::new();
    let server = project.start();
    let mut players = server.guests(["ada", "bob"]);
    let bob = players.0[1].client.mirror().unwrap().player();
    players.command(1, "agree ada");
    players.until("the refusal", |all| all[1].news.iter().any(|news| format!("{news:?}").contains("invit")));
    players.command(0, &format!("ask {bob}"));
    players.sees(1, "inviters", "ada");
    players.command(1, "agree ada");
    players.sees(0, "members", "ada*@town bob@town");
    players.command(0, &format!("ask {bob}"));
    assert_eq!(players.hears(0, "bob is in a party already"), Some(RefusalCode::Conflict));
}

#[test]
fn blocks_and_mutes_hold_in_parties_and_members_have_their_characters_names() {
    let project = Project::new();
    let server = project.start();
    let mut ada = Service::new(&server.url).unwrap();
    let token = ada.sign_up("ada", "correct horse", None).unwrap();
    ada.choose_character(Some(ada.create_character("Aria").unwrap().id)).unwrap();
    let mut players = server.guests(["bob", "cy", "pest"]);
    players.0.push(server.connect(Options::default().token(token)));
    players.0[3].client.join("town").unwrap();
    let [bob, cy, pest] = [0, 1, 2].map(|who| players.0[who].client.service());
    pest.invite_to_party("aria").unwrap();
    ada.block("pest").unwrap();
    assert_eq!(ada.parties().unwrap().invitations, []);
    assert_eq!(code(pest.invite_to_party("ada")), Some(RefusalCode::Forbidden));

    players.enlist(0, 3);
    players.enlist(0, 1);
    players.sees(3, "members", "bob*@town Aria@town cy@town");
    ada.block("cy").unwrap();
    cy.say(Channel::Party, "unheard").and_then(|()| bob.say(Channel::Party, "heard")).unwrap();
    let lines = |service: &Service| {
        service.inbox(None).unwrap().notes.iter().filter(|note| matches!(note, Note::Chat { .. })).count()
    };
    assert_eq!([lines(&ada), lines(&bob)], [1, 2]);
    server.admin().impose(Sanction::Mute, players.0[0].id(), Some(Duration::from_secs(600)), "noise").unwrap();
    assert_eq!(code(bob.say(Channel::Party, "again")), Some(RefusalCode::Muted));
}

#[test]
fn the_text_client_invites_and_chats() {
    let project = Project::new();
    let server = project.start();
    let players = server.guests(["Li Wei"]);
    let input = "party\nparty invite Li Wei\nparty say hello\nparty accept bob\nparty dance\n";
    let done = run_with_input(&["client", &server.url, "--room", "town", "--name", "ada"], input);
    for text in ["party: none", "you are in no party", "bob has not invited you", "line 5: party takes"] {
        assert!(done.out.contains(text) || done.err.contains(text), "{text}: {done:?}");
    }
    assert_eq!(players.0[0].parties().invitations[0].name, "ada");
}
