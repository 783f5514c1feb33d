#include "booster_handle.h"

namespace ramet::compat {

std::shared_ptr<const Model> BoosterHandle::model() {
  if (snapshot) return snapshot;
  Model whole = booster ? booster->model() : fixed;
  if (booster) {
    size_t replaced = 0;
    for (size_t round = 0; round < fixed_rounds; ++round)
      replaced += booster->ensemble().rounds()[round].trees.size();
    whole.trees.erase(whole.trees.begin(), whole.trees.begin() + static_cast<i64>(replaced));
    whole.trees.insert(whole.trees.begin(), fixed.trees.begin(), fixed.trees.end());
  }
  return snapshot = std::make_shared<const Model>(std::move(whole));
}

Model& BoosterHandle::model_to_change() {
  fixed = *model();
  fixed_rounds = booster ? booster->rounds() : 0;
  snapshot = nullptr;
  return fixed;
}

Member& BoosterHandle::training() {
  if (!booster) fail(ErrorKind::kArgument, "the booster was loaded, and has no training data");
  return *booster;
}

Member& BoosterHandle::training_to_change() {
  snapshot = nullptr;
  return training();
}

int answer_for(BoosterHandle* handle, FunctionRef<void(BoosterHandle&)> body) noexcept {
  return answer([&] {
    const std::scoped_lock lock(required(handle, "handle")->mutex);
    if (!handle->booster) return body(*handle);
    run_with(handle->booster->config(), [&] { body(*handle); });
  });
}

}  // namespace ramet::compat
