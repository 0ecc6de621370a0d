// The types of wit/bot.wit as JavaScript sees them. That file says what each field means.

type Direction = "up" | "right" | "down" | "left";
type Cell = { row: number; column: number };
type Snake = { cells: Cell[]; moves: Direction[] };
type Board = {
  rows: number;
  columns: number;
  walls: boolean[];
  step: number;
  grows: boolean;
  me: Snake;
  opponent: Snake;
};

type Vector = { x: number; y: number };
type Game = {
  name: string;
  width: number;
  height: number;
  ticksPerSecond: number;
  cellSize: number;
  kinds: string[];
  actions: string[];
};
interface Body {
  id: bigint;
  kind: number;
  owner: number;
  x: number;
  y: number;
  vx: number;
  vy: number;
  size: number;
  link: bigint | null;
  data: Uint8Array | null;
}
type View = {
  game: Game;
  tick: bigint;
  me: number;
  topSpeed: number;
  turn: bigint | null;
  values: { name: string; value: bigint }[];
  area: { left: number; top: number; right: number; bottom: number };
  bodies: Body[];
  scores: { player: number; points: bigint }[];
  notices: { key: number; data: Uint8Array }[];
};
type Input =
  | { tag: "steer" | "look"; val: Vector }
  | { tag: "act"; val: number }
  | { tag: "paint"; val: { cells: Cell[]; alive: boolean } }
  | { tag: "custom"; val: Uint8Array };

// A bot exports one of these, as `duelPlayer`, `textPlayer` or `scenePlayer`.
type DuelPlayer = { nextMove(board: Board): Direction };
type TextPlayer = { nextMove(input: string): number };
type ScenePlayer = { decide(view: View): Input[] };

declare module "vivarium:bot/host@1.0.0" {
  const host: { log(line: string): void; random(below: number): number };
  export default host;
}
