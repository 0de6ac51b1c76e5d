#include "probes/system.h"

#include <pthread.h>
#include <sys/mman.h>

#include "platform/linux/message.h"
#include "probes/linux/socket_address.h"

namespace testberth::probe {
namespace {

pthread_mutex_t tables = PTHREAD_MUTEX_INITIALIZER;
void (*after_fork)() = nullptr;

}  // namespace

// The library is linked so that it is never unloaded.
bool stay_resident(void (*in_child)()) {
  after_fork = in_child;
  pthread_atfork(lock_tables, unlock_tables, [] {
    after_fork();
    unlock_tables();
  });
  return true;
}

void lock_tables() {
  pthread_mutex_lock(&tables);
}

void unlock_tables() {
  pthread_mutex_unlock(&tables);
}

bool call_runner(const Question& question, Answer& answer, std::optional<AccountId>& attached) {
  const SocketAddress runner(question.token.data());
  const platform::Descriptor connection(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  platform::Descriptor file;
  const bool answered = TEMP_FAILURE_RETRY(connect(connection.get(), runner.get(), runner.length)) == 0 &&
                        platform::send_message(connection.get(), question) &&
                        platform::receive_message(connection.get(), answer, &file);
  // Closing any descriptor of a file drops all of the process's record locks on it, its slot's among them.
  if (file) attached = AccountId{file.release()};
  return answered;
}

Account* map_account(AccountId id) {
  void* memory = mmap(nullptr, sizeof(Account), PROT_READ | PROT_WRITE, MAP_SHARED, static_cast<int>(id), 0);
  return memory == MAP_FAILED ? nullptr : static_cast<Account*>(memory);
}

void write_to_errors(std::string_view text) {
  static_cast<void>(TEMP_FAILURE_RETRY(write(STDERR_FILENO, text.data(), text.size())));
}

}  // namespace testberth::probe
