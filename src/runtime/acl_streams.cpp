// ACL's streams and events.
#include "runtime/acl_call.h"
#include "runtime/rt.h"

namespace belay::runtime {
namespace {

using namespace std::chrono_literals;
using Time = std::chrono::steady_clock::time_point;

// The latest record of an event. One that was never recorded holds nobody up.
struct Record {
  StreamClock clock;
  std::shared_ptr<Time> reached;
};

class Events {
 public:
  static Events& Instance() {
    static auto& events = *new Events;
    return events;
  }

  aclrtEvent Create() {
    const std::lock_guard lock(mutex_);
    return records_.try_emplace(reinterpret_cast<aclrtEvent>(++made_)).first->first;
  }

  Record Get(aclrtEvent event) {
    const std::lock_guard lock(mutex_);
    return Find(event)->second;
  }

  void Set(aclrtEvent event, Record record) {
    const std::lock_guard lock(mutex_);
    Find(event)->second = std::move(record);
  }

  void Destroy(aclrtEvent event) {
    const std::lock_guard lock(mutex_);
    records_.erase(Find(event));
  }

 private:
  std::map<aclrtEvent, Record>::iterator Find(aclrtEvent event) {
    const auto found = records_.find(event);
    Require(found != records_.end(), "has an event that was never created or is already destroyed");
    return found;
  }

  std::mutex mutex_;
  std::map<aclrtEvent, Record> records_;
  uintptr_t made_ = 0;
};

bool IsOver(const StreamClock& clock) { return Streams::Instance().Synchronize(clock, 0ms); }

}  // namespace

StreamId StreamOf(aclrtStream handle) {
  const std::optional<StreamId> stream = Streams::Instance().Find(handle);
  Require(stream.has_value(), "has a stream that was never created or is already destroyed");
  return *stream;
}

}  // namespace belay::runtime

using namespace belay;
using namespace belay::runtime;

aclError aclrtCreateStream(aclrtStream* stream) {
  return Serve(__func__, [&] { Output(stream) = Streams::Instance().Create(); });
}

// Priorities and flags change only how fast the chip gets to the work.
aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t /*priority*/, uint32_t /*flag*/) {
  return aclrtCreateStream(stream);
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return Serve(__func__, [&] {
    Require(StreamOf(stream) != Streams::kDefault, "has a null stream");
    Streams::Instance().Destroy(stream);
  });
}

aclError aclrtDestroyStreamForce(aclrtStream stream) { return aclrtDestroyStream(stream); }

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return Serve(__func__, [&] { Streams::Instance().Synchronize(Streams::Instance().End(StreamOf(stream))); });
}

// The limit is meant for the chip's speed, so a kernel that is merely slower here does not run out of it.
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
  const aclError status = Serve(__func__, [&] { Require(timeout >= -1, "has a timeout of {}", timeout); });
  return status != ACL_SUCCESS ? status : aclrtSynchronizeStream(stream);
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
  return Serve(__func__, [&] {
    Output(status) =
        IsOver(Streams::Instance().End(StreamOf(stream))) ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
  });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return Serve(__func__, [&] { Streams::Instance().Follow(StreamOf(stream), Events::Instance().Get(event).clock); });
}

aclError aclrtCreateEvent(aclrtEvent* event) {
  return Serve(__func__, [&] { Output(event) = Events::Instance().Create(); });
}

// Every event can both synchronise and time.
aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t /*flag*/) { return aclrtCreateEvent(event); }

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t /*flag*/) { return aclrtCreateEvent(event); }

aclError aclrtDestroyEvent(aclrtEvent event) {
  return Serve(__func__, [&] { Events::Instance().Destroy(event); });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return Serve(__func__, [&] {
    auto reached = std::make_shared<Time>();
    const Chore stamp = {[reached] { *reached = std::chrono::steady_clock::now(); }};
    Events::Instance().Set(event, {Streams::Instance().Add(StreamOf(stream), stamp), reached});
  });
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
  return Serve(__func__, [&] {
    StreamOf(stream);
    Events::Instance().Set(event, {});
  });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  return Serve(__func__, [&] {
    Output(status) = IsOver(Events::Instance().Get(event).clock) ? ACL_EVENT_RECORDED_STATUS_COMPLETE
                                                                 : ACL_EVENT_RECORDED_STATUS_NOT_READY;
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return Serve(__func__, [&] { Streams::Instance().Synchronize(Events::Instance().Get(event).clock); });
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end) {
  return Serve(__func__, [&] {
    const auto time_of = [](aclrtEvent event) {
      const Record record = Events::Instance().Get(event);
      Require(record.reached && IsOver(record.clock), "has an event that its stream has not reached");
      return *record.reached;
    };
    Output(ms) = std::chrono::duration<float, std::milli>(time_of(end) - time_of(start)).count();
  });
}

rtError_t rtStreamSynchronize(rtStream_t stream) { return aclrtSynchronizeStream(stream); }
