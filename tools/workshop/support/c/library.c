#include "abi.h"
#include <stdarg.h>

HOST("log") void vivarium_log(const char *line, size_t length);
HOST("random") uint32_t vivarium_random(uint32_t below);

__attribute__((import_module("vivarium:bot/fuel@2.0.0"), import_name("left"))) uint64_t vivarium_fuel_left(void);

uint64_t fuel_left(void) { return vivarium_fuel_left(); }
uint32_t random_below(uint32_t below) { return vivarium_random(below); }
int rand(void) { return (int)(vivarium_random(0) & RAND_MAX); }
void abort(void) { __builtin_trap(); }

// With bulk memory, each of these three is one instruction.
void *memcpy(void *to, const void *from, size_t size) { return __builtin_memcpy(to, from, size); }
void *memmove(void *to, const void *from, size_t size) { return __builtin_memmove(to, from, size); }
void *memset(void *to, int byte, size_t size) { return __builtin_memset(to, byte, size); }

int memcmp(const void *a, const void *b, size_t size) {
    for (const unsigned char *x = a, *y = b; size > 0; size--, x++, y++) {
        if (*x != *y) return *x - *y;
    }
    return 0;
}

size_t strlen(const char *text) { return strchr(text, 0) - text; }

int strcmp(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return (unsigned char)*a - (unsigned char)*b;
}

char *strchr(const char *text, int wanted) {
    for (; *text != (char)wanted; text++) {
        if (!*text) return NULL;
    }
    return (char *)text;
}

static int read_digits(const char **text) {
    unsigned number = 0;
    while (**text >= '0' && **text <= '9') number = number * 10 + (*(*text)++ - '0');
    return (int)number;
}

int atoi(const char *text) {
    while (*text == ' ' || (*text >= '\t' && *text <= '\r')) text++;
    int sign = *text == '-' ? -1 : 1;
    if (*text == '-' || *text == '+') text++;
    return sign * read_digits(&text);
}

static char line[1000];
static int length;

static void put(char byte) {
    if (length < (int)sizeof line) line[length++] = byte;
}

// The host takes only UTF-8, so each byte that is no part of a whole character becomes a question mark.
static void mend(void) {
    unsigned char *bytes = (unsigned char *)line;
    for (int at = 0; at < length; at++) {
        unsigned first = bytes[at];
        if (first < 0x80) continue;
        int more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
        bool whole = first >= 0xc2 && first <= 0xf4 && at + more < length;
        for (int i = 1; whole && i <= more; i++) whole = (bytes[at + i] & 0xc0) == 0x80;
        // Overlong forms, surrogates, and numbers past the last character.
        if (whole && (first == 0xe0 || first == 0xed)) whole = (bytes[at + 1] >= 0xa0) == (first == 0xe0);
        if (whole && (first == 0xf0 || first == 0xf4)) whole = (bytes[at + 1] >= 0x90) == (first == 0xf0);
        if (whole) at += more;
        else bytes[at] = '?';
    }
}

static void put_digits(uint64_t number, unsigned base, int at_least) {
    if (number >= base || at_least > 1) put_digits(number / base, base, at_least - 1);
    put("0123456789abcdef"[number % base]);
}

static void put_text(const char *text, int at_most) {
    while (*text && at_most-- != 0) put(*text++);
}

static void put_double(double number, int places) {
    if (number < 0) put('-');
    uint64_t scale = 1;
    for (int i = 0; i < places; i++) scale *= 10;
    number = fabs(number) + 0.5 / scale;
    if (!(number < 1e19)) {
        put_text(number != number ? "nan" : "huge", -1);
        return;
    }
    put_digits((uint64_t)number, 10, 1);
    if (places == 0) return;
    put('.');
    put_digits((uint64_t)((number - floor(number)) * scale), 10, places);
}

// Widens what was put since `start`. A flag of '-' pads on the right, and '0' with zeros after any sign.
static void pad(int start, int width, char flag) {
    int first = start + (flag == '0' && line[start] == '-');
    while (length - start < width && length < (int)sizeof line) {
        int at = flag == '-' ? length : first;
        memmove(line + at + 1, line + at, length++ - at);
        line[at] = flag == '0' ? '0' : ' ';
    }
}

int log_line(const char *format, ...) {
    va_list values;
    va_start(values, format);
    for (length = 0; *format && length < (int)sizeof line; format++) {
        if (*format != '%') {
            put(*format);
            continue;
        }
        format++;
        char flag = *format == '-' || *format == '0' ? *format++ : ' ';
        int start = length, width = read_digits(&format), places = -1, longs = 0;
        if (*format == '.') format++, places = read_digits(&format);
        for (; *format == 'l' || *format == 'z' || *format == 'h'; format++) longs += *format == 'l';
        if (*format == 'd' || *format == 'i') {
            int64_t number = longs > 1 ? va_arg(values, int64_t) : va_arg(values, int);
            if (number < 0) put('-');
            put_digits(number < 0 ? -(uint64_t)number : (uint64_t)number, 10, 1);
        } else if (*format == 'u' || *format == 'x') {
            put_digits(longs > 1 ? va_arg(values, uint64_t) : va_arg(values, unsigned), *format == 'u' ? 10 : 16, 1);
        } else if (*format == 'f') {
            put_double(va_arg(values, double), places < 0 ? 6 : places > 15 ? 15 : places);
        } else if (*format == 's') {
            put_text(va_arg(values, const char *), places);
        } else if (*format == 'c' || *format == '%') {
            put(*format == 'c' ? (char)va_arg(values, int) : '%');
        } else {
            // The size of its value is unknown, so those after it cannot be found.
            put('%');
            put_text(format, -1);
            break;
        }
        pad(start, width, flag);
    }
    va_end(values);
    mend();
    vivarium_log(line, length - (length > 0 && line[length - 1] == '\n'));
    return length;
}
