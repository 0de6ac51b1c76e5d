// The little that a probe would take from the C++ library. It links only the C library, because the program that it
// is loaded into may bring another C++ library or none.
#pragma once

#include <cstdlib>
#include <new>

#include "probes/system.h"

namespace testberth::probe {

// Holds the one lock over all of a probe's tables. Never held during a call to the driver or to the runner.
class Guard {
 public:
  Guard() { lock_tables(); }
  ~Guard() { unlock_tables(); }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
};

// A list of objects that stay where they are. Use it under the Guard.
template <class T>
class Registry {
 public:
  // Null if there is no memory.
  T* add() {
    void* memory = std::malloc(sizeof(Node));
    if (memory == nullptr) return nullptr;
    first_ = new (memory) Node{{}, first_};
    return &first_->value;
  }

  [[nodiscard]] T* find(auto matches) const {
    for (Node* node = first_; node != nullptr; node = node->next) {
      if (matches(node->value)) return &node->value;
    }
    return nullptr;
  }

  void for_each(auto visit) const {
    for (Node* node = first_; node != nullptr; node = node->next) visit(node->value);
  }

  void remove(const T* value) {
    Node** link = &first_;
    while (&(*link)->value != value) link = &(*link)->next;
    Node* node = *link;
    *link = node->next;
    node->~Node();
    std::free(node);
  }

 private:
  struct Node {
    T value;
    Node* next;
  };

  Node* first_ = nullptr;
};

}  // namespace testberth::probe
