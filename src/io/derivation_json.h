#pragma once

#include <span>

#include "common/json.h"
#include "io/derivation.h"

namespace ramet {

Json derivations_to_json(std::span<const Derivation> derivations);

// They are numbered from `columns` on. `source` names the file in messages.
std::vector<Derivation> derivations_from_json(const Json& json, size_t columns,
                                              std::string_view source);

}  // namespace ramet
