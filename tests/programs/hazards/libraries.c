/* SPDX-License-Identifier: MIT */
/* Iterations of SQLite, which writes to the file that is named, or of zlib, which reads it. */
#include <peakprof.h>
#include <sqlite3.h>
#include <string.h>
#include <zlib.h>

int main(int count, char **arguments)
{
    const char *path = arguments[count - 1];
    peakprof_region *step = peakprof_region_get("step");
    sqlite3 *database = NULL;
    if (strcmp(arguments[1], "sqlite") == 0) {
        sqlite3_open(path, &database);
        sqlite3_exec(database, "PRAGMA synchronous=OFF; CREATE TABLE t(n)", NULL, NULL, NULL);
    }
    for (int i = 0; i < 20; i++) {
        char bytes[100];
        peakprof_region_begin(step);
        if (database) {
            sqlite3_exec(database, "INSERT INTO t VALUES(zeroblob(700))", NULL, NULL, NULL);
        } else {
            gzFile file = gzopen(path, i % 2 ? "rb" : "wb");
            i % 2 ? gzread(file, bytes, sizeof(bytes)) : gzputs(file, path);
            gzclose(file);
        }
        peakprof_region_end(step);
    }
    return sqlite3_close(database);
}
