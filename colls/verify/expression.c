#include "colls/verify/expression.h"

#include <string.h>

#include "colls/plan/array.h"

/* An input has no operands. */
struct node {
    value left;
    value right;
    int inputs; /* Counted with repeats, but never beyond one more than there are ranks. */
};

struct expressions {
    int ranks;
    int count;
    struct node *nodes; /* By value. */
    value *stack;       /* Two for each rank. */
    bool *seen;         /* By rank. */
};

struct expressions *expressions_create(int ranks, size_t combinations) {
    struct expressions *expressions = malloc(sizeof *expressions);
    if (!expressions)
        return NULL;
    size_t capacity = input_of(ranks) + combinations;
    *expressions = (struct expressions){
        .ranks = ranks,
        .count = input_of(ranks),
        .nodes = capacity <= INT_MAX ? array_create(capacity, sizeof(struct node)) : NULL,
        .stack = array_create(ranks, 2 * sizeof(value)),
        .seen = array_create(ranks, sizeof(bool)),
    };
    if (!expressions->nodes || !expressions->stack || !expressions->seen) {
        expressions_destroy(expressions);
        return NULL;
    }
    for (int rank = 0; rank < ranks; rank++)
        expressions->nodes[input_of(rank)].inputs = 1;
    return expressions;
}

void expressions_destroy(struct expressions *expressions) {
    if (!expressions)
        return;
    free(expressions->nodes);
    free(expressions->stack);
    free(expressions->seen);
    free(expressions);
}

value expressions_combine(struct expressions *expressions, value left, value right) {
    struct node *nodes = expressions->nodes;
    int inputs = MIN(nodes[left].inputs + nodes[right].inputs, expressions->ranks + 1);
    nodes[expressions->count] = (struct node){left, right, inputs};
    return expressions->count++;
}

enum verdict expressions_judge(struct expressions *expressions, value result, int first,
                               int count) {
    if (expressions->nodes[result].inputs != count)
        return VERDICT_WRONG_RESULT;
    memset(expressions->seen, 0, count * sizeof(bool));

    enum verdict verdict = VERDICT_PROVEN;
    value *top = expressions->stack;
    *top++ = result;
    for (int position = 0; position < count;) {
        value next = *--top;
        struct node node = expressions->nodes[next];
        if (node.inputs > 1) {
            *top++ = node.right;
            *top++ = node.left;
            continue;
        }
        int place = next - input_of(first);
        if (place < 0 || place >= count || expressions->seen[place])
            return VERDICT_WRONG_RESULT;
        expressions->seen[place] = true;
        if (place != position++)
            verdict = VERDICT_OUT_OF_ORDER;
    }
    return verdict;
}

bool expressions_equal(struct expressions *expressions, value a, value b) {
    value *top = expressions->stack; /* Holds pairs that are yet to be compared. */
    *top++ = a;
    *top++ = b;
    while (top > expressions->stack) {
        top -= 2;
        if (top[0] == top[1])
            continue;
        struct node x = expressions->nodes[top[0]];
        struct node y = expressions->nodes[top[1]];
        if (x.inputs == 1 || x.inputs != y.inputs)
            return false;
        *top++ = x.right;
        *top++ = y.right;
        *top++ = x.left;
        *top++ = y.left;
    }
    return true;
}
