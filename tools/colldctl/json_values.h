/* Small conversions to and from JSON values. */
#pragma once

#include "proto/error.h"

#include <jansson.h>
#include <stdio.h>

/* A user's text, such as a path, need not be the UTF-8 that JSON demands. */
static inline json_t *printable_json(const char *text) {
    char printable[PATH_MAX];
    snprintf(printable, sizeof printable, "%s", text);
    text_make_printable(printable, sizeof printable);
    return json_string(printable);
}

/* These give "", 0 and false for a field that is missing. */
static inline const char *text_field(const json_t *object, const char *field) {
    const char *text = json_string_value(json_object_get(object, field));
    return text ? text : "";
}

static inline long long integer_field(const json_t *object, const char *field) {
    return json_integer_value(json_object_get(object, field));
}

static inline bool flag_field(const json_t *object, const char *field) {
    return json_is_true(json_object_get(object, field));
}

static inline double real_field(const json_t *object, const char *field) {
    return json_number_value(json_object_get(object, field));
}
