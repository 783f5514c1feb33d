#include "two_ranks.h"

#include <array>
#include <barrier>
#include <future>

namespace ramet {

void run_as_two_ranks(FunctionRef<void(Collective&)> work) {
  std::array<std::span<i64>, 2> given;
  const auto add_up = [&]() noexcept {
    for (size_t i = 0; i < given[0].size(); ++i)
      given[0][i] = given[1][i] = static_cast<i64>(static_cast<u64>(given[0][i]) + given[1][i]);
  };
  std::barrier both(2, add_up);
  const auto run_rank = [&](size_t rank) {
    const auto sum = [&](std::span<i64> values) {
      given[rank] = values;
      both.arrive_and_wait();
    };
    Collective collective(rank, 2, {sum, nullptr});
    collective.together([&] { work(collective); });
  };
  std::future<void> other = std::async(std::launch::async, run_rank, 1);
  run_rank(0);
  other.get();
}

}  // namespace ramet
