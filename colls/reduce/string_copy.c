#include "colls/reduce/string_copy.h"

#include <string.h>

void (*string_copy)(void *to, const void *from, size_t bytes);

#ifdef __x86_64__
#include <cpuid.h>

enum { FAST_STRINGS_BIT = 1 << 9 };

static void move_string(void *to, const void *from, size_t bytes) {
#ifdef INSTRUMENTED /* Sanitizers cannot see into assembly. */
    memmove(to, from, bytes);
#else
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
#endif
}

/* On Zen 3 and 4 it is several times slower when the target lies a few bytes past the source within
 * a page, as malloc's memory does relative to a slot. */
__attribute__((constructor)) static void choose_string_copy(void) {
    unsigned eax, ebx, ecx, edx;
    __builtin_cpu_init();
    if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & FAST_STRINGS_BIT) &&
        !__builtin_cpu_is("amdfam19h"))
        string_copy = move_string;
}
#endif
