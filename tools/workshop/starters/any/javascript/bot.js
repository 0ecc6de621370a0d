// A bot for any game: it heads for the nearest body of another kind, and now and then acts or aims a command at it.
// vivarium.d.ts and wit/v2/bot.wit describe all that it is told. Teach it what the kinds, fields and commands of your
// game mean.
import host from "vivarium:bot/host@2.0.0";

/** @type {RoomGame} */
let game;

/** @type {(fields: Field[], name: string) => Value | undefined} */
const findField = (fields, name) => fields.find((field) => field.name === name)?.value;

/**
 * Makes the first command that takes only a point, if there is one.
 * @type {(goal: RoomBody) => RoomInput[]}
 */
function aimAt({ x, y }) {
  const command = game.commands.find(
    ({ parameters }) => parameters.length === 1 && parameters[0].holds.tag === "point",
  );
  if (!command) return [];
  /** @type {Field} */
  const target = { name: command.parameters[0].name, value: { tag: "point", val: { x, y } } };
  return [{ tag: "command", val: { name: command.name, arguments: [target] } }];
}

/** @type {RoomPlayer} */
export const roomPlayer = {
  decide({ tick, me: player, topSpeed, turn, bodies }) {
    game ??= host.getGame();
    /** @type {RoomInput[]} */
    const inputs = [];
    const isTime = turn != null || Math.random() < 0.1;
    const me = bodies.find((body) => body.owner === player);
    const others = bodies.filter((body) => body.kind !== me?.kind);
    if (me && others.length > 0) {
      /** @type {(body: RoomBody) => number} */
      const gap = (body) => Math.hypot(body.x - me.x, body.y - me.y);
      const goal = others.reduce((a, b) => (gap(b) < gap(a) ? b : a));
      if (topSpeed > 0) {
        console.log(`tick ${tick}: after a ${game.kinds[goal.kind]}`);
        const scale = topSpeed / Math.max(gap(goal), 0.01);
        inputs.push({ tag: "steer", val: { x: (goal.x - me.x) * scale, y: (goal.y - me.y) * scale } });
      }
      // Name a field of your own game here. A part of one has a path, such as "health.now".
      const health = findField(me.fields, "health");
      if (health?.tag === "number") console.log(`my health is ${health.val}`);
      if (isTime) inputs.push(...aimAt(goal));
    }
    if (game.actions.length > 0 && isTime) {
      inputs.push({ tag: "act", val: Math.floor(Math.random() * game.actions.length) });
    }
    return inputs;
  },
};
