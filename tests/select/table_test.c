/* Reading tables: what people may write, and what they are told when it is wrong. */
#include "colls/select/table.h"
#include "tests/support/rows.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEAD "colld-table 1\n"
#define SAMPLE "allreduce bytes <= 64K nodes >= 2 -> recursive_doubling chunk=64K"

struct row {
    const char *name;
    const char *text;
    const char *want;
};

/* The last rule, in normal form. */
static const struct row spellings[] = {
    {"normal form", HEAD SAMPLE "\n", SAMPLE},
    {"no final newline", HEAD SAMPLE, SAMPLE},
    {"no spaces", HEAD "allreduce bytes<=64K nodes>=2->recursive_doubling chunk=64K", SAMPLE},
    {"tabs and spaces",
     HEAD "\t allreduce\tbytes <= 64 K\tnodes > 1 ->\trecursive_doubling chunk = 64 KiB ", SAMPLE},
    {"capitals", "COLLD-TABLE 1\nAllReduce BYTES<=64kib Nodes>=2 -> Recursive_Doubling CHUNK=64kB",
     SAMPLE},
    {"comments and blank lines", "# caf\xc3\xa9\n\n" HEAD "\n \n" SAMPLE "# why\n#\n", SAMPLE},
    {"Windows",
     "\xef\xbb\xbf"
     "colld-table 1\r\n\r\n" SAMPLE "\r\n",
     SAMPLE},
    {"carriage returns alone", "colld-table 1\r# note\r" SAMPLE "\r", SAMPLE},
    {"another order and an alias", HEAD "allreduce nodes>=2 bytes<65537 -> rdb chunk=65536B",
     SAMPLE},
    {"an alias with its library", HEAD "bcast -> OpenMPI:chain", "bcast -> multi_chain"},
    {"an alias with hyphens", HEAD "reduce->in-order_binary", "reduce -> in_order_binary"},
    {"options", HEAD "bcast -> knomial radix=4 level=flat", "bcast -> knomial level=flat radix=4"},
    {"default options", HEAD "bcast -> knomial level=node radix=2", "bcast -> knomial"},
    {"both ends", HEAD "scan bytes < 1G bytes > 2048K -> chain",
     "scan bytes > 2M bytes < 1G -> chain"},
    {"equality", HEAD "exscan ranks_per_node == 08 -> chain", "exscan ranks_per_node = 8 -> chain"},
    {"properties", HEAD "reduce commutative=no ranks_power_of_two -> linear",
     "reduce ranks_power_of_two = yes commutative = no -> linear"},
    {"deferring", HEAD "any block_bytes<64 -> Built-In", "any block_bytes < 64 -> built-in"},
    {"only a chunk", HEAD "any nodes=1 -> chunk=1500", "any nodes = 1 -> chunk=1500"},
};

static struct rule_text last_rule(const char *text) {
    struct error error;
    struct table *table = table_parse("t", text, strlen(text), &error);
    if (!table)
        fail_msg("%s", error.text);
    struct rules rules = table_rules(table);
    struct rule_text last = rule_describe(&rules.items[rules.count - 1]);
    table_destroy(table);
    return last;
}

static void spelling_is_understood(void **state) {
    const struct row *row = *state;
    char again[sizeof HEAD + sizeof(struct rule_text)];
    snprintf(again, sizeof again, HEAD "%s", row->want);
    assert_string_equal(last_rule(row->text).text, row->want);
    assert_string_equal(last_rule(again).text, row->want);
}

#define LONG_WORD "0000000000000000000000000000000000000000000000000000000000000000000001"

