/* The derivatives of collectives. A buffer of which the call touched nothing is NULL. */
#pragma once

#include "client/adjoint/record.h"

rule_fn collective_tangent;
rule_fn collective_reverse;
