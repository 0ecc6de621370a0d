// What admins and game masters have done.

import { make } from "./dom.js";
import { older } from "./older.js";
import { card, named, remark, table, tableRow } from "./parts.js";
import { when } from "./words.js";

const PAGE = 50;

/** @param {import("./routes.js").Schemas["AuditEntry"]} entry */
const build = ({ at, by, action, detail }) => tableRow(remark(when(at)), by === null ? make("i", {}, "the admin") : named(by), make("b", {}, action), detail);

/** @param {import("./admin.js").Desk} desk */
export function showAudit({ page, ask }) {
  const body = make("tbody");
  const more = older(body, PAGE, (before) => ask("GET", `admin/audit?${before}`), build);
  page.append(card("Audit", table("audit", ["When", "Who", "Action", "Detail"], body), more));
}
