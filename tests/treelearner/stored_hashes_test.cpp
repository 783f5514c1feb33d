#include "model/model_file.h"
#include "ocl/devices.h"
#include "support/fixtures.h"

namespace ramet {
namespace {

// These pin the trees across machines, compilers and drivers. One that changes means that this
// version trains other models than the last.
TEST(StoredHashes, HoldOnTheCpuAndOnOpenCl) {
  const std::string device = ocl::choose_device(ocl::DeviceSettings(Config("device=opencl"))).name;
  std::cout << "OpenCL device: " << device << '\n';
  if (const char* expected = std::getenv("RAMET_TEST_DEVICE")) {
    ASSERT_THAT(device, HasSubstr(expected));
  }
  struct Case {
    TableRecipe recipe;
    const char* parameters;
    const char* hash;
  };
  const Case cases[] = {
      {{.smooth = 20}, "max_bin=255", "9294ed941ef451ba"},
      {{.smooth = 20, .labels = Labels::kBinary, .weighted = true},
       "max_bin=63",
       "a4627aa036d319c4"},
      {{.smooth = 20, .labels = Labels::kThreeClasses}, "max_bin=15", "f825acbe5b7218ad"},
      {{.categories = {4, 300}, .one_hot = 20, .thin = 400},
       "enable_bundle=false cat_smooth=2",
       "c4b0d2b1d7cb0257"},
  };
  for (const auto& [recipe, parameters, hash] : cases) {
    for (const char* learner : {"cpu", "opencl"}) {
      EXPECT_EQ(hash_of_trees(train(RandomTable(recipe),
                                    fmt::format("num_trees=3 device={} {}", learner, parameters))),
                hash)
          << learner << " " << parameters;
    }
  }
}

}  // namespace
}  // namespace ramet
