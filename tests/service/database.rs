//! The database file, across versions and mishaps.

use super::*;

/// Dumped from servers of those formats. They never change, as they stand for the files that people have.
pub const FORMAT_1: &str = include_str!("../fixtures/format-1.sql");
const FORMAT_2: &str = include_str!("../fixtures/format-2.sql");
const ADAS_TOKEN: &str = "890db52abe595cb71a8dad10382d5216af086d92b5d348f7d075b838b16bc1af";
const ACTIVATION_CODE: &str = "g37j-7dk7-s5g8";

#[test]
fn a_database_of_format_1_opens_with_everything_that_is_in_it() {
    assert_opens_whole(FORMAT_1);
}

#[test]
fn a_database_of_format_2_opens_with_everything_that_is_in_it() {
    let site = assert_opens_whole(FORMAT_2);
    assert_eq!(["O'Pupil", "O’Pupil"].map(|name| site.log_in(name).id), [1, 2]);
    assert_eq!(sql(&site.data, "SELECT luggage FROM transfers WHERE has_arrived = 0"), ["0e00"]);
    let ledger = site.admin().ledger().unwrap();
    assert_eq!((ledger.ok, ledger.transfers, ledger.tokens.held), (true, 3, 7));
}

fn assert_opens_whole(dump: &str) -> Site {
    let data = Data::new();
    sql(&data, dump);
    for table in sql(&data, "SELECT name FROM sqlite_schema WHERE type = 'table'") {
        assert_eq!(sql(&data, &format!("SELECT 'a row' FROM {table} LIMIT 1")).len(), 1, "{table}");
    }
    let site = Site::start_in(data, "[login]\nregistration = 'code'");
    let (admin, ada, bob) = (site.admin(), site.user(ADAS_TOKEN), site.log_in("BOB"));
    let me = ada.me().unwrap();
    assert_eq!((&*me.name, me.is_master, me.character.as_deref()), ("ada", true, Some("Aria")));
    assert_eq!(ada.characters().unwrap()[0].progress["balls"]["visits"], 1);
    assert_denied(site.stranger().log_in("cy", PASSWORD), 403, "you are banned: cheating");
    assert_eq!(sql(&site.data, "SELECT 'kept' FROM ended_guests"), ["kept"]);
    site.stranger().sign_up("di", PASSWORD, Some(ACTIVATION_CODE)).unwrap();

    let bot = ada.bots().unwrap().remove(0);
    assert_eq!((&*bot.title, &*bot.description, bot.version), ("Slither", "Gives up.", Some(1)));
    assert!(ada.about().unwrap().frozen && ada.try_bot(bot.id, "random").unwrap().log.contains("hello"));
    assert_eq!(ada.source(bot.id, 1).unwrap(), "// Its source.");

    let [game] = &*ada.games(GamesOf::Player(bob.id), None).unwrap() else { panic!("bob has played once") };
    assert_eq!((game.kind, game.sides[1].outcome, &*game.sides[1].name), (GameKind::Match, Outcome::Win, "bob"));
    let best = ada.rankings(Board::Players, 1).unwrap().rows.remove(0);
    assert_eq!(
        (best.id, best.rating.round(), ada.rating(bob.id).unwrap().ratings),
        (bob.id, 1662.0, vec![best.rating])
    );

    assert!(
        bob.friends().unwrap().iter().map(|it| (&*it.name, it.bond)).eq([("ada", Bond::Friend), ("cy", Bond::Blocked)])
    );
    let guild = ada.guilds().unwrap().mine.unwrap();
    assert!(guild.name == "Owls" && guild.members[0].is_leader && bob.guilds().unwrap().invitations[0].id == guild.id);
    assert!(
        admin.audit(None).unwrap().iter().any(|it| it.by.as_deref() == Some("ada") && it.detail.contains("cheating"))
    );
    site
}

#[test]
fn a_file_that_is_no_database_or_is_of_a_later_format_is_refused_by_name_and_left_as_it_is() {
    let later =
        "INSERT INTO _sqlx_migrations SELECT 999, description, installed_on, 1, checksum, 0 FROM _sqlx_migrations";
    let mishaps: [(&dyn Fn(&Data), &str); 2] = [
        (&|data| drop(data.write("vivarium.db", "these are some notes, and no database".repeat(99))), "not a database"),
        (&|data| drop(sql(data, &format!("PRAGMA journal_mode = WAL; {FORMAT_1}{later}"))), "a newer version"),
    ];
    for (mishap, why) in mishaps {
        let data = Data::new();
        mishap(&data);
        let before = std::fs::read(data.path("vivarium.db")).unwrap();
        let started = run(&["--until-stdin-closes", "--http", "127.0.0.1:0", "--data", &data.path("")]);
        assert!(started.status != 0 && started.err.contains("vivarium.db") && started.err.contains(why), "{started:?}");
        assert!(std::fs::read(data.path("vivarium.db")).unwrap() == before);
    }
}

#[test]
fn while_the_database_takes_no_write_none_is_acknowledged_and_play_goes_on() {
    let site = Site::start("");
    let ada = site.account("ada");
    for table in ["accounts", "ratings"] {
        sql(
            &site.data,
            &format!(
                "CREATE TRIGGER full_{table} BEFORE INSERT ON {table} BEGIN SELECT RAISE(FAIL, 'the disk is full'); END"
            ),
        );
    }
    assert_denied(site.stranger().sign_up("bob", PASSWORD, None), 503, "nothing was changed");
    assert_denied(ada.create_bot("Slither", ""), 503, "nothing was changed");
    pass_ticks(&mut [&mut ada.enter("hall")], 3);
    sql(&site.data, "DROP TRIGGER full_accounts; DROP TRIGGER full_ratings");
    assert_eq!((site.account("bob").name, ada.bots().unwrap()), ("bob".into(), vec![]));
}
