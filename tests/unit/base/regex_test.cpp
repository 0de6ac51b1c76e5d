#include <gmock/gmock.h>

#include <random>

#include "base/regex_captures.h"
#include "base/regex_matcher.h"
#include "property.h"

namespace testberth {
namespace {

std::string repeated(const std::string& part, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) all += part;
  return all;
}

std::string random_text(std::string_view alphabet, size_t length, unsigned seed) {
  std::mt19937 random(seed);
  std::string text(length, '\0');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

std::string pick_parts(const std::vector<std::string>& parts, int count) {
  std::string pattern;
  for (int i = 0; i < count; ++i) pattern += parts[pick<size_t>(0, parts.size() - 1)];
  return pattern;
}

bool backtracking_finds(const Regex& regex, std::string_view text) {
  return find_captures(regex, text).has_value();
}

TEST(RegexMatcher, AgreesWithBacktracking) {
  check_property(20'000, [] {
    const auto regex = Regex::compile(pick_parts({"a", "b", "c", ".", "[ab]", "[^a]", "a*", "b+", "c?", ".*", "^", "$",
                                                  "|", "(a|bc)", "(ab)*", "(a|b$)+", "(^a|c)?", "()"},
                                                 pick(0, 7)));
    RegexMatcher matcher(regex.value());
    for (int i = 0; i < 4; ++i) {
      const std::string text = random_text("abc", pick<size_t>(0, 8), pick(0U, 1'000'000U));
      RC_ASSERT(matcher.search(text) == backtracking_finds(*regex, text));
    }
  });
}

// After an 'a' and n bytes that may be anything, a DFA must tell 2^n pasts apart. The first text has no 'c', so it
// overflows the cache without a match. The short ones that follow meet the NFA, and then the cache again.
TEST(RegexMatcher, AgreesWithBacktrackingWhereTheCacheOverflows) {
  check_property(200, [] {
    const std::string middle =
        pick_parts({".", "[ab]", "[^c]", "[ab]", "(a|b)", ".?", "(a|bb|ba)", "d*.", "[ab]"}, pick(20, 30)) +
        repeated("[ab]", pick<size_t>(0, 1) * pick<size_t>(0, 110));
    const Regex regex = Regex::compile("a" + middle + pick_parts({"c", "c$", "c+a", "c|^bc", "(c|d)b?$"}, 1)).value();
    RegexMatcher matcher(regex);
    const std::string noise = random_text("ab", 30'000, pick(0U, 1'000'000U));
    for (size_t fed = 0; fed < noise.size(); fed += 1000) matcher.feed(noise.substr(fed, 1000));
    RC_ASSERT(!matcher.matches_at_end());

    for (int i = 0; i < 10; ++i) {
      const std::string ending = random_text("abc", 1, pick(0U, 1000U)) + pick_parts({"c", "ca", "cb", "d", ""}, 1);
      RegexMatcher continued = matcher;
      continued.feed(ending);
      RC_ASSERT(continued.matches_at_end() ==
                backtracking_finds(regex, "a" + noise.substr(noise.size() - 300) + ending));
      const std::string text = noise.substr(pick<size_t>(0, 1000), pick<size_t>(0, 1) * pick<size_t>(0, 200)) + ending;
      RC_ASSERT(continued.search(text) == backtracking_finds(regex, text));
    }
  });
}

// The text is long enough for the cache to be given up and tried again.
TEST(RegexMatcher, LosesNoThreadBetweenTheCacheAndTheNfa) {
  RegexMatcher matcher(Regex::compile("^x.*a" + repeated("[ab]", 20) + "$").value());
  const std::string text = random_text("ab", 6'000'000, 1);
  matcher.feed("x");
  for (size_t fed = 1000; fed <= text.size(); fed += 1000) {
    matcher.feed(std::string_view(text).substr(fed - 1000, 1000));
    ASSERT_EQ(matcher.matches_at_end(), text[fed - 21] == 'a') << fed;
  }
}

// Each of these positions leads to all that follow it, which is more than is remembered.
TEST(RegexMatcher, MatchesWithQuadraticallyManyJumps) {
  RegexMatcher matcher(Regex::compile("^" + repeated("a?", 6000) + "b$").value());
  EXPECT_TRUE(matcher.search(repeated("a", 20) + "b"));
  EXPECT_FALSE(matcher.search(repeated("a", 20) + "bb"));
}

}  // namespace
}  // namespace testberth
