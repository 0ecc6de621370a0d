//! Life: the two layouts against each other and a plain loop, and the rules of a shared room.

mod configuration;
mod layouts;
mod playing;
mod repeating;
mod scene;
