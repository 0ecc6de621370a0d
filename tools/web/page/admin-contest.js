// A contest's entrants and entries: accounts from a list, activation codes, the freeze and the export.

import { LONG_PATIENCE_MS, get } from "./api.js";
import { fill, make } from "./dom.js";
import { download, sheet } from "./download.js";
import { action, field, form, labelled } from "./forms.js";
import { keepFresh } from "./fresh.js";
import { titleOf } from "./ladders.js";
import { card, columns, entry, list, named, output, remark, row, stack, table, tableRow } from "./parts.js";
import { count } from "./words.js";

const REFRESH_MS = 5000;

/** @import { Ask, Schemas } from "./routes.js" */

/** @param {Ask} ask */
function enrolling(ask) {
  const [file, results] = [make("input", { type: "file", accept: ".csv,.tsv,.txt", required: true }), stack()];
  /** Lists with passwords that have not been downloaded. @type {Set<Schemas["Enrolment"][]>} */
  const unsaved = new Set();
  addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());
  const asking = form([labelled("A CSV file", file)], "Create accounts", async () => {
    const rows = await ask("POST", "admin/accounts", new Blob([...(file.files ?? [])], { type: "text/csv" }), LONG_PATIENCE_MS);
    const made = rows.flatMap(({ name, password }) => (password === null ? [] : [[name, password]]));
    const save = action("Download the passwords", () => {
      download("passwords.csv", sheet([["name", "password"], ...made]));
      unsaved.delete(rows);
    }, { className: "primary" });
    if (made.length > 0) unsaved.add(rows);
    const lines = rows.map(({ name, password }) => tableRow(named(name), password === null ? remark("The name was taken: nothing changed") : make("code", {}, password)));
    results.prepend(stack(made.length > 0 && row(save, remark("They are shown only now.")), table("", ["Name", "Password"], make("tbody", {}, ...lines))));
    return `Created ${count(made.length, "account")}.`;
  });
  const how = 'A row at the top names the columns. One is "name"; where "password" is missing or empty, the server picks one.';
  return card("Accounts from a list", remark(how), asking, results);
}

/** @param {import("./admin.js").Desk} desk */
function codes({ ask, about }) {
  const results = stack();
  const number = { type: "number", min: "1", defaultValue: "1" };
  const asking = form([field("How many", "count", number), field("Sign-ups for each", "uses", number)], "Make codes", async (values) => {
    const made = await ask("POST", "admin/codes", { count: Number(values.count), uses: Number(values.uses) });
    const save = action("Download the codes", () => download("codes.csv", sheet([["code"], ...made.map((code) => [code])])));
    results.prepend(output(made.join("\n")), row(save));
  }, { isInline: true, keepsValues: true });
  const use = about.registration === "code" ? "Signing up needs one." : `They count only while registration is "code", and it is "${about.registration}".`;
  return card("Activation codes", remark(use), asking, results);
}

/** @param {import("./admin.js").Desk} desk */
function entries({ ask }) {
  const rows = list("This server has no ladder.");
  const refresh = keepFresh(() => get("ladders"), (ladders) => {
    fill(rows, ladders.map(({ game, name, frozen }) => ({ game, name, frozen })), ({ game, name, frozen }) => {
      const query = `game=${encodeURIComponent(game)}`;
      const toggle = action(frozen ? "Thaw" : "Freeze", () => ask("PUT", `admin/contest/freeze?${query}`, { on: !frozen }).then(refresh));
      const save = action("Export the entries", async () => download("entries.zip", await ask("GET", `admin/contest/entries?${query}`, undefined, LONG_PATIENCE_MS)));
      return entry([titleOf({ name })], [frozen ? "Frozen: no bot can be changed." : "Open: entrants can change their bots."], toggle, save);
    });
  }, REFRESH_MS);
  return card("Entries", remark("An export is a zip file with the version of each bot that plays."), rows);
}

/** @param {import("./admin.js").Desk} desk */
export function showContest(desk) {
  desk.page.append(columns(enrolling(desk.ask), stack(entries(desk), codes(desk))));
}
