/* Joins any game, sends it a command, and a second later prints its commands, walls, fields and panel.
 *
 *   cargo build --release -p vivarium-c
 *   cc examples/inspect.c -Itools/c/include target/release/libvivarium_c.a -lm -o inspect
 *   ./inspect http://127.0.0.1:7700 snowfight "throw 30 12"
 */
#include <stdio.h>
#include <threads.h>
#include <vivarium.h>

static void print_walls(const VivariumWalls *walls) {
    for (uint32_t row = 0; row < walls->rows; row++) {
        for (uint32_t column = 0; column < walls->columns; column++) {
            putchar(walls->solid[row * walls->columns + column] ? '#' : '.');
        }
        putchar('\n');
    }
}

static void print_buttons(const VivariumButton *buttons, size_t count) {
    for (size_t i = 0; i < count; i++) {
        printf("  [%s: %s]", buttons[i].label, buttons[i].command ? buttons[i].command : "greyed out");
    }
    putchar('\n');
}

static void print_panel(const VivariumPanel *panel) {
    printf("panel: %s\n%s\n", panel->title, panel->text);
    for (const VivariumRow *row = panel->rows; row < panel->rows + panel->row_count; row++) {
        printf("  %s", row->label);
        if (row->has_number) printf(" %lld", (long long)row->number);
        print_buttons(row->buttons, row->button_count);
    }
    print_buttons(panel->buttons, panel->button_count);
}

static void print_scene(VivariumClient *client, const VivariumScene *scene) {
    for (size_t i = 0; i < scene->command_count; i++) printf("command: %s\n", scene->commands[i].usage);
    if (scene->walls) print_walls(scene->walls);
    printf("room: %s\n", vivarium_fields_json(client, VIVARIUM_OF_ROOM, 0));
    printf("seat: %s\n", vivarium_fields_json(client, VIVARIUM_OF_SEAT, scene->me));
    for (const VivariumBody *body = scene->bodies; body < scene->bodies + scene->body_count; body++) {
        printf("%s: %s\n", scene->kinds[body->kind].name, vivarium_fields_json(client, VIVARIUM_OF_BODY, body->id));
    }
    if (scene->panel) print_panel(scene->panel);
}

int main(int count, char **arguments) {
    if (count < 3) {
        fputs("usage: inspect URL ROOM [COMMAND]\n", stderr);
        return 2;
    }
    VivariumClient *client = vivarium_connect(arguments[1], "inspect.c", VIVARIUM_UDP);
    bool ok = client && vivarium_join(client, arguments[2], false);
    if (ok && count > 3) ok = vivarium_command(client, arguments[3]);
    for (int frame = 0; ok && frame < 50; frame++) {
        thrd_sleep(&(struct timespec){.tv_nsec = 20 * 1000 * 1000}, NULL);
        ok = vivarium_update(client);
        for (const char *news; (news = vivarium_next_news(client));) puts(news);
    }
    const VivariumScene *scene = ok ? vivarium_scene(client) : NULL;
    if (scene) print_scene(client, scene);
    else fprintf(stderr, "error: %s\n", vivarium_error());
    vivarium_close(client);
    return !scene;
}
