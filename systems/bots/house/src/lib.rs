//! What the house bots of the duel share.

wit_bindgen::generate!({
    path: "../wit",
    world: "duel",
    pub_export_macro: true,
    default_bindings_module: "house",
});

pub use exports::vivarium::bot::duel_player::{Board, Cell, Direction, Guest, Snake};
pub use vivarium::bot::host::{log, random};

pub const DIRECTIONS: [Direction; 4] = [Direction::Up, Direction::Right, Direction::Down, Direction::Left];

impl Board {
    pub fn index(&self, cell: Cell) -> usize {
        (cell.row * self.columns + cell.column) as usize
    }

    /// The cells next to one that is not on the edge, in the order of [`DIRECTIONS`].
    pub fn neighbours(&self, index: usize) -> [usize; 4] {
        let columns = self.columns as usize;
        [index - columns, index + 1, index + columns, index - 1]
    }

    /// The walls, and every cell that a snake is on now.
    pub fn blocked(&self) -> Vec<bool> {
        let mut blocked = self.walls.clone();
        for &cell in self.me.cells.iter().chain(&self.opponent.cells) {
            blocked[self.index(cell)] = true;
        }
        blocked
    }

    /// The moves that do not lead to a blocked cell, each with the cell that it leads to.
    pub fn free_moves(&self, blocked: &[bool]) -> Vec<(Direction, usize)> {
        let cells = self.neighbours(self.index(self.me.cells[0]));
        DIRECTIONS.into_iter().zip(cells).filter(|&(_, cell)| !blocked[cell]).collect()
    }
}
