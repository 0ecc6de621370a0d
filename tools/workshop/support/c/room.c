#include "vivarium/room.h"
#include "abi.h"

HOST("get-game") void vivarium_get_game(void *game);

// One more than the host takes, so that it sees when there were too many.
enum { MAX_INPUTS = 17 };

static Input inputs[MAX_INPUTS];
static struct {
    Input *inputs;
    int count;
} answer = {inputs, 0};

const Game *get_game(void) {
    static Game game;
    static bool is_known;
    if (!is_known) vivarium_keep(vivarium_get_game, &game);
    is_known = true;
    return &game;
}

const Value *find_field(Fields fields, const char *name) {
    for (int i = 0; i < fields.count; i++) {
        if (strcmp(fields.items[i].name.text, name) == 0) return &fields.items[i].value;
    }
    return NULL;
}

static Text copy_text(Text text) { return (Text){vivarium_copy(text.text, text.length), text.length}; }

static Command copy_command(Command command) {
    Field *arguments = vivarium_copy(command.arguments.items, command.arguments.count * sizeof(Field));
    for (Field *argument = arguments; argument < arguments + command.arguments.count; argument++) {
        argument->name = copy_text(argument->name);
        if (argument->value.tag == TEXT) argument->value.text = copy_text(argument->value.text);
    }
    return (Command){copy_text(command.name), {arguments, command.arguments.count}};
}

void send_input(Input input) {
    if (input.tag == PAINT) {
        input.painting.cells = vivarium_copy(input.painting.cells, input.painting.cell_count * sizeof(BoardCell));
    }
    if (input.tag == CUSTOM) input.custom.bytes = vivarium_copy(input.custom.bytes, input.custom.length);
    if (input.tag == COMMAND) input.command = copy_command(input.command);
    if (input.tag == LINE) input.line = copy_text(input.line);
    if (answer.count < MAX_INPUTS) inputs[answer.count++] = input;
}

EXPORT("vivarium:bot/room-player@2.0.0#decide")
void *vivarium_decide(const View *view) {
    answer.count = 0;
    decide(view);
    return &answer;
}

// The host calls this once it has read the answer.
EXPORT("cabi_post_vivarium:bot/room-player@2.0.0#decide")
void vivarium_decided(void *read) {
    (void)read;
    vivarium_end_call();
}
