/* The textbook loop for B3/S23 on a torus: a byte for each cell, and eight additions.
 * Usage: textbook SIDE GENERATIONS < a byte (0 or 1) for each cell. Prints the last population. */
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
    if (count != 3) return 2;
    const long side = atol(arguments[1]), generations = atol(arguments[2]), area = side * side;
    unsigned char *now = malloc(area), *next = malloc(area);
    if (!now || !next || fread(now, 1, area, stdin) != (size_t)area) return 2;
    for (long generation = 0; generation < generations; generation++) {
        for (long y = 0; y < side; y++) {
            for (long x = 0; x < side; x++) {
                int neighbours = -now[y * side + x];
                for (long down = side - 1; down <= side + 1; down++) {
                    for (long right = side - 1; right <= side + 1; right++) {
                        neighbours += now[(y + down) % side * side + (x + right) % side];
                    }
                }
                next[y * side + x] = neighbours == 3 || (neighbours == 2 && now[y * side + x]);
            }
        }
        unsigned char *old = now;
        now = next;
        next = old;
    }
    long population = 0;
    for (long at = 0; at < area; at++) population += now[at];
    printf("%ld\n", population);
    return 0;
}
