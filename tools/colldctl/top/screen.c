#include "tools/colldctl/top/screen.h"

#include "tools/colldctl/json_values.h"
#include "tools/colldctl/top/view.h"

#include <curses.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* Headings, titles, gaps and the line of keys. */
enum { FIXED_LINES = 9 };

static struct {
    SCREEN *terminal;
    int line;
    int selected_row;
    char selected_id[24]; /* So that the selection stays on a job as others come and go. */
} screen;

bool screen_open(void) {
    screen.terminal = newterm(NULL, stdout, stdin);
    if (!screen.terminal)
        return false;
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    return true;
}

void screen_close(void) {
    endwin();
    delscreen(screen.terminal);
}

static void draw_line(int line, const char *text, attr_t attributes) {
    mvaddstr(line, 0, text);
    mvchgat(line, 0, -1, attributes, 0, NULL);
}

static void draw_next(const char *text, attr_t attributes) {
    if (screen.line < LINES - 1)
        draw_line(screen.line++, text, attributes);
}

static void draw_heading(const char *text) {
    draw_next(text, A_BOLD);
}

static void draw_row(const char *text, int row) {
    draw_next(text, row < 0 ? A_UNDERLINE : A_NORMAL);
}

static void draw_job_row(const char *text, int row) {
    if (row == screen.selected_row)
        draw_next(text, A_REVERSE);
    else
        draw_row(text, row);
}

static size_t find_selected(const json_t *jobs) {
    for (size_t i = 0; i < json_array_size(jobs); i++)
        if (strcmp(text_field(json_array_get(jobs, i), "id"), screen.selected_id) == 0)
            return i;
    return 0;
}

static void select_job(const json_t *jobs, size_t index) {
    if (index < json_array_size(jobs))
        snprintf(screen.selected_id, sizeof screen.selected_id, "%s",
                 text_field(json_array_get(jobs, index), "id"));
}

static void draw_report(const json_t *report) {
    const struct view view = {COLS, draw_heading, draw_job_row, draw_row};
    const json_t *jobs = json_object_get(report, "jobs");
    size_t room = (size_t)MAX(LINES - FIXED_LINES, 3);
    size_t job_rows = MIN(json_array_size(jobs), MAX(room / 3, (size_t)1));
    size_t selected = find_selected(jobs);
    size_t first = job_rows > 0 ? selected / job_rows * job_rows : 0;
    select_job(jobs, selected);
    screen.selected_row = (int)(selected - first);
    view_jobs(&view, report, first, job_rows);
    if (job_rows > 0)
        view_job(&view, json_array_get(jobs, selected), (room - job_rows) / 2);
}

static void draw(const json_t *report, const struct error *trouble) {
    struct grid_line last;
    erase();
    screen.line = 0;
    if (report)
        draw_report(report);
    grid_fit(&last, trouble ? trouble->text : "q: quit   up, down: choose a job", COLS);
    draw_line(LINES - 1, last.text, trouble ? A_REVERSE : A_DIM);
    refresh();
}

static bool has_hung_up(void) {
    struct pollfd terminal = {.fd = STDIN_FILENO};
    return poll(&terminal, 1, 0) == 1;
}

bool screen_show(const json_t *report, const struct error *trouble, uint64_t until_ns) {
    const json_t *jobs = json_object_get(report, "jobs");
    for (;;) {
        draw(report, trouble);
        uint64_t now = now_ns();
        timeout((int)((MAX(until_ns, now) - now) / NS_PER_MS));
        int key = getch();
        if (key == ERR)
            return !has_hung_up();
        if (key == 'q' || key == 'Q')
            return false;
        if (key == KEY_DOWN || key == 'j')
            select_job(jobs, find_selected(jobs) + 1);
        else if (key == KEY_UP || key == 'k')
            select_job(jobs, find_selected(jobs) - 1);
    }
}
