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

#define VIVARIUM_DISC 0

#define VIVARIUM_SQUARE 1

/**
 * A square whose picture is in its `data`, as docs/protocol.md describes.
 */
#define VIVARIUM_BITMAP 2

/**
 * One user's connection to a server.
 */
typedef struct VivariumClient VivariumClient;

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
} VivariumScene;

/**
 * A cell of a board.
 */
typedef struct VivariumCell {
  int32_t column;
  int32_t row;
} VivariumCell;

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
 * The next event, line of chat or word from the server, as a sentence, or NULL. It is valid until the next call of
 * this, or the close.
 */
const char *vivarium_next_news(struct VivariumClient *client);

/**
 * The code of the news that `vivarium_next_news` last gave: a refusal's code, such as "too_fast", or else the kind of a
 * personal note, such as "challenge", or else "". It is valid as long as that news.
 */
const char *vivarium_news_code(struct VivariumClient *client);

/**
 * Sends a line of chat to the room. The news then has the line, or why it was not passed on.
 *
 * # Safety
 * `text` is a string.
 */
bool vivarium_say(struct VivariumClient *client, const char *text);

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
 * Gives up the seat, blocks for up to a second until the server has heard, and frees the client. NULL is allowed.
 */
void vivarium_close(struct VivariumClient *client);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* VIVARIUM_H */
