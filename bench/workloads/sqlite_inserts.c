/* SPDX-License-Identifier: MIT */
/* Inserts into an indexed table, one to a region. */
#include <peakprof.h>
#include <sqlite3.h>
#include <stdlib.h>

static __attribute__((noinline)) void insert_row(sqlite3_stmt *insert, long row)
{
    sqlite3_bind_int64(insert, 1, row * 2654435761 % 1000003);
    sqlite3_step(insert);
    sqlite3_reset(insert);
}

int main(int count, char **arguments)
{
    long rows = count > 1 ? strtol(arguments[1], NULL, 10) : 150000;
    sqlite3 *database;
    sqlite3_stmt *insert;
    if (sqlite3_open(":memory:", &database) ||
        sqlite3_exec(database, "CREATE TABLE t(key, note); CREATE INDEX i ON t(key); BEGIN", NULL,
                     NULL, NULL) ||
        sqlite3_prepare_v2(database, "INSERT INTO t VALUES(?, 'a reading from some sensor')", -1,
                           &insert, NULL))
        return 1;
    for (long row = 0; row < rows; row++) {
        PEAKPROF_BEGIN("insert");
        insert_row(insert, row);
        PEAKPROF_END("insert");
    }
    sqlite3_finalize(insert);
    return sqlite3_close(database);
}
