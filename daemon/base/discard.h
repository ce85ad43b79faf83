/* Closes Unix sockets on which others could send descriptors.
 *
 * Whoever drops the last reference to a file waits for it to close, for as long as its maker likes:
 * think of a TCP socket that lingers. Receiving a message does that, and so does closing a socket
 * with the message unread. So the daemon only peeks at such a message, and leaves its socket to
 * another thread. */
#pragma once

/* Looks at the next message without taking it. The end of the stream is harmless. */
enum next_message { NEXT_NOT_YET, NEXT_HARMLESS, NEXT_BRINGS_FILES, NEXT_UNREADABLE };
enum next_message discard_peek(int socket);

/* As close, but it never waits. It also takes a listener. */
void discard_socket(int socket);
