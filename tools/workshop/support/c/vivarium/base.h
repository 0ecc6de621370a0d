// All the library that a bot in C has. <stdio.h>, <stdlib.h>, <string.h> and <math.h> are other names for this file.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Adds a line of up to 1,000 bytes to the bot's log. It knows %d %i %u %x %c %s %f, with l, ll, z, width and precision.
int log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define printf log_line

// A number from 0 up to, but not including, `below`; with 0, any number. The game's seed fixes them all.
uint32_t random_below(uint32_t below);

// The fuel that is left for this move. One unit is about one instruction.
uint64_t fuel_left(void);

#define RAND_MAX INT32_MAX
int rand(void);

void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void *realloc(void *old, size_t size);
void free(void *block);
_Noreturn void abort(void);

void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *a, const void *b, size_t size);
size_t strlen(const char *text);
int strcmp(const char *a, const char *b);
char *strchr(const char *text, int wanted);
int atoi(const char *text);

static inline int abs(int x) { return x < 0 ? -x : x; }
static inline double fabs(double x) { return __builtin_fabs(x); }
static inline double sqrt(double x) { return __builtin_sqrt(x); }
static inline double floor(double x) { return __builtin_floor(x); }
static inline double ceil(double x) { return __builtin_ceil(x); }
static inline double fmin(double a, double b) { return a < b ? a : b; }
static inline double fmax(double a, double b) { return a > b ? a : b; }
static inline double hypot(double x, double y) { return sqrt(x * x + y * y); }
