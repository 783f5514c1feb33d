#include "io/parquet/python_choice.h"

#include <cstdlib>
#include <filesystem>
#include <mutex>

namespace ramet {
namespace {

std::mutex choice_mutex;
std::string chosen_program;

}  // namespace

std::string python_for_parquet() {
  if (const char* program = std::getenv("RAMET_PYTHON")) return program;
  const std::lock_guard lock(choice_mutex);
  if (!chosen_program.empty()) return chosen_program;
  const std::string_view built = RAMET_PYTHON;
  if (!built.starts_with("./")) return std::string(built);
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(built.substr(2));
}

void set_python_for_parquet(std::string program) {
  const std::lock_guard lock(choice_mutex);
  chosen_program = std::move(program);
}

}  // namespace ramet
