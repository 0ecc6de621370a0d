// Times the page's frames with about 2,000 bodies on the screen. It needs what tests/browser needs:
//
//   VIVARIUM=target/release/vivarium node tools/bench/page.mjs

import { test } from "node:test";
import { scene, serve, until, visit } from "../../tests/browser/setup.mjs";

const CROWD = "[rooms.balls]\ngame = 'balls'\nbots.grazer = 40\nrules = { world = 200, pellet_area = 20 }";

function timeFrames() {
  const context = document.querySelector("#canvas").getContext("2d");
  const time = () => {
    const began = performance.now();
    globalThis.vivarium.drawFrame();
    // A canvas only notes what it is told to draw, until someone needs the pixels.
    context.getImageData(0, 0, 1, 1);
    return performance.now() - began;
  };
  const quantiles = (times) => [0.5, 0.99].map((it) => times.toSorted((a, b) => a - b)[Math.floor(it * times.length)].toFixed(1));
  return { script_ms: quantiles(globalThis.vivarium.frameTimes()), with_pixels_ms: quantiles(Array.from({ length: 200 }, time)) };
}

test("a frame of 2,000 bodies, median and p99", async (t) => {
  const { url } = await serve(t, CROWD);
  const page = await visit(t, `${url}/?room=balls&watch`, { viewport: { width: 1280, height: 800 } });
  await until("enough frames", () => page.evaluate(() => globalThis.vivarium?.frameTimes().length >= 240));
  const times = await page.evaluate(timeFrames);
  t.diagnostic(JSON.stringify({ bodies: (await scene(page)).bodies.length, ...times }));
  await page.finish();
});
