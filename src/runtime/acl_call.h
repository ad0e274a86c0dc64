// What the ACL functions share: a bad argument is both an error code and a finding, since few programs look at codes.
#pragma once

#include <fmt/format.h>

#include "acl/acl.h"
#include "report/finding.h"
#include "runtime/streams.h"

namespace belay::runtime {

struct Refusal {
  aclError code;
  report::Kind kind;
  std::string reason;  // follows the call's name
};

template <typename... Args>
void Require(bool holds, fmt::format_string<Args...> reason, Args&&... args) {
  if (!holds)
    throw Refusal{ACL_ERROR_INVALID_PARAM, report::Kind::kOperand, fmt::format(reason, std::forward<Args>(args)...)};
}

template <typename T>
T& Output(T* pointer) {
  Require(pointer != nullptr, "has a null pointer for its result");
  return *pointer;
}

StreamId StreamOf(aclrtStream handle);

// Sets what aclrtGetLastError and aclGetRecentErrMsg return.
aclError NoteError(aclError code, std::string message);
aclError ReportRefusal(const char* call, const Refusal& refusal);

// The body returns nothing or an error code, or throws a Refusal.
template <typename Body>
aclError Serve(const char* call, Body body) {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return ACL_SUCCESS;
    } else {
      return body();
    }
  } catch (const Refusal& refusal) {
    return ReportRefusal(call, refusal);
  }
}

}  // namespace belay::runtime
