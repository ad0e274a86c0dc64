#include "report/formats.h"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

namespace belay::report {
namespace {

using Json = nlohmann::ordered_json;
using Line = Diagnostic::Line;

std::string Dump(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

std::string Uri(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char c : path) {
    const bool plain = c < 0x80 && (std::isalnum(c) != 0 || std::string_view("/-._~").find(c) != std::string::npos);
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return uri;
}

// SARIF reads braces as placeholders and [text](target) as a link.
Json SarifMessage(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    if (c == '(' && plain.ends_with(']')) plain += ' ';
    plain.append(c == '{' || c == '}' ? 2 : 1, c);
  }
  return {{"text", plain}};
}

Json SarifLocation(const Line& line) {
  Json file = {{"uri", Uri(line.file)}};
  if (!line.file.starts_with('/')) file["uriBaseId"] = "SRCROOT";
  return {{"physicalLocation", {{"artifactLocation", file}, {"region", {{"startLine", line.number}}}}}};
}

Json SarifResult(const Diagnostic& diagnostic) {
  std::string text = diagnostic.head.message;
  Json related = Json::array();
  for (const Line& line : diagnostic.related) {
    if (line.file.empty()) {
      text += "\n" + line.message;
      continue;
    }
    related.push_back(SarifLocation(line));
    related.back().update({{"id", related.size()}, {"message", SarifMessage(line.message)}});
  }
  return {{"ruleId", diagnostic.kind_name()},
          {"level", diagnostic.severity_name()},
          {"message", SarifMessage(text)},
          {"locations", diagnostic.head.file.empty() ? Json::array() : Json::array({SarifLocation(diagnostic.head)})},
          {"relatedLocations", related}};
}

}  // namespace

std::string ToJson(std::string_view soc, std::span<const Diagnostic> diagnostics) {
  const auto record = [](const Line& line) {
    const bool placed = !line.file.empty();
    return Json{{"message", line.message},
                {"file", placed ? Json(line.file) : Json()},
                {"line", placed ? Json(line.number) : Json()}};
  };
  Json findings = Json::array();
  for (const Diagnostic& diagnostic : diagnostics) {
    Json finding = {{"kind", diagnostic.kind_name()}, {"severity", diagnostic.severity_name()}};
    finding.update(record(diagnostic.head));
    finding["related"] = Json::array();
    for (const Line& line : diagnostic.related) finding["related"].push_back(record(line));
    findings.push_back(std::move(finding));
  }
  return Dump({{"version", 1}, {"soc", soc}, {"findings", findings}});
}

std::string ToSarif(std::span<const Diagnostic> diagnostics) {
  Json rules = Json::array();
  for (const std::string_view kind : kKindNames) rules.push_back({{"id", kind}});
  Json results = Json::array();
  for (const Diagnostic& diagnostic : diagnostics) results.push_back(SarifResult(diagnostic));
  std::error_code gone;
  const Json run = {
      {"tool", {{"driver", {{"name", "belay"}, {"version", BELAY_VERSION}, {"rules", rules}}}}},
      {"originalUriBaseIds", {{"SRCROOT", {{"uri", Uri((std::filesystem::current_path(gone) / "").string())}}}}},
      {"results", results}};
  return Dump({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({run})}});
}

}  // namespace belay::report
