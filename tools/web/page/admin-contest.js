// A contest's entrants and entries: accounts from a list, activation codes, the freeze and the export.

import { LONG_PATIENCE_MS } from "./api.js";
import { make } from "./dom.js";
import { download, sheet } from "./download.js";
import { action, field, form, labelled } from "./forms.js";
import { card, columns, named, output, remark, row, stack, table, tableRow } from "./parts.js";
import { count } from "./words.js";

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
function entries({ ask, about }) {
  const state = make("p", { role: "status" });
  const showState = () => {
    state.textContent = about.frozen ? "Frozen: no bot can be changed." : "Open: entrants can change their bots.";
    toggle.textContent = about.frozen ? "Thaw" : "Freeze";
  };
  const toggle = action("", async () => {
    await ask("PUT", "admin/contest/freeze", { on: !about.frozen });
    about.frozen = !about.frozen;
    showState();
  });
  showState();
  const save = action("Export the entries", async () => download("entries.zip", await ask("GET", "admin/contest/entries", undefined, LONG_PATIENCE_MS)));
  return card("Entries", state, remark("The export is a zip file with the version of each bot that plays."), row(toggle, save));
}

/** @param {import("./admin.js").Desk} desk */
export function showContest(desk) {
  desk.page.append(columns(enrolling(desk.ask), stack(entries(desk), codes(desk))));
}
