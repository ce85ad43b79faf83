/* The grammar of rules. Each function returns false with the cause, but not the place, in the
 * scanner's error. `rule` must start as rule_empty. */
#pragma once

#include "colls/select/rule.h"
#include "colls/select/scanner.h"

/* A collective's name, or "any". */
bool parse_collective(struct scanner *scanner, struct rule *rule);

/* A line of a table: COLLECTIVE [CONDITION]... -> [ALGORITHM] [OPTION]... */
bool parse_rule(struct scanner *scanner, struct rule *rule);

/* An item of COLLD_ALGORITHM, up to a comma: [COLLECTIVE:] [ALGORITHM] [OPTION]... */
bool parse_forced_rule(struct scanner *scanner, struct rule *rule);
