#include "machine/scheduler.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <thread>
#include <unordered_set>

#include "machine/brief_mutex.h"
#include "machine/core.h"
#include "machine/crash.h"
#include "machine/cycle_finder.h"
#include "machine/fiber.h"

// For share/belay_gdb.py: where the running core's first two memories are. The others follow at the same distance.
BELAY_ENTRY __attribute__((tls_model("initial-exec"))) __thread const void* belay_memories[2];

namespace belay::machine {
namespace {

using Time = std::chrono::steady_clock::time_point;

constexpr std::array kKinds = {CoreKind::kCube, CoreKind::kVector};

struct Job;
struct Worker;

struct Task {
  enum class State { kRunning, kYielded, kBlocked, kDone };

  Task(Job* of, Worker* on, uint32_t core_id, CoreKind core_kind) : job(of), worker(on), id(core_id), kind(core_kind) {}

  Job* job;
  Worker* worker;
  uint32_t id;
  CoreKind kind;
  std::unique_ptr<Fiber> fiber = nullptr;
  std::unique_ptr<Core> core = nullptr;
  State request = State::kRunning;  // set by the fiber as it switches out
  uint64_t reported_polls = 0;
  CycleFinder cycles = {};

  // Changed under the worker's mutex.
  std::atomic<bool> blocked = false;
  bool woken = false;

  // Guarded by the pool's mutex.
  uint64_t idle_polls = 0;
  Time last_poll = {};
  bool counts = false;  // its loop changes variables, and so may end by itself
};

struct Job {
  struct alignas(kCacheLineBytes) Share {
    std::array<uint32_t, 2> live{};
    uint32_t unblocked = 0;                 // guarded by the worker's mutex
    std::array<Recordings, 2> inheritance;  // by kind; only the worker uses it
  };

  Job(Launch* of, std::function<void()> then, size_t workers)
      : launch(of), done(std::move(then)), shares(workers), by_id(of->plan.grid.size()) {}

  Launch* launch;
  std::function<void()> done;
  std::array<uint32_t, 2> started{};  // by kind, as is `live`
  std::array<uint32_t, 2> live{};
  std::vector<Share> shares;  // by worker
  // Tasks outlast their cores, so that waking one needs no lock but its worker's.
  std::deque<Task> all_tasks = {};
  std::vector<std::atomic<Task*>> by_id;
  std::unordered_set<Task*> tasks = {};    // the live ones
  std::atomic<uint32_t> busy_workers = 0;  // that have a task of this job which is not blocked
  std::atomic<bool> halted = false;
  bool failed_before_halt = false;
  bool by_blocks = false;  // a block's cores start together, on one thread

  uint32_t Slots(CoreKind kind) const { return ResidentBlocks(launch->plan) * launch->plan.grid.PerBlock(kind); }

  bool CanStart(CoreKind kind) const {
    const Grid& grid = launch->plan.grid;
    if (halted || started[Index(kind)] == grid.blocks * grid.PerBlock(kind)) return false;
    if (!by_blocks) return live[Index(kind)] < Slots(kind);
    return live[Index(CoreKind::kCube)] < Slots(CoreKind::kCube) &&
           live[Index(CoreKind::kVector)] + grid.vectors <= Slots(CoreKind::kVector);
  }
  bool CanStart() const { return CanStart(CoreKind::kCube) || CanStart(CoreKind::kVector); }
};

struct alignas(kCacheLineBytes) Worker {
  uint32_t index = 0;
  BriefMutex mutex;  // locked after the pool's
  std::deque<Task*> ready;
  uint32_t live = 0;
  std::deque<Task*> polling;
  std::vector<std::unique_ptr<Fiber>> spare_fibers;
  std::atomic<uint32_t> called = 0;
  uint32_t turns = 0;
  pthread_t thread = {};
};

thread_local Task* current_task = nullptr;

void RunCore() {
  current_task->core->Run();
  Abandon();
}

class Pool {
 public:
  static Pool& Instance() { return *Slot(); }

