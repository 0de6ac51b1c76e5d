#include <gmock/gmock.h>

#include "base/regex_matcher.h"
#include "base/text.h"
#include "base/units.h"
#include "property.h"

namespace testberth {
namespace {

using testing::HasSubstr;

bool matches(std::string_view pattern, std::string_view text) {
  return RegexMatcher(Regex::compile(pattern).value()).search(text);
}

TEST(Size, IsReadAsPeopleTypeIt) {
  const std::vector<std::pair<const char*, Bytes>> sizes{{"512M", 512 * kMiB},    {"6GiB", 6 * kGiB},
                                                         {"1.5 gb", 1536 * kMiB}, {" 2Gi\r", 2 * kGiB},
                                                         {"100 B", 100},          {"25%", 2 * kGiB}};
  for (const auto& [text, bytes] : sizes) EXPECT_EQ(parse_size(text).value().of(8 * kGiB), bytes) << text;
}

TEST(Size, ErrorsSayWhatIsWrong) {
  EXPECT_THAT(parse_size("512").error().message, HasSubstr("needs a unit"));
  EXPECT_THAT(parse_size("5 parsecs").error().message, HasSubstr("unknown unit"));
  EXPECT_THAT(parse_size("101%").error().message, HasSubstr("more than 100%"));
  EXPECT_THAT(parse_size("99999999999T").error().message, HasSubstr("too large"));
  for (const char* text : {"", "-1G", "G", "1.2.3G", "1,5G", "1e3G", "nan"}) EXPECT_FALSE(parse_size(text)) << text;
}

TEST(Duration, IsReadAsPeopleTypeIt) {
  const std::vector<std::pair<const char*, Seconds>> times{{"90", 90},      {"0.5", 0.5},     {"90S", 90},
                                                           {"1h30m", 5400}, {"1h 30m", 5400}, {"250ms", 0.25}};
  for (const auto& [text, seconds] : times) EXPECT_EQ(parse_duration(text).value(), seconds) << text;
  for (const char* text : {"", "-1", "1h30", "soon", "5 days"}) EXPECT_FALSE(parse_duration(text)) << text;
}

TEST(Units, ArePrintedShort) {
  EXPECT_EQ(format_size(72), "72 B");
  EXPECT_EQ(format_size(600 * kMiB), "600 MiB");
  EXPECT_EQ(format_size(kGiB - 1), "1.0 GiB");
  EXPECT_EQ(format_duration(0.42), "0.4s");
  EXPECT_EQ(format_duration(185), "3m05s");
  EXPECT_EQ(format_duration(5400), "1h30m");
}

TEST(Text, PrintableKeepsLanguagesAndDropsControls) {
  EXPECT_EQ(printable("größe 測試"), "größe 測試");
  EXPECT_EQ(printable("a\x1b[2Jb\xff\xc2\x9b"), "a?[2Jb???");
}

TEST(Regex, FollowsCmakesDialect) {
  EXPECT_TRUE(matches("a.b", "a\nb"));
  EXPECT_FALSE(matches("a$", "a\n"));
  EXPECT_FALSE(matches("^b", "a\nb"));
  EXPECT_TRUE(matches("\\d", "d"));
  EXPECT_FALSE(matches("\\d", "1"));
  EXPECT_TRUE(matches("a{2}", "a{2}"));
  EXPECT_FALSE(matches("a{2}", "aa"));
  EXPECT_TRUE(matches("^[\\d]+$", "\\d"));
  EXPECT_TRUE(matches("^[]a-c-]+$", "]b-"));
  EXPECT_TRUE(matches("^$", ""));
  EXPECT_TRUE(matches("\xff+x", "\xff\xffx"));
  for (const char* broken : {"a+?", "(a*)*", "*a", "(a", "a)", "[a", "[b-a]", "a\\"})
    EXPECT_FALSE(Regex::compile(broken)) << broken;
}

// The pattern needs a state for each of the 2^13 endings, which is more than are kept.
TEST(Regex, MatchesAcrossAnyPiecesAndDroppedStates) {
  check_property(20, [] {
    const auto text = *rc::gen::container<std::string>(6000, rc::gen::element('a', 'b'));
    RegexMatcher matcher(Regex::compile("a............$").value());
    for (size_t fed = 0; fed < text.size();) {
      const size_t length = std::min(pick<size_t>(13, 300), text.size() - fed);
      matcher.feed(text.substr(fed, length));
      fed += length;
      RC_ASSERT(matcher.matches_at_end() == (text[fed - 13] == 'a'));
    }
  });
}

}  // namespace
}  // namespace testberth
