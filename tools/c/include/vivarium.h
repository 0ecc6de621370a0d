/* A Vivarium client. Generated from tools/c/src; its tests rewrite it when VIVARIUM_BLESS is set.
 *
 * Lengths are in units, and y grows downwards. Text is UTF-8 and ends with a zero byte. A function that fails returns
 * NULL or false, and vivarium_error says why. A client may be used by one thread at a time. */

#ifndef VIVARIUM_H
#define VIVARIUM_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/**
 * netcode over UDP.
 */
#define VIVARIUM_UDP 0

#define VIVARIUM_QUIC 1

#define VIVARIUM_WEBSOCKET 2

/**
 * The fields are those of the body with the given id.
 */
#define VIVARIUM_OF_BODY 0

/**
 * The fields are those of the seat of the player with the given id.
 */
#define VIVARIUM_OF_SEAT 1

/**
 * The fields are those of the room. The id is ignored.
 */
#define VIVARIUM_OF_ROOM 2

#define VIVARIUM_DISC 0

#define VIVARIUM_SQUARE 1

/**
 * A square whose picture is in its `data`, as docs/protocol.md describes.
 */
#define VIVARIUM_BITMAP 2

/**
 * The command has no arguments, or more than a click can give.
 */
#define VIVARIUM_NOT_AIMED 0

#define VIVARIUM_AT_POINT 1

#define VIVARIUM_AT_BODY 2

/**
 * One user's connection to a server.
 */
typedef struct VivariumClient VivariumClient;

/**
 * How to connect. All zeros is a guest with no name, over UDP.
 */
typedef struct VivariumOptions {
  /**
   * A guest's name, or with a `password` an account's. Each text can be NULL.
   */
  const char *name;
  const char *password;
  /**
   * A login token, in place of a name.
   */
  const char *token;
  /**
   * Your program's version, for a server with a `min_client_version`.
   */
  const char *version;
  uint32_t transport;
  /**
   * How long to keep trying after a connection is lost. 0 is a minute, and a negative number is not at all.
   */
  double reconnect_seconds;
} VivariumOptions;

/**
 * How to draw the bodies of one kind.
 */
typedef struct VivariumKind {
  const char *name;
  uint8_t shape;
  /**
   * Red, green, blue.
   */
  uint8_t colour[3];
} VivariumKind;

typedef struct VivariumBody {
  uint64_t id;
  /**
   * The id of another body, such as a snake's next segment, or 0.
   */
  uint64_t link;
  /**
   * An index into the scene's `kinds`.
   */
  uint32_t kind;
  /**
   * A player, or 0.
   */
  uint32_t owner;
  /**
   * The centre.
   */
  double x;
  double y;
  /**
   * A disc's radius, or half a square's side.
   */
  double size;
  /**
   * The game's own bytes, or NULL. They do not include the body's fields.
   */
  const uint8_t *data;
  size_t data_length;
} VivariumBody;

/**
 * A player who owns one of the bodies or is in the scores or the result.
 */
typedef struct VivariumPlayer {
  uint32_t id;
  const char *name;
  /**
   * From 1, or 0 for a player who is not in the scores.
   */
  uint32_t rank;
  int64_t points;
  bool has_won;
} VivariumPlayer;

/**
 * A number of the player's own, such as "mass", or of the room's, such as "generation".
 */
typedef struct VivariumValue {
  const char *name;
  int64_t value;
} VivariumValue;

/**
 * One of the game's own commands.
 */
typedef struct VivariumCommand {
  const char *name;
  /**
   * How it is typed, such as "buy ITEM AMOUNT".
   */
  const char *usage;
  size_t argument_count;
  uint8_t aim;
  /**
   * True if it is meant for panels' buttons, and needs no button of its own.
   */
  bool is_for_panels;
} VivariumCommand;

typedef struct VivariumButton {
  const char *label;
  /**
   * Give this to `vivarium_command` to press the button. It is NULL if the button is greyed out.
   */
  const char *command;
} VivariumButton;

typedef struct VivariumRow {
  /**
   * A frame of the game's sheet of icons, or -1.
   */
  int32_t icon;
  const char *label;
  bool has_number;
  /**
   * A count or a price.
   */
  int64_t number;
  const struct VivariumButton *buttons;
  size_t button_count;
} VivariumRow;

/**
 * A dialogue, a bag or a shop, which the game shows this player.
 */
