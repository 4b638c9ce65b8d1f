// Fills, indexes, changes and queries a database in memory, and prints the answers.

#include "sqlite3.h"
#include <stdio.h>

static const char WORK[] =
    "CREATE TABLE item(id INTEGER PRIMARY KEY, kind, name);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 150000)"
    "  INSERT INTO item SELECT i, i * 7919 % 1000, printf('%x', i * 2654435761 % 1000003) FROM n;"
    "CREATE INDEX by_name ON item(name);"
    "UPDATE item SET kind = kind + 1 WHERE name LIKE '%a%';"
    "DELETE FROM item WHERE id % 7 = 0;"
    "SELECT kind, count(*), max(name) FROM item GROUP BY kind ORDER BY 2 DESC, 1 LIMIT 5;"
    "SELECT count(*) FROM item a JOIN item b ON b.name = substr(a.name, 2);";

static int print_row(void *unused, int count, char **values, char **names) {
    for (int index = 0; index < count; index++)
        printf("%s=%s\n", names[index], values[index]);
    return 0;
}

int main(void) {
    sqlite3 *database;
    return sqlite3_open(":memory:", &database) ||
           sqlite3_exec(database, WORK, print_row, NULL, NULL) || sqlite3_close(database);
}
