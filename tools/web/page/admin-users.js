// Finding users, and what an admin can do to one.

import { fill, make } from "./dom.js";
import { action, choice, dialog, field, labelled, risky } from "./forms.js";
import { keepFresh } from "./fresh.js";
import { card, entry, list, named, output, remark, tag } from "./parts.js";
import { dotted } from "./words.js";

const [REFRESH_MS, TYPING_MS] = [5000, 200];
const MAX_FOUND = 50;
/** @type {[string, string][]} */
const LENGTHS = [["10 minutes", "600"], ["An hour", "3600"], ["A day", "86400"], ["A week", "604800"], ["Until it is lifted", ""]];

/** @import { Person } from "./shapes.js" */

/**
 * @param {import("./admin.js").Desk} desk
 * @param {Person} person
 * @param {() => Promise<void>} refresh
 */
function measures({ ask, hasSecret }, { id, name, is_guest, is_master, is_online, is_banned, is_muted }, refresh) {
  /** @type {import("./api.js").Ask} */
  const order = (method, path, body) => ask(method, `admin/users/${id}/${path}`, body).finally(refresh);
  const reason = () => field("The reason that they are told", "reason");
  /** @param {string} label @param {string} path */
  const impose = (label, path) => action(label, () => {
    const parts = [labelled("For how long", choice("seconds", LENGTHS)), reason()];
    dialog(`${label} ${name}`, parts, [label, ({ seconds, reason }) => order("PUT", path, { seconds: seconds ? Number(seconds) : null, reason })]);
  });
  const reset = async () => {
    const { password } = await order("POST", "password", {});
    dialog(`The new password of ${name}`, [output(password), remark("It is shown only now.")]);
  };
  const [mayPunish, mayManage] = [hasSecret || !is_master, hasSecret && !is_guest];
  return [
    mayPunish && is_online && action("Kick", () => dialog(`Kick ${name}`, [reason()], ["Kick", (values) => order("POST", "kick", values)])),
    mayPunish && (is_muted ? action("Unmute", () => order("DELETE", "mute")) : impose("Mute", "mute")),
    mayPunish && (is_banned ? action("Unban", () => order("DELETE", "ban")) : impose("Ban", "ban")),
    mayManage && action(is_master ? "Revoke master" : "Grant master", () => order("PUT", "master", { on: !is_master })),
    mayManage && risky("Reset password", `Reset the password of ${name}?`, "Their sessions end, and you are shown a new password.", reset),
  ];
}

/** @param {import("./admin.js").Desk} desk */
export function showUsers(desk) {
  const [search, rows] = [make("input", { type: "search", spellcheck: false }), list("Nobody's name begins so.")];
  const more = remark(`These are the first ${MAX_FOUND}. Type more of a name to find others.`);
  const refresh = keepFresh(() => desk.ask("GET", `admin/users?${new URLSearchParams({ name: search.value })}`), (/** @type {Person[]} */ people) => {
    more.hidden = people.length < MAX_FOUND;
    fill(rows, people, (person) => {
      const { name, is_guest, is_master, is_online, is_banned, is_muted, room } = person;
      const tags = [is_master && tag("game master", "good"), is_banned && tag("banned", "bad"), is_muted && tag("muted", "bad")];
      const state = dotted(is_guest ? "Guest" : "Account", is_online ? "online" : "offline", room && `in ${room}`);
      return entry([named(name), ...tags], [state], ...measures(desk, person, refresh));
    });
  }, REFRESH_MS);
  let typing = 0;
  search.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(refresh, TYPING_MS);
  };
  more.hidden = true;
  desk.page.append(card("Users", labelled("Find names that begin with", search), rows, more));
}