  void SetThreadCount(unsigned threads) { threads_ = threads; }

  void Submit(Launch& launch, std::function<void()> done) {
    const std::lock_guard lock(mutex_);
    while (workers_.size() < threads_) {
      Worker& worker = workers_.emplace_back();
      worker.index = workers_.size() - 1;
      std::thread thread([this, &worker] { Work(worker); });
      worker.thread = thread.native_handle();
      thread.detach();
    }
    Job& job = jobs_.emplace_back(&launch, std::move(done), workers_.size());
    // The cores of a block talk most, which is far cheaper on one thread. Few blocks would leave threads idle, though.
    const Grid& grid = launch.plan.grid;
    job.by_blocks = grid.cubes > 0 && grid.vectors > 0 && ResidentBlocks(launch.plan) >= 4 * workers_.size();
    last_progress_ = std::chrono::steady_clock::now();
    NotifyAll();
  }

  static void Wake(Task& task) {
    Worker& worker = *task.worker;
    {
      const std::lock_guard lock(worker.mutex);
      task.woken = !task.blocked;
      if (task.woken) return;
      task.blocked.store(false, std::memory_order_relaxed);
      Activate(task);
      worker.ready.push_back(&task);
    }
    if (current_task == nullptr || current_task->worker != &worker) Notify(worker);
  }

  void Cancel(const void* caller) {
    const std::lock_guard lock(mutex_);
    for (Job& job : jobs_) {
      // A job ends with its last core, so one must have started.
      if (job.launch->plan.caller != caller || job.tasks.empty()) continue;
      job.launch->cancelled = job.launch->faulted = true;
      Halt(job);
      for (const Worker& worker : workers_) StopIfCancelled(worker.thread);
    }
  }

  std::atomic<int> waiting_hosts = 0;

 private:
  // Threads do not survive fork, so a child starts a pool of its own.
  static Pool*& Slot() {
    static Pool* pool = [] {
      pthread_atfork(nullptr, nullptr, [] {
        const unsigned threads = Slot()->threads_;
        (Slot() = new Pool)->threads_ = threads;
      });
      return new Pool;
    }();
    return pool;
  }

  void NotifyAll() {
    for (Worker& worker : workers_) Notify(worker);
  }

  static void Notify(Worker& worker) {
    if (worker.called.exchange(1) == 0) worker.called.notify_one();
  }

  // Another core's answer, or the host's next launch, usually comes sooner than a thread could fall asleep and wake.
  static void AwaitWork(Worker& worker, bool expected_soon) {
    using namespace std::chrono_literals;
    const Time until = std::chrono::steady_clock::now() + 50us;
    while (expected_soon && worker.called == 0 && std::chrono::steady_clock::now() < until) std::this_thread::yield();
    worker.called.wait(0);
  }

  // Both are called under the worker's mutex. The second returns whether the job has no task left that could run.
  static void Activate(Task& task) {
    if (task.job->shares[task.worker->index].unblocked++ == 0) ++task.job->busy_workers;
  }
  static bool Deactivate(Task& task) {
    return --task.job->shares[task.worker->index].unblocked == 0 && --task.job->busy_workers == 0;
  }

  static void Halt(Job& job) {
    job.failed_before_halt = job.launch->faulted;
    job.halted = true;
    for (Task* task : job.tasks) Wake(*task);
  }

  static void HaltIfDeadlocked(Job& job) {
    if (job.busy_workers == 0 && !job.tasks.empty() && !job.CanStart()) Halt(job);
  }

  static Task* AddTask(Job& job, Worker& worker, CoreKind kind, bool queued = false) {
    ++job.shares[worker.index].live[Index(kind)];
    ++job.live[Index(kind)];
    ++worker.live;
    const uint32_t id = job.launch->plan.grid.Nth(kind, job.started[Index(kind)]++);
    Task& task = job.all_tasks.emplace_back(&job, &worker, id, kind);
    job.tasks.insert(&task);
    job.by_id[id] = &task;
    const std::lock_guard lock(worker.mutex);
    Activate(task);
    if (queued) worker.ready.push_back(&task);
    return &task;
  }

