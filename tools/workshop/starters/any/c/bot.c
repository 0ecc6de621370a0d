// A bot for any game: it heads for the nearest body of another kind, and now and then acts or aims a command at it.
// vivarium/room.h describes all that it is told. Teach it what the kinds, fields and commands of your game mean.
#include "vivarium/room.h"

static double gap(const Body *me, const Body *body) { return hypot(body->x - me->x, body->y - me->y); }

// Sends the first command that takes only a point.
static void aim_at(const Body *goal) {
    const Game *game = get_game();
    for (const CommandType *command = game->commands; command < game->commands + game->command_count; command++) {
        if (command->parameter_count != 1 || command->parameters[0].holds.tag != HOLDS_POINT) continue;
        Field target = {command->parameters[0].name, {POINT, .point = {goal->x, goal->y}}};
        send_input((Input){COMMAND, .command = {command->name, {&target, 1}}});
        return;
    }
}

void decide(const View *view) {
    const Game *game = get_game();
    const Body *end = view->bodies + view->body_count, *me = NULL, *goal = NULL;
    for (const Body *body = view->bodies; body < end; body++) {
        if (!me && body->owner == view->me) me = body;
    }
    for (const Body *body = view->bodies; me && body < end; body++) {
        if (body->kind != me->kind && (!goal || gap(me, body) < gap(me, goal))) goal = body;
    }
    bool is_time = view->turn.present || random_below(10) == 0;
    if (goal && view->top_speed > 0) {
        log_line("tick %llu: after a %s", view->tick, game->kinds[goal->kind].text);
        // Name a field of your own game here. A part of one has a path, such as "health.now".
        const Value *health = find_field(me->fields, "health");
        if (health && health->tag == NUMBER) log_line("my health is %lld", health->number);
        double scale = view->top_speed / fmax(gap(me, goal), 0.01);
        send_input((Input){STEER, .vector = {(goal->x - me->x) * scale, (goal->y - me->y) * scale}});
    }
    if (goal && is_time) aim_at(goal);
    if (game->action_count > 0 && is_time) send_input((Input){ACT, .action = random_below(game->action_count)});
}
