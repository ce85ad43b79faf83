#include "daemon/inspect/canvass.h"

#include "daemon/base/alloc.h"
#include "daemon/base/index.h"
#include "daemon/base/recent.h"
#include "daemon/inspect/clock.h"
#include "daemon/inspect/effort.h"
#include "daemon/service.h"

#include <string.h>

#define REDIAL_NS (30 * NS_PER_S)

/* Answers that have missed their round. Until they come, the user's questions are not put on that
 * link, so neither they nor the answers can pile up behind a slow daemon or a slow network. */
struct arrears {
    const struct link *link;
    uint32_t asker;
    uint64_t answers;
    LIST_ENTRY(arrears) among_all;
};

static LIST_HEAD(, arrears) all_arrears;
static LIST_HEAD(, canvass) open_canvasses;
static struct index open_by_round;
static uint64_t last_round;
static struct recent unreached;

const char *response_name(enum response response) {
    static const char *const names[] = {"given", "no_job", "busy", "silent", "unreachable"};
    return names[response];
}

static struct arrears *find_arrears(const struct link *link, uint32_t asker) {
    struct arrears *arrears = LIST_FIRST(&all_arrears);
    while (arrears && (arrears->link != link || arrears->asker != asker))
        arrears = LIST_NEXT(arrears, among_all);
    return arrears;
}

static void add_arrears(const struct link *link, uint32_t asker) {
    struct arrears *arrears = find_arrears(link, asker);
    if (!arrears) {
        arrears = must_allocate(1, sizeof *arrears);
        *arrears = (struct arrears){.link = link, .asker = asker};
        LIST_INSERT_HEAD(&all_arrears, arrears, among_all);
    }
    arrears->answers++;
}

/* With `link` NULL, those of all links. */
static void forget_arrears(const struct link *link) {
    for (struct arrears *arrears = LIST_FIRST(&all_arrears), *next; arrears; arrears = next) {
        next = LIST_NEXT(arrears, among_all);
        if (!link || arrears->link == link) {
            LIST_REMOVE(arrears, among_all);
            free(arrears);
        }
    }
}

static void take_late_answer(const struct link *link, uint32_t asker) {
    struct arrears *arrears = find_arrears(link, asker);
    if (arrears && --arrears->answers == 0) {
        LIST_REMOVE(arrears, among_all);
        free(arrears);
    }
}

static void on_end(evutil_socket_t fd, short what, void *argument) {
    (void)fd, (void)what;
    struct canvass *canvass = argument;
    uint32_t asker = canvass->question.from.asker;
    uint64_t began_ns = effort_begin();
    event_del(canvass->end);
    for (uint32_t place = 0; place < canvass->count; place++) {
        if (canvass->witnesses[place].link)
            add_arrears(canvass->witnesses[place].link, asker);
        canvass->witnesses[place].link = NULL;
    }
    index_remove(&open_by_round, &canvass->round);
    LIST_REMOVE(canvass, among_open);
    canvass->round = 0;
    canvass->ended(canvass->owner);
    effort_end(asker, began_ns);
}

struct canvass *canvass_create(uint32_t asker, const struct node_info *nodes, uint32_t count,
                               void *owner) {
    struct canvass *canvass = must_allocate(1, sizeof *canvass);
    canvass->question.from.asker = asker;
    canvass->witnesses = must_allocate(count, sizeof *canvass->witnesses);
    canvass->count = count;
    canvass->owner = owner;
    canvass->end = must(evtimer_new(service.base, on_end, canvass));
    for (uint32_t place = 0; place < count; place++)
        canvass->witnesses[place].node = nodes[place];
    return canvass;
}

void canvass_destroy(struct canvass *canvass) {
    for (uint32_t place = 0; place < canvass->count; place++)
        free(canvass->witnesses[place].body);
    event_free(canvass->end);
    free(canvass->witnesses);
    free(canvass);
}

/* It changes with time, and so is forgotten. */
static uint64_t unreached_key(const struct witness *witness) {
    return hash_step(witness->node.id, now_ns() / REDIAL_NS);
}

