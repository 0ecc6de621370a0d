//! The tests of the bot host and of the tools that use it. They are apart from those in `games.rs` because one of them
//! measures the memory of its whole process.

#[path = "../../systems/bots/tests/host/mod.rs"]
mod host;
#[path = "../../systems/games/snake/tools/tests/importing.rs"]
mod king_of_bots;
#[path = "../../tools/matches/tests/headless/mod.rs"]
mod matches;
#[path = "../../tools/workshop/tests/workshop/mod.rs"]
mod workshop;
