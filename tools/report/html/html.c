/* SPDX-License-Identifier: MIT */
/* One file that needs no network: the scripts of page/, then their data. */
#include "html.h"
#include "page_data.h"
#include "tools/report/export/gzip.h"
#include "tools/report/html/page_shell.h"

/* With no "<" in it, no text can end its element. */
static void write_json(FILE *out, json_object *report)
{
    for (const char *at = json_object_to_json_string_ext(report, JSON_C_TO_STRING_PLAIN); *at;
         at++) {
        if (*at == '<')
            fputs("\\u003c", out);
        else
            fputc(*at, out);
    }
}

static void write_numbers(FILE *out, const GArray *numbers)
{
    g_autoptr(GString) bytes = page_pack_numbers(numbers);
    g_autoptr(GBytes) packed = gzip_bytes(bytes->str, (guint)bytes->len);
    g_autofree char *text =
        g_base64_encode(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    fputs(text, out);
}

void export_html(FILE *out, const struct selection *selection)
{
    g_autoptr(GArray) numbers = g_array_sized_new(false, true, sizeof(double), 1);
    json_object *report = page_report(selection, numbers);
    fwrite(page_shell, 1, sizeof(page_shell), out);
    fputs("<script type=\"application/json\" id=\"report\">", out);
    write_json(out, report);
    fprintf(out, "</script>\n<script type=\"application/gzip\" id=\"numbers\" data-count=\"%u\">",
            numbers->len);
    write_numbers(out, numbers);
    fputs("</script>\n", out);
    json_object_put(report);
}
