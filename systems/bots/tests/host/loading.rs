//! What is not a bot is refused, in words that say what it is.

use super::bench::*;
use vivarium_bots::{LoadError, MAX_COMPONENT_BYTES, World, check, compile};
use vivarium_snake_tools::in_process_host;

fn refusal(bytes: &[u8]) -> LoadError {
    in_process_host(limits()).unwrap().load(bytes).unwrap_err()
}

#[test]
fn worlds_are_told_apart_by_their_exports() {
    assert_eq!(check(&binary(&source("loop"))), Ok(World::DuelText));
    assert_eq!(check(&binary(&source("scene-loop"))), Ok(World::Scene));
    assert_eq!(check(include_bytes!("../../built/flood.wasm")), Ok(World::Duel));
}

#[test]
fn another_world_or_version_is_told_what_it_exports_and_what_was_expected() {
    for export in ["wasi:cli/run@0.2.0", "vivarium:bot/text-player@2.0.0", "vivarium:bot/text-player@10.0.0"] {
        let message = refusal(&binary(&edited(&source("loop"), World::DuelText.export(), export))).to_string();
        assert!(message.starts_with(&format!("it exports {export},")), "{message}");
        assert!(World::ALL.iter().all(|world| message.contains(world.export())), "{message}");
    }
    assert!(refusal(&binary("(component)")).to_string().starts_with("it exports nothing"));
}

#[test]
fn a_later_version_1_plays() {
    assert_eq!(action(first_answer(&edited(&source("count"), "@1.0.0", "@1.2.0"))), 0);
}

#[test]
fn the_right_name_with_the_wrong_function_is_refused_at_load() {
    let wrong_type = refusal(&binary(&edited(&source("loop"), "(result s32)", "(result u8)"))).to_string();
    assert!(wrong_type.contains("`next-move` has the wrong type"), "{wrong_type}");
    let missing = refusal(&binary(&edited(&source("loop"), "$player (export \"next-move\"", "$player (export \"go\"")));
    assert!(missing.to_string().contains("no function `next-move`"), "{missing}");
}

#[test]
fn an_import_that_we_lack_is_refused_by_name() {
    for import in ["wasi:http/outgoing-handler@0.2.0", "wasi:cli/stdout@0.3.0", "wasi:cli/shell@0.2.0"] {
        let message = refusal(&binary(&edited(&source("print"), "vivarium:bot/host@1.0.0", import))).to_string();
        assert!(message.contains(import), "{message}");
    }
}

#[test]
fn machine_code_text_modules_and_giants_are_refused() {
    assert_eq!(refusal(&compile(&binary(&source("loop"))).unwrap()), LoadError::Precompiled);
    assert_eq!(refusal(source("loop").as_bytes()), LoadError::NotWasm);
    assert_eq!(refusal(&[]), LoadError::NotWasm);
    assert_eq!(refusal(&binary("(module)")), LoadError::CoreModule);
    assert_eq!(refusal(&vec![0; MAX_COMPONENT_BYTES + 1]), LoadError::TooLarge(MAX_COMPONENT_BYTES + 1));
    assert!(matches!(refusal(&binary(&text_bot("", "(f32.const 0)"))), LoadError::Invalid(_)));
}

#[test]
fn a_component_cut_short_anywhere_is_refused() {
    let whole = binary(&source("print"));
    let export = whole.windows(11).position(|window| window == b"text-player").unwrap();
    assert!((0..export).all(|length| check(&whole[..length]).is_err()));
}
