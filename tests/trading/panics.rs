//! What the store has said reaches a game once, even if the tick that first brought it has panicked.

use super::*;
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicBool, Ordering};
use vivarium::prelude::{self as game, App, Component, FixedTick, Game, Inputs, Manifest, Players, Query, Res, ResMut};
use vivarium::prelude::{
    Asset, Form, IntoScheduleConfigs, Lot, Persistent, SavedRecord, Schema, SeenBy, Step, UNIT, Vec2,
};

static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

#[derive(Component, Default, Serialize, Deserialize)]
struct Answers(u8);

impl SavedRecord for Answers {
    const NAME: &'static str = "answers";
}

#[derive(Serialize, Deserialize)]
struct Post;

#[derive(Serialize, Deserialize)]
struct Rules {}

struct PostOffice;

impl Game for PostOffice {
    type Rules = Rules;
    const NAME: &'static str = "post";
    const DEFAULT_ROOMS: &'static str = "[rooms.post]\ngame = 'post'";

    fn manifest(_: &Rules) -> Manifest {
        Manifest::new(Self::NAME, Vec2::splat(100 * UNIT), 30)
    }

    fn declare(_: &Rules, schema: &mut Schema) {
        schema.seat_field::<Answers>("answers", SeenBy::Owner);
        schema.character_record::<Answers>();
        schema.asset(Asset::new("gold", Form::Currency));
        schema.sources(&["luck"]);
        schema.command::<Post>("post");
    }

    fn build(_: Rules, _: u32, app: &mut App) {
        app.add_systems(FixedTick, serve.in_set(Step::Inputs));
    }
}

/// A player posts gold to nobody, so that it comes back.
fn serve(
    inputs: Res<Inputs>,
    players: Res<Players>,
    mut persistent: ResMut<Persistent>,
    mut seats: Query<&mut Answers>,
) {
    for (input, Post) in inputs.commands() {
        persistent.mint("luck", input.player, &[Lot::of("gold", 5)]).unwrap();
        persistent.send_mail(input.player, "Nobody", "", &[Lot::of("gold", 5)]).unwrap();
    }
    for news in persistent.news().to_vec() {
        let game::News::Answer { player: Some(player), .. } = news else { continue };
        assert!(HAS_PANICKED.swap(true, Ordering::Relaxed), "on purpose");
        seats.get_mut(players.entity(player).unwrap()).unwrap().0 += 1;
        let letter = persistent.letters(player)[0].id;
        persistent.collect(player, letter).unwrap();
    }
}

#[test]
fn an_answer_and_its_letter_outlast_a_panic_of_their_tick() {
    let games = Games::new().with::<PostOffice>();
    let config =
        Config::parse("the test's configuration", "ladder.plays = false\nrooms.post.game = 'post'", &games).unwrap();
    let server = start_games(&games, Data::new(), config);
    let account = Account::new(&server, "Ada");
    let mut trader = account.connect(&server);
    trader.0.join("post").unwrap();
    trader.0.command("post", Post).unwrap();
    let fields =
        |trader: &Trader| trader.0.mirror().map(|mirror| mirror.seat_fields(mirror.player())).unwrap_or_default();
    trader.until(|trader| fields(trader).get("answers").is_some_and(|answers| *answers != 0));
    assert!(trader.0.mirror().unwrap().run().epoch > 0);
    assert_eq!(fields(&trader)["answers"], 1);
    assert_eq!(fields(&trader)["bag"]["stacks"], serde_json::json!([{ "asset": "gold", "amount": 5 }]));
    trader.until(|_| admin(&server).ledger().unwrap().assets.iter().any(|gold| gold.held == 5 && gold.in_escrow == 0));
}
