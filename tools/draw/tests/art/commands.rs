use super::*;
use vivarium_draw::{Direction, Gesture, Hud, fields};
use vivarium_sync::fields::json;
use vivarium_sync::{Button, Command, FieldKey, Input, Notice, Panel, Role};

const FOE: [f64; 2] = [12.0, 8.0];

/// My hero, and a foe to the right of it.
fn duel() -> Scene {
    let command = |name: &str, arguments, is_for_panels| Command { name: name.into(), arguments, is_for_panels };
    let mut manifest = manifest();
    manifest.controls.steer = true;
    manifest.controls.commands = vec![
        command("throw", Type::Point, false),
        command("tag", Type::Body, false),
        command("dig_in", Type::Marker, false),
        command("close", Type::Marker, true),
        command("buy", Type::Int { least: 1, most: 9 }, true),
    ];
    let mut hero = body(&manifest, 1, [4.0, 8.0], Value::Null);
    hero.owner = Some(ME);
    seated(scene(&manifest, vec![hero, body(&manifest, 2, FOE, Value::Null)]))
}

struct Player {
    scene: Scene,
    stage: Stage,
    shapes: Vec<Shape>,
}

impl Player {
    fn new(scene: Scene) -> Self {
        let Shot { stage, shapes, .. } = Shot::of(&scene, &Art::default());
        Self { scene, stage, shapes }
    }

    /// A tenth of a second passes after each gesture.
    fn does(&mut self, gestures: &[Gesture]) -> Vec<Input> {
        for gesture in gestures {
            self.stage.take(&self.scene, gesture.clone());
            self.shapes = self.stage.frame(&self.scene, &Art::default(), SCREEN, 0.1);
        }
        self.stage.take_inputs()
    }

    fn point(&self, [x, y]: [f64; 2]) -> Gesture {
        Gesture::Point(self.stage.camera().unwrap().to_screen(Vec2::from_units(x, y)))
    }

    fn clicks(&mut self, at: [f64; 2]) -> Vec<Input> {
        self.does(&[self.point(at), Gesture::Press, Gesture::Release])
    }

    fn command(&self, line: &str) -> Input {
        self.scene.manifest.command_from_text(line).unwrap()
    }
}

#[test]
fn a_click_aims_and_only_a_held_or_dragged_pointer_steers() {
    let mut player = Player::new(duel());
    assert_eq!(player.clicks(FOE), [player.command("throw 12 8")]);
    let right = || Input::Steer(Vec2::from_units(10.0, 0.0));
    let held = [vec![Gesture::Press], vec![player.point(FOE); 3]].concat();
    assert_eq!(player.does(&held), [right()]);
    assert_eq!(player.does(&[Gesture::Release]), [Input::Steer(Vec2::ZERO)]);
    assert_eq!(player.does(&[Gesture::Press, player.point([15.0, 8.0])]), [right()]);
    assert_eq!(player.does(&[Gesture::Away]), [Input::Steer(Vec2::ZERO)]);

    assert_eq!(player.does(&[Gesture::Key { direction: Direction::Right, down: true }, player.point(FOE)]), [right()]);
    assert_eq!(player.does(&[held, vec![Gesture::Release]].concat()), [player.command("throw 12 8")]);
}

#[test]
fn a_held_pointer_or_key_steers_on_in_the_next_room() {
    let right = || Input::Steer(Vec2::from_units(10.0, 0.0));
    let mut player = Player::new(duel());
    assert_eq!(player.does(&[player.point([5.0, 8.0]), Gesture::Press, player.point([15.0, 8.0])]), [right()]);
    player.stage.change_room();
    assert_eq!(player.does(&[player.point([15.0, 8.0])]), [right()]);
    assert_eq!(player.does(&[Gesture::Release]), [Input::Steer(Vec2::ZERO)]);

    assert_eq!(player.does(&[Gesture::Key { direction: Direction::Right, down: true }]), [right()]);
    player.stage.change_room();
    assert_eq!(player.does(&[Gesture::Away]), [right()]);
    player.stage.change_room();
    assert_eq!(player.does(&[Gesture::Key { direction: Direction::Right, down: false }, Gesture::Away]), []);
}

