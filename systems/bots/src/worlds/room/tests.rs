//! Views and answers, with no bot between them.

use super::*;
use crate::Cause;
use vivarium_sync::fields::{json, write_block};
use vivarium_sync::{Body, BodyId, Command, Field, Perception, PlayerId, Rect, Seat, SeenBy, Type, UNIT, Value};
use wit::Value::{Flag, Number, Point, Text};

const SMALL: Type = Type::Int { least: 1, most: 9 };

fn list(item: Type, most: u16) -> Type {
    Type::List { item: item.into(), least: 0, most }
}

fn record(parts: &[(&str, Type)]) -> Type {
    Type::Record(parts.iter().map(|(name, part)| (name.to_string(), part.clone())).collect())
}

fn order() -> Type {
    let item = record(&[("name", Type::Choice(vec!["apple".into(), "pear".into()])), ("count", SMALL)]);
    record(&[("bag", list(item, 2)), ("to", Type::Optional(Type::Point.into())), ("gift", Type::Flag)])
}

fn manifest() -> Manifest {
    let mut manifest = Manifest::new("shop", Vec2::splat(100 * UNIT), 30);
    let gaps = list(list(Type::Optional(SMALL.into()), 1000), 1000);
    let commands =
        [("buy", order()), ("wave", Type::Marker), ("gaps", gaps), ("say", Type::Text { least: 0, most: 2000 })];
    let command = |(name, arguments): (&str, Type)| Command { name: name.into(), arguments, is_for_panels: false };
    manifest.controls.commands = commands.map(command).into();
    manifest
}

/// What player 1 perceives, if each of the `owners` has a body with this field.
fn perception(type_: Type, value: &Value, owners: &[u32]) -> Perception {
    let mut bytes = Vec::new();
    type_.encode("order", value, &mut bytes).unwrap();
    let mut manifest = manifest();
    manifest.body_fields = vec![Field { name: "order".into(), type_, seen_by: SeenBy::All }];
    let bodies = owners.iter().map(|&owner| {
        let mut body = Body::new(BodyId(owner.into()), 0, Vec2::ZERO, UNIT);
        body.owner = Some(PlayerId(owner));
        body.data = write_block([Some(&bytes[..])].into_iter(), (owner == 1).then_some(&b"own"[..]));
        body
    });
    Perception {
        manifest: manifest.into(),
        tick: 0,
        player: PlayerId(1),
        seat: Seat::default(),
        area: Rect::around(Vec2::ZERO, 1),
        bodies: bodies.collect(),
        notices: Vec::new(),
    }
}

fn command(name: &str, arguments: &[(&str, wit::Value)]) -> wit::Input {
    let arguments = arguments.iter().map(|(name, value)| wit::Field { name: name.to_string(), value: value.clone() });
    wit::Input::Command(wit::Command { name: name.into(), arguments: arguments.collect() })
}

fn answer(input: wit::Input) -> Result<Vec<Input>, Failure> {
    inputs(vec![input], &manifest(), &vec![Some("wave".into()), None], None)
}

#[track_caller]
fn assert_bad_move(input: wit::Input, words: &str) {
    let failure = answer(input).unwrap_err();
    let is_expected = matches!(&failure, Failure::Bot { cause: Cause::BadMove, detail } if detail.contains(words));
    assert!(is_expected && failure.to_string().len() < 300, "{failure}");
}

#[test]
fn fields_are_flat_paths_and_the_same_paths_make_a_command() {
    let bag = json!([{"name": "pear", "count": 2}, {"name": "apple", "count": 9}]);
    let value = json!({"bag": bag, "to": Vec2::new(UNIT / 2, 3 * UNIT), "gift": true});
    let mut fields = view(&perception(order(), &value, &[1])).0.bodies.remove(0).fields;
    for field in &mut fields {
        field.name = field.name.strip_prefix("order.").unwrap().into();
    }
    let names = Vec::from_iter(fields.iter().map(|field| &*field.name));
    assert_eq!(names, ["bag", "bag.0.name", "bag.0.count", "bag.1.name", "bag.1.count", "to", "gift"]);
    assert!(matches!(fields[5].value, Point(wit::Vector { x: 0.5, y: 3.0 })));
    let expected = Ok(vec![manifest().command("buy", &value).unwrap()]);
    // The list's length, which comes first, need not be given.
    for arguments in [fields.clone(), fields[1..].to_vec()] {
        assert_eq!(answer(wit::Input::Command(wit::Command { name: "buy".into(), arguments })), expected);
    }
    let bare = manifest().command("buy", json!({"bag": [], "to": null, "gift": false})).unwrap();
    assert_eq!(answer(command("buy", &[("gift", Flag(false))])), Ok(vec![bare]));
}

