// Goes through the behaviours that tests/clients.rs lists.
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <threads.h>

#include "vivarium.h"

static VivariumClient *client;
static const VivariumScene *scene;

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, vivarium_error()), exit(1)))
#define SAME(a, b) (strcmp((a), (b)) == 0)
#define UNTIL(condition) while (!(condition)) frame()

static void frame(void) {
    thrd_sleep(&(struct timespec){.tv_nsec = 7000000}, NULL);
    CHECK(vivarium_update(client));
    scene = vivarium_scene(client);
}

static const VivariumNews *next(const char *what) {
    for (;; frame()) {
        for (const VivariumNews *news; (news = vivarium_poll(client));) {
            if (SAME(news->what, what)) return news;
        }
    }
}

static const VivariumNews *answer(uint64_t id) {
    CHECK(id != 0);
    const VivariumNews *news = next("answer");
    CHECK(news->id == id);
    return news;
}

static const VivariumBody *body(const char *kind) {
    for (size_t i = 0; scene && i < scene->body_count; i++) {
        if (SAME(scene->kinds[scene->bodies[i].kind].name, kind)) return &scene->bodies[i];
    }
    return NULL;
}

static int64_t own(const char *path) {
    int64_t number = -1;
    if (scene) vivarium_field_number(client, VIVARIUM_OF_SEAT, scene->me, path, &number);
    return number;
}

static bool is_marked(double x, double y) {
    double at[2];
    return vivarium_field_point(client, VIVARIUM_OF_BODY, body("hero")->id, "mark", at, at + 1) && at[0] == x && at[1] == y;
}

static void ok(const char *behaviour) {
    printf("ok %s\n", behaviour);
    fflush(stdout);
}

int main(int count, char **arguments) {
    CHECK((client = vivarium_new(arguments[count - 1])));
    const VivariumNews *news = answer(vivarium_request(client, "POST", "accounts", "{\"name\": \"ada\", \"password\": \"correct horse\"}"));
    CHECK(news->ok && strstr((const char *)news->body, "\"token\""));
    ok("service");
    news = answer(vivarium_request(client, "GET", "me", NULL));
    CHECK(!news->ok && news->status == 401 && SAME(news->code, "unauthenticated"));
    ok("denial");
    CHECK(vivarium_start(client, &(VivariumOptions){.name = "ada", .password = "correct horse"}) && next("queued")->place == 1);
    ok("queue");
    CHECK(SAME(next("connected")->name, "ada") && SAME(vivarium_name(client), "ada") && answer(vivarium_request(client, "GET", "me", NULL))->ok);
    ok("login");
    CHECK(vivarium_request_join(client, "nowhere", false) && SAME(next("refused")->code, "no_such_room"));
    ok("refusal");
    CHECK(vivarium_request_join(client, "lab", false) && SAME(next("joined")->room, "lab"));
    UNTIL(body("hero") && body("comet"));
    CHECK(body("hero")->owner == scene->me && SAME(scene->room, "lab") && scene->top_speed == 20);
    ok("room");

    CHECK(scene->walls->solid[0] && !scene->walls->solid[11 * scene->walls->columns + 16]);
    char id[33] = "";
    CHECK(sscanf(strstr(vivarium_game_json(client), "\"picture\":\""), "\"picture\":\"%32s", id) == 1);
    CHECK(memcmp(answer(vivarium_fetch_art(client, id))->body, "\x89PNG", 4) == 0);
    CHECK(strstr((const char *)answer(vivarium_fetch_scenery(client))->body, "\"layers\""));
    ok("map");
    int64_t health;
    UNTIL(own("gold") == 5 && own("secret") == 42);
    CHECK(vivarium_field_number(client, VIVARIUM_OF_BODY, body("hero")->id, "health.now", &health) && health == 7);
    CHECK(SAME(vivarium_field_text(client, VIVARIUM_OF_ROOM, 0, "weather"), "rain"));
    ok("fields");
    CHECK(vivarium_aim_at_point(client, "mark", 1.5, 2));
    UNTIL(is_marked(1.5, 2));
    CHECK(vivarium_command_json(client, "plan", "{\"steps\": [{\"at\": [3, 4.5], \"note\": null}], \"class\": true}"));
    UNTIL(is_marked(3, 4.5));
    CHECK(!vivarium_command(client, "buy apple 99") && strstr(vivarium_error(), "amount"));
    ok("commands");
    CHECK(vivarium_command(client, "buy apple 2") && SAME((news = next("event"))->name, "bought") && SAME(news->text, "apple"));
    CHECK(vivarium_command(client, "buy apple 9") && SAME(next("input_refused")->text, "too dear"));
    ok("events");
    UNTIL(scene->panel && scene->players[0].points == 2 && own("bag.0.count") == 2);
    CHECK(SAME(scene->panel->title, "Shop") && vivarium_command(client, scene->panel->buttons[0].command));
    UNTIL(own("gold") == 2);
    ok("notices");

    for (int frames = 0; body("hero")->x == 66; frame()) CHECK(vivarium_steer(client, frames++ % 2 ? 20 : 19, 0));
    ok("prediction");
    UNTIL(fmod(body("comet")->x, 1) != 0 && fabs(scene->velocities[body("comet") - scene->bodies].x) == 30);
    ok("smoothing");
    CHECK(vivarium_say_on(client, "world", NULL, "héllo") && SAME((news = next("chat"))->text, "héllo") && SAME(news->channel, "world"));
    ok("chat");
    next("reconnecting");
    next("resumed");
    CHECK(vivarium_command(client, "buy pear 1"));
    UNTIL(own("gold") == 1);
    ok("reconnection");
    vivarium_close(client);
}
