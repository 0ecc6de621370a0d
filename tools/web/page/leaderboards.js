// The leaderboards of any game. An admin can end a season here, and a game master can remove a score.

import { askWith, get } from "./api.js";
import { address, fill, link, make } from "./dom.js";
import { choice, labelled, risky } from "./forms.js";
import { keepFresh, once } from "./fresh.js";
import { adminSecret, ask } from "./login.js";
import { card, heading, named, remark, row, tab, table, tableRow } from "./parts.js";
import { count, dotted, figure, when } from "./words.js";

const REFRESH_MS = 10_000;
const KEEPS = { best: "Each character's best", sum: "The sum of each character's scores", latest: "Each character's latest" };
const PARTS = { top: "Top", me: "Round me", friends: "Friends" };

/**
 * @import { Schemas } from "./routes.js"
 * @typedef {{scores: string, board: string, season?: string, around?: string, after?: string}} Place What the address says.
 */

/**
 * A list that leads to another address.
 * @param {string} label
 * @param {[label: string, value: string][]} options
 * @param {string} current
 * @param {(value: string) => Place} placeOf
 */
function chooser(label, options, current, placeOf) {
  const select = choice(label, options);
  select.value = current;
  select.onchange = () => location.assign(address(placeOf(select.value)));
  return labelled(label, select);
}

/**
 * @param {Schemas["LeaderboardInfo"]} board
 * @param {Schemas["Scores"]} scores
 */
function describe({ keep, is_lowest_best }, { total, ends_at }) {
  return dotted(KEEPS[keep], is_lowest_best && "the lowest wins", count(total, "score"), ends_at !== null && `ends ${when(ends_at)}`);
}

/** @param {import("./menu.js").Visit} visit */
export async function show({ page, query, me, worlds }) {
  const games = worlds.filter((world) => world.has_leaderboards).map((world) => world.game);
  const game = games.find((name) => name === query.get("scores")) ?? games[0];
  page.append(heading("Leaderboards"));
  if (!game) return page.append(remark("No game of this server has a leaderboard."));
  page.append(make("nav", { ariaLabel: "Games" }, ...games.map((name) => tab(name, { scores: name }, name === game))));

  const { leaderboards } = await once(() => get(`worlds/${encodeURIComponent(game)}`));
  const board = leaderboards.find(({ name }) => name === query.get("board")) ?? leaderboards[0];
  const path = /** @type {const} */ (`worlds/${encodeURIComponent(game)}/leaderboards/${encodeURIComponent(board.name)}`);
  const [seasons, characters] = await once(() => Promise.all([get(`${path}/seasons`), me?.character ? ask("GET", "characters") : []]));
  const character = characters.find(({ is_chosen }) => is_chosen);
  const season = seasons.find(({ name }) => name === query.get("season")) ?? seasons[0];
  const around = (character && Object.keys(PARTS).find((key) => key === query.get("around"))) ?? "top";
  const after = around === "top" ? query.get("after") : null;
  /** @type {Place} */
  const place = { scores: game, board: board.name, ...(!season.is_current && { season: season.name }) };

  const secret = adminSecret.get();
  const askAsStaff = secret ? askWith(secret) : me?.is_master && ask;
  const ofSeason = /** @type {const} */ (`admin/${path}/seasons/${encodeURIComponent(season.name)}`);
  /** @param {string} name */
  const removal = (name) => askAsStaff && risky("Remove", `Remove the score of ${name}?`, "The audit records it. The character can earn another.", async () => {
    const { id } = await askAsStaff("GET", `admin/characters?${new URLSearchParams({ name })}`);
    await askAsStaff("DELETE", `${ofSeason}/scores/${id}`).finally(refresh);
  });
  const ending = secret && season.is_current && risky("End season", `End season ${season.name}?`, "Its scores stay readable, and an empty season begins.", async () => {
    await askWith(secret)("POST", `${ofSeason}/end`, {});
    location.assign(address(place));
  });

  const body = make("tbody");
  const about = remark("");
  const nobody = remark("");
  const pager = row();
  /** @param {Schemas["RankedScore"]} ranked */
  const build = ({ rank, name, score, is_own }) => {
    const line = tableRow(figure(rank), named(name), make("b", {}, figure(score)), ...(askAsStaff ? [removal(name)] : []));
    line.classList.toggle("mine", is_own);
    return line;
  };
  const wanted = new URLSearchParams({ season: season.name, ...(after && { after }) });
  const load = () => (character ? ask("GET", `characters/${character.id}/${path}?${wanted}&around=${around}`) : get(`${path}?${wanted}`));
  const refresh = keepFresh(load, (scores) => {
    about.textContent = describe(board, scores);
    fill(body, scores.ranks, build);
    nobody.textContent = around === "me" ? `${character?.name} has no score in this season.` : "No character here has a score. A guest's is not kept.";
    nobody.hidden = scores.ranks.length > 0;
    fill(pager, after || scores.next ? [scores.next] : [], (next) => row(after && link("← Top", place), next && link("Lower →", { ...place, after: next })));
  }, REFRESH_MS);

  const boards = leaderboards.length > 1 && chooser("Board", leaderboards.map(({ label, name }) => [label, name]), board.name, (name) => ({ scores: game, board: name }));
  /** @type {[string, string][]} */
  const seasonNames = seasons.map(({ name, is_current }) => [is_current ? `${name} (now)` : name, name]);
  const controls = make("div", { className: "form inline" }, boards || "", chooser("Season", seasonNames, season.name, (name) => ({ ...place, around, season: name })), ending || "");
  const parts = character && make("nav", { ariaLabel: "Ranks" }, ...Object.entries(PARTS).map(([key, label]) => tab(label, { ...place, around: key }, key === around)));
  const headings = ["#", "Character", "Score", ...(askAsStaff ? [""] : [])];
  const sheet = card(board.label, about, controls, parts, table("rankings", headings, body), nobody, pager);
  sheet.classList.add("narrow");
  page.append(sheet);
}
