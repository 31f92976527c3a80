/* A link to `hotmiss serve` on another host, through the user's own ssh. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *host;
    GPid pid; /* of ssh */
    int to, from;
    int messages; /* standard error, of ssh and of all that runs there; it does not block */
} SshLink;

/* Finds this version of hotmiss on the host, or with `deploy` puts it there, and starts it. A signal that
 * would end hotmiss must be blocked, and ends the attempt. Close the link whatever the result. */
bool ssh_open(SshLink *link, const char *host, bool deploy, GError **error);
void ssh_close(SshLink *link);

/* The last line of the messages that are waiting, to say why a link failed. */
char *ssh_last_words(const SshLink *link);
