//! The board. Its interface for a live room is in `world.rs`, with `Layer` and `Place` from `vivarium_cells::kernel`.
