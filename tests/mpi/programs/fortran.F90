! The same calls through each of MPI's three Fortran bindings. The argument names the one that starts
! MPI, and the file includes itself once for each.
#ifndef BINDING

#define COMM integer
#define DATATYPE integer
#define OP integer
#define REQUEST integer
#define BINDING through_header
#define MPIF_H
#include "fortran.F90"
#undef MPIF_H
#undef BINDING

#define BINDING through_module
#include "fortran.F90"
#undef BINDING

#undef COMM
#undef DATATYPE
#undef OP
#undef REQUEST
#define COMM type(MPI_Comm)
#define DATATYPE type(MPI_Datatype)
#define OP type(MPI_Op)
#define REQUEST type(MPI_Request)
#define BINDING through_f08
#define F08
#include "fortran.F90"

program checker
  use through_header, only: with_header => run
  use through_module, only: with_module => run
  use through_f08, only: with_f08 => run
  implicit none
  character(16) :: binding
  call get_command_argument(1, binding)
  if (binding == 'mpif.h') call with_header()
  if (binding == 'mpi') call with_module()
  if (binding == 'mpi_f08') call with_f08()
end program

#else

module BINDING
#if defined(F08)
  use mpi_f08
#elif !defined(MPIF_H)
  use mpi
#endif
  use iso_c_binding
  implicit none
#ifdef MPIF_H
  include 'mpif.h'
#endif
  private
  public :: run
  integer :: rank, ranks, error

contains

  subroutine check(holds, what)
    logical :: holds
    character(*) :: what
    if (holds) return
    print *, 'rank', rank, ' got a wrong result from ', what
    call MPI_Abort(MPI_COMM_WORLD, 1, error)
  end subroutine

  ! It does not commute: the result is the lowest rank's.
#ifdef F08
  subroutine keep_left(left_address, right_address, count, datatype)
    type(c_ptr), value :: left_address, right_address
    integer :: count
    integer, pointer :: left(:), right(:)
    DATATYPE :: datatype
    call c_f_pointer(left_address, left, [count])
    call c_f_pointer(right_address, right, [count])
#else
  subroutine keep_left(left, right, count, datatype)
    integer :: count, left(count), right(count)
    DATATYPE :: datatype
#endif
    call check(datatype == MPI_INTEGER, 'the datatype of an operation')
    right = left
  end subroutine

  subroutine check_blocking(comm)
    COMM :: comm
    integer :: own(1), each(ranks), i
    logical :: truths(2)
    double precision :: pair(2)
    own = rank + 1
    call MPI_Allgather(own, 1, MPI_INTEGER, each, 1, MPI_INTEGER, comm, error)
    call check(all(each == [(i, i = ranks, 1, -1)]), 'allgather')
    truths = [.true., rank == 0]
    call MPI_Allreduce(MPI_IN_PLACE, truths, 2, MPI_LOGICAL, MPI_LAND, comm, error)
    call check(truths(1) .and. .not. truths(2), 'land')
    pair = [dble(min(rank, 1)), dble(rank)]
    call MPI_Allreduce(MPI_IN_PLACE, pair, 1, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, comm, error)
    call check(all(pair == 1), 'maxloc')
    call MPI_Barrier(comm, error)
  end subroutine

  subroutine check_requests(comm)
    COMM :: comm
    OP :: first
    REQUEST :: requests(4)
    integer, asynchronous :: own(1), lowest(1), total(1), received(1)
    integer :: which
    own = rank + 1
    call MPI_Op_create(keep_left, .false., first, error)
    call MPI_Allreduce(own, lowest, 1, MPI_INTEGER, first, comm, error)
    call check(lowest(1) == ranks, 'an operation')
    call MPI_Iallreduce(own, lowest, 1, MPI_INTEGER, first, MPI_COMM_WORLD, requests(1), error)
    call MPI_Iscan(own, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, requests(2), error)
    call MPI_Irecv(received, 1, MPI_INTEGER, rank, 0, MPI_COMM_WORLD, requests(3), error)
    call MPI_Isend(own, 1, MPI_INTEGER, rank, 0, MPI_COMM_WORLD, requests(4), error)
    call MPI_Wait(requests(2), MPI_STATUS_IGNORE, error)
    call check(requests(2) == MPI_REQUEST_NULL .and. total(1) == own(1) * (own(1) + 1) / 2, 'iscan')
    call MPI_Waitany(4, requests, which, MPI_STATUS_IGNORE, error)
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE, error)
    call check(requests(1) == MPI_REQUEST_NULL .and. lowest(1) == 1, 'iallreduce')
    call check(received(1) == own(1), 'a message')
    call MPI_Op_free(first, error)
  end subroutine

#ifdef MPIF_H
  ! Open MPI 5's bindings of these two write to the request.
  subroutine check_persistent()
    integer, volatile :: sent(ranks), got(ranks, 2)
    integer :: ones(ranks), places(ranks), offsets(ranks), types(ranks), requests(2), i
    sent = rank
    ones = 1
    places = [(i, i = 0, ranks - 1)]
    offsets = places * 4
    types = MPI_INTEGER
    call ALLTOALLV_INIT(sent, ones, places, MPI_INTEGER, got(1, 1), ones, places, MPI_INTEGER, &
                        MPI_COMM_WORLD, MPI_INFO_NULL, requests(1), error)
    call ALLTOALLW_INIT(sent, ones, offsets, types, got(1, 2), ones, offsets, types, &
                        MPI_COMM_WORLD, MPI_INFO_NULL, requests(2), error)
    call MPI_Startall(2, requests, error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    do i = 1, 2
      call check(all(got(:, i) == places), 'a persistent alltoall')
      call MPI_Request_free(requests(i), error)
    end do
  end subroutine
#endif

  subroutine run()
    COMM :: reversed
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, error)
    call check_blocking(reversed)
    call check_requests(reversed)
#ifdef MPIF_H
    call check_persistent()
#endif
    call MPI_Comm_free(reversed, error)
    call MPI_Finalize(error)
  end subroutine

end module

#endif
