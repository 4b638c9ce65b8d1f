// Runs the SQL on standard input in a database in memory, and prints the answers.

#include "sqlite3.h"
#include <stdio.h>

static int print_row(void *unused, int count, char **values, char **names) {
    for (int index = 0; index < count; index++)
        printf("%s=%s\n", names[index], values[index] ? values[index] : "");
    return 0;
}

int main(void) {
    static char script[1 << 16];
    fread(script, 1, sizeof script - 1, stdin);
    sqlite3 *database;
    if (sqlite3_open(":memory:", &database) ||
        sqlite3_exec(database, script, print_row, NULL, NULL)) {
        fprintf(stderr, "%s\n", sqlite3_errmsg(database));
        return 1;
    }
    return sqlite3_close(database);
}
