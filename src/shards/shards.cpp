#include "shards/shards.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/text.h"

namespace testberth::shards {
namespace {

constexpr size_t kMostExchanged = 128;  // smaller pieces have evened things out by themselves
constexpr int kExchangeRounds = 4;

void add_weight(Weight& sum, const Weight& weight, std::int64_t times = 1) {
  for (size_t kind = 0; kind < sum.size(); ++kind) sum[kind] += times * weight[kind];
}

std::int64_t square_of(const Weight& weight) {
  return std::inner_product(weight.begin(), weight.end(), weight.begin(), std::int64_t{0});
}

// What goes to a shard as one.
struct Piece {
  Group own;
  Group shared;     // setups and cleanups, which a shard runs once for all its pieces
  Weight weight{};  // of its own
  size_t shard = 0;
};

// Makes the sum of the squares of the shards' weights small, which it is when they are even in every kind.
class Balance {
 public:
  Balance(std::vector<Piece> pieces, const std::vector<Weight>& weights, size_t count)
      : pieces_(std::move(pieces)), weights_(weights), loads_(count), users_(count) {
    for (Piece& piece : pieces_) {
      for (const TestId id : piece.own) add_weight(piece.weight, weights[id]);
    }
    std::ranges::stable_sort(pieces_, std::greater(), [](const Piece& piece) { return square_of(piece.weight); });
    for (Piece& piece : pieces_) put(piece, best_for(piece));
    for (int round = 0; round < kExchangeRounds && exchange();) ++round;
  }

  [[nodiscard]] std::int64_t heaviest() const {
    std::int64_t most = 0;
    for (const Weight& load : loads_) most = std::max(most, std::ranges::max(load));
    return most;
  }

  [[nodiscard]] std::vector<Group> shards() const {
    std::vector<Group> shards(loads_.size());
    for (const Piece& piece : pieces_) std::ranges::copy(piece.own, std::back_inserter(shards[piece.shard]));
    for (size_t shard = 0; shard < shards.size(); ++shard) {
      for (const auto& [id, users] : users_[shard]) shards[shard].push_back(id);
      std::ranges::sort(shards[shard]);
    }
    return shards;
  }

 private:
  [[nodiscard]] size_t best_for(const Piece& piece) const {
    std::pair<std::int64_t, size_t> best{std::numeric_limits<std::int64_t>::max(), 0};
    for (size_t shard = 0; shard < loads_.size(); ++shard) {
      Weight load = loads_[shard];
      // Setups count as if the shard had them already. Charged to one piece, they would keep it out of an empty shard.
      for (const TestId id : piece.shared) add_weight(load, weights_[id], users_[shard].contains(id) ? 0 : 1);
      best =
          std::min(best, {std::inner_product(load.begin(), load.end(), piece.weight.begin(), std::int64_t{0}), shard});
    }
    return best.second;
  }

  void put(Piece& piece, size_t shard) {
    piece.shard = shard;
    add_weight(loads_[shard], piece.weight);
    for (const TestId id : piece.shared) add_weight(loads_[shard], weights_[id], users_[shard][id]++ == 0 ? 1 : 0);
  }

  void move(Piece& piece, size_t shard) {
    add_weight(loads_[piece.shard], piece.weight, -1);
    for (const TestId id : piece.shared) {
      if (--users_[piece.shard][id] > 0) continue;
      users_[piece.shard].erase(id);
      add_weight(loads_[piece.shard], weights_[id], -1);
    }
    put(piece, shard);
  }

  // Swaps pairs of large pieces where that helps. True if any did.
  bool exchange() {
    bool helped = false;
    const size_t count = std::min(pieces_.size(), kMostExchanged);
    for (size_t first = 0; first < count; ++first) {
      for (size_t second = first + 1; second < count; ++second) helped |= try_swap(pieces_[first], pieces_[second]);
    }
    return helped;
  }

  bool try_swap(Piece& first, Piece& second) {
    const size_t here = first.shard;
    const size_t there = second.shard;
    if (here == there) return false;
    const auto unevenness = [&] { return square_of(loads_[here]) + square_of(loads_[there]); };
    const std::int64_t before = unevenness();
    move(first, there);
    move(second, here);
    if (unevenness() < before) return true;
    move(first, here);
    move(second, there);
    return false;
  }

