// The types of every world as JavaScript sees them. The bot.wit file in wit/ says what each member means.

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

type Bounds = { least: bigint; most: bigint };
type ValueType =
  | { tag: "number" | "text" | "items"; val: Bounds }
  | { tag: "choice"; val: string[] }
  | { tag: "flag" | "point" | "body" | "player" | "parts" };
type Declaration = { name: string; holds: ValueType; isOptional: boolean };
type RoomGame = Game & {
  commands: { name: string; parameters: Declaration[]; isForPanels: boolean }[];
  bodyFields: Declaration[];
  seatFields: Declaration[];
  roomFields: Declaration[];
  walls: { tileWidth: number; tileHeight: number; columns: number; rows: number; solid: Uint8Array } | null;
};
type Value =
  | { tag: "number" | "body"; val: bigint }
  | { tag: "flag"; val: boolean }
  | { tag: "text"; val: string }
  | { tag: "point"; val: Vector }
  | { tag: "player"; val: number };
type Field = { name: string; value: Value };
type RoomBody = Body & { fields: Field[] };
type Button = { number: number; label: string; command: string | null };
type Panel = {
  title: string;
  text: string;
  rows: { label: string; number: bigint | null; buttons: Button[] }[];
  buttons: Button[];
};
type RoomView = Omit<View, "game" | "bodies"> & {
  team: number | null;
  bodies: RoomBody[];
  seatFields: Field[];
  roomFields: Field[];
  otherSeats: { player: number; fields: Field[] }[];
  panel: Panel | null;
  lacksFields: boolean;
};
type RoomInput =
  | Input
  | { tag: "command"; val: { name: string; arguments: Field[] } }
  | { tag: "line"; val: string }
  | { tag: "press"; val: number };

// A bot exports one of these, as `duelPlayer`, `textPlayer`, `scenePlayer` or `roomPlayer`.
type DuelPlayer = { nextMove(board: Board): Direction };
type TextPlayer = { nextMove(input: string): number };
type ScenePlayer = { decide(view: View): Input[] };
type RoomPlayer = { decide(view: RoomView): RoomInput[] };

declare module "vivarium:bot/host@1.0.0" {
  const host: { log(line: string): void; random(below: number): number; fuelLeft(): number };
  export default host;
}

declare module "vivarium:bot/host@2.0.0" {
  const host: { getGame(): RoomGame; log(line: string): void; random(below: number): number; fuelLeft(): number };
  export default host;
}

declare module "vivarium:bot/fuel@2.0.0" {
  const fuel: { left(): bigint };
  export default fuel;
}
