#include "runtime/streams.h"

#include <thread>

#include "check/launch_checker.h"
#include "machine/scheduler.h"
#include "runtime/process.h"

namespace belay::runtime {

Streams& Streams::Instance() {
  static auto& streams = *new Streams;
  return streams;
}

Streams::Streams() : streams_(kDefault + 1) { machine::SetThreadCount(ProcessOptions().threads); }

void* Streams::Create() {
  const Lock lock(mutex_);
  if (spare_.empty()) {
    spare_.push_back(streams_.size());
    streams_.emplace_back();
  }
  // No object lies at these addresses, so a pointer passed by mistake is no stream.
  constexpr uintptr_t kFirstHandle = 0x5712'0000'0000'0000;
  void* handle = reinterpret_cast<void*>(kFirstHandle + ++handles_made_);
  handles_[handle] = spare_.back();
  spare_.pop_back();
  return handle;
}

std::optional<StreamId> Streams::Find(const void* handle) {
  const Lock lock(mutex_);
  const auto found = handles_.find(handle);
  return found != handles_.end() ? std::optional(found->second) : std::nullopt;
}

void Streams::Destroy(const void* handle) {
  const std::optional<StreamId> stream = Find(handle);
  if (!stream) return;
  Synchronize(End(*stream));
  const Lock lock(mutex_);
  if (handles_.erase(handle) > 0) spare_.push_back(*stream);
}

void Streams::Add(StreamId stream, machine::LaunchPlan plan) { Add(stream, Work{std::move(plan), {}}); }

StreamClock Streams::Add(StreamId stream, Chore chore) { return Add(stream, Work{std::nullopt, std::move(chore)}); }

StreamClock Streams::Add(StreamId id, Work work) {
  constexpr size_t kLongestQueue = 1 << 16;
  Lock lock(mutex_);
  Stream& stream = streams_[id];
  Wait(lock, [&] { return stream.queue.size() < kLongestQueue; });
  stream.end.Join(host_);
  work.after = stream.end;
  work.number = next_work_++;
  stream.end.Advance(id);
  if (work.caller) work.caller->work().Join(stream.end);
  stream.queue.push_back(std::move(work));
  submitted_.Advance(id);
  StreamClock end = stream.end;
  Pump(lock);
  return end;
}

void Streams::Follow(StreamId stream, const StreamClock& clock) {
  const Lock lock(mutex_);
  streams_[stream].end.Join(clock);
}

StreamClock Streams::End(StreamId stream) {
  const Lock lock(mutex_);
  return streams_[stream].end;
}

void Streams::Pump(Lock& lock) {
  for (StreamId id = kDefault; id < streams_.size(); ++id) {
    Stream& stream = streams_[id];
    if (stream.busy || stream.queue.empty() || !finished_.Covers(stream.queue.front().after)) continue;
    Work& work = stream.queue.front();
    stream.busy = true;
    const bool skipped = failed_ || (work.caller && work.caller->stopped());
    if (work.plan && !skipped) {
      work.plan->work_number = work.number;
      Start(id, *std::move(work.plan), work.caller);
      continue;
    }
    if (!skipped) {
      lock.unlock();
      work.chore.run();
      lock.lock();
    }
    Finish(id, std::move(work.chore.accesses));
    id = kHost;  // any stream may have been waiting for this
  }
}

void Streams::Start(StreamId stream, machine::LaunchPlan plan, const std::shared_ptr<Caller>& caller) {
  plan.caller = caller.get();
  if (caller) plan.loans = caller->loans();
  auto launch = std::make_shared<machine::Launch>(std::move(plan));
  const bool checks = caller ? caller->checks() : ProcessOptions().check;
  auto checker = checks ? std::make_shared<check::LaunchChecker>(*launch) : nullptr;
  timing::Profile* const profile = caller ? caller->profile() : ProcessProfile();
  if (profile != nullptr) profile->Attach(*launch);
  machine::Submit(*launch, [this, stream, launch, checker, caller, profile] {
    if (!launch->cancelled) Publish(checker ? checker->Conclude() : launch->findings.Take(), caller.get());
    if (profile != nullptr) profile->Conclude(*launch);
    // A plain call's addresses may be on the caller's stack, and a loan's mean nothing once it is returned.
    const bool lasting = checker && !launch->plan.plain_call && launch->plan.loans.empty();
    std::vector<check::Access> accesses = lasting ? checker->TakeAccesses() : std::vector<check::Access>();
    Lock lock(mutex_);
    if (launch->faulted && caller) caller->Stop();
    if (launch->faulted && !caller) failed_ = true;
    Finish(stream, std::move(accesses));
    Pump(lock);
  });
}

void Streams::Finish(StreamId id, std::vector<check::Access> accesses) {
  Stream& stream = streams_[id];
  StreamClock& clock = stream.queue.front().after;
  clock.Advance(id);
  if (!failed_) Publish(checker_.Add(id, clock, std::move(accesses)), stream.queue.front().caller.get());
  stream.queue.pop_front();
  stream.busy = false;
  finished_.Advance(id);
  ++finishes_;
  progress_.notify_all();
}

void Streams::RunNow(machine::LaunchPlan plan) {
  void* own = Create();
  const StreamId stream = *Find(own);
  if (!plan.plain_call) Follow(stream, End(kDefault));
  Add(stream, std::move(plan));
  Destroy(own);
}

void Streams::RunNow(Chore chore) {
  chore.run();
  const Lock lock(mutex_);
  NoteHostAccesses(std::move(chore.accesses));
}

bool Streams::Free(uint64_t address, std::vector<check::Access> accesses) {
  const Lock lock(mutex_);
  if (!machine::GlobalMemory::Instance().Free(address, next_work_)) return false;
  NoteHostAccesses(std::move(accesses));
  return true;
}

void Streams::AfterAll(std::function<void()> action) {
  const Lock lock(mutex_);
  deferred_.emplace_back(next_work_, std::move(action));
  Tidy();
}

void Streams::NoteHostAccesses(std::vector<check::Access> accesses) {
  if (!host_.Covers(submitted_) && !failed_) {
    host_.Advance(kHost);
    finished_.Advance(kHost);
    Publish(checker_.Add(kHost, host_, std::move(accesses)));
  }
  Tidy();
}

// Drops the records and the freed memory that no work still to come can need.
void Streams::Tidy() {
  StreamClock followed = host_;
  uint64_t oldest = next_work_;
  for (const Stream& stream : streams_) {
    if (stream.queue.empty()) continue;
    followed.Meet(stream.queue.front().after);
    oldest = std::min(oldest, stream.queue.front().number);
  }
  checker_.Forget(followed);
  machine::GlobalMemory::Instance().Reclaim(oldest);
  for (; !deferred_.empty() && deferred_.front().first <= oldest; deferred_.pop_front()) deferred_.front().second();
}

void Streams::Wait(Lock& lock, const std::function<bool()>& over) {
  using namespace std::chrono_literals;
  if (over()) return;
  // A small launch is over sooner than a thread could fall asleep and wake.
  const uint64_t seen = finishes_;
  const auto until = std::chrono::steady_clock::now() + 100us;
  lock.unlock();
  while ((finishes_ == seen || !lock.try_lock()) && std::chrono::steady_clock::now() < until) std::this_thread::yield();
  if (!lock) lock.lock();
  if (over()) return;

  const machine::HostWait waiting;
  const std::shared_ptr<Caller> caller = Caller::Current();
  if (!caller) return progress_.wait(lock, over);
  for (bool cancels = false; !progress_.wait_for(lock, cancels ? 100us : 50ms, over); lock.lock()) {
    lock.unlock();
    cancels = caller->IsInterrupted();
    if (cancels) machine::Cancel(caller.get());
  }
}

bool Streams::Synchronize(const StreamClock& clock, std::optional<std::chrono::milliseconds> limit) {
  Lock lock(mutex_);
  const auto over = [&] { return failed_ || finished_.Covers(clock); };
  if (limit) {
    if (!progress_.wait_for(lock, *limit, over)) return false;
  } else {
    Wait(lock, over);
  }
  if (failed_) ExitOnFindings();
  host_.Join(clock);
  Tidy();
  return true;
}

void Streams::SynchronizeAll() {
  Lock lock(mutex_);
  if (host_.Covers(submitted_)) return;
  const StreamClock all = submitted_;
  lock.unlock();
  Synchronize(all);
}

}  // namespace belay::runtime
