#include "tools/colldctl/explain/answer.h"

#include "tools/colldctl/json_values.h"

#include <stdlib.h>
#include <string.h>

/* Beyond it, counting every flat algorithm's plans would take longer than anyone waits. */
enum { MOST_FLAT_RANKS_COMPARED = 128 };

struct prediction {
    struct choice choice;
    struct profile profile;
    double time_us;
};

static json_t *rule_json(const struct rule *rule, enum collective collective) {
    struct rule shown = *rule; /* A forced rule may name an algorithm in several families. */
    if (shown.scope == SCOPE_ANY)
        shown.collective = collective;
    return json_pack("{so si ss}", "table", printable_json(rule->source), "line", (int)rule->line,
                     "text", rule_describe(&shown).text);
}

static json_t *unmet_reason(unsigned needs, struct situation situation) {
    if (situation.ordered && (needs & NEEDS_COMMUTATIVE))
        return json_string("it needs a commutative operation");
    if (situation.sizes_private && (needs & NEEDS_KNOWN_SIZES))
        return json_string("it needs every rank to know the size of every block");
    if (situation.participants > SMALL_TEAM && (needs & NEEDS_SMALL_TEAM))
        return json_sprintf("it needs at most %d participants, not %d", SMALL_TEAM,
                            situation.participants);
    return json_sprintf("it needs %s number of participants, not %d",
                        needs & NEEDS_EVEN ? "an even" : "a power-of-two", situation.participants);
}

static json_t *fallbacks_json(const struct decision *decision) {
    json_t *list = json_array();
    for (int algorithm = decision->named; algorithm != decision->choice.algorithm;) {
        const struct algorithm_info *info = algorithm_info(algorithm);
        json_array_append_new(list,
                              json_pack("{ss ss so}", "from", info->name, "to", info->neighbour,
                                        "reason", unmet_reason(info->needs, decision->situation)));
        algorithm = algorithm_find(info->family, info->neighbour);
    }
    return list;
}

static json_t *choice_json(const struct choice *choice, enum collective collective) {
    return json_pack("{ss ss ss si si ss}", "algorithm", algorithm_name(choice->algorithm), "level",
                     level_names[choice->flat], "local", local_names[choice->local], "radix",
                     choice->radix, "chunk_bytes", (int)choice->chunk_bytes, "choice",
                     choice_describe(collective, choice).text);
}

static json_t *decision_json(const struct decision *decision, enum collective collective) {
    json_t *object = choice_json(&decision->choice, collective);
    struct interval bytes = decision->bytes;
    json_object_update_new(
        object, json_pack("{si sI so? so so so}", "participants", decision->situation.participants,
                          "min_bytes", (json_int_t)MIN(bytes.min, INT64_MAX), "max_bytes",
                          bytes.max > INT64_MAX ? NULL : json_integer(bytes.max), "rule",
                          rule_json(decision->rules[ASPECT_ALGORITHM], collective), "chunk_rule",
                          rule_json(decision->rules[ASPECT_CHUNK], collective), "fallbacks",
                          fallbacks_json(decision)));
    if (decision->rules[ASPECT_LOCAL])
        json_object_set_new(object, "local_rule",
                            rule_json(decision->rules[ASPECT_LOCAL], collective));
    if (decision->choice.declined)
        json_object_set_new(object, "mpi_rule",
                            rule_json(decision->rules[ASPECT_OFFLOAD], collective));
    return object;
}

/* The decision at `bytes`, extended upwards for as long as the same rules make it. */
static struct decision decision_from(const struct selector *selector, uint64_t bytes) {
    struct decision decision = selector_at(selector, bytes);
    while (decision.bytes.max < UINT64_MAX) {
        struct decision next = selector_at(selector, decision.bytes.max + 1);
        if (memcmp(next.rules, decision.rules, sizeof next.rules) != 0)
            break;
        decision.bytes.max = next.bytes.max;
    }
    return decision;
}

static json_t *ranges_json(const struct selector *selector, enum collective collective) {
    json_t *ranges = json_array();
    uint64_t bytes = 0;
    do {
        struct decision decision = decision_from(selector, bytes);
        json_array_append_new(ranges, decision_json(&decision, collective));
        bytes = decision.bytes.max + 1;
    } while (bytes > 0 && !collective_is_sizeless(collective));
    return json_pack("{so}", "ranges", ranges);
}