typedef struct VivariumPanel {
  const char *title;
  /**
   * It may have line breaks.
   */
  const char *text;
  const struct VivariumRow *rows;
  size_t row_count;
  const struct VivariumButton *buttons;
  size_t button_count;
} VivariumPanel;

/**
 * The tiles of a map, from (0, 0).
 */
typedef struct VivariumWalls {
  uint32_t columns;
  uint32_t rows;
  double tile_width;
  double tile_height;
  /**
   * Whether each tile is solid, at `row * columns + column`.
   */
  const bool *solid;
} VivariumWalls;

typedef struct VivariumVector {
  double x;
  double y;
} VivariumVector;

/**
 * Bytes whose meaning is the game's. Unlike an event, a notice stands until the game changes it.
 */
typedef struct VivariumNotice {
  uint32_t key;
  const uint8_t *data;
  size_t data_length;
} VivariumNotice;

typedef struct VivariumScene {
  uint64_t tick;
  /**
   * The size of the world.
   */
  double width;
  double height;
  /**
   * Which player this client is.
   */
  uint32_t me;
  /**
   * In a game of turns, the step that this player has yet to act in; otherwise 0.
   */
  uint64_t turn;
  /**
   * How the game ended, or NULL.
   */
  const char *result;
  const struct VivariumKind *kinds;
  size_t kind_count;
  const struct VivariumBody *bodies;
  size_t body_count;
  const struct VivariumPlayer *players;
  size_t player_count;
  const struct VivariumValue *values;
  size_t value_count;
  /**
   * This player's team, or -1.
   */
  int32_t team;
  const struct VivariumCommand *commands;
  size_t command_count;
  /**
   * What the game shows this player, or NULL.
   */
  const struct VivariumPanel *panel;
  /**
   * NULL unless the world is a map.
   */
  const struct VivariumWalls *walls;
  /**
   * One for each of the `bodies`, in units a second.
   */
  const struct VivariumVector *velocities;
  const struct VivariumNotice *notices;
  size_t notice_count;
  const char *room;
  /**
   * The fastest that this player can steer, in units a second.
   */
  double top_speed;
  /**
   * It rises each time that the panel opens, changes or closes.
   */
  uint64_t panel_revision;
} VivariumScene;

/**
 * How the connection has done over the last five seconds. Times are in seconds.
 */
typedef struct VivariumHealth {
  double round_trip;
  /**
   * From 0 to 1.
   */
  double loss;
  /**
   * How far in the past others are shown.
   */
  double delay;
} VivariumHealth;

/**
 * A cell of a board.
 */
typedef struct VivariumCell {
  int32_t column;
  int32_t row;
} VivariumCell;

/**
 * Something that has happened. docs/clients.md lists the types, and the members that each has. The others are "", 0 or false.
 */
typedef struct VivariumNews {
  /**
   * Such as "joined", "chat", "event" or "answer".
   */
  const char *what;
  /**
   * All of it as one line, which is safe to print.
   */
  const char *sentence;
  const char *name;
  const char *text;
  const char *code;
  const char *room;
  const char *channel;
  const char *to;
  uint64_t tick;
  /**
   * For an answer: what the call returned.
   */
  uint64_t id;
  /**
   * For an answer that is `ok`: JSON, or a file. A zero byte follows it.
   */
  const uint8_t *body;
  size_t body_length;
  uint32_t player;
  uint32_t killer;
  uint32_t place;
  uint32_t status;
  bool ok;
  bool is_guest;
  bool by_bot;
} VivariumNews;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Why the last call that failed on this thread did. It is valid until the next one fails.
 */
const char *vivarium_error(void);

/**
 * The code of that failure, such as "room_full", or "" if it was not a refusal. docs/protocol.md lists the codes. It is
 * valid until the next call fails.
 */
const char *vivarium_error_code(void);

/**
 * Logs in as a guest and connects, and blocks until that has worked or failed. On a full server it waits its turn.
 *
 * Another machine is reached over HTTPS, unless `url` begins with `http+plain:`. A certificate that the server made
 * itself is pinned on first use, and the news then gives its fingerprint. To expect one from the start, end `url` with
 * `#sha256=` and the fingerprint.
 *
 * # Safety
 * `url` is a string, and `name` is a string or NULL.
 */
struct VivariumClient *vivarium_connect(const char *url,
                                        const char *name,
                                        uint32_t transport);

/**
 * The same as an account, with the token that `POST /api/v1/login` gave.
 *
 * # Safety
 * `url` and `token` are strings.
 */
