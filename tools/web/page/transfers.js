// A history of transfers in the ledger, for admins. Each leads to its characters, its items and its replay.

import { LONG_PATIENCE_MS } from "./api.js";
import { address, make } from "./dom.js";
import { download } from "./download.js";
import { action, dialog } from "./forms.js";
import { Assets } from "./goods.js";
import { older } from "./older.js";
import { entry, list, named, output, remark, row, stack } from "./parts.js";
import { dotted, when } from "./words.js";

const PAGE = 50;

/** @import { Ask, Schemas } from "./routes.js" */

/** @param {number} id */
export const itemLink = (id) => make("span", {}, " ", make("a", { href: address({ admin: "ledger", item: String(id) }) }, `#${id}`));

/** @param {Schemas["LedgerHolder"]} holder */
export function holderName({ holder, name }) {
  const place = holder.replace(":", " ");
  if (name === null) return make("span", {}, place);
  const owner = make("a", { href: address({ admin: "characters", name }) }, named(name));
  return make("span", {}, owner, holder.startsWith("character:") ? "'s bag" : `'s ${place}`);
}

/**
 * @param {Ask} ask
 * @param {string} instance
 * @param {number} tick
 */
async function showReplay(ask, instance, tick) {
  const { room, file } = await ask("GET", `admin/replays/${instance}?tick=${tick}`, undefined, LONG_PATIENCE_MS);
  const save = async () => download(file, await ask("GET", `rooms/${room}/replays/${file}`, undefined, LONG_PATIENCE_MS));
  const how = remark("Download the room's log. This command then shows the room as it was:");
  dialog(`Tick ${tick}`, [how, output(`vivarium replay show ${file} --tick ${tick}`), row(action("Download", save, { className: "primary" }))]);
}

/**
 * @param {Ask} ask
 * @param {(before: string) => Promise<Schemas["LedgerTransfer"][]>} load
 */
export function transferHistory(ask, load) {
  const loadWithAssets = async (/** @type {string} */ before) => {
    const transfers = await load(before);
    await Assets.load(transfers.map(({ game }) => game));
    return transfers;
  };
  const rows = list("Nothing has changed hands.");
  rows.classList.add("transfers");
  const more = older(rows, PAGE, loadWithAssets, ({ at, game, reason, room, instance, tick, lines }) => {
    const moves = lines.map(({ from, to, asset, amount, item }) => {
      const goods = item === null ? Assets.of(game).lot(asset, amount) : Assets.of(game).lot(asset, null, itemLink(item));
      return make("span", { className: "lots" }, goods, make("span", {}, holderName(from), " → ", holderName(to)));
    });
    const title = [make("b", {}, reason.replace("_", " ")), make("span", { className: "quiet" }, ` · ${dotted(when(at), room ?? game)}`)];
    return entry(title, moves, instance !== null && tick !== null && action(`Tick ${tick}`, () => showReplay(ask, instance, tick)));
  });
  return stack(rows, more);
}
