/* SPDX-License-Identifier: MIT */
/* Two real libraries, compiled in. Call 3 of `work` has the largest input. */
#include <stdlib.h>

#ifdef WITH_STB
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>
#else
#define XXH_INLINE_ALL
#include <xxhash.h>
#endif

static unsigned char pixels[64 * 64 * 3];
static volatile unsigned long sink;

#ifdef WITH_STB
static void take(void *context, void *data, int size)
{
    (void)context, (void)data;
    sink += (unsigned long)size;
}
#endif

__attribute__((noinline)) void work(int side);
void work(int side)
{
#ifdef WITH_STB
    stbi_write_png_to_func(take, NULL, side, side, 3, pixels, 0);
    stbi_write_jpg_to_func(take, NULL, side, side, 3, pixels, 80);
#else
    for (size_t size = 0; size < (size_t)side * 40; size += 7)
        sink +=
            XXH3_64bits(pixels, size) + XXH32(pixels, size, 1) + XXH3_128bits(pixels, size).low64;
#endif
}

int main(void)
{
    for (size_t i = 0; i < sizeof(pixels); i++)
        pixels[i] = (unsigned char)(i * i / 97);
    for (int i = 0; i < 6; i++)
        work(i == 3 ? 64 : 8);
    return 0;
}
