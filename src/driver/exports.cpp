#include "driver/exports.h"

#include "driver/functions.h"

namespace belay::driver {

void ExportKernels(Tokens& tokens) {
  for (const DeviceFunction& kernel : FindDeviceFunctions(tokens)) {
    if (!kernel.kernel || !kernel.defined() || !kernel.in_namespace) continue;
    std::string name(tokens[kernel.name]);
    for (int at = kernel.name - 2; tokens[at + 1] == "::" && tokens.IsName(at) && tokens[at] != "void"; at -= 2) {
      name.insert(0, fmt::format("{}::", tokens[at]));
    }
    bool is_template = tokens.Has(kernel.head, {"template"});
    std::vector<std::string_view> names;
    std::vector<std::string> declarations;
    for (const Parameter& parameter : kernel.parameters) {
      is_template = is_template || tokens.Has(parameter.declaration, {"auto"});
      names.push_back(parameter.named ? tokens[parameter.name] : "?");
      declarations.push_back(tokens.Spell(parameter.declaration));
    }
    const std::string address =
        is_template ? "" : fmt::format(", static_cast<void (*)({})>({})", fmt::join(declarations, ", "), name);
    tokens.Append(kernel.body.end - 1,
                  fmt::format(R"( struct belay_scope{0}; static const ::belay::Exported belay_export{0}()"
                              R"(::belay::Export{{typeid(belay_scope{0}*).name(), "{1}", "{2}"}}{3});)",
                              kernel.name, name, fmt::join(names, " "), address));
  }
}

}  // namespace belay::driver