  // A thread takes no more than its share of the cores, or one thread would own them all after a first barrier.
  Task* StartCore(Worker& worker) {
    for (Job& job : jobs_) {
      for (const CoreKind kind : kKinds) {
        const uint32_t own = job.shares[worker.index].live[Index(kind)];
        if (!job.CanStart(kind) || own >= CeilDiv(job.Slots(kind), workers_.size())) continue;
        if (!job.by_blocks) return AddTask(job, worker, kind);
        if (kind == CoreKind::kVector) continue;
        for (uint32_t i = 0; i < job.launch->plan.grid.vectors; ++i) AddTask(job, worker, CoreKind::kVector, true);
        return AddTask(job, worker, kind);
      }
    }
    return nullptr;
  }

  static Task* Take(std::deque<Task*>& queue) {
    if (queue.empty()) return nullptr;
    Task* task = queue.front();
    queue.pop_front();
    return task;
  }

  static Task* TakeReady(Worker& worker) {
    const std::lock_guard lock(worker.mutex);
    return Take(worker.ready);
  }

  Task* Pick(Worker& worker) {
    // Now and then the others get a turn, even if woken cores keep each other busy.
    constexpr uint32_t kFairTurn = 64;
    if (Task* task = ++worker.turns % kFairTurn != 0 ? TakeReady(worker) : nullptr) return task;
    worker.called = 0;
    const std::lock_guard lock(mutex_);
    if (Task* task = StartCore(worker)) return task;
    return worker.polling.empty() ? TakeReady(worker) : Take(worker.polling);
  }

  static void Run(Task& task) {
    auto& spares = task.worker->spare_fibers;
    Recordings& inheritance = task.job->shares[task.worker->index].inheritance[Index(task.kind)];
    if (!task.core) {
      if (spares.empty()) spares.push_back(std::make_unique<Fiber>());
      task.fiber = std::move(spares.back());
      spares.pop_back();
      task.fiber->Reset(RunCore);
      task.core = std::make_unique<Core>(*task.job->launch, task.id, std::exchange(inheritance, {}));
    }
    current_task = &task;
    current_loans = task.job->launch->plan.loans;
    for (const Space space : {Space::kUb, Space::kL1}) belay_memories[Index(space)] = task.core->memory().base(space);
    Core::SetCurrent(task.core.get());
    task.fiber->Resume();
    Core::SetCurrent(nullptr);
    if (task.request != Task::State::kDone) return;
    ReportCrash(*task.core, task.fiber->guard());
    Recordings left = task.core->Retire();
    // A core that failed may have stopped halfway through a replay.
    if (!task.job->launch->faulted) inheritance = std::move(left);
    task.core.reset();
    spares.push_back(std::move(task.fiber));
  }

  // A poll is stuck if every core of every launch has done nothing else for a while and the host waits too.
  void NotePoll(Task& task) {
    using namespace std::chrono_literals;
    task.last_poll = std::chrono::steady_clock::now();
    if (task.reported_polls <= std::exchange(task.idle_polls, task.reported_polls) || waiting_hosts == 0) {
      last_progress_ = task.last_poll;
    }
    task.counts = !task.cycles.found();
    const bool faulted = task.job->launch->faulted;
    const Time deadline = last_progress_ + (faulted ? 200ms : 3s);
    if (task.last_poll < deadline || task.job->halted) return;
    const bool stuck = std::ranges::all_of(jobs_, [&](const Job& job) {
      return !job.CanStart() && std::ranges::all_of(job.tasks, [&](const Task* other) {
        return other->blocked || other->last_poll >= (other->counts && !faulted ? last_progress_ + 30s : deadline);
      });
    });
    if (stuck) Halt(*task.job);
  }

