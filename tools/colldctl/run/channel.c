#include "tools/colldctl/run/channel.h"

#include "proto/limits.h"

#include <string.h>
#include <unistd.h>

#define HEADER_BYTES offsetof(struct message, text)

static void write_all(int fd, const char *data, size_t bytes) {
    for (ssize_t written; bytes > 0 && (written = write(fd, data, bytes)) > 0; data += written)
        bytes -= (size_t)written;
}

/* No text has a zero byte, so one marks where the messages begin. */
void channel_greet(const struct channel *channel) {
    write_all(channel->out, "", 1);
    channel_send_text(channel, MESSAGE_HELLO, COLLD_VERSION);
}

void channel_send(const struct channel *channel, enum message_kind kind, const void *data,
                  size_t bytes) {
    struct message message = {.kind = kind, .bytes = (uint16_t)bytes};
    if (bytes > 0)
        memcpy(message.text, data, bytes);
    write_all(channel->out, (const char *)&message, HEADER_BYTES + bytes);
}

void channel_send_text(const struct channel *channel, enum message_kind kind, const char *text) {
    channel_send(channel, kind, text, strlen(text));
}

static size_t bytes_expected(const struct channel *channel) {
    return HEADER_BYTES + (channel->received < HEADER_BYTES ? 0 : channel->message.bytes);
}

const struct message *channel_receive(struct channel *channel) {
    struct message *message = &channel->message;
    char *next = (char *)message + channel->received;
    ssize_t bytes =
        read(channel->in, next, channel->in_step ? bytes_expected(channel) - channel->received : 1);
    if (bytes > 0 && !channel->in_step) {
        channel->in_step = *next == '\0';
        return NULL;
    }
    channel->received += bytes > 0 ? (size_t)bytes : 0;
    if (bytes <= 0 || bytes_expected(channel) > HEADER_BYTES + MAX_MESSAGE_BYTES) {
        close(channel->in);
        channel->in = channel->out = -1;
        return NULL;
    }
    if (channel->received < bytes_expected(channel))
        return NULL;
    channel->received = 0;
    message->text[message->bytes] = '\0';
    return message;
}
