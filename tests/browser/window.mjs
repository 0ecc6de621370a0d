import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { test } from "node:test";
import { PROGRAM, bodyOf, serve, start, until, visit } from "./setup.mjs";

const SMALL_ARENA = "[rooms.balls]\ngame = 'balls'\nrules = { world = 100, rock_area = 0, virus_area = 0 }";

for (const transport of ["udp", "quic"]) {
  test(`the window joins over ${transport} and moves its ball, and a page sees it`, async (t) => {
    const { url } = await serve(t, SMALL_ARENA);
    const { line } = await start(t, "Xvfb", ["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]);
    const env = { ...process.env, DISPLAY: `:${line}` };
    const xdotool = (...args) => execFileSync("xdotool", args, { env, encoding: "utf8", timeout: 40_000 }).trim();
    // Off the window, so that only the keys steer.
    xdotool("mousemove", "1279", "799");
    const flags = [url, "--room", "balls", "--name", "native", "--transport", transport];
    const window = spawn(`${PROGRAM}-play`, flags, { env, stdio: "inherit" });
    t.after(() => window.kill());

    const page = await visit(t, `${url}/?room=balls&watch`);
    const [x] = (await bodyOf(page, "native")).at;
    const way = x < 50 ? 1 : -1;
    xdotool("search", "--sync", "--onlyvisible", "--name", "Vivarium", "windowfocus", "--sync");
    xdotool("keydown", way > 0 ? "Right" : "Left");
    await until("the move", async () => ((await bodyOf(page, "native")).at[0] - x) * way > 10);
    assert.equal(window.exitCode, null);
    await page.finish();
  });
}
