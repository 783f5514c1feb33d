#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <filesystem>
#include <thread>

#include "common/call_scope.h"
#include "common/error.h"
#include "common/files.h"
#include "model/model_file.h"
#include "support/fixtures.h"

namespace ramet {
namespace {

size_t sum_in_parallel() {
  std::atomic<size_t> sum = 0;
  parallel_for(1000, [&](size_t task) { sum += task; });
  return sum;
}

TEST(Common, ParallelForRethrowsTheFirstFailure) {
  const CallScope scope(4, 0);
  const auto work = [](size_t task) {
    if (task >= 40) fail(ErrorKind::kData, "task {}", task);
  };
  EXPECT_EQ(error_of([&] { parallel_for(100, work); }), "task 40");
}

TEST(Common, IdleThreadsHelpWithTheLoopsOfJobs) {
  const CallScope scope(4, 0);
  std::array<std::atomic<size_t>, 2> inside{};
  // Each task waits for a second one of its loop, which only another thread can run.
  run_side_by_side(2, [&](size_t job) {
    while (thread_count() == 1) std::this_thread::yield();
    PerWorker<size_t> tasks;
    parallel_for(2, [&](size_t) {
      ++tasks.local();
      for (++inside[job]; inside[job] < 2;) std::this_thread::yield();
    });
    tasks.for_each([](size_t count) { EXPECT_LE(count, 1); });
  });
}

TEST(Common, JobsRethrowTheFirstFailure) {
  const CallScope scope(3, 0);
  const auto job = [](size_t number) {
    EXPECT_EQ(sum_in_parallel(), 499500);
    if (number >= 7) fail(ErrorKind::kData, "job {}", number);
  };
  for (int repeat = 0; repeat < 20; ++repeat)
    EXPECT_EQ(error_of([&] { run_side_by_side(30, job); }), "job 7");
}

TEST(Common, ParallelForWorksInAForkedChild) {
  const CallScope scope(4, 0);
  ASSERT_EQ(sum_in_parallel(), 499500);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(sum_in_parallel() == 499500 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Common, CallersRoundingModeNeitherMattersNorChanges) {
  const RandomTable table({.labels = Labels::kBinary});
  const std::string expected = hash_of_trees(train(table, ""));
  std::fesetround(FE_UPWARD);
  const Model model = train(table, "");
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(mode, FE_UPWARD);
  EXPECT_EQ(hash_of_trees(model), expected);
}

TEST(Common, UnfinishedOutputLeavesTheOldFile) {
  const TemporaryFolder folder;
  const std::string path = folder.write("model", "old");
  OutputFile(path).write("new");
  EXPECT_EQ(read_file(path, 10), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path("")), {}), 1);
  write_file(path, "new");
  EXPECT_EQ(read_file(path, 10), "new");
}

TEST(Common, FileErrorsNameTheFileAndTheCause) {
  const TemporaryFolder folder;
  EXPECT_THAT(error_of([&] { read_file(folder.path("absent"), 10); }),
              HasSubstr("absent: No such file"));
  EXPECT_THAT(error_of([&] { read_file(folder.path(""), 10); }), HasSubstr("Is a directory"));
  EXPECT_THAT(error_of([&] { read_file(folder.write("big", "12345"), 4); }),
              HasSubstr("limit of 4 bytes"));
  EXPECT_THAT(error_of([&] { write_file(folder.path("no/file"), ""); }), HasSubstr("cannot write"));
}

}  // namespace
}  // namespace ramet
