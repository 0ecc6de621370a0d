// What someone needs to know to write a duel bot in the editor. systems/bots/wit/bot.wit is the definition.

import { make } from "./dom.js";
import { remark } from "./parts.js";

const BOARD = {
  "rows, columns": "The board's size. Row 0 is at the top, and column 0 on the left.",
  walls: "True or false for each cell, which is at row * columns + column. The whole edge is wall.",
  step: "The step to play, from 1.",
  grows: "Whether both snakes grow in this step. If not, their tails move on, and those cells are safe.",
  "me.cells, opponent.cells": "Each snake's cells as { row, column }, head first.",
  "me.moves, opponent.moves": "Each snake's moves so far, oldest first.",
};

export function reference() {
  const terms = Object.entries(BOARD).flatMap(([name, meaning]) => [make("dt", {}, make("code", {}, name)), make("dd", {}, meaning)]);
  // On a narrow screen it would push the trial far from the editor.
  return make(
    "details",
    { className: "card", open: matchMedia("(min-width: 901px)").matches },
    make("summary", {}, "What a bot is told"),
    remark('Each step, duelPlayer.nextMove(board) answers "up", "right", "down" or "left". Both snakes move at once, and one that hits a wall or a snake loses.'),
    make("dl", { className: "terms" }, ...terms),
  );
}