#[test]
fn parameters_are_declared_with_their_parts() {
    let game = describe(&manifest()).0;
    let declared = Vec::from_iter(game.commands[0].parameters.iter().map(|part| (&*part.name, part.is_optional)));
    let expected = [
        ("bag", false),
        ("bag.*", false),
        ("bag.*.name", false),
        ("bag.*.count", false),
        ("to", true),
        ("gift", false),
    ];
    assert_eq!(declared, expected);
    assert!(game.commands[1].parameters.is_empty());
}

#[test]
fn a_bodys_data_in_either_world_is_only_its_own_bytes() {
    let perception = perception(SMALL, &json!(3), &[1, 2]);
    let expected = [Some(b"own".to_vec()), None];
    assert_eq!(Vec::from_iter(view(&perception).0.bodies.into_iter().map(|body| body.data)), expected);
    assert_eq!(Vec::from_iter(scene::view(&perception).bodies.into_iter().map(|body| body.data)), expected);
}

#[test]
fn a_view_with_too_many_fields_keeps_the_bots_own_and_says_so() {
    let view_of = |owners: &[u32]| view(&perception(list(Type::Flag, 60_000), &json!(vec![true; 60_000]), owners)).0;
    assert!(!view_of(&[1]).lacks_fields);
    let full = view_of(&[2, 3, 1]);
    let counts = Vec::from_iter(full.bodies.iter().map(|body| body.fields.len()));
    assert!(full.lacks_fields && matches!(counts[..], [1..60_000, 0, 60_001]), "{counts:?}");
}

#[test]
fn a_line_and_a_button_send_their_commands() {
    let wave = Ok(vec![manifest().command("wave", ()).unwrap()]);
    assert_eq!(answer(wit::Input::Line("wave".into())), wave);
    assert_eq!(answer(wit::Input::Press(0)), wave);
    assert_eq!(answer(command("wave", &[])), wave);
}

#[test]
fn a_wrong_command_is_a_bad_move_that_says_what_is_wrong() {
    let gift = ("gift", Flag(true));
    let pear = ("bag.0.name", Text("pear".into()));
    assert_bad_move(command("fly", &[]), "there is no command \"fly\"; this game has buy, wave");
    assert_bad_move(command("buy", &[]), "in `buy`, `gift` is missing");
    assert_bad_move(command("buy", &[("gift", Number(1))]), "`gift` must be true or false, not a `number`");
    assert_bad_move(command("buy", &[gift.clone(), gift.clone()]), "\"gift\" is given twice");
    assert_bad_move(command("buy", &[gift.clone(), ("bag.1.count", Number(1))]), "no argument \"bag.1.count\"");
    assert_bad_move(
        command("buy", &[pear, ("bag.0.count", Number(10))]),
        "`bag.0.count` must be a whole number from 1 to 9",
    );
    for length in [-1, 3, i64::MAX] {
        assert_bad_move(command("buy", &[("bag", Number(length))]), "`bag` must be a list of up to 2 items");
    }
    assert_bad_move(command("wave", &[gift]), "no argument \"gift\"");
    assert_bad_move(wit::Input::Line("wave twice".into()), "too many arguments");
    assert_bad_move(wit::Input::Press(1), "greyed out");
    assert_bad_move(wit::Input::Press(u32::MAX), "it is shown 2");
}

#[test]
fn a_command_past_a_limit_is_a_bad_move() {
    let long = "é".repeat(100_000);
    assert_bad_move(command(&long, &[]), "there is no command");
    assert_bad_move(command("wave", &[(&long, Flag(true))]), "the limit is 1024");
    assert_bad_move(command("wave", &vec![("a", Flag(true)); 901]), "901 arguments, and the limit is 900");
    assert_bad_move(command("gaps", &[("gaps", Number(500)), ("gaps.0", Number(500))]), "more than 900 items");
    assert_bad_move(command("say", &[("say", Text("a".repeat(1000)))]), "the limit is 896");
    assert_bad_move(wit::Input::Line(long), "the limit is 4096");
}
