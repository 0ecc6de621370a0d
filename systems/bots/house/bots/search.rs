//! Looks ahead by iterative deepening with alpha-beta, and judges a position by the cells that each snake would
//! reach first.
//!
//! Both snakes move at once, which alpha-beta cannot express. So it assumes the worst: an opponent that sees its move.

use house::{Board, DIRECTIONS, Direction, Guest, Snake, log, random};
use std::cmp::Reverse;

/// Positions tried for one move on the standard board. Larger boards get fewer, for the same fuel.
const NODES: usize = 5000;
const MAX_DEPTH: u32 = 40;
/// How many steps ahead territory is shared out.
const HORIZON: u32 = 22;
const WIN: i32 = 1_000_000;
/// A draw is worth as much as being this many cells behind.
const DRAW: i32 = -15;
/// The cost, in cells, of each step before the horizon for which a snake has no room.
const CRAMPED: i32 = 8;

struct Search;
house::export!(Search);

impl Guest for Search {
    fn next_move(board: Board) -> Direction {
        match board.walls.len().div_ceil(64) {
            ..=3 if board.columns < 64 => Game::<3>::new(&board).choose(),
            ..=16 => Game::<16>::new(&board).choose(),
            // No board is larger than 64 by 64.
            _ => Game::<64>::new(&board).choose(),
        }
    }
}

/// A set of cells, a bit for each, row by row.
#[derive(Clone, Copy)]
struct Cells<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Cells<WORDS> {
    fn of(cells: impl IntoIterator<Item = usize>) -> Self {
        let mut set = Self([0; WORDS]);
        cells.into_iter().for_each(|cell| set.flip(cell));
        set
    }

    fn has(&self, cell: usize) -> bool {
        self.0[cell / 64] >> (cell % 64) & 1 == 1
    }

    fn flip(&mut self, cell: usize) {
        self.0[cell / 64] ^= 1 << (cell % 64);
    }

    /// Word `index` of the set of cells next to these. The edge is wall, so nothing wraps from row to row.
    #[inline(always)]
    fn beside(&self, index: usize, columns: usize) -> u64 {
        let word = |at: usize| self.0.get(at).copied().unwrap_or(0);
        let shifted = |words: usize, bits: usize| {
            let (before, after) = (index.wrapping_sub(words), index + words);
            let carried = word(before.wrapping_sub(1)) >> 1 >> (63 - bits) | word(after + 1) << 1 << (63 - bits);
            word(before) << bits | word(after) >> bits | carried
        };
        // Spelling out the standard board's case lets the compiler unroll it.
        shifted(0, 1) | if WORDS == 3 { shifted(0, columns) } else { shifted(columns / 64, columns % 64) }
    }
}

fn grows(step: u32) -> bool {
    step <= 10 || step % 3 == 1
}

/// Of each pair, the first is this bot's.
struct Game<const WORDS: usize> {
    columns: usize,
    free: Cells<WORDS>,
    /// Each snake's cells, oldest first. Those before `tail` have been left.
    trails: [Vec<usize>; 2],
    tail: usize,
    step: u32,
    nodes_left: usize,
    /// How often moving to each cell has been best. Trying those cells first prunes more.
    history: [Vec<u32>; 2],
}

impl<const WORDS: usize> Game<WORDS> {
    fn new(board: &Board) -> Self {
        let trail = |snake: &Snake| snake.cells.iter().rev().map(|&cell| board.index(cell)).collect();
        let blocked = board.blocked();
        Self {
            columns: board.columns as usize,
            free: Cells::of((0..blocked.len()).filter(|&cell| !blocked[cell])),
            trails: [trail(&board.me), trail(&board.opponent)],
            tail: 0,
            step: board.step,
            nodes_left: NODES * 3 / WORDS,
            history: [vec![0; blocked.len()], vec![0; blocked.len()]],
        }
    }

    fn head(&self, side: usize) -> usize {
        self.trails[side][self.trails[side].len() - 1]
    }

    fn neighbours(&self, side: usize) -> [usize; 4] {
        let head = self.head(side);
        [head - self.columns, head + 1, head + self.columns, head - 1]
    }

