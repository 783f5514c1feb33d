#include "io/derivation_json.h"

#include <algorithm>
#include <array>

namespace ramet {
namespace {

constexpr std::array<std::string_view, 12> kKinds{
    "text_length", "token_count", "token_score", "date_of_number", "calendar_part", "steps",
    "lookup",      "pair",        "sum",         "difference",     "product",       "ratio"};
static_assert(kKinds.size() == kRatio + 1);

// Reading a feature recurses through its operands.
constexpr size_t kDeepestDerivation = 8;

// Tables are long, and mostly of whole numbers.
Json short_numbers(std::span<const double> numbers) {
  Json list = Json::array();
  for (const double number : numbers) {
    const bool is_whole = number == std::floor(number) && std::abs(number) < 0x1p53;
    list.push_back(is_whole ? Json(static_cast<i64>(number)) : Json(number));
  }
  return list;
}

bool has_sound_table(const Derivation& made) {
  if (std::ranges::adjacent_find(made.keys, std::greater_equal()) != made.keys.end()) return false;
  if (made.kind == kSteps) return made.values.size() == made.keys.size() + 1;
  return made.keys.empty() || made.values.size() == made.keys.size();
}

}  // namespace

Json derivations_to_json(std::span<const Derivation> derivations) {
  Json list = Json::array();
  for (const Derivation& derivation : derivations) {
    Json json{{"kind", kKinds[derivation.kind]}, {"of", derivation.operands()}};
    if (derivation.option != 0) json["option"] = derivation.option;
    if (!derivation.keys.empty()) json["keys"] = short_numbers(derivation.keys);
    if (!derivation.values.empty()) json["values"] = short_numbers(derivation.values);
    if (derivation.fallback) json["fallback"] = *derivation.fallback;
    list.push_back(std::move(json));
  }
  return list;
}

std::vector<Derivation> derivations_from_json(const Json& json, size_t columns,
                                              std::string_view source) {
  std::vector<Derivation> derivations;
  std::vector<size_t> depths;
  const auto require = [&](bool holds, std::string_view problem) {
    if (!holds)
      fail(ErrorKind::kData, "{}: derived feature {} {}", source, derivations.size(), problem);
  };
  for (const Json& entry : json) {
    const auto kind = static_cast<u32>(
        std::ranges::find(kKinds, entry.at("kind").get<std::string>()) - kKinds.begin());
    require(kind < kKinds.size(), "is of an unknown kind");
    const auto operands = entry.at("of").get<std::vector<size_t>>();
    require(operands.size() == (has_two_operands(kind) ? 2 : 1),
            "has the wrong number of operands");
    size_t depth = 1;
    for (const size_t operand : operands) {
      require(operand < columns + (reads_tokens(kind) ? 0 : derivations.size()),
              "has an operand that is out of range");
      if (operand >= columns) depth = std::max(depth, depths[operand - columns] + 1);
    }
    require(depth <= kDeepestDerivation,
            fmt::format("is nested more than {} deep", kDeepestDerivation));
    Derivation made{.kind = kind,
                    .first = static_cast<u32>(operands[0]),
                    .second = static_cast<u32>(operands.size() > 1 ? operands[1] : 0),
                    .option = entry.value("option", 0U),
                    .keys = entry.value("keys", std::vector<double>()),
                    .values = entry.value("values", std::vector<double>())};
    if (entry.contains("fallback")) made.fallback = entry.at("fallback").get<double>();
    require(has_sound_table(made), "has keys that are out of order, or do not match its values");
    depths.push_back(depth);
    derivations.push_back(std::move(made));
  }
  return derivations;
}

}  // namespace ramet
