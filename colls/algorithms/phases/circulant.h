/* Phases on the circulant graph whose skips come from halving P, rounding up. They take
 * ceil(log2 P) rounds for any P, with no fold (Träff, 2024 and 2025). */
#pragma once

#include "colls/plan/builder.h"

/* These leave block r reduced on rank r, and spread it from there. */
void phase_circulant_reduce_scatter(struct builder *b, struct team t);
void phase_circulant_allgather(struct builder *b, struct team t);

/* These split the work area themselves, and move n blocks in n - 1 + ceil(log2 P) rounds. */
void phase_circulant_bcast(struct builder *b, struct team t);
void phase_circulant_reduce(struct builder *b, struct team t);
