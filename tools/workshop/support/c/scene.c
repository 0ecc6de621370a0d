#include "vivarium/scene.h"
#include "abi.h"

// One more than the host takes, so that it sees when there were too many.
enum { MAX_INPUTS = 17 };

static Input inputs[MAX_INPUTS];
static struct {
    Input *inputs;
    int count;
} answer = {inputs, 0};

void send_input(Input input) {
    if (input.tag == PAINT) {
        input.painting.cells = vivarium_copy(input.painting.cells, input.painting.cell_count * sizeof(BoardCell));
    }
    if (input.tag == CUSTOM) input.custom.bytes = vivarium_copy(input.custom.bytes, input.custom.length);
    if (answer.count < MAX_INPUTS) inputs[answer.count++] = input;
}

EXPORT("vivarium:bot/scene-player@1.0.0#decide")
void *vivarium_decide(const View *view) {
    answer.count = 0;
    decide(view);
    return &answer;
}

// The host calls this once it has read the answer.
EXPORT("cabi_post_vivarium:bot/scene-player@1.0.0#decide")
void vivarium_decided(void *read) {
    (void)read;
    vivarium_end_call();
}
