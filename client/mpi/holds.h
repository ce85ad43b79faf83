/* A program may free a datatype or an operation that a request still needs. MPI then hears of it
 * only when the last hold is dropped. */
#pragma once

#include "client/mpi/library.h"

void hold_type(MPI_Datatype type);
void drop_type(MPI_Datatype type);

void hold_op(MPI_Op op);
void drop_op(MPI_Op op);
