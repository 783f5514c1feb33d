#include "c_api/collective_api.h"

#include "c_api/boundary.h"

namespace ramet {
namespace {

// A ramet_collective has no room for a gather, so this `sum` marks a context that has one.
int32_t sum_of_transport(void* context, int64_t* values, int64_t count) {
  const auto* transport = static_cast<const ramet_transport*>(context);
  return transport->sum(transport->context, values, count);
}

void require_success(int32_t status, std::string_view step) {
  if (status != 0) fail(ErrorKind::kNetwork, "the collective's {} returned {}", step, status);
}

}  // namespace

std::shared_ptr<Collective> collective_of(const ramet_collective* given) {
  if (given == nullptr) return std::make_shared<Collective>();
  if (given->sum == nullptr || given->rank < 0 || given->rank >= given->ranks)
    fail(ErrorKind::kArgument, "the collective has no sum, or is rank {} of {}", given->rank,
         given->ranks);
  Collective::Transport transport;
  transport.sum = [own = *given](std::span<i64> values) {
    require_success(own.sum(own.context, values.data(), std::ssize(values)), "sum");
  };
  if (given->sum == sum_of_transport) {
    const ramet_transport own = *static_cast<const ramet_transport*>(given->context);
    transport.ends_all_on_failure = own.ends_all_on_failure != 0;
    transport.gather = [own](std::span<i64> values, std::span<const i64> counts) {
      require_success(own.gather(own.context, values.data(), counts.data()), "gather");
    };
  }
  return std::make_shared<Collective>(given->rank, given->ranks, std::move(transport));
}

}  // namespace ramet

using namespace ramet;

ramet_status ramet_collective_set_transport(ramet_collective* collective,
                                            ramet_transport* transport) {
  return guarded([&] {
    if (required(transport, "transport")->sum == nullptr || transport->gather == nullptr)
      fail(ErrorKind::kArgument, "a transport needs both its sum and its gather");
    required(collective, "collective")->sum = sum_of_transport;
    collective->context = transport;
  });
}
