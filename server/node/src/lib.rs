//! Puts the roles together. [`Node::start`] wires them, for the program, the fault simulator and the tests' harness
//! alike. [`Server`] is the program's: it gives a node the real sockets, store and bus, and serves the HTTP routes.

mod agones;
mod data;
mod ladder;
mod local;
mod member;
mod node;
mod ports;
mod server;

pub use data::{DataLock, make_data_private};
pub use node::{Backend, Node};
pub use ports::GateSockets;
pub use server::Server;
