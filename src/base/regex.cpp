#include "base/regex.h"

namespace testberth {
namespace {

constexpr int kMostGroups = 31;  // CMake's limit, which also bounds the recursion here
constexpr size_t kLongestPattern = size_t{1} << 20U;

bool is_repeat(char c) {
  return c == '*' || c == '+' || c == '?';
}

class Compiler {
 public:
  explicit Compiler(std::string_view pattern) : rest_(pattern) {}

  Result<Regex> compile() && {
    TRY_LET(whole, alternatives());
    if (!rest_.empty()) return fail("it has a ')' with no '('");
    link(whole.last, add(Regex::Op::kMatch));
    regex_.start = whole.first;
    return std::move(regex_);
  }

 private:
  // A part of the automaton whose last node still lacks its `next`.
  struct Fragment {
    int first;
    int last;
    bool may_be_empty;
  };

  int add(Regex::Op op, const std::bitset<256>& bytes = {}) {
    regex_.nodes.push_back({.op = op, .bytes = bytes});
    return static_cast<int>(regex_.nodes.size()) - 1;
  }
  int add_split(int first_way) {
    const int split = add(Regex::Op::kSplit);
    node(split).other = first_way;
    return split;
  }
  Regex::Node& node(int index) { return regex_.nodes[static_cast<size_t>(index)]; }
  void link(int from, int to) { node(from).next = to; }

  Fragment single(Regex::Op op, const std::bitset<256>& bytes = {}) {
    const int only = add(op, bytes);
    return {only, only, op != Regex::Op::kByte};
  }

  unsigned char take() {
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    return byte;
  }
  bool take_if(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    take();
    return true;
  }

  Result<Fragment> alternatives() {
    TRY_LET(either, sequence());
    while (take_if('|')) {
      TRY_LET(branch, sequence());
      const int fork = add_split(either.first);
      const int meet = add(Regex::Op::kSplit);
      link(fork, branch.first);
      link(either.last, meet);
      link(branch.last, meet);
      either = {fork, meet, either.may_be_empty || branch.may_be_empty};
    }
    return either;
  }

  Result<Fragment> sequence() {
    Fragment all = single(Regex::Op::kSplit);
    while (!rest_.empty() && rest_.front() != '|' && rest_.front() != ')') {
      TRY_LET(part, repeated_atom());
      link(all.last, part.first);
      all = {all.first, part.last, all.may_be_empty && part.may_be_empty};
    }
    return all;
  }

  Result<Fragment> repeated_atom() {
    TRY_LET(body, atom());
    if (rest_.empty() || !is_repeat(rest_.front())) return body;
    const auto repeat = static_cast<char>(take());
    if (repeat != '?' && body.may_be_empty) return fail("'{}' repeats something that may be empty", repeat);
    if (!rest_.empty() && is_repeat(rest_.front())) return fail("'{}' follows '{}'", rest_.front(), repeat);
    const int fork = add_split(body.first);
    const int after = add(Regex::Op::kSplit);
    link(fork, after);
    link(body.last, repeat == '?' ? after : fork);
    return Fragment{repeat == '+' ? body.first : fork, after, repeat != '+'};
  }

  Result<Fragment> atom() {
    if (is_repeat(rest_.front())) return fail("'{}' has nothing to repeat", rest_.front());
    if (take_if('^')) return single(Regex::Op::kTextStart);
    if (take_if('$')) return single(Regex::Op::kTextEnd);
    if (take_if('.')) return single(Regex::Op::kByte, std::bitset<256>().set());
    if (take_if('[')) return byte_set();
    if (take_if('(')) return group();
    if (take_if('\\') && rest_.empty()) return fail("it ends in a backslash");
    return single(Regex::Op::kByte, std::bitset<256>().set(take()));
  }

  Result<Fragment> group() {
    const int mark = 2 * regex_.groups;
    if (++regex_.groups > kMostGroups) return fail("it has more than {} groups", kMostGroups);
    TRY_LET(inner, alternatives());
    if (!take_if(')')) return fail("it has a '(' with no ')'");
    const Fragment marked{add(Regex::Op::kSplit), add(Regex::Op::kSplit), inner.may_be_empty};
    node(marked.first).mark = mark;
    node(marked.last).mark = mark + 1;
    link(marked.first, inner.first);
    link(inner.last, marked.last);
    return marked;
  }

  Result<Fragment> byte_set() {
    const bool negated = take_if('^');
    std::bitset<256> bytes;
    unsigned previous = 0;
    for (bool first = true; first || !take_if(']'); first = false) {
      if (rest_.empty()) return fail("it has a '[' with no ']'");
      const unsigned byte = take();
      if (byte != '-' || first || rest_.empty() || rest_.front() == ']') {
        bytes.set(previous = byte);
        continue;
      }
      const unsigned last = take();
      if (last < previous) return fail("it has a range that runs backward");
      while (previous < last) bytes.set(++previous);
    }
    return single(Regex::Op::kByte, negated ? ~bytes : bytes);
  }

  std::string_view rest_;
  Regex regex_;
};

}  // namespace

Result<Regex> Regex::compile(std::string_view pattern) {
  if (pattern.size() > kLongestPattern)
    return fail("the regular expression '{}...' is longer than 1 MiB", pattern.substr(0, 40));
  auto regex = Compiler(pattern).compile();
  if (!regex) return fail("'{}' is not a regular expression: {}", pattern, regex.error().message);
  return regex;
}

}  // namespace testberth
