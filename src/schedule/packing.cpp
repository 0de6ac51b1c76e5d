#include "schedule/packing.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace testberth::schedule {
namespace {

using Order = std::vector<size_t>;

// Placing an item takes some 20 ns, so the search costs about 0.5% of the run, and a quarter of a second at most.
constexpr double kPlacementsPerSecondOfRun = 250e3;
constexpr double kMostPlacements = 12e6;

// Tests that start one after the other, each as early as it can. Unlike a greedy schedule, such a one only slips a
// little when a test takes a little longer, so its length holds in a real run.
class Timeline {
 public:
  explicit Timeline(const Packing& packing) : packing_(packing) { clear(); }

  void clear() {
    running_.clear();
    ends_.assign(packing_.items.size(), kNever);
    locks_free_.assign(packing_.lock_count, 0);
    free_slots_ = packing_.slots;
    free_bytes_ = packing_.bins;
    bins_.resize(packing_.items.size());
    now_ = length_ = 0;
  }

  // kNever if something that it depends on is not placed yet.
  [[nodiscard]] Seconds earliest_start(size_t id) const {
    const Packing::Item& item = packing_.items[id];
    Seconds start = now_;
    for (const size_t before : item.after) start = std::max(start, ends_[before]);
    for (const size_t lock : item.locks) start = std::max(start, locks_free_[lock]);
    int slots = free_slots_;
    Packing::Bins bytes = free_bytes_;
    Bytes most = bytes[roomiest()];
    for (auto next = running_.rbegin(); slots < item.slots || most < item.bytes; ++next) {
      start = std::max(start, next->end);
      slots += next->slots;
      most = std::max(most, bytes[next->bin] += next->bytes);
    }
    return start;
  }

  // Returns when it ends.
  Seconds place(size_t id) {
    const Packing::Item& item = packing_.items[id];
    now_ = earliest_start(id);
    for (; !running_.empty() && running_.back().end <= now_; running_.pop_back()) {
      free_slots_ += running_.back().slots;
      free_bytes_[running_.back().bin] += running_.back().bytes;
    }
    const Seconds end = ends_[id] = now_ + item.seconds;
    for (const size_t lock : item.locks) locks_free_[lock] = end;
    free_slots_ -= item.slots;
    const size_t bin = bins_[id] = roomiest();
    free_bytes_[bin] -= item.bytes;
    running_.push_back({end, item.slots, item.bytes, bin});
    for (size_t i = running_.size() - 1; i > 0 && running_[i - 1].end < end; --i) {
      std::swap(running_[i - 1], running_[i]);
    }
    length_ = std::max(length_, end);
    return end;
  }

  [[nodiscard]] Seconds length() const { return length_; }

  [[nodiscard]] const std::vector<size_t>& bins() const { return bins_; }

 private:
  struct Running {
    Seconds end;
    int slots;
    Bytes bytes;
    size_t bin;
  };

  [[nodiscard]] size_t roomiest() const {
    size_t best = 0;
    for (size_t bin = 1; bin < Packing::kMostBins && packing_.bins[bin] > 0; ++bin)
      best = free_bytes_[bin] > free_bytes_[best] ? bin : best;
    return best;
  }

  const Packing& packing_;
  std::vector<Running> running_;  // the next to end is last
  std::vector<Seconds> ends_;
  std::vector<Seconds> locks_free_;
  int free_slots_ = 0;
  Packing::Bins free_bytes_{};
  std::vector<size_t> bins_;
  Seconds now_ = 0;
  Seconds length_ = 0;
};

// Always the item that can start soonest, and of those the first in `preferred`.
Order greedy_order(Timeline& timeline, Order preferred) {
  for (auto rest = preferred.begin(); rest != preferred.end(); ++rest) {
    const auto soonest =
        std::ranges::min_element(rest, preferred.end(), {}, [&](size_t id) { return timeline.earliest_start(id); });
    std::rotate(rest, soonest, soonest + 1);
    timeline.place(*rest);
  }
  return preferred;
}

Seconds length_of(Timeline& timeline, const Order& order) {
  timeline.clear();
  for (const size_t id : order) timeline.place(id);
  return timeline.length();
}

// Swaps two items, or moves one.
void disturb(Order& order, std::minstd_rand& random) {
  const auto pick = [&] { return order.begin() + static_cast<std::ptrdiff_t>(random() % order.size()); };
  const auto from = pick();
  const auto to = pick();
  if (random() % 2 == 0) {
    std::iter_swap(from, to);
  } else if (from < to) {
    std::rotate(from, from + 1, to + 1);
  } else {
    std::rotate(to, from, from + 1);
  }
}

}  // namespace

Packed pack_tightly(const Packing& packing, const Order& order) {
  Timeline timeline(packing);
  Order best = greedy_order(timeline, order);
  Seconds best_length = timeline.length();

  const auto count = static_cast<double>(order.size());
  const double placements = std::min(kMostPlacements, kPlacementsPerSecondOfRun * best_length);
  const auto trials = static_cast<int>(std::min(placements / count, 100 * count * count));
  const Seconds first_temperature = 0.1 * best_length / count;
  std::minstd_rand random;  // NOLINT(cert-msc*): the same suite should get the same order
  Order current = best;
  Order trial;
  Seconds current_length = best_length;
  for (int done = 0; done < trials; ++done) {
    trial = current;
    disturb(trial, random);
    const Seconds length = length_of(timeline, trial);
    const double chance = static_cast<double>(random()) / std::minstd_rand::modulus;
    const Seconds tolerated = -std::log(chance) * first_temperature * (trials - done) / trials;
    if (length > current_length + tolerated) continue;
    current.swap(trial);
    current_length = length;
    if (length >= best_length) continue;
    best = current;
    best_length = length;
  }
  length_of(timeline, best);
  return {best, timeline.bins()};
}

}  // namespace testberth::schedule
