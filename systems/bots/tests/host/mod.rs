//! The bot host, tried with small components written as text. Those in `../bots` serve the whole product's tests too.

mod bench;
mod caching;
mod determinism;
mod faults;
mod house;
mod loading;
mod memory;
mod pool;
mod scene;