static int prediction_compare(const void *left, const void *right) {
    const struct prediction *a = left;
    const struct prediction *b = right;
    return (a->time_us > b->time_us) - (a->time_us < b->time_us);
}

/* The chosen one first, and then the others, which differ only in the algorithm. */
static size_t list_rivals(const struct call_kind *calls, const struct choice *chosen,
                          struct choice *rivals) {
    size_t count = 1 + alternatives_list(calls, false, rivals + 1);
    if (calls->shape.ranks_per_node > 1 &&
        calls->shape.participants[GROUPING_RANKS] <= MOST_FLAT_RANKS_COMPARED)
        count += alternatives_list(calls, true, rivals + count);
    rivals[0] = *chosen;
    for (size_t i = 1; i < count; i++) {
        rivals[i].chunk_bytes = chosen->chunk_bytes;
        rivals[i].local = chosen->local;
        rivals[i].declined = chosen->declined;
    }
    return count;
}

static json_t *alternatives_json(const struct question *question, const struct choice *chosen) {
    const struct call_kind *calls = &question->calls;
    struct choice rivals[1 + 2 * MAX_ALTERNATIVES];
    struct prediction predictions[ARRAY_LEN(rivals)];
    bool networked = calls->shape.participants[GROUPING_NODES] > 1;
    size_t rival_count = networked ? list_rivals(calls, chosen, rivals) : 0;
    size_t count = 0;
    for (size_t i = 0; i < rival_count; i++) {
        struct prediction *next = &predictions[count];
        if ((i > 0 && choices_agree(&rivals[i], chosen)) ||
            !model_profile(calls, &rivals[i], &next->profile))
            continue;
        next->choice = rivals[i];
        next->time_us = model_predict_us(&question->network, calls, &next->choice, &next->profile,
                                         question->bytes);
        count++;
    }
    qsort(predictions, count, sizeof *predictions, prediction_compare);

    json_t *list = json_array();
    for (const struct prediction *one = predictions; one < predictions + count; one++) {
        json_t *object = choice_json(&one->choice, calls->collective);
        const struct cost *cost = &one->profile.busiest;
        json_object_update_new(
            object, json_pack("{sb sf si si sf}", "chosen", choices_agree(&one->choice, chosen),
                              "predicted_us", one->time_us, "rounds", cost->rounds, "messages",
                              cost->messages, "volume", cost->volume));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *one_size_json(const struct question *question, const struct selector *selector) {
    enum collective collective = question->calls.collective;
    struct decision decision =
        decision_from(selector, collective_is_sizeless(collective) ? 0 : question->bytes);
    json_t *object = decision_json(&decision, collective);
    json_object_del(object, "min_bytes");
    json_object_del(object, "max_bytes");
    json_object_update_new(object, json_pack("{sI s{sf sf} so}", "bytes",
                                             (json_int_t)question->bytes, "network", "latency_us",
                                             question->network.latency_us, "link_gbit_per_s",
                                             question->network.link_gbit_per_s, "alternatives",
                                             alternatives_json(question, &decision.choice)));
    return object;
}

json_t *answer_create(const struct question *question, const struct table *table,
                      struct error *error) {
    static struct choices choices; /* Only to fail wherever the daemon would. */
    const struct call_kind *calls = &question->calls;
    if (selector_decide(table, &calls->shape, question->forced, &choices, error) != COLLD_OK)
        return NULL;
    struct selector *selector = selector_create(table, &calls->shape, question->forced, error);
    if (!selector)
        return NULL;

    (question->in_place ? selector_focus_in_place : selector_focus)(selector, calls->collective,
                                                                    calls->ordered);
    json_t *answer = question->all_sizes ? ranges_json(selector, calls->collective)
                                         : one_size_json(question, selector);
    selector_destroy(selector);
    json_object_update_new(answer, json_pack("{ss si si si}", "collective",
                                             collectives[calls->collective].name, "nodes",
                                             calls->shape.participants[GROUPING_NODES], "ranks",
                                             calls->shape.participants[GROUPING_RANKS],
                                             "ranks_per_node", calls->shape.ranks_per_node));
    if (!answer)
        error_set(error, COLLD_ERR_RESOURCE, "out of memory");
    return answer;
}
