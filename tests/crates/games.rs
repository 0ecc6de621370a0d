//! The tests of the games and of the engine under them. Each module is kept in the folder of the crate that it tests,
//! and is included here because every test binary takes seconds to link.

#[path = "../../systems/games/balls/tests/rules/mod.rs"]
mod balls;
#[path = "../../systems/games/life/cells/tests/patterns/mod.rs"]
mod cells;
#[path = "../../tools/draw/tests/stage.rs"]
mod draw;
#[path = "../../tools/draw/tests/art/mod.rs"]
mod draw_art;
#[path = "../../tools/kit/tests/flaws.rs"]
mod kit;
mod layering;
#[path = "../../systems/games/life/tests/life/mod.rs"]
mod life;
#[path = "../../systems/map/tests/maps/mod.rs"]
mod maps;
#[path = "../../replay/tests/replay/mod.rs"]
mod replay;
#[path = "../../systems/sim/tests/engine/mod.rs"]
mod sim;
#[path = "../../systems/games/snake/tests/duel/mod.rs"]
mod snake;
#[path = "../../systems/sync/tests/sectors.rs"]
mod sync;
