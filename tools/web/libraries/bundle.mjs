// Bundles each library into ../built, and gathers the licences of all that went into them. It also bundles the part of the
// TypeScript client that the page uses.

import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const names = ["codemirror", "marked"];
const banner = { js: "// Made by tools/web/rebuild from others' code. licences.txt, beside this file, has their licences." };
const options = { bundle: true, minify: true, format: "esm", target: "es2022", legalComments: "none", metafile: true, banner };
const { metafile } = await build({ ...options, entryPoints: names.map((name) => `${name}.js`), outdir: "../built" });
for (const name of names) writeFileSync(`../built/${name}.d.ts`, `export * from "../libraries/${name}.js";\n`);

const folders = new Set(Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
const licences = [...folders].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  return `==== ${name} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`;
});
writeFileSync("../built/licences.txt", `The page's editor is built with these packages from npm.\n\n${licences.join("\n")}`);

const connection = { js: "// Made by tools/web/rebuild from tools/typescript." };
await build({ ...options, minify: false, banner: connection, entryPoints: ["../../typescript/src/connection.ts"], external: ["./engine.js"], outdir: "../built" });
writeFileSync("../built/connection.d.ts", 'export * from "../../typescript/src/connection.js";\n');
