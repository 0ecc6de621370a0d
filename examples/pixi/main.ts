// Plays Balls, drawn by PixiJS. The ball follows the pointer, and a click splits it. See docs/typescript.md.

import { Application, Container, Graphics } from "pixi.js";
import { Client } from "vivarium-client";

const status = document.querySelector("#status")!;
const server = new URLSearchParams(location.search).get("server") ?? "http://127.0.0.1:7700";
const COLOURS = [0x56b4e9, 0xe69f00, 0x009e73, 0xcc79a7, 0xf0e442, 0xd55e00];

async function play(): Promise<void> {
  const onQueued = (place: number) => (status.textContent = `You are number ${place} in the queue.`);
  const client = await Client.connect(server, { name: "pixi", onQueued });
  await client.join("balls");

  const app = new Application();
  await app.init({ resizeTo: window, background: 0x10141c, antialias: true });
  document.body.append(app.canvas);
  const world = app.stage.addChild(new Container({ sortableChildren: true }));
  const discs = new Map<number, Graphics>();

  client.on("enter", ({ id, kind, owner }) => {
    const [r, g, b] = client.game!.kinds.find(({ name }) => name === kind)!.colour;
    const colour = owner === null ? { r, g, b } : COLOURS[owner % COLOURS.length];
    discs.set(id, world.addChild(new Graphics().circle(0, 0, 100).fill(colour)));
  });
  client.on("leave", ({ id }) => {
    discs.get(id)?.destroy();
    discs.delete(id);
  });
  let trouble = "";
  client.on("reconnecting", () => (trouble = "Reconnecting…"));
  client.on("connected", () => (trouble = ""));
  client.on("closed", ({ sentence }) => (trouble = sentence));

  app.ticker.add(() => {
    const scene = client.scene();
    status.textContent = trouble || `Mass ${scene?.values.mass ?? 0}, over ${client.transport}`;
    if (!scene) return;
    for (const { id, x, y, size } of scene.bodies) {
      const disc = discs.get(id)!;
      disc.position.set(x, y);
      disc.scale.set(size / 100);
      disc.zIndex = size;
    }
    const mine = scene.bodies.find(({ owner }) => owner === scene.me);
    if (mine) world.pivot.set(mine.x, mine.y);
    world.position.set(app.screen.width / 2, app.screen.height / 2);
    world.scale.set(Math.max(app.screen.width, app.screen.height) / client.game!.view);
  });

  addEventListener("pointermove", ({ x, y }) => client.game && client.steer(x - innerWidth / 2, y - innerHeight / 2));
  addEventListener("click", () => client.game && client.act("split"));
}

play().catch((error: Error) => (status.textContent = error.message));
