// The world `duel-text`. Include this, and define next_move.
#pragma once

#include "base.h"

// `input` is map#myRow#myCol#(mySteps)#oppRow#oppCol#(oppSteps). Answer 0 for up, 1 right, 2 down or 3 left.
int next_move(const char *input);