  void Park(Task& task) {
    std::unique_lock own(task.worker->mutex);
    if (std::exchange(task.woken, false)) return task.worker->ready.push_back(&task);
    task.blocked.store(true, std::memory_order_relaxed);
    if (!Deactivate(task)) return;
    own.unlock();
    const std::lock_guard lock(mutex_);
    HaltIfDeadlocked(*task.job);
  }

  // Returns whether that ended the launch.
  bool Bury(Task& task) {
    Job& job = *task.job;
    Worker& worker = *task.worker;
    std::unique_lock lock(mutex_);
    --job.live[Index(task.kind)];
    --job.shares[worker.index].live[Index(task.kind)];
    --worker.live;
    job.tasks.erase(&task);
    last_progress_ = std::chrono::steady_clock::now();
    std::unique_lock own(worker.mutex);
    Deactivate(task);
    own.unlock();
    HaltIfDeadlocked(job);
    if (!job.tasks.empty() || job.CanStart()) return false;

    Launch& launch = *job.launch;
    const std::function<void()> done = std::move(job.done);
    jobs_.remove_if([&](const Job& other) { return &other == &job; });
    lock.unlock();
    launch.Finish();
    done();
    current_loans = {};
    return true;
  }

  void Work(Worker& worker) {
    CatchCrashesOnThisThread();
    for (bool ended_launch = false;;) {
      Task* task = Pick(worker);
      if (task == nullptr) {
        AwaitWork(worker, std::exchange(ended_launch, false) || worker.live > 0);
        continue;
      }
      Run(*task);
      current_task = nullptr;
      if (task->request == Task::State::kBlocked) {
        Park(*task);
      } else if (task->request == Task::State::kDone) {
        ended_launch |= Bury(*task);
      } else {
        if (task->reported_polls > 0) std::this_thread::yield();
        worker.polling.push_back(task);
        const std::lock_guard lock(mutex_);
        NotePoll(*task);
      }
    }
  }

  BriefMutex mutex_;
  unsigned threads_ = 1;
  std::deque<Worker> workers_;
  std::list<Job> jobs_;
  Time last_progress_;
};

bool SwitchOut(Task::State request) {
  Task& task = *current_task;
  task.request = request;
  task.fiber->Suspend();
  return !task.job->halted;
}

}  // namespace

void SetThreadCount(unsigned threads) { Pool::Instance().SetThreadCount(threads); }

void Submit(Launch& launch, std::function<void()> done) { Pool::Instance().Submit(launch, std::move(done)); }

void Cancel(const void* caller) { Pool::Instance().Cancel(caller); }

uint32_t ResidentBlocks(const LaunchPlan& plan) {
  return std::min(plan.grid.blocks, plan.soc->cores(plan.grid.cubes > 0 ? CoreKind::kCube : CoreKind::kVector));
}

HostWait::HostWait() { ++Pool::Instance().waiting_hosts; }

HostWait::~HostWait() { --Pool::Instance().waiting_hosts; }

bool Block() { return !current_task->job->halted && SwitchOut(Task::State::kBlocked); }

bool Yield(uint64_t idle_polls, CallChain chain) {
  constexpr uint64_t kShortWait = 1 << 14;
  Task& task = *current_task;
  if (idle_polls <= std::exchange(task.reported_polls, idle_polls)) task.cycles = {};
  if (idle_polls > kShortWait) task.cycles.Sample(chain);
  return SwitchOut(Task::State::kYielded);
}

void Wake(const CoreSet& cores) {
  Job& job = *current_task->job;
  job.launch->plan.grid.ForEach(cores, [&](uint32_t id) {
    if (Task* task = job.by_id[id]) Pool::Wake(*task);
  });
}

bool FailedBeforeHalt() { return current_task->job->failed_before_halt; }

void Abandon() {
  current_task->request = Task::State::kDone;
  current_task->fiber->Exit();
}

}  // namespace belay::machine
