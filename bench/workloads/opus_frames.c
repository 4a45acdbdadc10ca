/* SPDX-License-Identifier: MIT */
/* Encodes a tone with a burst of noise now and then, 20 ms to a region. */
#include <opus/opus.h>
#include <peakprof.h>
#include <stdlib.h>

enum { RATE = 48000, FRAME = 960, BURST_EVERY = 97 };

static void synthesise(opus_int16 *samples, long frame)
{
    static uint32_t noise = 1;
    for (int i = 0; i < FRAME; i++) {
        noise = noise * 1664525 + 1013904223;
        int burst = frame % BURST_EVERY == BURST_EVERY - 1 && i > FRAME / 2
                        ? (int16_t)(noise >> 16) / 2
                        : 0;
        samples[i] = (opus_int16)(labs((frame * FRAME + i) % 110 - 55) * 290 - 8000 + burst);
    }
}

int main(int count, char **arguments)
{
    long frames = count > 1 ? strtol(arguments[1], NULL, 10) : 1500;
    OpusEncoder *encoder = opus_encoder_create(RATE, 1, OPUS_APPLICATION_AUDIO, NULL);
    static opus_int16 samples[FRAME];
    static unsigned char packet[1500];
    for (long frame = 0; encoder && frame < frames; frame++) {
        synthesise(samples, frame);
        PEAKPROF_BEGIN("encode");
        opus_int32 size = opus_encode(encoder, samples, FRAME, packet, sizeof(packet));
        PEAKPROF_END("encode");
        if (size < 0)
            return 1;
    }
    opus_encoder_destroy(encoder);
    return 0;
}
