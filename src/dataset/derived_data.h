#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

namespace ramet {

// What has been computed from a dataset and is worth keeping for the next training, such as its
// bins on a device. There is one item of each type. Threads may share it.
class DerivedData {
 public:
  // Calls use(item) while no other thread can, and returns its result. The item starts as Item().
  template <typename Item, typename Use>
  auto with(const Use& use) const {
    const std::lock_guard lock(*mutex_);
    std::shared_ptr<void>& item = items_[typeid(Item)];
    if (!item) item = std::make_shared<Item>();
    return use(*static_cast<Item*>(item.get()));
  }

  // Call when the dataset changes.
  void clear() { items_.clear(); }

 private:
  // Making one item may need another.
  std::unique_ptr<std::recursive_mutex> mutex_ = std::make_unique<std::recursive_mutex>();
  mutable std::map<std::type_index, std::shared_ptr<void>> items_;
};

}  // namespace ramet
