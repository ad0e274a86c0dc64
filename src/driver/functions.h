// Finds the functions that are marked as device code.
#pragma once

#include "driver/tokens.h"

namespace belay::driver {

struct Parameter {
  Span declaration;  // without the default value
  int name;          // if it has none, the token that a name would follow
  bool named;
};

struct DeviceFunction {
  Span head;  // all before the name
  int name;
  std::vector<Parameter> parameters;
  Span body;  // from the first brace to the last; empty in a mere declaration
  bool kernel;
  bool in_namespace;  // not in a class or another function

  bool defined() const { return body.begin < body.end; }
};

// The number of tokens in the qualifier `__aicore__` or `[aicore]`, or a variant of them; 0 if none starts here.
int DeviceQualifierLength(const Tokens& tokens, int at);

std::vector<DeviceFunction> FindDeviceFunctions(const Tokens& tokens);

}  // namespace belay::driver
