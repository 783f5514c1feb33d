#include "network/collective.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "common/error.h"
#include "math/random.h"

namespace ramet {
namespace {

// Every rank is throwing it.
class SharedFailure : public Error {
  using Error::Error;
};

// MPI counts in 32 bits.
constexpr size_t kMostWordsAtOnce = size_t{1} << 26;

constexpr u64 kGathering = ~u64{0};
constexpr u64 kFinishing = ~u64{1};

std::string failure_of(ErrorKind kind, const char* message) {
  return static_cast<char>(kind) + std::string(message);
}

}  // namespace

Collective::Collective(size_t rank, size_t ranks, Transport transport)
    : rank_(rank), ranks_(ranks), transport_(std::move(transport)) {}

void Collective::use_transport(size_t bytes, FunctionRef<void()> call) {
  if (is_broken_) fail(ErrorKind::kNetwork, "an earlier sum over the ranks has failed");
  is_broken_ = true;
  call();
  is_broken_ = false;
  bytes_sent_ += bytes;
}

void Collective::exchange(std::span<i64> values) {
  use_transport(values.size_bytes(), [&] {
    for (size_t done = 0; done < values.size(); done += kMostWordsAtOnce)
      transport_.sum(values.subspan(done, std::min(kMostWordsAtOnce, values.size() - done)));
  });
}

// The other ranks' words are zeros so far.
void Collective::fill_in(std::span<i64> words, std::span<const i64> counts) {
  if (transport_.gather && !words.empty() && words.size() <= kMostWordsAtOnce)
    use_transport(words.size_bytes(), [&] { transport_.gather(words, counts); });
  else
    exchange(words);
}

std::vector<std::string> Collective::exchange_bytes(std::string_view own) {
  std::vector<i64> sizes(ranks_);
  sizes[rank_] = std::ssize(own);
  exchange(sizes);
  std::vector<i64> counts;
  std::vector<size_t> starts{0};
  for (const i64 size : sizes) {
    counts.push_back(static_cast<i64>(ceil_div(size, sizeof(i64))));
    starts.push_back(starts.back() + counts.back());
  }
  std::vector<i64> words(starts.back());
  own.copy(reinterpret_cast<char*>(words.data() + starts[rank_]), own.size());
  fill_in(words, counts);
  std::vector<std::string> parts(ranks_);
  for (size_t rank = 0; rank < ranks_; ++rank)
    parts[rank].assign(reinterpret_cast<const char*>(words.data() + starts[rank]), sizes[rank]);
  return parts;
}

void Collective::meet(u64 step, std::string_view failure) {
  if (transport_.ends_all_on_failure) return;
  const auto token = static_cast<i64>(mix(0, step) >> 32);
  std::array<i64, 2> words{failure.empty() ? 0 : 1, token};
  exchange(words);
  if (words[0] == 0) {
    if (words[1] == token * static_cast<i64>(ranks_)) return;
    throw SharedFailure(
        ErrorKind::kArgument,
        "the ranks are out of step; give them the same parameters and kinds of data");
  }
  const std::vector<std::string> failures = exchange_bytes(failure);
  const auto first = std::ranges::find_if_not(failures, &std::string::empty);
  const bool is_common = std::ranges::count(failures, *first) == std::ssize(failures);
  throw SharedFailure(
      static_cast<ErrorKind>(first->front()),
      (is_common ? "" : fmt::format("rank {}: ", first - failures.begin())) + first->substr(1));
}

void Collective::together(FunctionRef<void()> work) {
  if (!is_shared() || transport_.ends_all_on_failure) return work();
  std::string failure;
  try {
    work();
  } catch (const SharedFailure&) {
    throw;
  } catch (const Error& error) {
    if (is_broken_) throw;
    failure = failure_of(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    failure = failure_of(ErrorKind::kMemory, "out of memory");
  } catch (const std::exception& error) {
    failure = failure_of(ErrorKind::kInternal, error.what());
  }
  meet(kFinishing, failure);
}

void Collective::sum(std::span<i64> values) {
  if (!is_shared()) return;
  meet(values.size());
  exchange(values);
}

std::vector<std::string> Collective::gather(std::string_view own) {
  if (!is_shared()) return {std::string(own)};
  meet(kGathering);
  return exchange_bytes(own);
}

void Collective::gather_alike(std::span<const std::byte> own, std::vector<i64>& all) {
  const size_t words = ceil_div(own.size(), sizeof(i64));
  all.assign(words * ranks_, 0);
  std::ranges::copy(own, reinterpret_cast<std::byte*>(all.data() + words * rank_));
  if (!is_shared()) return;
  meet(mix(kGathering, words));
  fill_in(all, std::vector(ranks_, static_cast<i64>(words)));
}

std::vector<std::string> Collective::gather_words(std::vector<std::string> own) {
  if (!is_shared()) return own;
  std::vector<size_t> sizes;
  std::vector<char> letters;
  for (const std::string& word : own) {
    sizes.push_back(word.size());
    letters.insert(letters.end(), word.begin(), word.end());
  }
  letters = gather_items(std::move(letters));
  std::vector<std::string> words;
  const char* next = letters.data();
  for (const size_t size : gather_items(std::move(sizes))) {
    words.emplace_back(next, next + size);
    next += size;
  }
  return words;
}

void Collective::maximum(std::span<i64> values) {
  std::vector<i64> all;
  gather_alike(std::as_bytes(values), all);
  for (size_t i = 0; i < all.size(); ++i)
    values[i % values.size()] = std::max(values[i % values.size()], all[i]);
}

size_t Collective::total(size_t count) {
  auto value = static_cast<i64>(count);
  sum({&value, 1});
  return value;
}

size_t Collective::total_before(size_t count) {
  const std::vector<size_t> counts = gather_items(std::vector{count});
  return std::accumulate(counts.data(), counts.data() + rank_, size_t{0});
}

size_t Collective::largest(size_t count) {
  auto value = static_cast<i64>(count);
  maximum({&value, 1});
  return value;
}

size_t Collective::local_rank(std::string_view group) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::vector<std::string> hosts = gather(fmt::format("{} {}", host.data(), group));
  return std::count(hosts.data(), hosts.data() + rank_, hosts[rank_]);
}

Collective& single_process() {
  static Collective collective;
  return collective;
}

}  // namespace ramet