  std::vector<Piece> pieces_;
  const std::vector<Weight>& weights_;
  std::vector<Weight> loads_;
  std::vector<std::map<TestId, int>> users_;  // of each shared test, by shard
};

// A DEPENDS to or from a setup or a cleanup would have to be followed into every shard that runs it.
bool can_share_fixtures(const std::vector<Test>& tests, const Group& group) {
  return std::ranges::none_of(group, [&](TestId id) {
    const Test& test = tests[id];
    return std::ranges::any_of(test.after, [&](TestId earlier) {
      const Test& other = tests[earlier];
      if (!serves_fixture(test) && !serves_fixture(other)) return false;
      if (std::ranges::binary_search(test.setups, earlier)) return false;
      const bool is_named = other.split_case.number > 0 || std::ranges::count(test.depends, other.name) > 0;
      return !test.depends.empty() && is_named;
    });
  });
}

// The users of the large groups' fixtures go their own ways, each with the setups and cleanups that it needs.
std::vector<Piece> loosened(const std::vector<Test>& tests, const std::vector<bool>& is_loose) {
  const auto is_shared = [&](TestId id) { return is_loose[id] && serves_fixture(tests[id]); };
  const auto tied_to = [&](TestId id) {
    std::vector<TestId> tied = is_shared(id) ? std::vector<TestId>() : tests[id].after;
    std::erase_if(tied, is_shared);
    return tied;
  };
  const Fixtures fixtures(tests);
  std::vector<Piece> pieces;
  std::set<TestId> needed;
  const auto add = [&](Piece piece, Group around) {
    std::ranges::copy_if(fixtures.around(std::move(around)), std::back_inserter(piece.shared), is_shared);
    needed.insert(piece.shared.begin(), piece.shared.end());
    pieces.push_back(std::move(piece));
  };
  for (const Group& group : groups_of(tests.size(), tied_to)) {
    if (!is_shared(group.front())) add({group}, group);
  }
  for (TestId id = 0; id < tests.size(); ++id) {
    if (is_shared(id) && !needed.contains(id)) add({}, {id});
  }
  return pieces;
}

}  // namespace

std::vector<Group> split_into_shards(const std::vector<Test>& tests, const Profiles& profiles, size_t count) {
  const std::vector<Weight> weights = weights_of(tests, profiles);
  Weight total{};
  for (const Weight& weight : weights) add_weight(total, weight);
  const std::int64_t large = total[0] / static_cast<std::int64_t>(2 * count);

  std::vector<Piece> whole;
  std::vector<bool> is_loose(tests.size());
  for (Group& group : groups_of(tests.size(), [&](TestId id) { return tests[id].after; })) {
    Weight weight{};
    for (const TestId id : group) add_weight(weight, weights[id]);
    const bool may_part = group.size() > 1 && std::ranges::max(weight) > large && can_share_fixtures(tests, group);
    for (const TestId id : group) is_loose[id] = may_part;
    whole.push_back({std::move(group)});
  }
  const Balance together(std::move(whole), weights, count);
  if (std::ranges::count(is_loose, true) == 0) return together.shards();
  const Balance apart(loosened(tests, is_loose), weights, count);
  return (apart.heaviest() * 21 < together.heaviest() * 20 ? apart : together).shards();
}

std::vector<Test> take_shard(std::vector<Test> tests, const Profiles& profiles, Shard& shard) {
  const std::vector<Group> shards = split_into_shards(tests, profiles, static_cast<size_t>(shard.count));
  std::string suite;
  for (const Test& test : tests) suite += fmt::format("{} {} {}", test.number, test.name.size(), test.name);
  std::string split;
  for (const Group& group : shards) {
    for (const TestId id : group) split += fmt::format("{} ", id);
    split += '|';
  }
  shard.suite = digest_of(suite);
  shard.split = digest_of(split);
  return subset(std::move(tests), shards[static_cast<size_t>(shard.index - 1)]);
}

}  // namespace testberth::shards
