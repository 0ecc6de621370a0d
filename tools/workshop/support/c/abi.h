// What the files that join a bot to the component model's canonical ABI share.
#pragma once

#include "vivarium/base.h"

#define EXPORT(name) __attribute__((export_name(name)))
#define HOST(name) __attribute__((import_module("vivarium:bot/host@1.0.0"), import_name(name)))

// A copy that lasts until vivarium_end_call.
void *vivarium_copy(const void *from, size_t size);
// Frees all that was allocated for one call's arguments and answer.
void vivarium_end_call(void);
