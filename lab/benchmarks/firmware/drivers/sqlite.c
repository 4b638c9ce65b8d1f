// Logs readings to an SQLite database in memory, and queries them.

#include "check.h"
#include "sqlite3.h"

static sqlite3 *database;

static int draw(sqlite3_vfs *system, int size, char *to) {
    fill(to, size, 0);
    return size;
}

// A database in memory asks for no file.
int sqlite3_os_init(void) {
    static sqlite3_vfs system = {.iVersion = 1, .mxPathname = 64, .zName = "", .xRandomness = draw};
    return sqlite3_vfs_register(&system, 1);
}

static int execute(const char *sql) {
    return sqlite3_exec(database, from_outside(sql), NULL, NULL, NULL);
}

static int gives(const char *sql, const char *expected) {
    sqlite3_stmt *query;
    CHECK(!sqlite3_prepare_v2(database, from_outside(sql), -1, &query, NULL));
    CHECK(sqlite3_step(query) == SQLITE_ROW);
    int is_same = !strcmp((const char *)sqlite3_column_text(query, 0), expected);
    return !sqlite3_finalize(query) && is_same;
}

static void log_readings(void) {
    sqlite3_stmt *insert;
    CHECK(!sqlite3_prepare_v2(database, "INSERT INTO log VALUES (?1, ?1 % 3, ?2)", -1, &insert, 0));
    for (int time = 1; time <= 900; time++) {
        CHECK(!sqlite3_bind_int(insert, 1, time) && !sqlite3_bind_double(insert, 2, time / 4.0));
        CHECK(sqlite3_step(insert) == SQLITE_DONE && !sqlite3_reset(insert));
    }
    CHECK(!sqlite3_finalize(insert));
}

int main(void) {
    CHECK(!sqlite3_open(":memory:", &database));
    CHECK(!execute("CREATE TABLE sensors (id INTEGER PRIMARY KEY, name TEXT UNIQUE);"
                   "INSERT INTO sensors VALUES (0, 'inlet'), (1, 'outlet'), (2, 'pump');"
                   "CREATE TABLE log (time INTEGER PRIMARY KEY, sensor INT, value REAL);"
                   "CREATE INDEX by_sensor ON log (sensor, value); BEGIN"));
    log_readings();
    CHECK(!execute("COMMIT; BEGIN; DELETE FROM log WHERE time > 10; ROLLBACK"));
    CHECK(execute("INSERT INTO sensors VALUES (3, 'pump')") == SQLITE_CONSTRAINT);
    CHECK(gives("SELECT sum(value) FROM log", "101362.5"));
    CHECK(!execute("UPDATE log SET value = -value WHERE sensor = 2"));
    CHECK(gives("SELECT group_concat(line) FROM (SELECT printf('%s %.2f', upper(name), max(value))"
                " AS line FROM log JOIN sensors ON id = sensor GROUP BY name ORDER BY max(value))",
                "PUMP -0.50,OUTLET 224.50,INLET 225.00"));
    CHECK(gives("SELECT count(*) FROM sensors WHERE name LIKE '%LET'", "2"));
    CHECK(gives("PRAGMA integrity_check", "ok"));
    return sqlite3_close(database);
}
