#include "dataset/binary_dataset.h"

#include "harness.h"
#include "training/training_loop.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace ramet;
  static const Config config(
      "device=cpu num_leaves=4 min_data=1 cat_smooth=0 min_data_per_group=1");
  return fuzz_file(bytes, size, [](const std::string& path) {
    // Whatever loads must be safe to train on.
    Member(RowSet(std::make_shared<Dataset>(load_binary_dataset(path))), config).train_round();
  });
}
