// Lengths are in units, y grows downwards, and a point is [x, y].

export type { Transport } from "./pipes.js";

export type Point = [x: number, y: number];

/** What `vivarium types` writes for a game. Without that, any name is allowed. */
export interface Schema {
  kind: string;
  action: string;
  body: Record<string, unknown>;
  seat: Record<string, unknown>;
  room: Record<string, unknown>;
  commands: Record<string, unknown>;
}

export interface Body<S extends Schema = Schema> {
  id: number;
  kind: S["kind"];
  /** A player's id. */
  owner: number | null;
  x: number;
  y: number;
  /** In units a second. */
  vx: number;
  vy: number;
  /** A disc's radius, or half a square's side. */
  size: number;
  /** Another body's id, such as a snake's next segment. */
  link: number | null;
  /** A field that is secret from this player is absent. */
  fields: S["body"];
  /** The game's own bytes. */
  data: number[];
  /** For a bitmap: each lit cell. */
  cells: Array<[column: number, row: number, colour: number]> | null;
}

export interface Player<S extends Schema = Schema> {
  id: number;
  name: string;
  /** From 1, for a player who is in the scores. */
  rank: number | null;
  points: number | null;
  fields: S["seat"];
}

export interface Button {
  label: string;
  /** Give it to `commandLine` to press the button. A button with none is greyed out. */
  command: string | null;
}

/** A dialogue, a bag or a shop. */
export interface Panel {
  title: string;
  text: string;
  rows: Array<{ icon: number | null; label: string; number: number | null; buttons: Button[] }>;
  buttons: Button[];
}

/** What to draw now. Others are interpolated, and the player's own bodies are predicted. */
export interface Scene<S extends Schema = Schema> {
  room: string;
  tick: number;
  /** This player's id. */
  me: number;
  team: number | null;
  /** In a game of turns, the step that this player has yet to act in. */
  turn: number | null;
  /** The fastest that this player can steer, in units a second. */
  topSpeed: number;
  bodies: Body<S>[];
  /** This player, and those who own one of the bodies or are in the scores. */
  players: Player<S>[];
  /** Named numbers of this player's, such as `mass`, and of the room's, such as `generation`. */
  values: Record<string, number>;
  /** The room's fields. */
  fields: S["room"];
  /** Bytes whose meaning is the game's, by their keys. */
  notices: Record<string, number[]>;
  panel: Panel | null;
  result: { winners: number[]; reason: string } | null;
}

/** A picture that is cut into frames, which are numbered row by row. */
export interface Sheet {
  /** The id to give `service.art`. */
  picture: string | null;
  frameWidth: number;
  frameHeight: number;
}

/** What stays the same in a room, until the game is reloaded. */
export interface Game<S extends Schema = Schema> {
  name: string;
  width: number;
  height: number;
  /** The side of the square round the camera that is always known. */
  view: number;
  /** If the world is a board: the side of its cells. */
  cell: number | null;
  tickRate: number;
  kinds: Array<{
    name: S["kind"];
    shape: "disc" | "square" | "bitmap";
    colour: [red: number, green: number, blue: number];
    sprite: (Sheet & { size: Point; offset: Point }) | null;
  }>;
  actions: S["action"][];
  commands: Array<{ name: string; usage: string; aim: "point" | "body" | null; isForPanels: boolean }>;
  /** If the world is a map. Each row has `#` for a solid tile, and `.` for a free one. */
  walls: { tileWidth: number; tileHeight: number; rows: string[] } | null;
  scenery: string | null;
  icons: Sheet | null;
}

/** A map's layers, whose lengths are in its own pixels. A tile is 0 for none, or else `(index + 1) * 8 + flips`. */
export interface Scenery {
  columns: number;
  rows: number;
  tileWidth: number;
  tileHeight: number;
  background: [red: number, green: number, blue: number, opacity: number] | null;
  /** The ids to give `service.art`. */
  pictures: string[];
  tiles: Array<{
    picture: number;
    source: [left: number, top: number, width: number, height: number];
    offset: Point;
    frames: Array<[tile: number, milliseconds: number]>;
  }>;
  layers: Array<{
    name: string;
    isOver: boolean;
    opacity: number;
    offset: Point;
    grid: number[];
    objects: Array<{ tile: number; centre: Point; size: Point; degrees: number }>;
  }>;
}

/** Over the last five seconds. Times are in seconds. */
export interface Health {
  roundTrip: number;
  loss: number;
  /** How far in the past others are shown. */
  delay: number;
}

export type Channel = "room" | "world" | "party" | "guild" | "private";

interface NewsParts {
  connected: { name: string };
  queued: { place: number };
  joined: { room: string; player: number };
  left: object;
  refused: { code: string; text: string };
  seatLost: { code: string; text: string };
  reconnecting: { text: string };
  resumed: object;
  reloaded: object;
  /** This is the last. */
  closed: { code: string; text: string; status: number };
  event: { name: string; text: string; player: number | null; tick: number };
  death: { player: number; killer: number | null; text: string; tick: number };
  inputRefused: { text: string; tick: number };
  chat: { channel: Channel; name: string; to: string | null; isGuest: boolean; text: string };
  announcement: { text: string };
  note: { name: string; code: string; text: string };
  matched: { room: string; byBot: boolean };
}

/** What each listener of `Client.on` is given. `sentence` says it all in one line. */
export type Events<S extends Schema = Schema> = { [Type in keyof NewsParts]: NewsParts[Type] & { type: Type; sentence: string } } & {
  /** A body has come into the scene, or gone out of it. These two are called from within `scene`. */
  enter: Body<S>;
  leave: Body<S>;
};
