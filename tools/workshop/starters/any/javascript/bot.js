// A bot for any game: it heads for the nearest body of another kind, and presses an action now and then.
// vivarium.d.ts and wit/bot.wit describe all that it is told. Teach it what the kinds and actions of your game mean.

/** @type {ScenePlayer} */
export const scenePlayer = {
  decide({ game, tick, me: player, topSpeed, turn, bodies }) {
    /** @type {Input[]} */
    const inputs = [];
    const me = bodies.find((body) => body.owner === player);
    const others = bodies.filter((body) => body.kind !== me?.kind);
    if (me && others.length > 0 && topSpeed > 0) {
      /** @type {(body: Body) => number} */
      const gap = (body) => Math.hypot(body.x - me.x, body.y - me.y);
      const goal = others.reduce((a, b) => (gap(b) < gap(a) ? b : a));
      console.log(`tick ${tick}: after a ${game.kinds[goal.kind]}`);
      const scale = topSpeed / Math.max(gap(goal), 0.01);
      inputs.push({ tag: "steer", val: { x: (goal.x - me.x) * scale, y: (goal.y - me.y) * scale } });
    }
    if (game.actions.length > 0 && (turn != null || Math.random() < 0.1)) {
      inputs.push({ tag: "act", val: Math.floor(Math.random() * game.actions.length) });
    }
    return inputs;
  },
};
