// The page and the commands behind a real nginx, set up in the ways that people set it up.

import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { ARENA, chat, member, sees } from "./people.mjs";
import { PROGRAM, bodyOf, enter, scene, scratch, serve, serveCluster, until, visit } from "./setup.mjs";

const UPGRADE = "proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection";
const FORWARD = "proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for; proxy_set_header X-Forwarded-Proto $scheme;";
/** What stands beside `proxy_pass`. */
const MANNERS = {
  "only what a WebSocket needs": `${UPGRADE} "Upgrade";`,
  "the host without its port": `${UPGRADE} $wish; proxy_set_header Host $host;`,
  "all the usual headers": `${UPGRADE} $wish; proxy_set_header Host $http_host; ${FORWARD}`,
};
/** The browser takes every name under it for this machine. The server does not know it. */
const NAME = "play.test";
const [certificate, key] = ["certificate.pem", "key.pem"].map((name) => join(scratch, name));
const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key];
execFileSync("openssl", ["req", "-x509", ...newKey, "-out", certificate, "-subj", `/CN=${NAME}`], { stdio: "ignore" });

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await promisify(server.close.bind(server))();
  return port;
}

/** Returns the address of the page. */
async function nginx(t, upstream, manner, { isSecure = true, path = "/" } = {}) {
  const [folder, port] = [mkdtempSync(join(scratch, "nginx-")), await freePort()];
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${folder}/${kind};`);
  writeFileSync(join(folder, "nginx.conf"), `
    daemon off; master_process off; pid ${folder}/pid; error_log stderr; events {}
    http {
      access_log off; ${temporary.join(" ")}
      map $http_upgrade $wish { default upgrade; "" close; }
      server {
        listen 127.0.0.1:${port} ${isSecure ? "ssl" : ""}; ssl_certificate ${certificate}; ssl_certificate_key ${key};
        location ${path} { proxy_pass ${upstream}/; ${manner} }
      }
    }`);
  const child = spawn("nginx", ["-e", "stderr", "-c", join(folder, "nginx.conf")], { stdio: "inherit", env: { PATH: `${process.env.PATH}:/usr/sbin` } });
  t.after(() => child.kill());
  await until("nginx listening", () => {
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(() => socket.destroy(), () => false);
  });
  return `${isSecure ? "https" : "http"}://${NAME}:${port}${path}`;
}

async function playThrough(t, url) {
  const page = await visit(t, url, { ignoreHTTPSErrors: true });
  // WebTransport would go straight to the gate, and leave the proxy untried.
  await page.addInitScript(() => delete globalThis.WebTransport);
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(socket.url()));
  await enter(page, "ada", "balls");
  await bodyOf(page, "ada");
  assert.ok(sockets.length === 1 && sockets[0].startsWith(`${url.replace(/^http/, "ws")}api/v1/socket`), sockets.join());
  assert.equal(await page.evaluate(async () => (await fetch("healthz")).status), 200);
  await page.finish();

  const local = url.replace(NAME, "localhost");
  const client = promisify(execFile)(PROGRAM, ["client", local, "--room", "balls", "--transport", "ws"], { env: { VIVARIUM_PINS: mkdtempSync(join(scratch, "pins-")) } });
  client.child.stdin.end("list\n");
  await client;
}

test("one process plays behind nginx, with TLS and without, and under a path", async (t) => {
  const { url } = await serve(t, ARENA);
  for (const [name, manner] of Object.entries(MANNERS)) {
    await t.test(name, async (t) => {
      await playThrough(t, await nginx(t, url, manner));
      await playThrough(t, await nginx(t, url, manner, { isSecure: false, path: "/game/" }));
    });
  }
  const outside = await nginx(t, url, MANNERS["only what a WebSocket needs"], { isSecure: false });
  assert.equal((await fetch(`${outside.replace(NAME, "localhost")}metrics`)).status, 401);
  const ada = await member(t, outside, "ada lovelace");
  await chat(ada, "world", "through the proxy");
  await sees(ada.locator("#chat"), "through the proxy");
  await ada.finish();
});

test("a cluster plays behind nginx", async (t) => {
  const { url } = await serveCluster(t, ARENA);
  for (const manner of Object.values(MANNERS)) await playThrough(t, await nginx(t, url, manner, { path: "/game/" }));
});

for (const [what, start] of Object.entries({ "one server": serve, "a cluster": serveCluster })) {
  test(`on ${what}, the page plays over WebTransport, and without that over a WebSocket`, async (t) => {
    const { url } = await start(t, ARENA);
    for (const hasDatagrams of [true, false]) {
      const page = await visit(t, url);
      const sockets = [];
      page.on("websocket", (socket) => sockets.push(socket));
      if (!hasDatagrams) await page.addInitScript(() => delete globalThis.WebTransport);
      await page.goto(`${url}/?room=balls`);
      await scene(page);
      assert.equal(sockets.length, hasDatagrams ? 0 : 1);
      await page.finish();
    }
  });
}

test("the page says so if the proxy passes on no WebSocket, and there is no WebTransport", async (t) => {
  const { url } = await serve(t, `quic_clients = 0\n${ARENA}`);
  const page = await visit(t, `${await nginx(t, url, "")}?room=balls`, { ignoreHTTPSErrors: true, allows: /WebSocket/ });
  await sees(page.locator("#status"), "no WebSocket gets through");
  await page.picture("no-socket");
  await page.finish();
});

test("another site can neither call a server on loopback nor frame it, under any name", async (t) => {
  const { url } = await serve(t, ARENA);
  const elsewhere = await nginx(t, url, "default_type text/html; return 200 '<p>Another site';", { isSecure: false });
  const page = await visit(t, elsewhere, { allows: /./ });
  const answers = [];
  page.on("response", (response) => answers.push(response.status()));
  const opens = await page.evaluate(async (url) => {
    const frame = Object.assign(document.createElement("iframe"), { src: url });
    await new Promise((loaded) => document.body.append(Object.assign(frame, { onload: loaded })));
    await fetch(`${url}/api/v1/guests`, { method: "POST", mode: "no-cors", body: "{}" }).catch(() => {});
    const socket = new WebSocket(`${url.replace("http", "ws")}/api/v1/socket`);
    return new Promise((settle) => Object.assign(socket, { onopen: () => settle(true), onerror: () => settle(false) }));
  }, url);
  assert.ok(!opens && answers.includes(403) && !answers.includes(200), answers.join());
  assert.equal((await page.goto(url.replace("127.0.0.1", NAME))).status(), 403);
});
