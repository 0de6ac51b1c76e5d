#include "attempt/compile.h"

#include <filesystem>
#include <utility>

#include "platform/files.h"

namespace testberth::attempt {
namespace {

namespace fs = std::filesystem;

fs::file_time_type last_write_of(const fs::path& file) {
  std::error_code ignored;
  return fs::last_write_time(file, ignored);
}

// clang writes "a-1f2e3d4c.o.tmp" and renames it to "a.o".
void remove_with_drafts(const fs::path& product, fs::file_time_type before) {
  constexpr size_t kRandomPart = 8;
  const std::string stem = product.stem().string() + "-";
  const std::string ending = product.extension().string() + ".tmp";
  std::error_code error;
  if (last_write_of(product) != before && fs::is_regular_file(fs::symlink_status(product, error)))
    fs::remove(product, error);
  for (fs::directory_iterator entry(product.parent_path(), error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (name.size() == stem.size() + kRandomPart + ending.size() && name.starts_with(stem) && name.ends_with(ending))
      fs::remove(*entry, error);
  }
}

}  // namespace

Compilation::Compilation(const Test& test, Environment& environment) : test_(test) {
  for (const std::string& product : test.products) last_writes_[product] = last_write_of(product);
  if (std::string log = cache_log_.path(); !log.empty())
    users_cache_log_ = std::exchange(environment["CCACHE_STATSLOG"], std::move(log));
}

void Compilation::conclude(Ended& ended) const {
  const std::string log = cache_log_.read();
  ended.is_cache_hit = log.find("_cache_hit\n") != std::string::npos;
  if (!users_cache_log_.empty() && !log.empty()) static_cast<void>(platform::append_file(users_cache_log_, log));
  if (test_.products.empty()) return;
  std::error_code error;
  if (ended.stopped || ended.results.front().verdict.signal != 0 || ended.has_evidence_of(Cause::kHostOom)) {
    for (const auto& [product, before] : last_writes_) remove_with_drafts(product, before);
  } else if (const auto size = fs::file_size(test_.products.front(), error); !error) {
    ended.measurement.product_bytes = static_cast<Bytes>(size);
  }
}

}  // namespace testberth::attempt
