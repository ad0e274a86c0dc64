// ACL's start-up, errors, device and contexts. There is one device, and all contexts share it.
#include <filesystem>
#include <set>

#include "belay/isa/core.h"
#include "machine/global_memory.h"
#include "runtime/acl_call.h"
#include "runtime/process.h"
#include "runtime/rt.h"

namespace belay::runtime {
namespace {

struct ThreadState {
  aclError last_error = ACL_SUCCESS;
  std::string message;
  std::string message_taken;
  aclrtContext context = nullptr;
};

// Never destroyed, since the program's static destructors may still call ACL.
ThreadState& ThisThread() {
  thread_local auto* state = new ThreadState;
  return *state;
}

struct Contexts {
  std::mutex mutex;
  std::set<aclrtContext> live = {this};  // the device's own
  uintptr_t made = 0;

  static Contexts& Instance() {
    static auto& contexts = *new Contexts;
    return contexts;
  }
};

std::atomic<bool> initialized = false;

void CheckDevice(int32_t id) {
  if (id == 0) return;
  throw Refusal{ACL_ERROR_RT_INVALID_DEVICEID, report::Kind::kOperand,
                fmt::format("names device {}; belay has one device, number 0", id)};
}

}  // namespace

aclError NoteError(aclError code, std::string message) {
  ThisThread().message = std::move(message);
  return ThisThread().last_error = code;
}

aclError ReportRefusal(const char* call, const Refusal& refusal) {
  std::string message = fmt::format("{} {}", call, refusal.reason);
  Publish({{{refusal.kind, report::Severity::kError, report::HostSite(call)}, message}});
  return NoteError(refusal.code, std::move(message));
}

}  // namespace belay::runtime

using namespace belay;
using namespace belay::runtime;

// The file configures the vendor's logging, dumps and profiling, none of which changes a result.
aclError aclInit(const char* config_path) {
  return Serve(__func__, [&] {
    std::error_code ignored;
    Require(config_path == nullptr || *config_path == '\0' || std::filesystem::exists(config_path, ignored),
            "cannot find its configuration file, {}", config_path);
    return initialized.exchange(true) ? NoteError(ACL_ERROR_REPEAT_INITIALIZE, "aclInit is called twice") : ACL_SUCCESS;
  });
}

aclError aclFinalize() {
  initialized = false;
  return aclrtSynchronizeDevice();
}

const char* aclGetRecentErrMsg() {
  ThreadState& state = ThisThread();
  state.message_taken = std::exchange(state.message, "");
  return state.message_taken.empty() ? nullptr : state.message_taken.c_str();
}

aclError aclrtGetLastError(aclrtLastErrLevel /*level*/) { return std::exchange(ThisThread().last_error, ACL_SUCCESS); }

aclError aclrtPeekAtLastError(aclrtLastErrLevel /*level*/) { return ThisThread().last_error; }

float aclFloat16ToFloat(aclFloat16 value) { return Half::FromBits(value); }

aclFloat16 aclFloatToFloat16(float value) { return Half(value).bits(); }

aclError aclrtSetDevice(int32_t device) {
  return Serve(__func__, [&] {
    CheckDevice(device);
    ThisThread().context = &Contexts::Instance();
  });
}

aclError aclrtResetDevice(int32_t device) {
  return Serve(__func__, [&] {
    CheckDevice(device);
    Streams::Instance().SynchronizeAll();
  });
}

aclError aclrtResetDeviceForce(int32_t device) { return aclrtResetDevice(device); }

aclError aclrtGetDevice(int32_t* device) {
  return Serve(__func__, [&] {
    Output(device) = 0;
    return ThisThread().context != nullptr ? ACL_SUCCESS : NoteError(ACL_ERROR_RT_CONTEXT_NULL, "no device is set");
  });
}

aclError aclrtGetDeviceCount(uint32_t* count) {
  return Serve(__func__, [&] { Output(count) = 1; });
}

aclError aclrtGetRunMode(aclrtRunMode* mode) {
  return Serve(__func__, [&] { Output(mode) = ACL_HOST; });
}

const char* aclrtGetSocName() { return ProcessSoc().name.data(); }

aclError aclrtSynchronizeDevice() {
  Streams::Instance().SynchronizeAll();
  return ACL_SUCCESS;
}

aclError aclrtCreateContext(aclrtContext* context, int32_t device) {
  return Serve(__func__, [&] {
    CheckDevice(device);
    Contexts& contexts = Contexts::Instance();
    const std::lock_guard lock(contexts.mutex);
    Output(context) = ThisThread().context = reinterpret_cast<aclrtContext>(++contexts.made);
    contexts.live.insert(*context);
  });
}

aclError aclrtDestroyContext(aclrtContext context) {
  return Serve(__func__, [&] {
    Contexts& contexts = Contexts::Instance();
    const std::lock_guard lock(contexts.mutex);
    Require(context != &contexts && contexts.live.erase(context) > 0, "has no live context from aclrtCreateContext");
    if (ThisThread().context == context) ThisThread().context = nullptr;
  });
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  return Serve(__func__, [&] {
    Contexts& contexts = Contexts::Instance();
    const std::lock_guard lock(contexts.mutex);
    Require(contexts.live.contains(context), "has a context that was never created or is already destroyed");
    ThisThread().context = context;
  });
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  return Serve(__func__, [&] {
    Output(context) = ThisThread().context;
    return *context != nullptr ? ACL_SUCCESS : NoteError(ACL_ERROR_RT_CONTEXT_NULL, "no context is set");
  });
}

rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* length) {
  return Serve(__func__, [&] {
    Output(address) = reinterpret_cast<uint64_t>(machine::GlobalMemory::Instance().doorbell());
    Output(length) = kBlockBytes;
  });
}

rtError_t rtGetAiCoreCount(uint32_t* count) {
  return Serve(__func__, [&] { Output(count) = ProcessSoc().cube_cores; });
}

rtError_t rtDeviceSynchronize() { return aclrtSynchronizeDevice(); }
