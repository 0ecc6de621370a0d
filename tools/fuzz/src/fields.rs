//! A game's fields and commands, as bytes and as text, under any manifest.

use crate::{join, messages};
use vivarium_sync::fields::{Chance, read_block, write_block};
use vivarium_sync::{Command, Field, Input, Manifest, PlayerId, Rect, SeenBy, Type, UNIT, Vec2, codec};

/// The first message is a manifest. Each of the others is read in every way that it allows.
pub fn values(bytes: &[u8]) {
    let mut messages = messages(bytes).map(|(_, message)| message);
    let Some(Ok(manifest)) = messages.next().map(codec::decode::<Manifest, { codec::SMALL }>) else { return };
    if manifest.check().is_err() {
        return;
    }
    for message in messages {
        for field in manifest.body_fields.iter().chain(&manifest.seat_fields).chain(&manifest.room_fields) {
            value(&field.type_, message);
        }
        if let Ok((values, _)) = read_block(&manifest.body_fields, message) {
            for (field, bytes) in manifest.body_fields.iter().zip(values) {
                value(&field.type_, bytes.unwrap_or_default());
            }
        }
        drop(manifest.read_command(message));
        if let Ok(Input::Game(command)) = manifest.command_from_text(&String::from_utf8_lossy(message)) {
            assert!(manifest.read_command(&command).is_ok(), "a room would refuse a command that a client made");
        }
    }
}

/// Whatever is read must be written as it was.
fn value(type_: &Type, bytes: &[u8]) {
    let Ok(value) = type_.decode(bytes) else { return };
    let mut again = Vec::new();
    type_.encode("value", &value, &mut again).unwrap();
    assert_eq!(type_.decode(&again).as_ref(), Ok(&value));
    drop(type_.in_units(&value));
}

pub fn examples() -> Vec<Vec<u8>> {
    let item = Type::Choice(vec!["apple".into(), "sword".into()]);
    let stack = Type::Record(vec![("item".into(), item), ("count".into(), Type::Int { least: -5, most: 900 })]);
    let types = [
        ("buy", stack.clone(), "buy apple 2"),
        ("bag", Type::List { item: stack.into(), least: 0, most: 4 }, r#"bag [{"item": "sword", "count": 1}]"#),
        ("throw", Type::Point, "throw 30 12.5"),
        ("say", Type::Text { least: 0, most: 40 }, "say \"hello there\""),
        ("follow", Type::Optional(Type::Body.into()), "follow"),
        ("greet", Type::Player, "greet 3"),
        ("ready", Type::Flag, "ready yes"),
        ("wave", Type::Marker, "wave"),
    ];
    let example = |(name, type_, line): (&str, Type, &str)| {
        let mut manifest = Manifest::new("fuzz", Vec2::splat(100 * UNIT), 30);
        manifest.body_fields = vec![Field { name: name.into(), type_: type_.clone(), seen_by: SeenBy::All }];
        manifest.controls.commands =
            vec![Command { name: name.into(), arguments: type_.clone(), is_for_panels: false }];
        assert_eq!(manifest.check(), Ok(()));
        let area = Rect::around(Vec2::ZERO, UNIT);
        let mut chance = Chance { below: &mut |count| count / 2, player: PlayerId(1), area, bodies: &[] };
        let mut value = Vec::new();
        type_.encode(name, &chance.value(&type_).unwrap_or_default(), &mut value).unwrap();
        let block = write_block([Some(&value[..])].into_iter(), Some(b"own")).unwrap();
        let command = [&[0], &value[..]].concat();
        join([&codec::encode(&manifest)[..], &value, &block, &command, line.as_bytes()].map(|message| (0, message)))
    };
    types.map(example).into()
}
