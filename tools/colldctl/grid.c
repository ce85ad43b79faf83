#include "tools/colldctl/grid.h"

#include "tools/colldctl/json_values.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { GAP = 2, CELL_BYTES = 512, SHRUNK_WIDTH = 12 };

struct grid grid_start(const struct column *columns) {
    struct grid grid = {columns, json_pack("[[]]")};
    for (; columns->title; columns++)
        grid_add(&grid, "%s", columns->title);
    grid_end_row(&grid);
    return grid;
}

void grid_finish(struct grid *grid) {
    json_decref(grid->rows);
}

void grid_add(struct grid *grid, const char *format, ...) {
    char text[CELL_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    json_array_append_new(json_array_get(grid->rows, json_array_size(grid->rows) - 1),
                          printable_json(text));
}

void grid_end_row(struct grid *grid) {
    json_array_append_new(grid->rows, json_array());
}

void grid_fit(struct grid_line *line, const char *text, int width) {
    size_t used = 0;
    line->width = 0;
    for (size_t left = strlen(text); left > 0;) {
        wchar_t character;
        size_t bytes = mbrtowc(&character, text, left, &(mbstate_t){0});
        int columns = bytes <= left ? wcwidth(character) : -1;
        bytes = bytes <= left ? bytes : 1;
        if (line->width + abs(columns) > width || used + bytes >= sizeof line->text)
            break;
        memcpy(line->text + used, columns < 0 ? "?" : text, columns < 0 ? 1 : bytes);
        used += columns < 0 ? 1 : bytes;
        line->width += abs(columns);
        text += bytes;
        left -= bytes;
    }
    line->text[used] = '\0';
}

static const char *cell(const struct grid *grid, size_t row, size_t column) {
    const char *text = json_string_value(json_array_get(json_array_get(grid->rows, row), column));
    return text ? text : "";
}

/* A column that is left out has no width. */
struct layout {
    size_t count;
    int widths[GRID_MAX_COLUMNS];
};

static struct layout measure(const struct grid *grid) {
    struct layout layout = {0};
    struct grid_line fitted;
    for (; grid->columns[layout.count].title; layout.count++) {
        for (size_t row = 0; row < json_array_size(grid->rows); row++) {
            grid_fit(&fitted, cell(grid, row, layout.count), GRID_UNLIMITED);
            layout.widths[layout.count] = MAX(layout.widths[layout.count], fitted.width);
        }
    }
    return layout;
}

static int total_width(const struct layout *layout) {
    int total = -GAP;
    for (size_t i = 0; i < layout->count; i++)
        total += layout->widths[i] > 0 ? layout->widths[i] + GAP : 0;
    return total;
}

static bool drop_column(struct layout *layout, const struct column *columns) {
    size_t chosen = layout->count;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->widths[i] > 0 && columns[i].dispensable > columns[chosen].dispensable)
            chosen = i;
    if (chosen < layout->count)
        layout->widths[chosen] = 0;
    return chosen < layout->count;
}

static struct layout lay_out(const struct grid *grid, int width) {
    struct layout whole = measure(grid);
    struct layout layout;
    do {
        layout = whole;
        for (size_t i = 0; i < layout.count; i++) {
            int excess = MAX(total_width(&layout) - width, 0);
            if (grid->columns[i].shrinks && layout.widths[i] > SHRUNK_WIDTH)
                layout.widths[i] = MAX(layout.widths[i] - excess, SHRUNK_WIDTH);
        }
    } while (total_width(&layout) > width && drop_column(&whole, grid->columns));
    return layout;
}

void grid_show(const struct grid *grid, int width, grid_output *output) {
    struct layout layout = lay_out(grid, width);
    struct grid_line fitted;
    for (size_t row = 0; row + 1 < json_array_size(grid->rows); row++) {
        char line[GRID_MAX_COLUMNS * (2 * CELL_BYTES + GAP)] = "";
        int padding = 0; /* Held back, so that no line ends in spaces. */
        for (size_t i = 0; i < layout.count; i++) {
            if (layout.widths[i] == 0)
                continue;
            grid_fit(&fitted, cell(grid, row, i), layout.widths[i]);
            int spare = layout.widths[i] - fitted.width;
            int before = grid->columns[i].is_number ? spare : 0;
            if (fitted.width > 0)
                snprintf(line + strlen(line), sizeof line - strlen(line), "%*s%.*s",
                         padding + before, "", CELL_BYTES, fitted.text);
            padding = (fitted.width > 0 ? spare - before : padding + spare) + GAP;
        }
        grid_fit(&fitted, line, width);
        output(fitted.text, (int)row - 1);
    }
}

void grid_print_line(const char *line, int row) {
    (void)row;
    puts(line);
}
