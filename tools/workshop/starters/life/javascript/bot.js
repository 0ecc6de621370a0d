// Plants an R-pentomino on clear ground whenever its bank allows. vivarium.d.ts and wit/v2/bot.wit describe all that it
// is told. It never saves up for a better seed, moves its camera or aims at a rival. Try one of those.

const SEED = [[1, 0], [2, 0], [0, 1], [1, 1], [1, 2]];

/**
 * A body is one cell, or a tile whose data begins with a bit for each cell, row by row.
 * @type {(body: Body, column: number, row: number) => boolean}
 */
function livesIn(body, column, row) {
  const [x, y, side] = [column - (body.x - body.size), row - (body.y - body.size), 2 * body.size];
  if (x < 0 || y < 0 || x >= side || y >= side) return false;
  const at = y * side + x;
  return !body.data || ((body.data[at >> 3] >> (at & 7)) & 1) === 1;
}

/** @type {RoomPlayer} */
export const roomPlayer = {
  decide({ tick, values, area, bodies }) {
    if (!values.some((it) => it.name === "bank" && it.value >= SEED.length)) return [];
    const left = Math.floor(area.left + Math.random() * (area.right - area.left));
    const top = Math.floor(area.top + Math.random() * (area.bottom - area.top));
    const near = bodies.filter((body) => Math.max(Math.abs(body.x - left), Math.abs(body.y - top)) < body.size + 5);
    for (let row = top - 2; row < top + 5; row++) {
      for (let column = left - 2; column < left + 5; column++) {
        if (near.some((body) => livesIn(body, column, row))) return []; // It tries another place next time.
      }
    }
    console.log(`tick ${tick}: planting at ${left}, ${top}`);
    return [{ tag: "paint", val: { cells: SEED.map(([x, y]) => ({ column: left + x, row: top + y })), alive: true } }];
  },
};