struct VivariumClient *vivarium_connect_as(const char *url, const char *token, uint32_t transport);

/**
 * Makes a client that is not connected. It can call the service already, and `vivarium_start` connects it.
 *
 * # Safety
 * `url` is a string.
 */
struct VivariumClient *vivarium_new(const char *url);

/**
 * Begins to log in and connect, in the course of `vivarium_update`. The news then has any place in the queue, and "connected" or
 * "closed". With no name and no token, it connects as the user that the client has, or else as a new guest.
 *
 * # Safety
 * Each text of the `options` is a string or NULL.
 */
bool vivarium_start(struct VivariumClient *client,
                    const struct VivariumOptions *options);

/**
 * Asks for a seat without blocking, even before the client has connected. The news then has "joined" or "refused".
 *
 * # Safety
 * `room` is a string.
 */
bool vivarium_request_join(struct VivariumClient *client,
                           const char *room,
                           bool watch);

/**
 * Gives up the seat, and stays connected.
 */
bool vivarium_leave(struct VivariumClient *client);

/**
 * Takes a seat, as a spectator if `watch`, and blocks until it has it or is refused.
 *
 * # Safety
 * `room` is a string.
 */
bool vivarium_join(struct VivariumClient *client, const char *room, bool watch);

/**
 * Opens a copy of a room that allows it, such as "duel" or "life", and joins it as its host. `bot` is a house bot to
 * seat first. It blocks, and the news then gives the room's name.
 *
 * # Safety
 * `from` is a string, and `bot` is a string or NULL.
 */
bool vivarium_open_room(struct VivariumClient *client,
                        const char *from,
                        const char *bot);

/**
 * Receives and sends, and never blocks. Call it every frame. It reconnects by itself, so false is final.
 */
bool vivarium_update(struct VivariumClient *client);

/**
 * What to draw now, smoothed and predicted. All of it is valid until the next call of this, or the close.
 */
const struct VivariumScene *vivarium_scene(struct VivariumClient *client);

/**
 * The game of the client's room as JSON, with its kinds, sprites and the ids of its art: see docs/clients.md. It is valid until the
 * next call of this, or the close.
 */
const char *vivarium_game_json(struct VivariumClient *client);

/**
 * The name that the server knows this user by, or "". It is valid until the next call of this, or the close.
 */
const char *vivarium_name(struct VivariumClient *client);

/**
 * It is all zeros until the client has shown scenes for a while.
 */
struct VivariumHealth vivarium_health(struct VivariumClient *client);

/**
 * Sends a line of chat on the channel "room", "world", "party" or "guild", or on "private" `to` an account. The news then has the
 * line, or why it was not passed on.
 *
 * # Safety
 * `channel` and `text` are strings, and `to` is a string or NULL.
 */
bool vivarium_say_on(struct VivariumClient *client,
                     const char *channel,
                     const char *to,
                     const char *text);

/**
 * The same, to the room.
 *
 * # Safety
 * `text` is a string.
 */
bool vivarium_say(struct VivariumClient *client, const char *text);

/**
 * The same, to the user's party.
 *
 * # Safety
 * `text` is a string.
 */
bool vivarium_say_to_party(struct VivariumClient *client, const char *text);

/**
 * Gives up the seat, blocks for up to a second until the server has heard, and frees the client. NULL is allowed.
 */
void vivarium_close(struct VivariumClient *client);

/**
 * Sends one of the game's commands as a player types it, such as "buy apple 2", or as a panel's button holds it. If an
 * argument is wrong, the error names it. If the room or the game refuses the command, the news says why.
 *
 * # Safety
 * `line` is a string.
 */
bool vivarium_command(struct VivariumClient *client,
                      const char *line);

/**
 * The same with its arguments as JSON, such as {"item": "apple", "amount": 2}. A point is [x, y], and no arguments are null.
 *
 * # Safety
 * `name` and `json` are strings.
 */
bool vivarium_command_json(struct VivariumClient *client,
                           const char *name,
                           const char *json);

/**
 * Sends a command whose `aim` is `VIVARIUM_AT_POINT`.
 *
 * # Safety
 * `name` is a string.
 */
bool vivarium_aim_at_point(struct VivariumClient *client, const char *name, double x, double y);

/**
 * Sends a command whose `aim` is `VIVARIUM_AT_BODY`.
 *
 * # Safety
 * `name` is a string.
 */
bool vivarium_aim_at_body(struct VivariumClient *client, const char *name, uint64_t body);

