// What the files that join a bot to the component model's canonical ABI share.
#pragma once

#include "vivarium/base.h"

#define EXPORT(name) __attribute__((export_name(name)))
#if VIVARIUM_WIT_VERSION == 2
#define HOST(name) __attribute__((import_module("vivarium:bot/host@2.0.0"), import_name(name)))
#else
#define HOST(name) __attribute__((import_module("vivarium:bot/host@1.0.0"), import_name(name)))
#endif

// A copy that lasts until vivarium_end_call.
void *vivarium_copy(const void *from, size_t size);
// Calls an import, and keeps the lists and strings of its result for the whole game.
void vivarium_keep(void (*import)(void *), void *result);
// Frees all that was allocated for one call's arguments and answer.
void vivarium_end_call(void);
