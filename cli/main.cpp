#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <optional>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

#include "common/call_scope.h"
#include "common/error.h"
#include "config/parameter_help.h"
#include "config/parameter_table.h"
#include "model/model_file.h"
#include "mpi_world.h"
#include "ocl/devices.h"
#include "selftest.h"
#include "tasks.h"

namespace ramet {
namespace {

using Arguments = std::span<const std::string_view>;

constexpr std::string_view kUsage =
    R"(Ramet trains gradient-boosted trees, with the same result on every device.

usage: ramet config=FILE [key=value ...]
       ramet train data=FILE [valid=FILE] [objective=binary] [key=value ...]
       ramet predict input_model=FILE data=FILE [output_result=FILE] [key=value ...]
       ramet eval input_model=FILE data=FILE [metric=auc] [metrics_file=FILE]
       ramet describe input_model=FILE                               what it needs, and how it was made
       ramet train config=MODEL data=FILE                            repeat the run that made it
       ramet cv data=FILE [nfold=5] [output_result=FILE] [output_model=FILE] [key=value ...]
       ramet tune data=FILE [trials=32] [output_config=FILE] [key=value ...]
       ramet refit input_model=FILE data=FILE [key=value ...]
       ramet convert_model input_model=FILE [convert_model=FILE]     write the model as C
       ramet dump input_model=FILE [output_result=FILE]              write it as JSON
       ramet devices                        list the OpenCL devices
       ramet selftest [key=value ...]       check that each gives the known results
       ramet --help                         this, and all parameters with their defaults
       ramet --version
)";

// A first argument with no equals sign is the task.
Config config_of(Arguments arguments) {
  Settings settings;
  for (const std::string_view argument : arguments) {
    const bool is_task = settings.empty() && argument.find('=') == std::string_view::npos;
    settings.push_back(is_task ? Setting{"task", std::string(argument), {}}
                               : parse_setting(argument));
  }
  const auto file =
      std::ranges::find(settings, find_parameter("config"),
                        [](const Setting& setting) { return find_parameter(setting.key); });
  if (file == settings.end() || !is_model_file(file->value))
    return Config(with_config_file(std::move(settings)));
  const Model model = load_model(file->value);
  // LightGBM lists its run's files and devices too.
  std::ranges::copy_if(model.parameters, std::back_inserter(settings), [&](const Setting& setting) {
    const Parameter* parameter = find_parameter(setting.key);
    return parameter != nullptr && !setting.value.empty() &&
           (!model.version.empty() || parameter->role != Role::kRun ||
            parameter->section == "Data files");
  });
  return Config(settings);
}

// Turns an exception into a message and a status.
int reporting(bool prints, FunctionRef<int()> work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    if (prints) std::fputs("[ramet] error: out of memory\n", stderr);
  } catch (const std::exception& error) {
    if (prints) std::fprintf(stderr, "[ramet] error: %s\n", error.what());
  }
  return 1;
}

// Each process would take itself for the only one, and train on its own shard.
void require_all_ranks(const Config& config, const Collective& collective) {
  if (config.tree_learner == "serial" || MpiWorld::launched_processes() <= collective.ranks())
    return;
  fail(ErrorKind::kArgument,
       "the launcher has started {} processes, but MPI knows of {}; use the mpirun of the MPI that "
       "ramet was built with, or srun --mpi=pmix",
       MpiWorld::launched_processes(), collective.ranks());
}

// Rank 0 speaks for all.
int run_on_ranks(Arguments arguments) {
  MpiWorld world;
  Collective& collective = world.collective();
  if (collective.rank() != 0) set_log_sink([](LogLevel, std::string_view) {});
  return reporting(collective.rank() == 0, [&] {
    int status = 0;
    collective.together([&] {
      Config config = config_of(arguments);
      require_all_ranks(config, collective);
      const size_t share =
          std::thread::hardware_concurrency() / collective.largest(collective.local_rank() + 1);
      if (config.num_threads <= 0)
        config.num_threads = static_cast<int>(std::clamp<size_t>(share, 1, thread_count()));
      const CallScope scope(config.num_threads, config.verbosity);
      status = run_task(config, collective);
    });
    return status;
  });
}

// If the parameters are wrong, all ranks should say so once.
bool wants_ranks(Arguments arguments) {
  set_log_sink([](LogLevel, std::string_view) {});
  const bool wants =
      reporting(false, [&] { return config_of(arguments).tree_learner == "serial" ? 0 : 1; }) != 0;
  set_log_sink({});
  return wants;
}

int run(Arguments arguments) {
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
  } else if (arguments[0] == "selftest") {
    return run_selftest(config_of(arguments.subspan(1)));
  } else if (MpiWorld::is_launched() && wants_ranks(arguments)) {
    return run_on_ranks(arguments);
  } else {
    const Config config = config_of(arguments);
    const CallScope scope(config.num_threads, config.verbosity);
    require_all_ranks(config, single_process());
    if (MpiWorld::is_launched())
      log(LogLevel::kWarning,
          "each rank works by itself; to train together, set tree_learner=data");
    return run_task(config, single_process());
  }
  return 0;
}

}  // namespace
}  // namespace ramet

int main(int argc, char** argv) {
  // A file that outgrows its limit should be an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  return ramet::reporting(
      true, [&] { return ramet::run(std::vector<std::string_view>(argv + 1, argv + argc)); });
}
