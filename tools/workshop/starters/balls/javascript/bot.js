// A ball that eats the nearest pellet and runs from larger balls. vivarium.d.ts and wit/v2/bot.wit describe all that
// it is told. It never hunts, splits or steers round a rock. Try one of those.
import host from "vivarium:bot/host@2.0.0";

// A larger ball is a threat once its edge is this near.
const WARY = 15;

/** @type {RoomGame} */
let game;

/** @type {RoomPlayer} */
export const roomPlayer = {
  decide({ tick, me: player, topSpeed, bodies }) {
    game ??= host.getGame();
    const [me] = bodies.filter((body) => body.owner === player).sort((a, b) => b.size - a.size);
    if (!me) return []; // Eaten. A new ball comes soon.

    /** @type {(body: Body) => number} */
    const gap = (body) => Math.hypot(body.x - me.x, body.y - me.y) - body.size;
    /** @type {(some: Body[]) => Body} */
    const nearest = (some) => some.reduce((a, b) => (gap(b) < gap(a) ? b : a));

    const balls = bodies.filter((body) => game.kinds[body.kind] === "ball");
    const threats = balls.filter((ball) => ball.size > me.size && gap(ball) < WARY);
    const pellets = bodies.filter((body) => game.kinds[body.kind] === "pellet");
    let [x, y] = [game.width / 2 - me.x, game.height / 2 - me.y];
    if (threats.length > 0) {
      const threat = nearest(threats);
      console.log(`tick ${tick}: running from player ${threat.owner}`);
      [x, y] = [me.x - threat.x, me.y - threat.y];
    } else if (pellets.length > 0) {
      const meal = nearest(pellets);
      console.log(`tick ${tick}: after pellet ${meal.id}`);
      [x, y] = [meal.x - me.x, meal.y - me.y];
    }
    const scale = topSpeed / Math.max(Math.hypot(x, y), 0.01);
    return [{ tag: "steer", val: { x: x * scale, y: y * scale } }];
  },
};