/* The start of the message. */
static const struct row mistakes[] = {
    {"empty", "", "t:1: a table must begin with the line \"colld-table 1\""},
    {"no version", "# c\n" SAMPLE, "t:2: a table must begin with the line"},
    {"a later version", "colld-table 2\n", "t:1: the format's version is 2, but colld"},
    {"more after the version", "colld-table 1 x\n", "t:1: expected the end of the line, not \"x\""},
    {"CRLF counts once", HEAD "\r\n\r\nallredcue -> ring",
     "t:4: expected a collective, not \"allredcue\"; did you mean allreduce?"},
    {"a misspelt condition", HEAD "bcast Byts<1 -> chain",
     "t:2: expected \"->\" or a condition, not \"Byts\"; did you mean bytes?"},
    {"nothing near", HEAD "bcast ppn<9 -> chain",
     "t:2: expected \"->\" or a condition, not \"ppn\"; choose from bytes, block_bytes,"},
    {"mpi by whether it is in place", HEAD "alltoall in_place -> mpi",
     "t:2: what is left to mpi cannot"},
    {"an unknown local method", HEAD "any -> local=slice",
     "t:2: expected a local method, not \"slice\"; did you mean sliced?"},
    {"deferring with an option", HEAD "bcast -> built-in chunk=4K",
     "t:2: expected the end of the line, not \"chunk\""},
    {"no arrow", HEAD "bcast", "t:2: expected \"->\" or a condition, but nothing follows"},
    {"no comparison", HEAD "bcast bytes 4 -> chain",
     "t:2: expected a comparison, not \"4\"; choose from <, <=, ="},
    {"no algorithm", HEAD "bcast ->", "t:2: expected an algorithm for bcast, but nothing follows"},
    {"a misspelt algorithm", HEAD "allreduce -> rabensiefner",
     "t:2: expected an algorithm for allreduce, not \"rabensiefner\"; did you mean rabenseifner?"},
    {"another family's algorithm", HEAD "scan -> bruck",
     "t:2: expected an algorithm for scan, not \"bruck\"; choose from chain,"},
    {"an algorithm for any", HEAD "any -> ring",
     "t:2: a rule for any collective can choose only the chunk"},
    {"a misspelt option", HEAD "bcast -> chain chunks=4K",
     "t:2: expected an option, not \"chunks\"; did you mean chunk?"},
    {"an option with no value", HEAD "bcast -> chain radix 4", "t:2: expected \"=\", not \"4\""},
    {"an option twice", HEAD "bcast -> chain radix=3 radix=4", "t:2: radix is given twice"},
    {"a level alone", HEAD "bcast -> level=flat", "t:2: level needs an algorithm before it"},
    {"an unknown level", HEAD "bcast -> chain level=2",
     "t:2: expected a level, not \"2\"; choose from node, flat"},
    {"radix 1", HEAD "bcast -> knomial radix=1", "t:2: the radix must be from 2 to 255, not 1"},
    {"radix 256", HEAD "bcast -> knomial radix=256",
     "t:2: the radix must be from 2 to 255, not 256"},
    {"a small chunk", HEAD "bcast -> chunk=1023", "t:2: the chunk must be from 1K to"},
    {"a chunk that wraps 32 bits", HEAD "bcast -> chunk=4194308K",
     "t:2: the chunk must be from 1K to"},
    {"a fraction", HEAD "bcast bytes<1.5M -> chain",
     "t:2: expected a size such as 4096, 64K or 2MiB, not \"1.5M\""},
    {"grouped digits", HEAD "bcast bytes<1,024 -> chain",
     "t:2: expected \"->\" or a condition, not \",\""},
    {"a negative number", HEAD "bcast ranks>-1 -> chain",
     "t:2: expected a whole number, not \"-1\""},
    {"a unit on a count", HEAD "bcast ranks>1K -> chain",
     "t:2: expected a whole number, not \"1K\""},
    {"overflow", HEAD "bcast bytes<99999999999T -> chain",
     "t:2: the number 99999999999T is too large"},
    {"a number too long to read", HEAD "bcast bytes>" LONG_WORD " -> chain",
     "t:2: the number 0000"},
    {"a contradiction", HEAD "bcast bytes>1M bytes<1K -> chain",
     "t:2: no call can meet the conditions on bytes"},
    {"below zero", HEAD "bcast bytes<0 -> chain", "t:2: no call can meet the conditions on bytes"},
    {"no nodes", HEAD "bcast nodes=0 -> chain", "t:2: no call can meet the conditions on nodes"},
    {"a property with a number", HEAD "reduce commutative=1 -> chain",
     "t:2: expected an answer, not \"1\"; choose from no, yes"},
    {"an escape sequence", HEAD "\x1b[2J -> chain", "t:2: expected a collective, not \"?[2J\""},
};

