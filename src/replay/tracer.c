#include "replay/tracer.h"

#include "replay/channel.h"

int tracer_run(void)
{
    channel_wait(TRACER_SOCKET_FD, CHANNEL_NO_DEADLINE);
    return 0;
}
