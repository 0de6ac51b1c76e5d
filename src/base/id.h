#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <vector>

namespace testberth {

// A place in one of a run's lists. It is a number for all purposes, except that ids of different things neither convert
// to nor compare with each other.
template <class Thing>
class Id {
 public:
  constexpr Id() = default;
  constexpr Id(size_t place) : place_(place) {}         // NOLINT(*-explicit-*)
  constexpr operator size_t() const { return place_; }  // NOLINT(*-explicit-*)

  template <class Other>
  Id(Id<Other>) = delete;

  constexpr Id& operator++() { return *this = place_ + 1; }
  constexpr Id& operator--() { return *this = place_ - 1; }
  constexpr Id operator++(int) { return place_++; }

 private:
  size_t place_ = 0;
};

template <class One, class Other>
requires(!std::is_same_v<One, Other>) bool operator==(Id<One>, Id<Other>) = delete;

// A list that only the right kind of id can index.
template <class Key, class Value>
class ListBy : public std::vector<Value> {
 public:
  using std::vector<Value>::vector;

  Value& operator[](Key key) { return std::vector<Value>::operator[](key); }
  const Value& operator[](Key key) const { return std::vector<Value>::operator[](key); }
  Value& at(Key key) { return std::vector<Value>::at(key); }
  [[nodiscard]] const Value& at(Key key) const { return std::vector<Value>::at(key); }
};

}  // namespace testberth

template <class Thing>
struct fmt::formatter<testberth::Id<Thing>> : fmt::formatter<size_t> {};
