use super::*;

#[test]
fn bad_arguments_are_refused_and_never_reach_the_game() {
    let mut harness = room(0, "");
    let [ada, hidden, far] = agents(&mut harness);
    let [hidden_id, far_id] = [hidden, far].map(|who| agent(&harness, ada, who).unwrap().id);
    type_in(&mut harness, hidden, "hide");
    type_in(&mut harness, far, "jump 5 5");
    let manifest = harness.mirror(ada).manifest().clone();
    let typed = |line: &str| manifest.command_from_text(line).unwrap();
    let attempts = [
        (Input::Game(vec![]), "a command is empty"),
        (Input::Game(vec![9]), "no such command"),
        (Input::Game(vec![0, 3]), "`enlist` are not as it declares"),
        (Input::Game(vec![0, 1, 1]), "`enlist` are not as it declares"),
        (Input::Game(vec![4, 2, 0]), "`raise` are not as it declares"),
        (typed("jump 321 0"), "outside the world"),
        (typed(&format!("strike {hidden_id}")), "not in sight"),
        (typed("jump 0 -1"), "outside the world"),
        (typed(&format!("strike {far_id}")), "not in sight"),
        (typed("strike 99999"), "not in sight"),
    ];
    let before = agent(&harness, ada, ada);
    for (input, why) in attempts {
        let count = harness.news(ada).len();
        harness.send(ada, input);
        harness.until(why, |harness| harness.news(ada).len() > count);
        assert!(last_refusal(&harness, ada).unwrap().contains(why), "{:?}", last_refusal(&harness, ada));
    }
    harness.run(ms(200));
    assert_eq!((agent(&harness, ada, ada), harness.mirror(ada).seat().team), (before, None));
    for who in [hidden, far] {
        assert_eq!(agent(&harness, who, who).unwrap().fields(&manifest)["health"], 100);
    }
}

#[test]
fn a_typed_command_is_read_as_people_type_it_or_says_what_is_wrong() {
    let games = crate::harness::games();
    let manifest = games.manifest(&games.spec("covert", "").unwrap()).unwrap();
    let wanted = manifest.command("jump", Vec2::from_units(30.0, 12.5));
    for line in ["jump 30 12.5", "  JUMP\t30,12.5 ", "jump 30, 12.5"] {
        assert_eq!(manifest.command_from_text(line), wanted, "{line}");
    }
    let refusals = [
        ("fly", "there is no command \"fly\"; this game has enlist, jump, strike, hide, raise"),
        ("enlist 3", "`enlist` must be a whole number from 0 to 2: type `enlist VALUE`"),
        ("jump 30", "`jump` must be a point: type `jump X Y`"),
        ("raise yes maybe", "`round` must be true or false: type `raise LEVEL ROUND`"),
        ("hide now", "there are too many arguments: type `hide`"),
    ];
    for (line, why) in refusals {
        assert_eq!(manifest.command_from_text(line).unwrap_err(), why);
    }
}
