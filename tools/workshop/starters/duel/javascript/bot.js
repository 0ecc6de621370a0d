// A snake that heads for elbow room. The rules describe all that it is told.

/** @type {Direction[]} */
const DIRECTIONS = ["up", "right", "down", "left"];

/**
 * The cells beside `cell`, in the order of DIRECTIONS. A cell is row * columns + column.
 * @type {(cell: number, columns: number) => number[]}
 */
const beside = (cell, columns) => [cell - columns, cell + 1, cell + columns, cell - 1];

/**
 * How good it is to move to `cell`. This looks only one step ahead: try counting every cell within reach.
 * @type {(cell: number, blocked: boolean[], columns: number) => number}
 */
const room = (cell, blocked, columns) => beside(cell, columns).filter((near) => !blocked[near]).length;

/** @type {DuelPlayer} */
export const duelPlayer = {
  nextMove({ columns, walls, me, opponent }) {
    const blocked = [...walls];
    for (const { row, column } of [...me.cells, ...opponent.cells]) blocked[row * columns + column] = true;

    const head = me.cells[0];
    // The fraction settles a tie. The game's seed fixes Math.random.
    const scores = beside(head.row * columns + head.column, columns).map((cell) =>
      blocked[cell] ? -1 : room(cell, blocked, columns) + Math.random(),
    );
    const best = DIRECTIONS[scores.indexOf(Math.max(...scores))];
    console.log(`going ${best}`);
    return best;
  },
};
