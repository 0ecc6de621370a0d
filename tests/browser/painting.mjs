// The page's painter is given sprites directly, laid out as tools/web/engine/src/packed.rs says.

import assert from "node:assert/strict";
import { test } from "node:test";
import { serve, visit } from "./setup.mjs";

const [RED, GREEN, BLUE, WHITE, PINK] = ["255,0,0", "0,255,0", "0,0,255", "255,255,255", "255,0,255"];
/** A tile of two by two pixels in a pink border, which must never show. */
const SHEET = [[PINK, PINK, PINK, PINK], [PINK, RED, GREEN, PINK], [PINK, BLUE, WHITE, PINK], [PINK, PINK, PINK, PINK]];
const tile = (corners, opacity = 255) => [6, 0, opacity, ...corners.flat(), 1, 1, 2, 2];

/** Paints on a black canvas of 120 by 120, and gives the colour of each of its own pixels, by row and column. */
async function paint({ shapes, sheet }) {
  const { Painter, canvasOf } = await import("./page/paint.js");
  const canvas = document.body.appendChild(document.createElement("canvas"));
  canvas.style.width = canvas.style.height = "120px";
  const picture = canvasOf(Uint8Array.from(sheet.flat().flatMap((colour) => [...colour.split(","), 255])), sheet.length);
  new Painter(canvas, () => picture).paint(Float32Array.from(shapes.flat()), [], new Uint8Array());
  const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const colourAt = (index) => data.slice(4 * index, 4 * index + 3).join();
  return Array.from({ length: height }, (_, y) => Array.from({ length: width }, (_, x) => colourAt(y * width + x)));
}

test("tiles meet with no seam and no smoothing at any pixel ratio", async (t) => {
  const { url } = await serve(t);
  const shapes = [];
  for (let y = -3; y < 120; y += 7) {
    for (let x = -3; x < 120; x += 7) {
      const upright = [[x, y], [x + 7, y], [x, y + 7]];
      const turned = [[x + 7, y], [x + 7, y + 7], [x, y]];
      shapes.push(tile((x + y) % 2 === 0 ? upright : turned));
    }
  }
  for (const deviceScaleFactor of [1, 1.1, 1.25, 2.625]) {
    const page = await visit(t, url, { deviceScaleFactor });
    const colours = new Set((await page.evaluate(paint, { shapes, sheet: SHEET })).flat());
    assert.deepEqual(colours, new Set([RED, GREEN, BLUE, WHITE]), `at a ratio of ${deviceScaleFactor}`);
    await page.finish();
  }
});

test("a sprite can be mirrored, turned and faded, and leaves the next shape as it is", async (t) => {
  const page = await visit(t, (await serve(t)).url);
  const greenBox = [1, 0x00ff00, 255, 60, 0, 80, 20, 0, 0];
  const shapes = [tile([[20, 0], [0, 0], [20, 20]]), tile([[40, 0], [40, 20], [20, 0]]), tile([[40, 0], [60, 0], [40, 20]], 51), greenBox];
  const pixels = await page.evaluate(paint, { shapes, sheet: SHEET });
  const across = (y) => [5, 15, 25, 35, 45, 55, 65].map((x) => pixels[y][x]);
  assert.deepEqual(across(5), [GREEN, RED, BLUE, RED, "51,0,0", "0,51,0", GREEN]);
  assert.deepEqual(across(15), [WHITE, BLUE, WHITE, GREEN, "0,0,51", "51,51,51", GREEN]);
  await page.finish();
});
