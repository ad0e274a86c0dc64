#include "runtime/caller.h"

#include <dlfcn.h>

#include "report/formats.h"
#include "runtime/process.h"
#include "runtime/streams.h"

namespace belay {
namespace {

thread_local std::vector<Export> loaded_exports;

}  // namespace

void AddExport(const Export& function) { loaded_exports.push_back(function); }

namespace runtime {
namespace {

// The last exit handlers still ask for it, after the main thread's own destructors have run.
struct Innermost {
  std::shared_ptr<Caller> caller;
  ~Innermost() { gone = true; }
  static inline thread_local bool gone = false;
};
thread_local Innermost innermost;

}  // namespace

std::vector<Export> LoadExports(const std::string& path) {
  loaded_exports.clear();
  if (dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) throw std::runtime_error(dlerror());
  if (!loaded_exports.empty()) report::ReadLineTables(loaded_exports[0].scope);
  return std::exchange(loaded_exports, {});
}

std::shared_ptr<const Caller::Rules> Caller::MakeRules(bool check, bool strict, const std::string& suppress_path) {
  auto rules = std::make_shared<Rules>(Rules{check && ProcessOptions().check, ProcessReporter().rules()});
  rules->report.strict = rules->report.strict || strict;
  if (!suppress_path.empty()) rules->report.suppressions.Read(suppress_path);
  return rules;
}

Caller::Caller(Options options, std::shared_ptr<Caller> outer)
    : options_(std::move(options)),
      outer_(std::move(outer)),
      profile_(options_.profiles ? new timing::Profile : nullptr) {
  if (outer_) options_.loans.insert(options_.loans.end(), outer_->loans().begin(), outer_->loans().end());
}

std::shared_ptr<Caller> Caller::Begin(Options options) {
  return innermost.caller = std::make_shared<Caller>(std::move(options), Current());
}

// Generators may end their callers in any order, and on any thread.
std::shared_ptr<Caller> Caller::Current() {
  if (Innermost::gone) return nullptr;
  std::shared_ptr<Caller>& caller = innermost.caller;
  while (caller && caller->ended_) caller = std::shared_ptr(caller->outer_);
  return caller;
}

Caller::Verdict Caller::End() {
  Streams::Instance().Synchronize(work_);
  ended_ = true;
  if (diagnostics_.empty()) return {};
  ProcessReporter().Record(diagnostics_);
  if (Caller* profiler = Profiler()) profiler->profiled_findings_.Add(diagnostics_);
  Verdict verdict = {report::ToJson(ProcessSoc().name, diagnostics_)};
  for (const report::Diagnostic& diagnostic : diagnostics_) verdict.texts.push_back(report::ToText(diagnostic, false));
  return verdict;
}

Caller* Caller::Profiler() { return profile_ ? this : outer_ ? outer_->Profiler() : nullptr; }

timing::Profile* Caller::profile() { return Profiler() != nullptr ? Profiler()->profile_.get() : ProcessProfile(); }

Caller::Estimates Caller::WriteProfile(const std::string& folder) {
  if (!folder.empty()) profile_->Write(folder, ProcessSoc().name, profiled_findings_.all());
  return {profile_->Json(ProcessSoc().name), profile_->Text(false)};
}

void Caller::Add(std::vector<report::Finding> findings) {
  const std::lock_guard lock(mutex_);
  for (report::Diagnostic& fresh : digest_.Add(std::move(findings), options_.rules->report)) {
    diagnostics_.push_back(std::move(fresh));
  }
}

bool Caller::IsInterrupted() {
  interrupted_ = interrupted_ || options_.is_interrupted();
  if (interrupted_) Stop();
  return interrupted_;
}

void Publish(std::vector<report::Finding> findings, Caller* caller) {
  if (findings.empty()) return;
  caller != nullptr ? caller->Add(std::move(findings)) : ProcessReporter().Publish(std::move(findings));
}

}  // namespace runtime
}  // namespace belay
