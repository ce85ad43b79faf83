#include "colls/select/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void normalise(char *text) {
    const char *from = text;
    if (strncmp(from, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        from += strlen(BYTE_ORDER_MARK);
    for (; *from; from++) {
        if (from[0] != '\r')
            *text++ = from[0];
        else if (from[1] != '\n')
            *text++ = '\n';
    }
    *text = '\0';
}

static colld_status fill(char *text, FILE *stream, size_t most_mib, struct error *error) {
    size_t bytes = fread(text, 1, most_mib * MIB + 1, stream);
    if (ferror(stream))
        return error_set(error, COLLD_ERR_INVALID, "%s", strerror(errno));
    if (bytes > most_mib * MIB)
        return error_set(error, COLLD_ERR_INVALID, "it is larger than %zu MiB", most_mib);
    if (memchr(text, '\0', bytes))
        return error_set(error, COLLD_ERR_INVALID,
                         "it holds a zero byte; save it as UTF-8, not UTF-16");
    text[bytes] = '\0';
    normalise(text);
    return COLLD_OK;
}

char *text_file_read(const char *path, size_t most_mib, struct error *error) {
    FILE *stream = path ? fopen(path, "re") : stdin;
    char *text = stream ? malloc(most_mib * MIB + 1) : NULL; /* Only what is read takes memory. */
    colld_status status = text ? fill(text, stream, most_mib, error)
                               : error_set(error, COLLD_ERR_INVALID, "%s", strerror(errno));
    if (path && stream)
        fclose(stream);
    if (status == COLLD_OK)
        return text;
    free(text);
    return NULL;
}
