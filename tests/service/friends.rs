//! Friends and guilds.

use super::*;

fn bonds(user: &User) -> Vec<(String, Bond, bool, Option<String>)> {
    user.friends().unwrap().into_iter().map(|it| (it.name, it.bond, it.is_online, it.room)).collect()
}

/// The leader has a star.
fn members(user: &User) -> String {
    let members = user.guilds().unwrap().mine.into_iter().flat_map(|guild| guild.members);
    Vec::from_iter(members.map(|it| it.name + if it.is_leader { "*" } else { "" })).join(" ")
}

#[test]
fn only_a_friend_who_has_been_accepted_sees_where_someone_is() {
    let site = Site::start("");
    let [ada, bob] = site.accounts(["ada", "bob"]);
    let mut client = bob.enter("hall");
    let bob_as = |bond, is_online, room: Option<&str>| [("bob".to_owned(), bond, is_online, room.map(String::from))];
    assert_denied(ada.befriend("nobody"), 404, "");
    assert_denied(ada.befriend("Ada"), 400, "that is you");
    ada.befriend("BOB").unwrap();
    notes_up_to(&mut client, "ada");
    assert_eq!(bonds(&ada), bob_as(Bond::Asked, false, None));
    assert_eq!(bonds(&bob), [("ada".into(), Bond::Asking, false, None)]);
    bob.forget(ada.id).unwrap();
    assert_eq!(bonds(&ada), []);

    ada.befriend("bob").and_then(|()| bob.befriend("ada")).unwrap();
    assert_eq!(bonds(&ada), bob_as(Bond::Friend, true, Some("hall")));
    client.join("yard").unwrap();
    assert_eq!(bonds(&ada), bob_as(Bond::Friend, true, Some("yard")));
    client.leave();
    until(&mut [&mut client], |it| !it[0].is_waiting());
    assert_eq!(bonds(&ada), bob_as(Bond::Friend, true, None));
    client.close();
    wait_for(|| bonds(&ada) == bob_as(Bond::Friend, false, None));
    ada.forget(bob.id).unwrap();
    assert_eq!([bonds(&ada), bonds(&bob)], [[], []]);
}

#[test]
fn a_guild_is_joined_by_invitation_and_run_by_its_leader_and_ends_with_its_last_member() {
    let site = Site::start("");
    let [ada, bob, cy, di] = site.accounts(["ada", "bob", "cy", "di"]);
    let mut client = bob.enter("hall");
    ada.found_guild("Night Owls").unwrap();
    assert_denied(bob.found_guild("night  OWLS"), 409, "already");
    assert_denied(ada.found_guild("Larks"), 409, "leave it first");
    let guild = ada.guilds().unwrap().mine.unwrap().id;
    assert_denied(bob.accept_guild(guild), 404, "no such invitation");

    ["bob", "cy", "di"].into_iter().for_each(|name| ada.invite_to_guild(name).unwrap());
    notes_up_to(&mut client, "Night Owls");
    assert_eq!(di.guilds().unwrap().invitations[0].name, "Night Owls");
    bob.accept_guild(guild).and_then(|()| cy.accept_guild(guild)).and_then(|()| di.decline_guild(guild)).unwrap();
    assert_denied(di.accept_guild(guild), 404, "no such invitation");
    assert_eq!([members(&cy), members(&di)], ["ada* bob cy", ""]);
    assert!(cy.guilds().unwrap().mine.unwrap().members.iter().map(|it| it.is_online).eq([false, true, false]));
    for answer in [bob.invite_to_guild("di"), bob.remove_from_guild(cy.id), bob.hand_over_guild(bob.id)] {
        assert_denied(answer, 403, "leader");
    }
    assert_denied(ada.hand_over_guild(di.id), 404, "no such member");

    ada.hand_over_guild(cy.id).unwrap();
    assert_eq!(members(&ada), "ada bob cy*");
    cy.remove_from_guild(cy.id).unwrap();
    assert_eq!(members(&ada), "ada* bob", "the oldest member follows a leader who leaves");
    ada.invite_to_guild("di")
        .and_then(|()| ada.remove_from_guild(bob.id))
        .and_then(|()| ada.remove_from_guild(ada.id))
        .unwrap();
    assert_eq!(di.guilds().unwrap().invitations, []);
    bob.found_guild("Night Owls").unwrap();
}
