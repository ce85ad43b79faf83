#include "tools/colldctl/report.h"

#include "proto/attach.h"

#include <unistd.h>

json_t *report_fetch(const char *socket, struct error *error) {
    int connection = attach_connect(socket, error);
    if (connection < 0)
        return NULL;
    struct attach_request request = {.kind = ATTACH_STATUS};
    struct attach_files files;
    colld_status status = attach_call(connection, &request, -1, error, &files);
    close(connection);
    if (status != COLLD_OK)
        return NULL;

    json_error_t problem = {.text = "no file came with the reply"};
    bool readable = files.count > 0 && lseek(files.fds[0], 0, SEEK_SET) == 0;
    json_t *report = readable ? json_loadfd(files.fds[0], 0, &problem) : NULL;
    attach_files_close(&files);
    if (!report)
        error_set(error, COLLD_ERR_REFUSED, "cannot read the daemon's report (%s)", problem.text);
    return report;
}
