// An account's characters, and their progress.

import { fill, find, link } from "./dom.js";
import { action, field, form, risky } from "./forms.js";
import { keepFresh } from "./fresh.js";
import { ask } from "./login.js";
import { card, entry, list, named, remark, tag } from "./parts.js";

/** @import { Schemas } from "./routes.js" */

/** @param {Schemas["Character"]["progress"]} progress */
function describe(progress) {
  const lines = Object.entries(progress).map(([game, values]) => {
    return `${game}: ${Object.entries(values).map(([name, value]) => `${name.replaceAll("_", " ")} ${value}`).join(", ")}`;
  });
  return lines.length > 0 ? lines : ["No progress yet"];
}

/**
 * @param {Schemas["Me"]} me
 * @param {boolean} hasBelongings Whether any game of the server keeps some.
 */
export function characters(me, hasBelongings) {
  const rows = list("");
  /** @param {Schemas["Character"] | null} character Null for the account itself. @param {boolean} isChosen */
  const build = (character, isChosen) => {
    const choose = !isChosen && action("Choose", () => ask("PUT", "me/character", { id: character?.id ?? null }).then(refresh));
    const title = [named(character?.name ?? me.name), isChosen && tag("chosen", "good")];
    if (!character) return entry(title, ["Your own name. No progress is kept"], choose);
    const remove = () => ask("DELETE", `characters/${character.id}`).then(refresh);
    const belongings = hasBelongings && link("Belongings", { character: String(character.id) });
    const deleting = risky("Delete", `Delete ${character.name}?`, hasBelongings ? "Its progress, its goods and its mail are lost." : "Its progress is lost.", remove);
    return entry(title, describe(character.progress), choose, belongings, deleting);
  };
  const refresh = keepFresh(() => ask("GET", "characters"), (all) => {
    const chosen = all.find((it) => it.is_chosen) ?? null;
    fill(rows, [null, ...all], (character) => build(character, character === chosen));
    find("#who a").textContent = me.name + (chosen ? ` as ${chosen.name}` : "");
  });
  const creating = form([field("New character", "name")], "Create", ({ name }) => ask("POST", "characters", { name }).then(refresh), { isInline: true });
  return card("Characters", remark("Rooms show the chosen one's name, and keep its progress."), rows, creating);
}
