/* Any requests from a node's processes, in any order. Once they have gone, the daemon must hold no
 * memory, descriptor or quota of theirs. */
#include "tests/fuzz/control_plane.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/visitors.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    static tape_step *const steps[] = {visitors_request, visitors_request, visitors_request,
                                       visitors_hang_up, visitors_wait_and_inquire};
    struct tape tape = {data, bytes};
    uint32_t ranks = 1 + tape_below(&tape, VISITORS);
    control_plane_start();
    visitors_start(ranks, 0);
    for (uint32_t rank = 0; rank < ranks; rank++)
        visitor_join(&tape, rank);
    tape_play(&tape, steps, ARRAY_LEN(steps));
    visitors_stop();
    control_plane_settle();
    assert(!control_plane_pick_job(&tape));
    control_plane_stop();
    return 0;
}