static struct link *reach(const struct canvass *canvass, const struct witness *witness) {
    struct error ignored;
    if (canvass->is_routine && recent_has(&unreached, unreached_key(witness)))
        return NULL;
    bool is_here = witness->node.id == service.card.node.id;
    return link_to(is_here ? (struct endpoint){0} : witness->node.control, &ignored);
}

static void ask(struct canvass *canvass, uint32_t place, const void *tail, size_t tail_bytes) {
    struct witness *witness = &canvass->witnesses[place];
    struct question *question = &canvass->question;
    struct link *link = reach(canvass, witness);
    witness->response = link ? RESPONSE_SILENT : RESPONSE_UNREACHABLE;
    /* An abort must take effect even on a node that hears of it late. */
    if (!link || (question->topic != TOPIC_ABORT && find_arrears(link, question->from.asker)))
        return;
    question->from.place = place;
    witness->link = link;
    witness->asked_ns = clock_wall_ns();
    link_send(link, CONTROL_QUESTION, question, sizeof *question, tail, tail_bytes);
    canvass->awaited++;
}

void canvass_ask(struct canvass *canvass, const void *tail, size_t tail_bytes, uint64_t patience_ns,
                 void (*ended)(void *owner)) {
    canvass->question.from.round = canvass->round = ++last_round;
    canvass->ended = ended;
    canvass->awaited = 0;
    index_add(&open_by_round, &canvass->round);
    LIST_INSERT_HEAD(&open_canvasses, canvass, among_open);
    for (uint32_t place = 0; place < canvass->count; place++) {
        struct witness *witness = &canvass->witnesses[place];
        free(witness->body);
        witness->body = NULL;
        witness->bytes = 0;
        if (witness->response == RESPONSE_GIVEN)
            ask(canvass, place, tail, tail_bytes);
    }
    struct timeval patience = timeval_of_ns(canvass->awaited > 0 ? patience_ns : 0);
    evtimer_add(canvass->end, &patience);
}

static void settle(struct canvass *canvass, struct witness *witness, enum response response) {
    witness->response = response;
    if (response == RESPONSE_UNREACHABLE && canvass->is_routine)
        recent_add(&unreached, unreached_key(witness));
    witness->link = NULL;
    if (--canvass->awaited == 0)
        event_active(canvass->end, EV_TIMEOUT, 0);
}

bool canvass_receive(struct link *link, const void *body, size_t bytes) {
    struct answer answer;
    if (bytes < sizeof answer)
        return false;
    memcpy(&answer, body, sizeof answer);
    if (answer.response > RESPONSE_BUSY)
        return false;
    struct canvass *canvass = index_find(&open_by_round, answer.to.round);
    if (!canvass) {
        take_late_answer(link, answer.to.asker);
        return true;
    }
    if (answer.to.place >= canvass->count || canvass->witnesses[answer.to.place].link != link)
        return false;

    struct witness *witness = &canvass->witnesses[answer.to.place];
    uint64_t began_ns = effort_begin();
    witness->answered_ns = clock_wall_ns();
    witness->bytes = answer.response == RESPONSE_GIVEN ? bytes - sizeof answer : 0;
    witness->body = must_allocate(witness->bytes, 1);
    memcpy(witness->body, (const uint8_t *)body + sizeof answer, witness->bytes);
    effort_end(canvass->question.from.asker, began_ns);
    settle(canvass, witness, (enum response)answer.response);
    return true;
}

void canvasses_link_broken(const struct link *link) {
    struct canvass *canvass;
    LIST_FOREACH (canvass, &open_canvasses, among_open)
        for (uint32_t place = 0; place < canvass->count; place++)
            if (canvass->witnesses[place].link == link)
                settle(canvass, &canvass->witnesses[place], RESPONSE_UNREACHABLE);
    forget_arrears(link);
}

void canvasses_clear(void) {
    for (struct canvass *canvass; (canvass = index_any(&open_by_round));)
        on_end(-1, 0, canvass);
    forget_arrears(NULL);
}
