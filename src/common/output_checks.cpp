#include "common/output_checks.h"

#include "common/error.h"
#include "common/files.h"

namespace ramet {

void check_outputs(const std::vector<NamedOutput>& outputs,
                   const std::vector<std::string>& inputs) {
  for (const NamedOutput& output : outputs) {
    if (output.path.empty() || is_stream(output.path)) continue;
    const auto collides = [&](const std::string& other) {
      return !other.empty() && is_same_file(other, output.path);
    };
    for (const std::string& input : inputs) {
      if (!collides(input)) continue;
      fail(ErrorKind::kArgument, "{}={}: this would overwrite an input file", output.parameter,
           output.path);
    }
    for (const NamedOutput* other = outputs.data(); other != &output; ++other) {
      if (!collides(other->path)) continue;
      fail(ErrorKind::kArgument, "{} and {} would overwrite each other in {}", other->parameter,
           output.parameter, output.path);
    }
    const OutputFile trial(output.path);
  }
}

}  // namespace ramet
