// Lets tsc check the page's requests against the server's OpenAPI document. To make openapi.d.ts from a running server:
//
//   npx openapi-typescript http://127.0.0.1:7700/api/v1/openapi.json --output tools/web/types/openapi.d.ts

import type { components, paths } from "./openapi.js";

/** The document lets a field that may be null be absent too, as it may be in a request. The server sends the null. */
type Sent<T> = T extends object ? { [Key in keyof T]-?: Sent<T[Key]> } : T;

/** The JSON that the server sends, by its name in the document. */
export type Schemas = Sent<components["schemas"]>;

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** Whether a path such as `bots/${number}` fits a route such as `bots/{id}`, segment by segment. */
type Fits<Path, Route> = Route extends `${infer Segment}/${infer RestOfRoute}`
  ? Path extends `${infer Part}/${infer Rest}` ? (Fits<Part, Segment> extends true ? Fits<Rest, RestOfRoute> : false) : false
  : Path extends `${string}/${string}` ? false : Route extends `{${string}}` | Path ? true : false;

/** The operation for a path under api/v1/, which may have a query. It is `never` if the server has none. */
type Operation<M extends Method, Path> = Path extends `${infer Bare}?${string}`
  ? Operation<M, Bare>
  : string extends Path ? never
  : { [Route in keyof paths]: Fits<`/api/v1/${Path & string}`, Route> extends true ? NonNullable<paths[Route][Lowercase<M>]> : never }[keyof paths];

type Content<Message, Json> = Message extends { content: { "application/json": unknown } } ? Json : Message extends { content: object } ? Blob : null;
type JsonOf<Message> = Message extends { content: { "application/json": infer Json } } ? Json : never;
type Success<Op> = Op extends { responses: infer Responses } ? Responses[Exclude<keyof Responses, "default">] : never;

/** A route that takes no body ignores an empty object. */
export type Body<M extends Method, Path> = Operation<M, Path> extends infer Op
  ? Op extends { requestBody: infer Request } ? Content<Request, JsonOf<Request>> : Record<string, never> | undefined
  : never;
export type Answer<M extends Method, Path> = Success<Operation<M, Path>> extends infer Response ? Content<Response, Sent<JsonOf<Response>>> : never;
type Known<M extends Method, Path> = Path extends unknown ? ([Operation<M, Path>] extends [never] ? "no such route" : Path) : never;
type Rest<B> = undefined extends B ? [body?: B, patience?: number | AbortSignal] : [body: B, patience?: number | AbortSignal];

/**
 * Calls a route under api/v1/. A body that is a Blob goes as it is, and any other as JSON. `patience` is in milliseconds.
 * It gives the answer's JSON, a Blob if the answer is a file, or null if there is none.
 */
export type Ask = <M extends Method, Path extends string>(method: M, path: Known<M, Path>, ...rest: Rest<Body<M, Path>>) => Promise<Answer<M, Path>>;

/** The same for a GET that needs no login. */
export type Get = <Path extends string>(path: Known<"GET", Path>) => Promise<Answer<"GET", Path>>;