#[test]
fn buttons_send_plain_commands_and_choose_among_aimed_ones() {
    let mut player = Player::new(duel());
    assert_eq!(player.does(&[Gesture::Act("dig_in".into()), Gesture::Act("close".into())]), [player.command("dig_in")]);
    assert_eq!(player.does(&[Gesture::Act("tag".into())]), []);
    let hud = player.stage.hud(&player.scene);
    let buttons =
        Vec::from_iter(hud.buttons.iter().map(|button| (&*button.label, button.key.unwrap(), button.is_chosen)));
    assert_eq!(buttons, [("Dig in", "Space", None), ("Throw", "Z", Some(false)), ("Tag", "X", Some(true))]);
    assert_eq!(hud.aim.unwrap(), "Tag");
    let has_ring = |player: &Player| player.shapes.iter().any(|shape| matches!(shape, Shape::Ring { .. }));
    assert!(player.clicks([8.0, 2.0]).is_empty() && !has_ring(&player));
    assert!(player.clicks(FOE) == [player.command("tag 2")] && has_ring(&player));
}

#[test]
fn a_panels_line_is_sent_or_refused_with_a_reason_and_a_spectator_sends_nothing() {
    let mut player = Player::new(duel());
    assert_eq!(player.does(&[Gesture::Command("buy 2".into())]), [Input::Game(vec![4, 2])]);
    assert_eq!(player.does(&[Gesture::Command("buy 12".into())]), []);
    assert!(player.stage.refusal.take().unwrap().contains("from 1 to 9"));
    player.scene.me.as_mut().unwrap().1.role = Role::Spectator;
    assert_eq!(player.does(&[Gesture::Command("buy 2".into()), Gesture::Act("dig_in".into())]), []);
    assert!(player.clicks(FOE).is_empty() && player.stage.selected(&player.scene).unwrap().id == BodyId(2));
}

#[test]
fn the_hud_and_the_inspector_show_fields_by_name() {
    let number = || Type::Int { least: 0, most: 99 };
    let text = || Type::Text { least: 0, most: 99 };
    let list = |item| Type::List { item: Box::new(item), least: 0, most: 9 };
    let record =
        |parts: Vec<(&str, Type)>| Type::Record(parts.into_iter().map(|(name, part)| (name.into(), part)).collect());
    let button = record(vec![("label", text()), ("command", Type::Optional(text().into()))]);
    let panel = record(vec![("title", text()), ("text", text()), ("rows", list(number())), ("buttons", list(button))]);
    let shop = Panel::new("Shop", "Hello").with_button(Button::new("Leave", "close"));
    let mut manifest = manifest();
    manifest.seat_fields = vec![field("bag", list(text())), field("thaw_in", number()), field("panel", panel)];
    manifest.room_fields = vec![field("seconds_left", number()), field("is_night", Type::Flag)];
    manifest.body_fields = vec![field("health", record(vec![("now", number()), ("most", number())]))];
    let notice = |player, index: u16, value: Value| {
        let mut bytes = Vec::new();
        manifest.fields_of(player)[usize::from(index)].type_.encode("", &value, &mut bytes).unwrap();
        Notice::Field { key: FieldKey { player, field: index, team: None }, value: bytes }
    };
    let notices = [
        notice(Some(ME), 0, json!(["hat", "cocoa"])),
        notice(Some(ME), 1, json!(3)),
        notice(Some(ME), 2, json!(shop)),
        notice(None, 0, json!(42)),
        notice(None, 1, json!(true)),
    ];
    let hero = body(&manifest, 1, FOE, json!({"health": {"now": 3, "most": 5}}));
    let mut scene = seated(Scene::new(manifest.clone().into(), 0, vec![hero], &notices));
    let hud = Hud::of(&scene);
    assert_eq!(json!(hud.values), json!([["Bag", "hat, cocoa"], ["Is night", "yes"]]));
    assert_eq!((hud.prompt.unwrap(), hud.clock, hud.panel), ("Thaw in 3".into(), Some(42), Some(shop)));
    let listed = fields(&scene.bodies[0], &scene);
    assert_eq!(listed[listed.len() - 2..], [("size", "1.00".into()), ("health", "now 3, most 5".into())]);
    scene.camera = Some(Vec2::ZERO);
    assert_eq!(Hud::of(&scene).panel.unwrap().buttons[0].command, None);
}
