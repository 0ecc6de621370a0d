// A ball that eats the nearest pellet and runs from larger balls. vivarium/room.h describes all that it is told.
// It never hunts, splits or steers round a rock. Try one of those.
#include "vivarium/room.h"

// A larger ball is a threat once its edge is this near.
static const double WARY = 15;

static double gap(const Body *me, const Body *body) { return hypot(body->x - me->x, body->y - me->y) - body->size; }

static bool is(const Body *body, const char *kind) {
    return strcmp(get_game()->kinds[body->kind].text, kind) == 0;
}

void decide(const View *view) {
    const Body *end = view->bodies + view->body_count, *me = NULL, *threat = NULL, *meal = NULL;
    for (const Body *body = view->bodies; body < end; body++) {
        if (body->owner == view->me && (!me || body->size > me->size)) me = body;
    }
    if (!me) return; // Eaten. A new ball comes soon.

    for (const Body *body = view->bodies; body < end; body++) {
        double away = gap(me, body);
        if (is(body, "ball") && body->size > me->size && away < (threat ? gap(me, threat) : WARY)) threat = body;
        if (is(body, "pellet") && (!meal || away < gap(me, meal))) meal = body;
    }

    Vector way = {get_game()->width / 2 - me->x, get_game()->height / 2 - me->y};
    if (threat) {
        log_line("tick %llu: running from player %u", view->tick, threat->owner);
        way = (Vector){me->x - threat->x, me->y - threat->y};
    } else if (meal) {
        log_line("tick %llu: after pellet %llu", view->tick, meal->id);
        way = (Vector){meal->x - me->x, meal->y - me->y};
    }
    double scale = view->top_speed / fmax(hypot(way.x, way.y), 0.01);
    send_input((Input){STEER, .vector = {way.x * scale, way.y * scale}});
}
