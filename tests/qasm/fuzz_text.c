/* Feeds damaged text and arrays to the fast paths. Every buffer has its exact size, so that a
 * sanitizer sees any step past it. Takes the number of rounds, and prints the nodes read
 * and the bytes written. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

static const char *const SCRAPS[] = {
    "cx q[0],q[1];", "rz(1) a;", "h q[2];\n", "h q[", "99999999999", "]", "rz((", ")", "//", "/",
    "\n",            " ",        ",",         ";",    "\xc3",        "a", "q",    "h",
    "measure a -> c[1];", "c[0] = measure q[2];", "measure", "-", ">", "=", "c[",
};
enum { SCRAP_COUNT = sizeof SCRAPS / sizeof *SCRAPS };

static int32_t below(int32_t limit) { return rand() % limit; }

static qv_words *known_words(void) {
    qv_words *words = qv_words_new();
    for (int32_t filler = below(200); filler > 0; filler--)
        qv_learn_head(words, (const char *)&filler, 4, filler, below(70) - 2);
    qv_learn_head(words, "cx", 2, 0, 2);
    qv_learn_head(words, "h", 1, 1, 1);
    qv_learn_head(words, "rz(1)", 5, 2, 1);
    qv_learn_register(words, "q", 1, below(9) ? 0 : INT32_MAX - below(5), 3, 1);
    qv_learn_register(words, "a", 1, 3, -1, 1);
    qv_learn_register(words, "c", 1, 4, 2, 0);
    qv_learn_measure(words, below(4) - 1, below(2));
    return words;
}

static int64_t print_back(const qv_scan *scan) {
    static const int64_t head_ends[] = {0, 3, 5, 5}, name_ends[] = {0, 1, 2, 3};
    const int32_t arities[] = {below(9) ? 2 : below(9) - 2, 1, 1};
    qv_print print = {.codes = scan->codes, .wires = scan->wires, .arities = arities,
                      .node_count = scan->node_count, .wire_count = scan->wire_count,
                      .heads = {"cx h ", head_ends, below(4)}, .names = {"abc", name_ends, 3}};
    int32_t room = below(30);
    char *out = malloc((size_t)room);
    int64_t written = qv_print_gates(&print, out, room);
    free(out);
    return written;
}

int main(int count, char **arguments) {
    int64_t nodes = 0, bytes = 0;
    int32_t rounds = count > 1 ? atoi(arguments[1]) : 0;
    for (int32_t round = 0; round < rounds; round++) {
        char whole[256] = "";
        for (int32_t left = below(12); left > 0; left--)
            strcat(whole, SCRAPS[below(below(2) ? 3 : SCRAP_COUNT)]);
        int32_t length = below((int32_t)strlen(whole) + 1);
        char *text = memcpy(malloc((size_t)length), whole, (size_t)length);
        qv_scan scan = {.position = below(9) ? 0 : below(99) - 9, .node_room = below(6),
                        .wire_room = below(9)};
        scan.codes = malloc(sizeof(int32_t) * (size_t)scan.node_room);
        scan.spans = malloc(sizeof(int64_t) * (size_t)scan.node_room);
        scan.wires = malloc(sizeof(int32_t) * (size_t)scan.wire_room);
        qv_words *words = known_words();
        qv_scan_gates(words, text, length, &scan);
        nodes += scan.node_count;
        bytes += print_back(&scan);
        qv_words_free(words);
        free(text);
        free(scan.codes);
        free(scan.spans);
        free(scan.wires);
    }
    printf("%lld %lld\n", (long long)nodes, (long long)bytes);
    return 0;
}
