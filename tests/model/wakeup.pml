/* The sleep and wake-up protocol of proto/hall.c, client/drive.c and daemon/lane/lane_group.c, under
 * the same names. Their accesses to shared memory are sequentially consistent, as all are here.
 *
 * Two ranks make calls in which everybody waits for everybody: all post, each fills in its own
 * input, a lane exchanges, and each takes its output. No sleep has a timeout, so a lost wake-up
 * leaves everybody stuck with a call unfinished, which is what `init` looks for.
 *
 * wakeup_test.sh sets CALLS, NONBLOCKING_RANKS and the other switches. */

#define RANKS 2

/* Sleepers are numbered: each rank's caller, each rank's library thread, and a second caller. */
#define CALLER(rank) (rank)
#define THREAD(rank) (RANKS + rank)
#define GUEST (2 * RANKS)
#define SLEEPERS (2 * RANKS + 1)

#ifdef RANKS_SHARE_A_BIT
#define sleeper_caller(rank) 1
#else
#define sleeper_caller(rank) (1 << rank)
#endif
#define sleeper_thread(rank) (sleeper_caller(rank) << RANKS)

/* A process is atomic from one `await` to the next, and has one before each access to shared memory.
 * A switch anywhere else would only add states. */
bool switching;
#define await(condition) switching = true; !switching && (condition)
#define preempt() await(true)

/* The hall. A sleeper only asks whether the bell has changed since it looked, so a bit for each
 * sleeper stands for the count. */
byte sleepers;
byte bell_unchanged;
bool watched;

/* The kernel. */
byte futex_bits[SLEEPERS];
bool lane_signalled;

/* The board. */
byte posted[RANKS];
byte filled;
byte exchanged;

/* Each rank's job, under its lock. */
bool locked[RANKS];
byte callers[RANKS];
byte fills[RANKS];
byte finished[RANKS];

byte unreturned = RANKS; /* Of the application's threads. */

#define all_posted(call) (posted[0] > call && posted[1] > call)
#define can_fill (all_posted(fills[rank]) && fills[rank] == finished[rank])
#define can_finish (exchanged > finished[rank])
#define needs_driver (finished[rank] < posted[rank])

mtype = { IDLE, DECLINED, WORKED };

/* proto/hall.c. The functions that ring take their set of sleepers in `bits`. */

inline hall_rings() { preempt(); bell_unchanged = bell_unchanged | 1 << self }

inline forget_rings() { bell_unchanged = bell_unchanged & ~(1 << self) }

inline hall_announce(sleeper) { preempt(); sleepers = sleepers | sleeper }

inline hall_sleep() {
    preempt();
    futex_bits[self] = (bell_unchanged >> self & 1 -> own_bit : 0);
    forget_rings();
    await(futex_bits[self] == 0)
}

inline futex_wake() {
    preempt();
    for (i : 0 .. SLEEPERS - 1) { futex_bits[i] = (futex_bits[i] & bits -> 0 : futex_bits[i]) }
    i = 0
}

inline clear_announcements() { preempt(); sleepers = sleepers & ~bits }

inline hall_ring_always() {
#ifndef BROKEN_CLEAR_AFTER_RINGING
    clear_announcements();
#endif
    preempt();
    bell_unchanged = 0;
    futex_wake();
#ifdef BROKEN_CLEAR_AFTER_RINGING
    clear_announcements();
#endif
    bits = 0
}

inline hall_ring_all() {
    preempt();
    bits = sleepers;
    if
    :: bits != 0 -> hall_ring_always()
    :: else
    fi
}

inline hall_summon() {
    preempt();
    if
    :: !watched -> watched = true; preempt(); lane_signalled = true
    :: else
    fi
}

/* client/post.c and client/progress.c */

inline job_lock() { await(!locked[rank]); locked[rank] = true }

inline job_unlock() { locked[rank] = false; outcome = IDLE }

inline post() {
    preempt();
    posted[rank]++;
    preempt();
    if
    :: all_posted(call) -> hall_ring_all()
    :: else
    fi
}

inline fill() {
    fills[rank]++;
    filled++;
    if
    :: filled % RANKS == 0 -> hall_summon()
    :: else
    fi
}

/* With `light`, any work may be too heavy. Work stays open until its owner does it, so finding and
 * doing it can be one step. */
inline progress_job(light) {
    outcome = IDLE;
    preempt();
    if
    :: can_fill -> fill(); outcome = WORKED
    :: can_finish -> finished[rank]++; outcome = WORKED
    :: light && (can_fill || can_finish) -> outcome = DECLINED
    :: else
    fi
}

/* client/drive.c and client/deputy.c */

