//! Names that are typed in other ways, names that look alike, and guests who change theirs.

use super::*;

#[test]
fn a_name_is_found_however_a_keyboard_spells_it() {
    let site = Site::start("");
    let pupil = site.account("O'Pupil");
    assert_eq!(["O’Pupil", "o`pupil "].map(|typed| site.log_in(typed).id), [pupil.id; 2]);
    assert_eq!(site.admin().people("o’p").unwrap()[0].id, pupil.id);
    assert_denied(site.stranger().sign_up("O‘PUPIL", PASSWORD, None), 409, "is taken");
}

#[test]
fn nobody_can_take_a_name_that_passes_for_another_or_for_the_house() {
    let site = Site::start("");
    let [ada, bob] = site.accounts(["ada", "bob"]);
    ada.create_character("Aria").and_then(|_| ada.found_guild("Owls")).unwrap();
    for fake in ["\u{430}da", "\u{391}ria", "Arla"] {
        assert_denied(site.stranger().sign_up(fake, PASSWORD, None), 409, "looks too much like");
        assert_denied(site.stranger().log_in_as_guest(Some(fake)), 409, "looks like");
        assert_denied(bob.create_character(fake), 409, "looks too much like");
    }
    assert_denied(bob.found_guild("0wls"), 409, "there is a guild Owls");
    assert_denied(site.stranger().log_in("\u{430}da", PASSWORD), 401, "wrong");
    assert_denied(site.stranger().sign_up("The H\u{43e}use", PASSWORD, None), 400, "server's own bots");
    assert_denied(site.stranger().log_in_as_guest(Some("the house")), 400, "server's own bots");
    ada.create_character("Ada").unwrap();
}

#[test]
fn stored_accounts_whose_names_now_collide_all_log_in_and_keep_their_own_chat() {
    let data = Data::new();
    sql(&data, database::FORMAT_1);
    let copy = |id, name: &str| {
        let name = name.replace('\'', "''");
        let columns = format!("{id}, '{name}', LOWER('{name}'), password, 0, NULL, 0");
        sql(&data, &format!("INSERT INTO accounts SELECT {columns} FROM accounts WHERE name = 'bob'"));
    };
    let names = ["O'Pupil", "O’Pupil", "the house", "b\u{43e}b"];
    (1..).zip(names).for_each(|(id, name)| copy(id, name));
    let site = Site::start_in(data, "");
    assert_eq!(names.map(|name| site.log_in(name).id), [1, 2, 3, 4]);
    assert_eq!(["o'pupil", "O’PUPIL"].map(|name| site.log_in(name).id), [1, 2]);

    // With passwords of their own, either spelling does for both.
    let curly = site.log_in("O’Pupil");
    curly.change_password(PASSWORD, "another password").unwrap();
    assert_eq!(site.user(&site.stranger().log_in("O'Pupil", "another password").unwrap()).id, 2);
    assert_eq!(site.log_in("O’Pupil").id, 1);

    let bob = site.log_in("bob");
    curly.inbox(None).unwrap();
    assert_denied(bob.say(Channel::Private("O'Pupil".into()), "not for the other"), 404, "online");
    let straight = site.log_in("O'Pupil");
    straight.inbox(None).unwrap();
    bob.say(Channel::Private("O'Pupil".into()), "for you").unwrap();
    assert_eq!([&straight, &curly].map(|user| user.inbox(None).unwrap().notes.len()), [1, 0]);
    assert_denied(site.stranger().sign_up("O`Pupil", PASSWORD, None), 409, "is taken");
}

#[test]
fn a_guest_who_changes_name_is_the_same_guest_and_stays_muted() {
    let site = Site::start("");
    let guest = site.guest("loud");
    guest.say(Channel::World, "hello").unwrap();
    site.admin().impose(Sanction::Mute, guest.id, None, "spam").unwrap();
    let rename = || {
        let login: Value = site.api().post("/api/v1/guests", guest.token(), &json!({"name": "quiet"}))?;
        Ok::<_, Error>(site.user(login["token"].as_str().unwrap()))
    };
    let renamed = rename().unwrap();
    assert_eq!((renamed.id, &*renamed.name), (guest.id, "quiet"));
    assert_denied(renamed.say(Channel::World, "hello again"), 403, "muted");
    site.admin().lift(Sanction::Mute, guest.id).unwrap();
    renamed.say(Channel::World, "sorry").unwrap();
    assert!(renamed.inbox(None).unwrap().notes.last().unwrap().to_string().contains("quiet (guest): sorry"));
    site.admin().impose(Sanction::Ban, guest.id, None, "").unwrap();
    assert_denied(rename().map(|user| user.id), 403, "banned");
}
