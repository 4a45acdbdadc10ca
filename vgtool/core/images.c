/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "images.h"

#include <pub_tool_libcfile.h>
#include <pub_tool_vkiscnums.h>

#include "base/host.h"
#include "base/message.h"
#include "recorder/capture/modules.h"
#include "recorder/capture/session.h"
#include "settings/table.h"

/* The one layout of .eh_frame_hdr that linkers write: 32-bit offsets from its start. */
struct unwind_table {
    uint8_t version_and_encodings[4];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t start;
        int32_t description;
    } entries[];
};

struct image {
    struct image *next;
    Addr start;
    Addr end;
    Addr bias;
    uint32_t module;
    const struct unwind_table *table;
    struct pp_exports exports; /* only if its file is gone */
    char *unplanned;           /* its path, until its plan has been asked for */
    const struct pp_plan *plan;
};

static struct image *images;

static const struct unwind_table *check_table(Addr address)
{
    const struct unwind_table *table = (const void *)address;
    return address && pp_is_readable(address, sizeof(*table)) &&
                   pp_same_bytes(table->version_and_encodings, "\x01\x1b\x03\x3b", 4) &&
                   pp_is_readable(address,
                                  sizeof(*table) + table->count * sizeof(table->entries[0]))
               ? table
               : NULL;
}

/* A linker may map the first page twice, so the header is the one whose image holds `code`. */
static Addr find_header(const NSegment *code, struct pp_image *image)
{
    enum { MAX_SEGMENTS = 16 };
    Addr header = 0;
    const NSegment *segment = code;
    for (int i = 0; segment && segment->start && i < MAX_SEGMENTS; i++) {
        struct pp_image found;
        bool same_file =
            segment->kind == SkFileC && segment->dev == code->dev && segment->ino == code->ino;
        if (same_file && segment->offset == 0 && segment->hasR &&
            pp_image_read(segment->start, &found) && found.end > code->start) {
            header = segment->start;
            *image = found;
        } else if (header) {
            break;
        }
        const NSegment *before = VG_(am_find_nsegment)(segment->start - 1);
        /* A gap between segments is free space, which has no segment. */
        for (Addr at = segment->start;
             !before && !header && code->start - at < 4 << 20 && at > 4096;)
            before = VG_(am_find_nsegment)((at -= 4096) - 1);
        segment = before;
    }
    return header;
}

static void note_libc(const char *path, const struct pp_image *image)
{
    char *text = pp_session.description.libc;
    if (!VG_(strstr)(path, "/libc.so."))
        return;
    for (size_t i = 0; i < image->build_id_size && 2 * i + 2 < sizeof(pp_session.description.libc);
         i++)
        pp_format(text + 2 * i, 3, "%02x", image->build_id[i]);
}

static bool is_deleted(const char *path, const NSegment *segment)
{
    struct vg_stat status;
    return sr_isError(VG_(stat)(path, &status)) || status.ino != segment->ino;
}

static struct image *image_at(Addr address)
{
    for (struct image *image = images; image; image = image->next)
        if (address >= image->start && address < image->end)
            return image;
    const NSegment *segment = VG_(am_find_nsegment)(address);
    const char *path = segment && segment->kind == SkFileC ? VG_(am_get_filename)(segment) : NULL;
    struct pp_image found;
    Addr header = path ? find_header(segment, &found) : 0;
    if (!header || address >= found.end)
        return NULL;
    note_libc(path, &found);
    found.is_deleted = is_deleted(path, segment);
    if (!pp_is_readable(found.dynamic, 1))
        found.dynamic = 0;
    char name[VKI_PATH_MAX];
    PP_COPY(name, path);
    char *remark = VG_(strstr)(name, " (deleted)");
    if (remark && found.is_deleted)
        *remark = '\0';
    struct image *image = PP_NEW(struct image, 1);
    *image = (struct image){images,
                            header,
                            found.end,
                            found.bias,
                            pp_module_index(name, &found),
                            check_table(found.unwind_table),
                            found.is_deleted ? pp_exports_of(&found) : (struct pp_exports){0},
                            VG_(strdup)("peakprof", name),
                            NULL};
    return images = image;
}

pp_code pp_code_at(Addr address)
{
    const struct image *image = image_at(address);
    return image && image->module ? PP_CODE(image->module, address - image->bias)
                                  : PP_CODE(PP_MODULE_NONE, address);
}

struct pp_image_place pp_image_place_at(Addr address)
{
    const struct image *image = image_at(address);
    return image ? (struct pp_image_place){image->start, image->bias} : (struct pp_image_place){0};
}

struct pp_exports pp_exports_without_file(Addr address)
{
    const struct image *image = image_at(address);
    return image ? image->exports : (struct pp_exports){0};
}

const struct pp_plan *pp_plan_of_image(Addr address, uint64_t *bias)
{
    static struct pp_plan_request request;
    struct image *image = image_at(address);
    if (image && image->unplanned) {
        PP_COPY(request.path, image->unplanned);
        image->plan =
            pp_plan_ask(pp_host_getenv(pp_setting_name(PP_SETTING_PLANNER)), &request, NULL);
        VG_(free)(image->unplanned);
        image->unplanned = NULL;
    }
    *bias = image ? image->bias : 0;
    return image ? image->plan : NULL;
}

Addr pp_function_start_before(Addr address)
{
    const struct image *image = image_at(address);
    const struct unwind_table *table = image ? image->table : NULL;
    uint32_t low = 0;
    for (uint32_t high = table ? table->count : 0; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if ((Addr)table + (Addr)(Word)table->entries[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (Addr)table + (Addr)(Word)table->entries[low - 1].start : 0;
}

bool pp_images_unmap(Addr start, Addr end)
{
    bool any = false;
    for (struct image **link = &images; *link;) {
        struct image *image = *link;
        if (image->start < end && start < image->end) {
            *link = image->next;
            pp_driver_free(image->unplanned);
            VG_(free)(image);
            any = true;
        } else {
            link = &image->next;
        }
    }
    return any;
}

bool pp_guest_read(uint64_t address, void *into, size_t size)
{
    /* To read a device's register may change it. And only the kernel knows whether a page that is
     * mapped lies past the end of its file. */
    enum { WAIT = 128 };
    static const long no_time[2];
    if (!size || !VG_(am_is_valid_for_client)(address, size, VKI_PROT_READ) ||
        VKI_S_ISCHR(VG_(am_find_nsegment)(address)->mode) ||
        pp_host_syscall(__NR_futex, (long)(address & ~(uint64_t)3), WAIT, 0x5ca1ab1e, (long)no_time,
                        0) == -VKI_EFAULT)
        return false;
    VG_(memcpy)(into, (const void *)address, size);
    return true;
}
