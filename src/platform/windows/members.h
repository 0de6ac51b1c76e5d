#pragma once

#include <map>
#include <string>
#include <vector>

#include "platform/clock.h"
#include "platform/this_process.h"
#include "platform/windows/job.h"

namespace testberth::platform {

// The living processes of one tree, and the two job objects that hold them.
//
// The outer job has them all. Usually it kills them when it is closed, and the inner one is there for a process to
// break away from, which some programs insist on. Where daemons are left, a server that others share must not die with
// us, so it is the inner job that kills, and each other process is put into it soon after it is seen.
class Members {
 public:
  static Result<Members> create(bool leaves_daemons);

  // For the first process to start in.
  [[nodiscard]] std::vector<HANDLE> jobs() const { return {outer_.handle(), inner_.handle()}; }
  [[nodiscard]] const Job& all() const { return outer_; }

  // Brings the list up to date. True if a process is new. The compilers' servers are never listed.
  bool look();

  [[nodiscard]] bool empty() const { return living_.empty(); }
  [[nodiscard]] std::vector<ProcessId> ids() const;
  [[nodiscard]] std::vector<std::string> names() const;

  // For each, the names of its libraries in lower case, each after a slash.
  [[nodiscard]] std::vector<std::string> loaded_files() const;

  // What they have now. A process counts with what it has committed, or with its working set if that is more.
  Bytes measure();
  [[nodiscard]] Bytes peak() const;

  void kill();
  void suspend();
  void resume();
  void let_go();

 private:
  struct Member {
    Descriptor process;
    std::string name;  // until it is known, this may be a server, and is left alone
    Stopwatch age;
    bool is_bound = false;
    bool is_suspended = false;
  };

  using Living = std::map<DWORD, Member>;

  Members(Job outer, Job inner, bool leaves_daemons)
      : outer_(std::move(outer)), inner_(std::move(inner)), leaves_daemons_(leaves_daemons) {}

  bool add(DWORD id);
  Living::iterator identify(Living::iterator one);
  void bind_to_us(Member& member) const;

  Job outer_;
  Job inner_;
  bool leaves_daemons_;
  Living living_;
  std::map<DWORD, Descriptor> servers_;  // an open handle keeps an id from being used again
  Bytes largest_working_set_ = 0;
};

}  // namespace testberth::platform
