// A bot for any game: it heads for the nearest body of another kind, and presses an action now and then.
// vivarium/scene.h describes all that it is told. Teach it what the kinds and actions of your game mean.
#include "vivarium/scene.h"

static double gap(const Body *me, const Body *body) { return hypot(body->x - me->x, body->y - me->y); }

void decide(const View *view) {
    const Body *end = view->bodies + view->body_count, *me = NULL, *goal = NULL;
    for (const Body *body = view->bodies; body < end; body++) {
        if (body->owner == view->me) me = body;
    }
    for (const Body *body = view->bodies; me && body < end; body++) {
        if (body->kind != me->kind && (!goal || gap(me, body) < gap(me, goal))) goal = body;
    }
    if (goal && view->top_speed > 0) {
        log_line("tick %llu: after a %s", view->tick, view->game.kinds[goal->kind].text);
        double scale = view->top_speed / fmax(gap(me, goal), 0.01);
        send_input((Input){STEER, .vector = {(goal->x - me->x) * scale, (goal->y - me->y) * scale}});
    }
    if (view->game.action_count > 0 && (view->turn.present || random_below(10) == 0)) {
        send_input((Input){ACT, .action = random_below(view->game.action_count)});
    }
}
