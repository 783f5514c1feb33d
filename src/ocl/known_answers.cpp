#include "ocl/known_answers.h"

#include <mutex>
#include <set>

#include "common/embedded_source.h"
#include "common/error.h"
#include "ocl/disk_cache.h"
#include "ocl/kernels/known_answers.h"

namespace ramet::ocl {

void check_known_answers(Launcher& launcher) {
  constexpr size_t kGroups = 8;
  const DeviceInfo& device = launcher.device();
  std::vector<u64> expected(kAnswerTotals + kGroups * Launcher::kGroupSize);
  std::vector<u64> found = expected;
  for (size_t group = 0, item = 0; group < kGroups; ++group) {
    for (; item < (group + 1) * Launcher::kGroupSize; ++item) {
      const u64 answer = known_answer(item);
      expected[kAnswerTotals + item] = answer;
      expected[answer % kAnswerTotals] += answer >> 32;
    }
  }
  const Buffer answers = launcher.upload(found);
  launcher.run(launcher.kernel("known_answers.cl", "give_answers"), kGroups, answers);
  launcher.read(answers, 0, std::as_writable_bytes(std::span(found)));
  if (found == expected) return;
  fail(ErrorKind::kDevice,
       "{}: the driver ({}) gets known sums wrong, so its models could not be trusted. Update it, "
       "or try gpu_disable=fp64,int64_atomics",
       device.name, device.driver);
}

void check_if_new(Launcher& launcher) {
  static std::mutex mutex;
  static auto* const passed = new std::set<std::pair<void*, std::string>>();
  const DeviceInfo& device = launcher.device();
  const std::string defines = device_defines(device, Launcher::kGroupSize);
  const std::lock_guard lock(mutex);
  if (passed->contains({device.handle, defines})) return;
  const std::string subject = "passed " + defines + kernel_source("known_answers.cl");
  if (!load_cached(device, subject)) {
    check_known_answers(launcher);
    store_cached(device, subject, "");
  }
  passed->emplace(device.handle, defines);
}

}  // namespace ramet::ocl
