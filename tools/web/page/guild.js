// An account's guild, or the ways into one.

import { fill, make } from "./dom.js";
import { action, field, form, risky } from "./forms.js";
import { keepFresh } from "./fresh.js";
import { ask } from "./login.js";
import { card, entry, list, named, row, tag } from "./parts.js";

const REFRESH_MS = 3000;

/** @import { Schemas } from "./routes.js" */

/**
 * @param {Schemas["Me"]} me
 * @param {import("./chat.js").Chat} chat
 */
export function guild(me, chat) {
  const [title, members, invitations] = [make("h3"), list("You are in no guild."), list("")];
  const founding = form([field("Found a guild named", "name")], "Found", ({ name }) => ask("POST", "guild", { name }).then(refresh), { isInline: true });
  const invite = async (/** @type {Record<string, string>} */ { name }) => {
    await ask("POST", "guild/invitations", { name });
    return `${name} is invited.`;
  };
  const inviting = form([field("Invite by name", "name")], "Invite", invite, { isInline: true });
  const parting = "A leader is followed by the oldest member, and a guild ends with its last.";
  const ways = row(
    action("Guild chat", () => chat.open("guild")),
    risky("Leave", "Leave the guild?", parting, () => ask("DELETE", `guild/members/${me.id}`).then(refresh)),
  );
  for (const part of [title, invitations, founding, inviting, ways]) part.hidden = true;

  /** @param {Schemas["GuildMember"] & {isLed: boolean}} member */
  const build = ({ id, name, is_leader, is_online, isLed }) => entry(
    [named(name), is_leader && tag("leader"), is_online && tag("online", "good")],
    [],
    isLed && risky("Make leader", `Hand the guild to ${name}?`, "You stay as a member.", () => ask("PUT", "guild/leader", { id }).then(refresh)),
    isLed && risky("Remove", `Remove ${name}?`, "They need a new invitation to come back.", () => ask("DELETE", `guild/members/${id}`).then(refresh)),
  );
  const refresh = keepFresh(() => ask("GET", "guild"), (guilds) => {
    const { mine } = guilds;
    const leads = !!mine?.members.some(({ id, is_leader }) => id === me.id && is_leader);
    title.textContent = mine?.name ?? "";
    title.hidden = ways.hidden = !mine;
    [founding.hidden, inviting.hidden, invitations.hidden] = [!!mine, !leads, guilds.invitations.length === 0];
    fill(members, mine?.members.map((member) => ({ ...member, isLed: leads && member.id !== me.id })) ?? [], build);
    fill(invitations, guilds.invitations, ({ id, name }) => {
      const join = action("Join", () => ask("POST", `guild/invitations/${id}/acceptance`, {}).then(refresh), { className: "primary" });
      return entry([named(name)], ["Invites you"], join, action("Decline", () => ask("DELETE", `guild/invitations/${id}`).then(refresh)));
    });
  }, REFRESH_MS);
  return card("Guild", title, members, invitations, founding, inviting, ways);
}
