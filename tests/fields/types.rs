//! Rust types as fields, and the limits on them.

use super::*;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use vivarium::prelude::*;
use vivarium_client::Type;
use vivarium_client::fields::{Chance, MAX_DEPTH};
use vivarium_sim::Room;
use vivarium_sync::codec::{self, SMALL};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Everything {
    small: i8,
    large: u64,
    any: i64,
    flag: bool,
    card: covert::Card,
    text: String,
    place: Option<Vec2>,
    target: Id,
    pair: [PlayerId; 2],
    bag: Vec<Item>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Item {
    counts: Vec<u16>,
}

#[test]
fn every_random_value_reads_back_as_written_and_as_its_rust_type() {
    let type_ = Type::of::<Everything>().unwrap();
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let bodies = [Body::new(BodyId(7), 0, Vec2::ZERO, 1)];
    for _ in 0..500 {
        let below = &mut |end| random.random_range(0..end);
        let value = Chance { below, player: PlayerId(3), area: Rect::around(Vec2::ZERO, 9000), bodies: &bodies }
            .value(&type_)
            .unwrap();
        let mut bytes = Vec::new();
        type_.encode("all", &value, &mut bytes).unwrap();
        assert_eq!(type_.decode(&bytes).unwrap(), value);
        assert_eq!(type_.from_units(&type_.in_units(&value)), value);
        assert_eq!(json!(Everything::deserialize(&value).unwrap()), value);
        assert!((0..bytes.len()).all(|length| type_.decode(&bytes[..length]).is_err()));
    }
}

#[test]
fn a_type_that_cannot_be_sent_says_what_to_use() {
    #[derive(Deserialize)]
    #[expect(dead_code)]
    enum Order {
        Wait,
        Go(Vec2),
    }
    #[derive(Deserialize)]
    #[expect(dead_code)]
    struct Tree(Vec<Tree>);
    let refusals = [
        (Type::of::<f32>(), "use a whole one"),
        (Type::of::<BTreeMap<u8, u8>>(), "use a list of structs"),
        (Type::of::<(u8, bool)>(), "use a struct with named fields"),
        (Type::of::<Vec<Order>>(), "variants cannot hold data"),
        (Type::of::<Tree>(), "it holds itself"),
    ];
    for (type_, why) in refusals {
        assert!(type_.clone().unwrap_err().contains(why), "{type_:?}");
    }
}

#[test]
fn a_manifest_whose_types_nest_too_deeply_is_refused_before_it_fills_the_stack() {
    let optional = codec::encode(&Type::Optional(Type::Flag.into()));
    let nested = |depth| codec::decode::<Type, SMALL>(&[vec![optional[0]; depth], vec![optional[1]]].concat());
    assert!(nested(MAX_DEPTH).is_ok() && nested(MAX_DEPTH + 1).is_err() && nested(500_000).is_err());
}

/// Its rule names the mistake that it makes.
struct Careless;

#[derive(Resource, Default, Serialize, Deserialize)]
struct Mistake {
    is: String,
}

#[derive(Resource, Default, Serialize, Deserialize)]
struct Motto(String);

impl Game for Careless {
    type Rules = Mistake;
    const NAME: &'static str = "careless";
    const DEFAULT_ROOMS: &'static str = "";

    fn manifest(mistake: &Mistake) -> Manifest {
        let mut manifest = Manifest::new(Self::NAME, Vec2::splat(UNIT), 30);
        let style = KindStyle::new("hero", Shape::Disc, [0; 3]);
        manifest.kinds = vec![match &*mistake.is {
            "bar" => style.with_bar(Bar::new("helth", [0; 3])),
            "picture" => style.with_sprite(Sprite::new("hero.png", 16, 16)),
            "solid" => style.solid(),
            _ => style,
        }];
        manifest
    }

    fn declare(mistake: &Mistake, schema: &mut Schema) {
        schema.room_field("motto", Motto::default()).range(if mistake.is == "range" { "words" } else { "" }, 0..=4);
        for number in 0..if mistake.is == "many" { 65 } else { 1 } {
            schema.command::<covert::Hide>(format!("hide{number}").leak());
        }
        schema.panels();
    }

    fn build(mistake: Mistake, _: u32, app: &mut App) {
        let misbehave = |mistake: Res<Mistake>, mut motto: ResMut<Motto>, mut spawner: Spawner| match &*mistake.is {
            "long" => motto.0 = "onwards".into(),
            "button" => _ = spawner.spawn(Showing(Panel::new("", "").with_button(Button::new("Go", "og")))),
            "seers" => _ = spawner.spawn((Kind(0), Hidden::except_from((0..257).map(Team)))),
            _ => {}
        };
        app.insert_resource(mistake).add_systems(Start, misbehave);
    }
}

#[test]
fn a_games_mistakes_are_named_and_no_field_is_cut_to_fit() {
    let games = Games::new().with::<Careless>();
    let open = |mistake: &str| -> anyhow::Result<_> {
        let spec = games.spec("careless", &format!("is = '{mistake}'"))?;
        Ok(Room::new(&games, &spec, Some(Default::default())).map(drop)?)
    };
    open("none").unwrap();
    let mistakes = [
        ("bar", "uses `helth`, which is no field of a body"),
        ("picture", "\"hero.png\" is not among its `FILES`"),
        ("solid", "the manifest has no walls"),
        ("range", "`motto` cannot have that range: it has no part `words`"),
        ("many", "65 names in one list, and the limit is 64"),
        ("long", "`motto` must be text of up to 4 bytes"),
        ("button", "the button \"Go\" of a panel has a wrong command"),
        ("seers", "more than 256 teams and players"),
    ];
    for (mistake, why) in mistakes {
        let error = open(mistake).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}
