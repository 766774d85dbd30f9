/* Reading plain gates and measurements whose words have been seen before. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

enum { MAX_PROBES = 32, MAX_CAPACITY = 1 << 22, MAX_ARITY = 64, MAX_INDEX_DIGITS = 9 };

/* For a head, `value` is its code and `size` its arity; for a register, its first wire and size. */
typedef struct {
    char *text;
    int32_t length, value, size;
} entry;

typedef struct {
    entry *entries;
    uint32_t capacity, count;
} table;

struct qv_words {
    table heads, qubits, bits;
    bool measures, assigns;
    int32_t measure_code;
};

/* The entry for a word, or the free one where it belongs. Probes are bounded, so that words made
 * to collide cannot slow the reader down. */
static entry *place_of(const table *t, const char *text, int64_t length) {
    uint32_t hash = 2166136261u;
    for (int64_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619u;
    for (uint32_t probe = 0; t->capacity && probe < MAX_PROBES; probe++) {
        entry *e = &t->entries[((hash ^ hash >> 15) + probe) & (t->capacity - 1)];
        if (!e->text || (e->length == length && !memcmp(e->text, text, (size_t)length)))
            return e;
    }
    return NULL;
}

static const entry *find(const table *t, const char *start, const char *end) {
    const entry *e = place_of(t, start, end - start);
    return e && e->text ? e : NULL;
}

/* Takes ownership of the word's text. */
static void insert(table *t, entry word) {
    entry *e = place_of(t, word.text, word.length);
    if (e) {
        t->count += !e->text;
        free(e->text);
        *e = word;
    } else {
        free(word.text);
    }
}

static bool grow(table *t) {
    table larger = {.capacity = t->capacity ? 2 * t->capacity : 64};
    if (larger.capacity > MAX_CAPACITY)
        return false;
    if (!(larger.entries = calloc(larger.capacity, sizeof(entry))))
        return false;
    for (uint32_t i = 0; i < t->capacity; i++)
        if (t->entries[i].text)
            insert(&larger, t->entries[i]);
    free(t->entries);
    *t = larger;
    return true;
}

static void learn(table *t, const char *text, int32_t length, int32_t value, int32_t size) {
    if (length <= 0 || value < 0 || (2 * t->count >= t->capacity && !grow(t)))
        return;
    char *copy = malloc((size_t)length);
    if (copy)
        insert(t, (entry){memcpy(copy, text, (size_t)length), length, value, size});
}

static void clear(table *t) {
    for (uint32_t i = 0; i < t->capacity; i++)
        free(t->entries[i].text);
    free(t->entries);
    *t = (table){0};
}

qv_words *qv_words_new(void) { return calloc(1, sizeof(qv_words)); }

void qv_words_clear(qv_words *words) {
    clear(&words->heads);
    clear(&words->qubits);
    clear(&words->bits);
    words->measures = false;
}

void qv_words_free(qv_words *words) {
    qv_words_clear(words);
    free(words);
}

void qv_learn_head(qv_words *words, const char *text, int32_t length, int32_t code, int32_t arity) {
    if (arity > 0 && arity <= MAX_ARITY)
        learn(&words->heads, text, length, code, arity);
}

void qv_learn_register(qv_words *words, const char *text, int32_t length, int32_t first,
                       int32_t size, int32_t quantum) {
    if ((int64_t)first + size <= INT32_MAX)
        learn(quantum ? &words->qubits : &words->bits, text, length, first, size);
}

void qv_learn_measure(qv_words *words, int32_t code, int32_t assigns) {
    words->measures = code >= 0;
    words->measure_code = code;
    words->assigns = assigns;
}

/* Each function below returns the position after what it read, or NULL if that is not there. */

static const char *skip_blanks(const char *at, const char *end) {
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    return at;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static const char *skip_name(const char *at, const char *end) {
    while (at < end && ((*at >= 'a' && *at <= 'z') || (*at >= 'A' && *at <= 'Z') || *at == '_' ||
                        *at == '$' || is_digit(*at) || (unsigned char)*at >= 0x80))
        at++;
    return at;
}

static const char *expect(const char *at, const char *end, char wanted) {
    at = skip_blanks(at, end);
    return at < end && *at == wanted ? at + 1 : NULL;
}

static const char *skip_head(const char *at, const char *end) {
    const char *name_end = skip_name(at, end);
    if (!(at = expect(name_end, end, '(')))
        return name_end;
    for (int64_t depth = 1; at < end && *at != '\n' && *at != ';'; at++)
        if (!(depth += (*at == '(') - (*at == ')')))
            return at + 1;
    return NULL;
}

static const char *read_operand(const table *registers, const char *at, const char *end,
                                int32_t *wire) {
    const char *name = skip_blanks(at, end);
    at = skip_name(name, end);
    const entry *known = find(registers, name, at);
    if (!known)
        return NULL;
    *wire = known->value;
    if (known->size < 0)
        return at;
    if (!(at = expect(at, end, '[')))
        return NULL;
    const char *digits = at = skip_blanks(at, end);
    int32_t index = 0;
    while (at < end && is_digit(*at) && at - digits < MAX_INDEX_DIGITS)
        index = 10 * index + (*at++ - '0');
    if (at == digits || index >= known->size)
        return NULL;
    *wire += index;
    return expect(at, end, ']');
}

static bool has_room(const qv_scan *scan, int32_t arity) {
    return scan->node_count < scan->node_room && arity <= scan->wire_room - scan->wire_count;
}

static void add_node(qv_scan *scan, int32_t code, int32_t arity) {
    scan->codes[scan->node_count] = code;
    scan->spans[scan->node_count++] = scan->span;
    scan->wire_count += arity;
}

static const char *read_measured(const qv_words *words, const char *at, const char *end,
                                 int32_t *wire) {
    static const char keyword[] = "measure";
    const char *start = skip_blanks(at, end);
    at = skip_name(start, end);
    if (at - start != sizeof keyword - 1 || memcmp(start, keyword, sizeof keyword - 1))
        return NULL;
    return read_operand(&words->qubits, at, end, wire);
}

static const char *read_measurement(const qv_words *words, const char *start, const char *end,
                                    qv_scan *scan) {
    if (!words->measures || !has_room(scan, 2))
        return NULL;
    int32_t *qubit = scan->wires + scan->wire_count, *bit = qubit + 1;
    const char *at = read_measured(words, start, end, qubit);
    if (at) {
        if (!(at = expect(at, end, '-')) || at == end || *at != '>')
            return NULL;
        at = read_operand(&words->bits, at + 1, end, bit);
    } else if (words->assigns && (at = read_operand(&words->bits, start, end, bit)) &&
               (at = expect(at, end, '='))) {
        at = read_measured(words, at, end, qubit);
    }
    if (!at || !(at = expect(at, end, ';')))
        return NULL;
    add_node(scan, words->measure_code, 2);
    return at;
}

static const char *read_statement(const qv_words *words, const char *start, const char *end,
                                  qv_scan *scan) {
    const char *at = skip_head(start, end);
    const entry *head = at ? find(&words->heads, start, at) : NULL;
    if (!head)
        return read_measurement(words, start, end, scan);
    if (!has_room(scan, head->size))
        return NULL;
    int32_t *wires = scan->wires + scan->wire_count;
    for (int32_t i = 0; i < head->size; i++) {
        if (!(at = read_operand(&words->qubits, at, end, &wires[i])) ||
            !(at = expect(at, end, i + 1 < head->size ? ',' : ';')))
            return NULL;
        for (int32_t earlier = 0; earlier < i; earlier++)
            if (wires[earlier] == wires[i])
                return NULL;
    }
    add_node(scan, head->value, head->size);
    return at;
}

void qv_scan_gates(const qv_words *words, const char *text, int64_t length, qv_scan *scan) {
    if (scan->position < 0 || scan->position > length || scan->node_count < 0 ||
        scan->wire_count < 0)
        return;
    const char *at = text + scan->position, *end = text + length;
    while (at) {
        at = skip_blanks(at, end);
        scan->position = at - text;
        if (at < end && *at == '\n') {
            scan->span++;
            at++;
        } else if (end - at >= 2 && at[0] == '/' && at[1] == '/') {
            at = memchr(at, '\n', (size_t)(end - at));
        } else {
            at = read_statement(words, at, end, scan);
        }
    }
}