inline let_others_in() { job_unlock(); job_lock() }

inline sleep_unlocked() { job_unlock(); hall_sleep(); job_lock() }

inline do_light_work() {
    do
    :: progress_job(true);
        if
        :: outcome != WORKED -> break
        :: else
        fi
    od
}

inline doze() {
    hall_rings();
    hall_announce(own_bit);
#ifndef BROKEN_NO_SECOND_LOOK
    progress_job(false);
#endif
#ifdef BROKEN_BELL_READ_LATE
    hall_rings();
#endif
    if
    :: outcome == IDLE -> sleep_unlocked()
    :: else -> forget_rings()
    fi
}

#define driver (callers[rank] > 0 -> sleeper_caller(rank) : sleeper_thread(rank))

inline deputy_take_over() {
    do_light_work();
    if
    :: needs_driver ->
        bits = driver;
        hall_announce(bits);
        bits = 0;
#ifndef BROKEN_NO_LOOK_FOR_THE_THREAD
        do_light_work();
#endif
        if
        :: outcome == DECLINED -> bits = driver; hall_ring_always()
        :: else
        fi
    :: else
    fi
}

inline drive_until_finished() {
    callers[rank]++;
    do
    :: finished[rank] > call -> break
    :: else ->
        progress_job(false);
        if
        :: outcome == IDLE ->
            let_others_in();
            if
            :: finished[rank] <= call -> doze()
            :: else
            fi
        :: else -> let_others_in()
        fi
    od;
    callers[rank]--;
    if
    :: needs_driver -> deputy_take_over()
    :: else
    fi
}

/* It may be parked since an earlier call, or first run long after this one. */
proctype library_thread(byte rank) {
    byte self = THREAD(rank), own_bit = sleeper_thread(rank), bits, i;
    mtype outcome = IDLE;
    atomic {
        job_lock();
        do
        :: callers[rank] == 0 && needs_driver ->
            progress_job(false);
            if
            :: outcome == IDLE -> doze()
            :: else -> let_others_in()
            fi
        :: else -> hall_rings(); sleep_unlocked() /* park */
        od
    }
}

proctype application(byte rank) {
    byte self = CALLER(rank), own_bit = sleeper_caller(rank), call, bits, i;
    mtype outcome = IDLE;
    atomic {
        for (call : 0 .. CALLS - 1) {
            job_lock();
            post();
            if
            :: skip /* A blocking call. */
            :: rank < NONBLOCKING_RANKS ->
                deputy_take_over();
                job_unlock();
                if
                :: skip /* It waits, or computes until the call has finished by itself. */
                :: await(finished[rank] > call)
                fi;
                job_lock()
            fi;
            drive_until_finished();
            job_unlock()
        }
        unreturned--
    }
}

/* Another of the application's threads, which waits for the first call. */
proctype guest(byte rank) {
    byte self = GUEST, own_bit = sleeper_caller(rank), call, bits, i;
    mtype outcome = IDLE;
    atomic {
        await(posted[rank] > 0);
        job_lock();
        drive_until_finished();
        job_unlock();
        unreturned--
    }
}

/* daemon/lane/lane_group.c, and on_summons in lane_job.c */

inline lane_group_poll() {
    preempt();
    if
    :: filled == RANKS * (exchanged + 1) -> exchanged++; hall_ring_all(); worked = true
    :: else -> worked = false
    fi
}

inline set_watched(value) { preempt(); watching = value; watched = value }

inline lane_group_unwatch() {
    set_watched(false);
#ifndef BROKEN_NO_LAST_POLL
    lane_group_poll();
#endif
    if
    :: worked -> set_watched(true)
    :: else
    fi
}

inline on_summons() {
    lane_signalled = false;
    preempt();
    if
    :: watched && !watching -> set_watched(true)
    :: else
    fi
}

proctype lane() {
    byte bits, i;
    bool watching, worked;
    atomic {
        do
        :: await(watching || lane_signalled);
            if
            :: lane_signalled -> on_summons()
            :: watching ->
                lane_group_poll();
                if
                :: !worked -> lane_group_unwatch()
                :: else
                fi;
                worked = false
            fi
        od
    }
}

init {
    byte rank;
    atomic {
        run lane();
        for (rank : 0 .. RANKS - 1) { run application(rank) }
        for (rank : 0 .. NONBLOCKING_RANKS - 1) { run library_thread(rank) }
#ifdef SECOND_CALLER
        unreturned++;
        run guest(0)
#endif
    }
    do
    :: d_step { switching -> switching = false }
    :: timeout -> break
    od;
    assert(unreturned == 0)
}
