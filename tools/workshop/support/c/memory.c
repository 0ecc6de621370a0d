// A block is a header and then its bytes, and its whole size is a power of two. Free blocks wait in a list by size.
#include "abi.h"

typedef struct Block {
    _Alignas(16) struct Block *next;
    int power;
} Block;

enum { PAGE = 65536, MAX_POWER = 30 };

static Block *free_blocks[MAX_POWER + 1], *call_blocks;
static uintptr_t unused, end;

static size_t capacity(int power) { return ((size_t)1 << power) - sizeof(Block); }

void *malloc(size_t size) {
    if (size > capacity(MAX_POWER)) return NULL;
    int power = 5;
    while (capacity(power) < size) power++;
    Block *block = free_blocks[power];
    if (block) {
        free_blocks[power] = block->next;
        return block + 1;
    }
    size_t whole = (size_t)1 << power;
    if (end - unused < whole) {
        size_t pages = (whole + PAGE - 1) / PAGE, first = __builtin_wasm_memory_grow(0, pages);
        if (first == SIZE_MAX) return NULL;
        if (first * PAGE != end) unused = first * PAGE;
        end = (first + pages) * PAGE;
    }
    block = (Block *)unused;
    unused += whole;
    block->power = power;
    return block + 1;
}

void free(void *bytes) {
    if (!bytes) return;
    Block *block = (Block *)bytes - 1;
    block->next = free_blocks[block->power];
    free_blocks[block->power] = block;
}

void *calloc(size_t count, size_t size) {
    size_t total;
    void *bytes = __builtin_mul_overflow(count, size, &total) ? NULL : malloc(total);
    return bytes ? memset(bytes, 0, total) : NULL;
}

void *realloc(void *old, size_t size) {
    if (!old) return malloc(size);
    size_t held = capacity(((Block *)old - 1)->power);
    if (size <= held) return old;
    void *bytes = malloc(size);
    if (!bytes) return NULL;
    memcpy(bytes, old, held);
    free(old);
    return bytes;
}

// The host puts lists and strings here. A zero byte follows each, which makes a string a C string.
EXPORT("cabi_realloc")
void *vivarium_allocate(const void *old, size_t old_size, size_t alignment, size_t size) {
    (void)alignment;
    char *bytes = malloc(size + 1);
    if (!bytes) abort();
    memcpy(bytes, old, old_size < size ? old_size : size);
    bytes[size] = 0;
    Block *block = (Block *)bytes - 1;
    block->next = call_blocks;
    call_blocks = block;
    return bytes;
}

void *vivarium_copy(const void *from, size_t size) { return vivarium_allocate(from, size, 1, size); }

void vivarium_keep(void (*import)(void *), void *result) {
    Block *earlier = call_blocks;
    import(result);
    call_blocks = earlier;
}

void vivarium_end_call(void) {
    while (call_blocks) {
        Block *block = call_blocks;
        call_blocks = block->next;
        free(block + 1);
    }
}
