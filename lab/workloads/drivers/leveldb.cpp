// leveldb KEYS: writes, reads and scans a database. Only the main thread runs the library's code.
#include "common.h"
#include "leveldb/db.h"
#include "leveldb/env.h"
#include "leveldb/filter_policy.h"
#include "leveldb/write_batch.h"
#include <memory>

static std::string key() { return "key" + std::to_string(next_random() % 100000); }

int main(int argc, char **argv) {
    leveldb::Options options;
    options.create_if_missing = true;
    options.write_buffer_size = 64 << 20;
    options.filter_policy = leveldb::NewBloomFilterPolicy(10);
    long found = 0;
    // The second opening turns the log into a table. More tables could start a compaction thread.
    for (int opening = 0; opening < 2; opening++) {
        leveldb::DB *opened;
        CHECK(leveldb::DB::Open(options, "database", &opened).ok());
        std::unique_ptr<leveldb::DB> database(opened);
        std::string value;
        for (int i = 0; i < atoi(argv[1]); i += 4) {
            leveldb::WriteBatch batch;
            for (int j = 0; j < 3; j++) batch.Put(key(), std::string(next_random() % 150, 'v'));
            batch.Delete(key());
            CHECK(database->Write({}, &batch).ok());
        }
        for (int i = 0; i < atoi(argv[1]); i++) found += database->Get({}, key(), &value).ok();
        std::unique_ptr<leveldb::Iterator> cursor(database->NewIterator({}));
        for (cursor->SeekToFirst(); cursor->Valid(); cursor->Next()) found++;
    }
    printf("%ld\n", found);
}
