// One bot: its code, its versions and its title.

import { LONG_PATIENCE_MS, Refusal, request } from "./api.js";
import { botFields, freezeWarning } from "./bots.js";
import { address, fill, find, link, make } from "./dom.js";
import { Draft } from "./draft.js";
import { Editor } from "./editor.js";
import { action, form, labelled, risky } from "./forms.js";
import { keepFresh, once } from "./fresh.js";
import { ask } from "./login.js";
import { card, entry, heading, list, present, remark, stack, tag, unevenColumns, warning } from "./parts.js";
import { reference } from "./reference.js";
import { Trials } from "./trials.js";
import { dotted, when } from "./words.js";

/** @import { Schemas } from "./routes.js" */

/**
 * @param {string} id
 * @returns {Promise<{bot: Schemas["Bot"], versions: Schemas["Version"][]}>}
 */
async function load(id) {
  const bot = (await ask("GET", "bots")).find((bot) => String(bot.id) === id);
  if (!bot) throw new Refusal("you have no such bot", 404);
  return { bot, versions: await ask("GET", `bots/${id}/versions`) };
}

/**
 * @param {Schemas["Bot"]} bot
 * @param {number} version
 * @returns {Promise<string>}
 */
const sourceOf = async (bot, version) => (await ask("GET", `bots/${bot.id}/versions/${version}/source`)).source;

/**
 * What the editor opens with: the version that plays, or the newest that has a source, or none.
 * @param {Schemas["Bot"]} bot
 * @param {Schemas["Version"][]} versions
 */
function currentVersion(bot, versions) {
  const written = versions.filter((version) => version.has_source);
  return (written.find(({ number }) => number === bot.version) ?? written.at(0))?.number ?? null;
}

/**
 * @param {Schemas["Bot"]} bot
 * @param {number | null} version With none, it is the starter.
 */
async function textOf(bot, version) {
  return { version, text: await (version ? sourceOf(bot, version) : (await request("page/starter")).text()) };
}

/**
 * @param {Schemas["Bot"]} bot
 * @param {Draft} draft
 * @param {boolean} disabled
 */
function details(bot, draft, disabled) {
  const remove = risky("Delete", "Delete this bot?", "Its versions and its rating are lost.", async () => {
    await ask("DELETE", `bots/${bot.id}`);
    draft.forget();
    draft.keepOlder([]);
    location.assign(address({ bots: "" }));
  });
  remove.disabled = disabled;
  const rename = async (/** @type {Record<string, string>} */ values) => {
    find("#screen h1").textContent = (await ask("PUT", `bots/${bot.id}`, { title: values.title, description: values.description })).title;
    return "Changed.";
  };
  return card("Details", form(botFields(bot), "Change", rename, { keepsValues: true, disabled, beside: remove }));
}

/** @param {import("./menu.js").AccountVisit} visit */
export async function show({ page, query, about, me }) {
  const id = query.get("edit") ?? "";
  const { bot, versions } = await once(() => load(id));
  const [draft, disabled] = [new Draft(me.id, bot.id), about.frozen];
  /** @param {string} source */
  const save = async (source) => {
    const { number } = await ask("POST", `bots/${id}/source`, { source }, LONG_PATIENCE_MS);
    await refresh();
    return number;
  };
  const editor = about.editor_off ? null : new Editor(await once(() => textOf(bot, currentVersion(bot, versions))), draft, disabled ? null : save);
  const trials = new Trials(about.house_bots, editor);

  const rows = list("None yet. Each change that you save or upload makes one.");
  /** @param {Schemas["Version"] & {plays: boolean}} version */
  const build = ({ number, created_at, bytes, has_source, plays }) => entry(
    [`Version ${number}`, plays && tag("plays", "good")],
    [dotted(when(created_at), has_source ? "JavaScript" : `a component of ${Math.ceil(bytes / 1000)} kB`)],
    has_source && editor && action("Open", async () => editor.open(await textOf(bot, number))),
    !plays && action("Use", () => ask("PUT", `bots/${id}/version`, { number }).then(refresh), { disabled }),
  );
  const matching = link("Find it a match", { match: "", by: id });
  const reload = async () => {
    const { bot, versions } = await load(id);
    const version = currentVersion(bot, versions);
    const isNews = editor && version !== null && version !== editor.currentVersion;
    return { bot, versions, current: isNews ? await textOf(bot, version) : null };
  };
  const refresh = keepFresh(reload, ({ bot, versions, current }) => {
    if (current) editor?.follow(current);
    fill(rows, versions.map((version) => ({ ...version, plays: version.number === bot.version })), build);
    trials.offer(bot, versions);
    matching.hidden = bot.version === null;
  });
  // A version may have been saved in another tab, or on another machine.
  if (editor) editor.onStale = refresh;
  addEventListener("focus", refresh);

  const file = make("input", { type: "file", accept: ".wasm", required: true, disabled });
  const uploading = form([labelled("A WebAssembly component, built from any language", file)], "Upload", async () => {
    const { number } = await ask("POST", `bots/${id}/component`, new Blob([...(file.files ?? [])], { type: "application/wasm" }), LONG_PATIENCE_MS);
    await refresh();
    return `Uploaded as version ${number}.`;
  }, { disabled });
  const code = editor ? stack(editor.card, reference()) : card("Code", warning(`The editor is off: ${about.editor_off}`), remark("Build the bot on your own machine, and upload it."));
  page.append(...present([
    heading(bot.title, matching, link("Its games", { rating: id })),
    freezeWarning(about),
    unevenColumns(code, stack(trials.card, card("Versions", rows, uploading), details(bot, draft, disabled))),
  ]));
}
