/* Fast paths for plain gate statements, such as `rz(pi/4) q[3];`, and measurements.
 *
 * They give no text a meaning of their own. The scanner only recalls what the general reader made
 * of the same words earlier, and stops at anything else. */

typedef struct qv_words qv_words;

qv_words *qv_words_new(void);
void qv_words_free(qv_words *words);
void qv_words_clear(qv_words *words);

/* Remember the text before a statement's operands, or a register (size -1 for a single wire).
 * A word that cannot be stored is left out, which costs only time. */
void qv_learn_head(qv_words *words, const char *text, int32_t length, int32_t code, int32_t arity);
void qv_learn_register(qv_words *words, const char *text, int32_t length, int32_t first,
                       int32_t size, int32_t quantum);
/* Remember that `measure q -> c;` has this code, and if `assigns`, `c = measure q;` too. */
void qv_learn_measure(qv_words *words, int32_t code, int32_t assigns);

typedef struct {
    int64_t position; /* in the text; moves past each statement read */
    int64_t span;     /* of that position; grows by one for each line */
    int32_t node_room, wire_room;
    int32_t node_count, wire_count;
    int32_t *codes, *wires;
    int64_t *spans;
} qv_scan;

/* Adds statements to the arrays of `scan`, until one is not plain or does not fit. */
void qv_scan_gates(const qv_words *words, const char *text, int64_t length, qv_scan *scan);

/* String i is text[ends[i] : ends[i + 1]]. */
typedef struct {
    const char *text;
    const int64_t *ends;
    int32_t count;
} qv_strings;

typedef struct {
    const int32_t *codes, *wires;
    int32_t node_count, wire_count;
    int32_t node, wire; /* the next to print */
    const int32_t *arities; /* one for each head */
    qv_strings heads, names;
    int32_t spaced; /* whether a space follows each comma */
} qv_print;

/* Prints nodes until one has an empty head or does not fit. Returns the bytes written. */
int64_t qv_print_gates(qv_print *print, char *out, int64_t room);
