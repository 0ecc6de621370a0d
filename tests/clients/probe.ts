// Goes through the behaviours that tests/clients.rs lists, in Node.js or in a browser.

import { Client, type Events, Service, type Transport, VivariumError } from "vivarium-client";
import type { LabGame } from "./lab_game.js";

const ok = (behaviour: string) => console.log(`ok ${behaviour}`);

function check(actual: unknown, expected: unknown): void {
  if (JSON.stringify(actual) !== JSON.stringify(expected)) throw new Error(`${JSON.stringify(actual)} is not ${JSON.stringify(expected)}`);
}

async function until(isDone: () => unknown): Promise<void> {
  while (!isDone()) await new Promise((over) => setTimeout(over, 7));
}

async function failure(call: () => unknown): Promise<VivariumError> {
  try {
    await call();
  } catch (error) {
    if (error instanceof VivariumError) return error;
  }
  throw new Error("it did not fail as it should");
}

export async function probe(url: string, transport: Transport): Promise<void> {
  check(typeof (await new Service(url).signUp("ada", "correct horse")), "string");
  ok("service");
  check((await failure(() => new Service(url).request("GET", "me"))).code, "unauthenticated");
  check((await failure(() => Client.connect(url, { name: "ada", password: "wrong" }))).status, 401);
  ok("denial");
  const onQueued = (place: number) => place === 1 && ok("queue");
  const client = await Client.connect<LabGame>(url, { name: "ada", password: "correct horse", onQueued });
  check([client.name, (await client.service.request<{ name: string }>("GET", "me")).name, client.transport], ["ada", "ada", transport]);
  ok("login");
  check((await failure(() => client.join("nowhere"))).code, "no_such_room");
  ok("refusal");

  const next = <Type extends keyof Events>(type: Type) => new Promise<Events<LabGame>[Type]>((heard) => client.on(type, heard));
  const body = (kind: LabGame["kind"]) => client.scene()!.bodies.find((body) => body.kind === kind)!;
  const me = () => client.scene()!.players[0];
  const entered: string[] = [];
  client.on("enter", ({ kind }) => entered.push(kind));
  await client.join("lab");
  await until(() => body("hero") && body("comet"));
  check([entered.sort(), body("hero").owner], [["comet", "hero"], client.scene()!.me]);
  ok("room");

  const [{ rows }, scenery] = [client.game!.walls!, await client.scenery()];
  check([rows[0][0], rows[11][16], scenery!.tileWidth, (await client.service.art(scenery!.pictures[0])).type], ["#", ".", 16, "image/png"]);
  ok("map");
  await until(() => me().fields.gold === 5 && me().fields.secret === 42);
  check([body("hero").fields.health?.now, client.scene()!.fields.weather], [7, "rain"]);
  ok("fields");
  client.command("mark", [1.5, 2]);
  await until(() => String(body("hero").fields.mark) === "1.5,2");
  client.command("plan", { steps: [{ at: [3, 4.5], note: null }], class: true });
  await until(() => String(body("hero").fields.mark) === "3,4.5");
  // @ts-expect-error There is no such item.
  check((await failure(() => client.command("buy", { item: "plum", amount: 1 }))).code, "invalid");
  client.command("rest");
  ok("commands");
  client.command("buy", { item: "apple", amount: 2 });
  const event = await next("event");
  client.commandLine("buy apple 9");
  check([event.name, event.text, (await next("inputRefused")).text], ["bought", "apple", "too dear"]);
  ok("events");
  await until(() => client.scene()!.panel && me().points === 2);
  client.commandLine(client.scene()!.panel!.buttons[0].command!);
  await until(() => me().fields.gold === 2);
  ok("notices");

  let frames = 0;
  await until(() => (client.steer(19 + (frames++ % 2), 0), body("hero").x !== 66));
  ok("prediction");
  await until(() => body("comet").x % 1);
  ok("smoothing");
  client.say("héllo", "world");
  check((await next("chat")).text, "héllo");
  ok("chat");
  await Promise.all([next("reconnecting"), next("resumed")]);
  client.command("buy", { item: "pear", amount: 1 });
  await until(() => me().fields.gold === 1);
  ok("reconnection");
  await client.close();
}