/**
 * Reads a field of the last scene as a number. `holder` is `VIVARIUM_OF_BODY`, `VIVARIUM_OF_SEAT` or `VIVARIUM_OF_ROOM`.
 * `path` is a field's name, and then any parts and places in lists: "gold", "health.now", "bag.0.count".
 *
 * A flag is 0 or 1, a marker 1, a choice its place among the options, a body or a player its id, and a list its length. It
 * fails, and leaves `number` as it was, if the value is absent, secret or of another type.
 *
 * # Safety
 * `path` is a string.
 */
bool vivarium_field_number(struct VivariumClient *client,
                           uint32_t holder,
                           uint64_t id,
                           const char *path,
                           int64_t *number);

/**
 * The same for a text, or for the name of a choice. It is valid as long as the scene.
 *
 * # Safety
 * `path` is a string.
 */
const char *vivarium_field_text(struct VivariumClient *client,
                                uint32_t holder,
                                uint64_t id,
                                const char *path);

/**
 * The same for a point.
 *
 * # Safety
 * `path` is a string.
 */
bool vivarium_field_point(struct VivariumClient *client,
                          uint32_t holder,
                          uint64_t id,
                          const char *path,
                          double *x,
                          double *y);

/**
 * All the fields of a holder in the last scene, as one JSON object. A point is [x, y]. It is valid as long as the scene.
 */
const char *vivarium_fields_json(struct VivariumClient *client,
                                 uint32_t holder,
                                 uint64_t id);

/**
 * Asks for this velocity, in units a second.
 */
bool vivarium_steer(struct VivariumClient *client, double x, double y);

/**
 * Moves a free camera.
 */
bool vivarium_look(struct VivariumClient *client, double x, double y);

/**
 * Takes an action by its name, such as "split" or "up". In a game of turns, it is for the turn that is open.
 *
 * # Safety
 * `action` is a string.
 */
bool vivarium_act(struct VivariumClient *client,
                  const char *action);

/**
 * Sets or clears cells of a board. Up to 80 fit one call on any board.
 *
 * # Safety
 * `cells` points to `count` cells.
 */
bool vivarium_paint(struct VivariumClient *client,
                    const struct VivariumCell *cells,
                    size_t count,
                    bool alive);

/**
 * For a host: gives one of the game's settings this value.
 *
 * # Safety
 * `setting` is a string.
 */
bool vivarium_set(struct VivariumClient *client, const char *setting, int64_t value);

/**
 * Sends bytes whose meaning is the game's, in a game that declares no commands.
 *
 * # Safety
 * `bytes` points to `length` bytes.
 */
bool vivarium_send(struct VivariumClient *client, const uint8_t *bytes, size_t length);

/**
 * The next news, or NULL. It is valid until the next call of this or of `vivarium_next_news`, or the close.
 */
const struct VivariumNews *vivarium_poll(struct VivariumClient *client);

/**
 * Like `vivarium_poll`, but it gives only the sentence.
 */
const char *vivarium_next_news(struct VivariumClient *client);

/**
 * The code of the last news: a refusal's code, such as "too_fast", or else the kind of a personal note, such as "challenge", or
 * else "". It is valid as long as that news.
 */
const char *vivarium_news_code(struct VivariumClient *client);

/**
 * Calls a route under /api/v1/ as the client's user, such as "GET" and "friends". It returns an id, or 0 if it fails at once. News
 * of the type "answer" with that id follows.
 *
 * # Safety
 * `method` and `path` are strings, and `json` is a string or NULL.
 */
uint64_t vivarium_request(struct VivariumClient *client,
                          const char *method,
                          const char *path,
                          const char *json);

/**
 * The same for a PNG file, whose id is from `vivarium_game_json` or from the scenery.
 *
 * # Safety
 * `id` is a string.
 */
uint64_t vivarium_fetch_art(struct VivariumClient *client, const char *id);

/**
 * The same for the layers of the room's map, as JSON.
 */
uint64_t vivarium_fetch_scenery(struct VivariumClient *client);

/**
 * The user's login token, or "". It is valid until the next call of this, or the close.
 */
const char *vivarium_token(struct VivariumClient *client);

/**
 * Makes later calls, and the next `vivarium_start`, with this login token.
 *
 * # Safety
 * `token` is a string or NULL.
 */
bool vivarium_set_token(struct VivariumClient *client, const char *token);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* VIVARIUM_H */
