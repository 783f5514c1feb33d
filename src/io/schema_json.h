#pragma once

#include "common/json.h"
#include "io/input_schema.h"

namespace ramet {

// The categories as a JSON list, with whole numbers written as integers and blank entries as null.
Json dictionary_to_json(const Dictionary& dictionary);

// For callers of the C API, with a name, a role, a type, and categories or null, for every feature.
Json schema_summary(const InputSchema& schema);

Json schema_to_json(const InputSchema& schema);
InputSchema schema_from_json(const Json& json, std::string_view source);

}  // namespace ramet
