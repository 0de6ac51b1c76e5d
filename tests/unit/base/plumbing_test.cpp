#include <gmock/gmock.h>

#include "base/id.h"
#include "base/line_buffer.h"
#include "base/shell_words.h"
#include "property.h"

namespace testberth {

namespace {

using testing::ElementsAre;

static_assert(!std::is_constructible_v<Id<struct One>, Id<struct Other>>);
static_assert(!std::equality_comparable_with<Id<struct One>, Id<struct Other>>);

TEST(ShellWords, FollowTheShellsQuotesAndBackslashes) {
  EXPECT_THAT(shell_words(" a\t'b c'\r\n-D=\"d e\"f '' ").words, ElementsAre("a", "b c", "-D=d ef", ""));
  EXPECT_THAT(shell_words(R"(a\ b "c\"d\e" 'f\g' \')").words, ElementsAre("a b", R"(c"d\e)", R"(f\g)", "'"));
  EXPECT_FALSE(shell_words(R"("it's")").has_open_quote);
  EXPECT_TRUE(shell_words("it's").has_open_quote);
}

std::vector<std::string> lines_of(std::string_view text, LineBuffer::Rules rules, size_t piece_size = 100) {
  std::vector<std::string> lines;
  LineBuffer buffer(rules);
  const auto add = [&](const LineBuffer::Line& line) { lines.emplace_back(line.bytes); };
  for (size_t at = 0; at < text.size(); at += piece_size) buffer.feed(text.substr(at, piece_size), add);
  buffer.finish(add);
  EXPECT_EQ(buffer.offset(), text.size());
  return lines;
}

TEST(LineBuffer, KnowsEachEndingAndEachWayWithALongLine) {
  EXPECT_THAT(lines_of("a\r\nb\rc\n\nd", {.longest = 9, .other_ending = '\r'}),
              ElementsAre("a\r\n", "b\r", "c\n", "\n", "d"));
  EXPECT_THAT(lines_of("abcdefg\nh\n", {.longest = 4, .overlap = 1}), ElementsAre("abcd", "defg\n", "h\n"));
  EXPECT_THAT(lines_of("abcdefg\nh\n", {.longest = 4, .keeps_start = true}), ElementsAre("abcd\n", "h\n"));
}

TEST(LineBuffer, GivesTheSameLinesWhereverTheTextIsCut) {
  check_property(500, [] {
    std::string text;
    for (int size = pick(0, 60); size > 0; --size) text += one_in(8) ? '\n' : static_cast<char>('a' + pick(0, 25));
    const LineBuffer::Rules rules{pick<size_t>(3, 9), pick<size_t>(0, 2), one_in(2)};
    RC_ASSERT(lines_of(text, rules, pick<size_t>(1, 7)) == lines_of(text, rules));
  });
}

}  // namespace

}  // namespace testberth
