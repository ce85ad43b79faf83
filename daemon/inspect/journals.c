#include "daemon/inspect/journals.h"

const struct journal *journal_of(const struct job *job, uint32_t local_rank) {
    return hall_journals(job->share->hall, job->join.size, job->share->local_ranks) + local_rank;
}

static struct journal_record read_record(const struct journal_record *shared) {
    struct journal_record record = *(const volatile struct journal_record *)shared;
    return record.call < CALL_KINDS ? record : (struct journal_record){0};
}

struct journal_record journal_recent(const struct journal *journal, uint64_t count, uint64_t back) {
    if (back >= MIN(count, (uint64_t)JOURNAL_RECORDS))
        return (struct journal_record){0};
    struct journal_record record =
        read_record(&journal->records[(count - 1 - back) % JOURNAL_RECORDS]);
    /* The rank may have come round meanwhile, and be writing the record after its newest. */
    atomic_thread_fence(memory_order_acquire);
    return journal_count(journal) - count + back + 1 < JOURNAL_RECORDS ? record
                                                                       : (struct journal_record){0};
}

struct journal_record journal_awaited(const struct journal *journal) {
    return read_record(&journal->awaited);
}

static void write_excerpt(const struct job *job, uint32_t local_rank, uint64_t most,
                          struct evbuffer *out) {
    static struct journal_record records[JOURNAL_RECORDS];
    const struct journal *journal = journal_of(job, local_rank);
    uint64_t count = journal_count(journal);
    struct journal_record awaited = journal_awaited(journal);
    struct excerpt excerpt = {job->residents[local_rank].rank, job->residents[local_rank].pid,
                              .calls = count, .bytes = read_once(&journal->bytes)};
    for (uint64_t back = MIN(most, count); back-- > 0;) {
        records[excerpt.records] = journal_recent(journal, count, back);
        excerpt.records += records[excerpt.records].began != 0;
    }

    struct clock clock = clock_read();
    excerpt.taken_ns = clock.wall_ns;
    if (awaited.began && job->clients[local_rank])
        excerpt.waited_ns = clock_age_ns(&clock, awaited.began);
    for (struct journal_record *record = records; record < records + excerpt.records; record++) {
        if (record->ended)
            record->ended = clock.wall_ns - clock_age_ns(&clock, MAX(record->began, record->ended));
        record->began = clock.wall_ns - clock_age_ns(&clock, record->began);
    }
    evbuffer_add(out, &excerpt, sizeof excerpt);
    evbuffer_add(out, records, excerpt.records * sizeof *records);
}

void journals_write_excerpts(const struct job *job, uint64_t most, struct evbuffer *out) {
    uint32_t local_ranks = job->share->local_ranks;
    most = MIN(most, MIN(MAX_JOB_RECORDS / job->join.size, MAX_NODE_RECORDS / local_ranks));
    most = MIN(MAX(most, UINT64_C(1)), (uint64_t)JOURNAL_RECORDS);
    for (uint32_t local_rank = 0; local_rank < local_ranks; local_rank++)
        write_excerpt(job, local_rank, most, out);
}

bool journals_end_in_failure(const struct job *job) {
    for (uint32_t local_rank = 0; local_rank < job->share->local_ranks; local_rank++) {
        const struct journal *journal = journal_of(job, local_rank);
        if (journal_recent(journal, journal_count(journal), 0).flags & RECORD_FAILED)
            return true;
    }
    return false;
}
