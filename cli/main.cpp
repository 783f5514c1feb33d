#include <algorithm>
#include <cstdio>
#include <span>

#include "common/call_scope.h"
#include "config/parameter_help.h"
#include "ocl/devices.h"
#include "tasks.h"

namespace {

constexpr std::string_view kUsage =
    R"(Ramet trains gradient-boosted trees, with the same result on every device.

usage: ramet config=FILE [key=value ...]
       ramet train data=FILE [valid=FILE] [objective=binary] [key=value ...]
       ramet predict input_model=FILE data=FILE [output_result=FILE] [key=value ...]
       ramet cv data=FILE [nfold=5] [key=value ...]
       ramet refit input_model=FILE data=FILE [key=value ...]
       ramet devices          list the OpenCL devices
       ramet --help           this, and all parameters with their defaults
       ramet --version
)";

int run(std::span<const std::string_view> arguments) {
  using namespace ramet;
  const auto has = [&](std::string_view flag) {
    return std::ranges::find(arguments, flag) != arguments.end();
  };
  if (arguments.empty()) {
    fmt::print(stderr, "{}", kUsage);
    return 1;
  }
  if (has("--help") || has("-h") || arguments[0] == "help") {
    fmt::print("{}{}", kUsage, parameters_as_text());
  } else if (has("--help-markdown")) {
    fmt::print("{}", parameters_as_markdown());
  } else if (has("--version")) {
    fmt::print("ramet {}\n", RAMET_VERSION);
  } else if (arguments[0] == "devices") {
    fmt::print("{}", ocl::describe_devices());
  } else {
    Settings settings;
    for (const std::string_view argument : arguments) {
      const bool is_task = settings.empty() && argument.find('=') == std::string_view::npos;
      settings.push_back(is_task ? Setting{"task", std::string(argument), {}}
                                 : parse_setting(argument));
    }
    const Config config(with_config_file(std::move(settings)));
    const CallScope scope(config.num_threads, config.verbosity);
    return run_task(config);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(std::vector<std::string_view>(argv + 1, argv + argc));
  } catch (const std::bad_alloc&) {
    std::fputs("[ramet] error: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "[ramet] error: %s\n", error.what());
  }
  return 1;
}