    fn choose(&mut self) -> Direction {
        self.move_tails();
        let moves = DIRECTIONS.into_iter().zip(self.neighbours(0));
        let mut moves: Vec<_> = moves.filter(|&(_, cell)| self.free.has(cell)).collect();
        if moves.len() < 2 {
            return moves.first().map_or(Direction::Up, |&(direction, _)| direction);
        }
        // Ties go to the first, so this keeps a person from winning twice in the same way.
        let turn = random(moves.len() as u32) as usize;
        moves.rotate_left(turn);

        let mut judged = (0, 0);
        'deepening: for depth in 1..=MAX_DEPTH {
            let mut best = -2 * WIN;
            for index in 0..moves.len() {
                let Some(score) = self.reply(moves[index].1, depth, best, 2 * WIN) else { break 'deepening };
                if score > best {
                    best = score;
                    moves[..=index].rotate_right(1);
                }
            }
            judged = (depth, best);
            if best.abs() > WIN / 2 {
                break;
            }
        }
        log(&format!("step {}: depth {}, score {}", self.step, judged.0, judged.1));
        moves[0].0
    }

    /// Tails leave before heads arrive.
    fn move_tails(&mut self) {
        if !grows(self.step) {
            self.trails.iter().for_each(|trail| self.free.flip(trail[self.tail]));
            self.tail += 1;
        }
    }

    fn restore_tails(&mut self) {
        if !grows(self.step) {
            self.tail -= 1;
            self.trails.iter().for_each(|trail| self.free.flip(trail[self.tail]));
        }
    }

    /// The free cells next to a head, likeliest first, and how many there are.
    fn moves(&self, side: usize) -> ([usize; 4], usize) {
        let (mut moves, mut count) = ([0; 4], 0);
        for cell in self.neighbours(side).into_iter().filter(|&cell| self.free.has(cell)) {
            moves[count] = cell;
            count += 1;
        }
        moves[..count].sort_unstable_by_key(|&cell| Reverse(self.history[side][cell]));
        (moves, count)
    }

    /// The worth of the position before a step, or `None` once the nodes are spent.
    fn search(&mut self, depth: u32, alpha: i32, beta: i32) -> Option<i32> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        if depth == 0 {
            return Some(self.territory());
        }
        self.move_tails();
        let (moves, count) = self.moves(0);
        // A later loss is a better one.
        let mut best = if count == 0 && self.moves(1).1 == 0 { DRAW } else { self.step as i32 - WIN };
        for &cell in &moves[..count] {
            best = best.max(self.reply(cell, depth, alpha.max(best), beta)?);
            if best >= beta {
                self.history[0][cell] += depth * depth;
                break;
            }
        }
        self.restore_tails();
        Some(best)
    }

    /// The worth of moving to `mine`, against the best reply.
    fn reply(&mut self, mine: usize, depth: u32, alpha: i32, beta: i32) -> Option<i32> {
        let (moves, count) = self.moves(1);
        let mut worst = WIN - self.step as i32;
        for &theirs in &moves[..count] {
            worst = worst.min(if theirs == mine {
                DRAW
            } else {
                self.after([mine, theirs], |game| game.search(depth - 1, alpha, beta.min(worst)))?
            });
            if worst <= alpha {
                self.history[1][theirs] += depth * depth;
                break;
            }
        }
        Some(worst)
    }

    fn after<T>(&mut self, heads: [usize; 2], look: impl FnOnce(&mut Self) -> T) -> T {
        for (trail, head) in self.trails.iter_mut().zip(heads) {
            trail.push(head);
            self.free.flip(head);
        }
        self.step += 1;
        let seen = look(self);
        self.step -= 1;
        self.trails.iter_mut().filter_map(Vec::pop).for_each(|head| self.free.flip(head));
        seen
    }

    /// Floods from both heads a step at a time, while the tails give way. A snake needs a cell for each step, so
    /// its flood stops when it has fewer.
    fn territory(&self) -> i32 {
        let (mut free, mut tail) = (self.free, self.tail);
        let mut reached = [0, 1].map(|side| Cells::<WORDS>::of([self.head(side)]));
        let mut cells = [0, 0];
        let mut cramped = [0, 0];
        for ahead in 0..HORIZON {
            if !grows(self.step + ahead) && tail + 1 < self.trails[0].len() {
                self.trails.iter().for_each(|trail| free.flip(trail[tail]));
                tail += 1;
            }
            let before = reached;
            let open = cramped.map(|steps| if steps == 0 { u64::MAX } else { 0 });
            for index in 0..WORDS {
                let new = [0, 1].map(|side| before[side].beside(index, self.columns) & free.0[index] & open[side]);
                free.0[index] &= !(new[0] | new[1]);
                for side in 0..2 {
                    reached[side].0[index] |= new[side];
                    cells[side] += new[side].count_ones();
                }
            }
            for side in 0..2 {
                cramped[side] += i32::from(cells[side] <= ahead);
            }
        }
        cells[0] as i32 - cells[1] as i32 + CRAMPED * (cramped[1] - cramped[0])
    }
}
