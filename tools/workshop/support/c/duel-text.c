#include "vivarium/duel-text.h"
#include "abi.h"

EXPORT("vivarium:bot/text-player@1.0.0#next-move")
int vivarium_next_move(const char *input, int length) {
    (void)length;
    int direction = next_move(input);
    vivarium_end_call();
    return direction;
}
