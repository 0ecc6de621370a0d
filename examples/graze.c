/* Joins Balls, chases the nearest pellet, and leaves once it has eaten three.
 *
 *   cargo build --release -p vivarium-c
 *   cc examples/graze.c -Itools/c/include target/release/libvivarium_c.a -lm -o graze
 *   ./graze http://127.0.0.1:7700
 */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <threads.h>
#include <vivarium.h>

static int64_t value_of(const VivariumScene *scene, const char *name) {
    for (size_t i = 0; i < scene->value_count; i++) {
        if (strcmp(scene->values[i].name, name) == 0) return scene->values[i].value;
    }
    return 0;
}

static void chase(VivariumClient *client, const VivariumScene *scene) {
    const VivariumBody *end = scene->bodies + scene->body_count, *me = scene->bodies;
    while (me < end && me->owner != scene->me) me++;
    if (me == end) return;
    double nearest = INFINITY, x = 0, y = 0;
    for (const VivariumBody *body = scene->bodies; body < end; body++) {
        double distance = hypot(body->x - me->x, body->y - me->y);
        if (strcmp(scene->kinds[body->kind].name, "pellet") == 0 && distance < nearest) {
            nearest = distance, x = body->x - me->x, y = body->y - me->y;
        }
    }
    vivarium_steer(client, 100 * x, 100 * y); /* The room caps it to the top speed. */
}

int main(int count, char **arguments) {
    VivariumClient *client = vivarium_connect(count > 1 ? arguments[1] : "127.0.0.1:7700", "graze.c", VIVARIUM_UDP);
    bool ok = client && vivarium_join(client, "balls", false);
    int64_t goal = 0;
    while (ok && (ok = vivarium_update(client))) {
        for (const char *news; (news = vivarium_next_news(client));) puts(news);
        const VivariumScene *scene = vivarium_scene(client);
        if (!(ok = scene)) break;
        int64_t mass = value_of(scene, "mass");
        if (goal == 0 && mass > 0) goal = mass + 3;
        if (goal > 0 && mass >= goal) {
            printf("grew to a mass of %lld by tick %llu\n", (long long)mass, (unsigned long long)scene->tick);
            break;
        }
        chase(client, scene);
        thrd_sleep(&(struct timespec){.tv_nsec = 30 * 1000 * 1000}, NULL);
    }
    if (!ok) fprintf(stderr, "error: %s\n", vivarium_error());
    vivarium_close(client);
    return !ok;
}