static void assert_refused(const struct table *table, struct error *error, const char *start) {
    assert_null(table);
    error->text[MIN(strlen(start), sizeof error->text - 1)] = '\0';
    assert_string_equal(error->text, start);
}

static void mistake_is_explained(void **state) {
    const struct row *row = *state;
    struct error error;
    assert_refused(table_parse("t", row->text, strlen(row->text), &error), &error, row->want);
    assert_int_equal(error.status, COLLD_ERR_INVALID);
}

static void file_write(const char *path, const char *text, size_t bytes) {
    FILE *file = fopen(path, "w");
    assert_int_equal(fwrite(text, 1, bytes, file), bytes);
    assert_int_equal(fclose(file), 0);
}

static void make_nothing(const char *path) {
    (void)path;
}

static void make_directory(const char *path) {
    assert_int_equal(mkdir(path, 0700), 0);
}

static void make_fifo(const char *path) {
    assert_int_equal(mkfifo(path, 0600), 0);
}

static void make_oversized(const char *path) {
    file_write(path, HEAD, strlen(HEAD));
    assert_int_equal(truncate(path, MAX_TABLE_BYTES + 1), 0);
}

static void make_utf16(const char *path) {
    file_write(path,
               "\xff\xfe"
               "c\0o\0",
               6);
}

static const struct file_row {
    const char *name;
    void (*make)(const char *path);
    const char *want;
} bad_files[] = {
    {"missing", make_nothing, "missing: No such file or directory"},
    {"directory", make_directory, "directory: a table must be a regular file"},
    {"fifo", make_fifo, "fifo: a table must be a regular file"},
    {"oversized", make_oversized, "oversized: a table may have at most 16 MiB"},
    {"utf16", make_utf16, "utf16: it holds a zero byte; a table is text in UTF-8, not UTF-16"},
};

static void bad_file_is_refused(void **state) {
    const struct file_row *row = *state;
    struct error error;
    row->make(row->name);
    struct table *table = table_load(row->name, &error);
    remove(row->name);
    assert_refused(table, &error, row->want);
}

static void file_keeps_its_name_and_text(void **state) {
    (void)state;
    static const char text[] = HEAD "# why\r\n" SAMPLE;
    struct error error;
    size_t bytes;
    file_write("good", text, strlen(text));
    struct table *table = table_load("good", &error);
    remove("good");
    assert_non_null(table);
    assert_string_equal(table_name(table), "good");
    assert_memory_equal(table_text(table, &bytes), text, strlen(text));
    assert_int_equal(bytes, strlen(text));
    assert_int_equal(table_rules(table).items[0].line, 3);
    table_destroy(table);
}

static void long_path_leaves_room_for_the_cause(void **state) {
    (void)state;
    char name[2 * ERROR_TEXT_BYTES] = "";
    struct error error;
    memset(name, 'x', sizeof name - 1);
    assert_null(table_parse(name, "", 0, &error));
    assert_non_null(strstr(error.text, "xx:1: a table must begin with the line \"colld-table 1\""));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(file_keeps_its_name_and_text),
        cmocka_unit_test(long_path_leaves_room_for_the_cause),
    };
    const char *scratch = getenv("TEST_TMPDIR");
    return (scratch && chdir(scratch) != 0) || RUN_ROWS(spellings, spelling_is_understood) ||
           RUN_ROWS(mistakes, mistake_is_explained) || RUN_ROWS(bad_files, bad_file_is_refused) ||
           cmocka_run_group_tests(tests, NULL, NULL);
}
