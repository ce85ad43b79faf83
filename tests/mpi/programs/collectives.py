"""Collectives through mpi4py, on buffers and on pickled objects. It asserts every result."""
import numpy
from mpi4py import MPI


def use_buffers(comm):
    rank, size = comm.rank, comm.size
    for count in 1, 1000, 100000:
        ramp = numpy.arange(count, dtype="f8")
        total = ramp * (rank + 1)
        comm.Allreduce(MPI.IN_PLACE, total)
        assert (total == ramp * size * (size + 1) / 2).all()

        rows = numpy.empty((size, count))
        comm.Iallgather(ramp + rank, rows).Wait()
        assert (rows == ramp + numpy.arange(size)[:, None]).all()

        columns = numpy.empty_like(rows)
        comm.Alltoall(rows, columns)
        assert (columns == ramp + rank).all()


def keep_left(left, right, _datatype):
    right[:] = left


def use_an_operation(comm):
    first = MPI.Op.Create(keep_left, commute=False)
    own, lowest = numpy.full(3, comm.rank + 1), numpy.zeros((2, 3), int)
    comm.Allreduce(own, lowest[0], first)
    comm.Iallreduce(own, lowest[1], first).Wait()
    assert (lowest == 1).all()
    first.Free()


def use_objects(comm):
    rank, everyone = comm.rank, range(comm.size)
    assert comm.bcast({"from": rank}, root=1) == {"from": 1}
    assert comm.allgather("x" * rank) == ["x" * other for other in everyone]
    assert comm.gather([rank]) == ([[other] for other in everyone] if rank == 0 else None)
    assert comm.scatter([{other} for other in everyone]) == {rank}
    assert comm.alltoall([(rank, to) for to in everyone]) == [(other, rank) for other in everyone]
    assert comm.allreduce([rank]) == list(everyone)


backwards = MPI.COMM_WORLD.Split(0, -MPI.COMM_WORLD.rank)
for _ in range(100):
    for communicator in MPI.COMM_WORLD, backwards:
        use_buffers(communicator)
        use_an_operation(communicator)
        use_objects(communicator)
backwards.Free()
