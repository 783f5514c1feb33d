#include "common/json.h"

#include <algorithm>

#include "common/text.h"

namespace ramet {

Json parse_json(std::string_view text, std::string_view source) {
  return Json::parse(text, [&](int depth, Json::parse_event_t, const Json&) {
    if (depth > kDeepestJson) {
      fail(ErrorKind::kData, "{}: JSON is nested more than {} deep", source, kDeepestJson);
    }
    return true;
  });
}

// Declared in text.h, and defined here because the JSON library has the decoder.
bool is_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return static_cast<u8>(c) < 0x80; })) return true;
  try {
    return !Json(text).dump().empty();
  } catch (const Json::type_error&) {
    return false;
  }
}

}  // namespace ramet
